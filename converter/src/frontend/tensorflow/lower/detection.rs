//! Non-maximum suppression.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use super::{Family, Node};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::{as_rows, gather_in_rows, index_scalar};
use crate::error::{Result, bail, ensure};
use crate::ir::{ListOp, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (
        &[
            "NonMaxSuppression",
            "NonMaxSuppressionV2",
            "NonMaxSuppressionV3",
            "NonMaxSuppressionV4",
            "NonMaxSuppressionV5",
        ],
        suppression,
    ),
    (&["CombinedNonMaxSuppression"], combined_suppression),
];

/// The builtin also drops a box whose overlap equals the threshold, where TensorFlow keeps it.
fn just_above(overlap: Value) -> Formula {
    minimum(overlap * (1.0 + f32::EPSILON) + f32::MIN_POSITIVE, 1)
}

/// Each version has one more operand: the overlap, the least score, and the sigma of soft suppression.
fn suppression(node: &Node, b: &mut Builder) -> Result<Values> {
    let &[boxes, scores, limit, ref rest @ ..] = node.operands else {
        bail!("it needs at least 3 inputs")
    };
    let overlap = match rest.first() {
        Some(&overlap) => overlap,
        None => b.scalar(DType::F32, node.attr_or("iou_threshold", 0.5f32)?)?,
    };
    let least_score = match rest.get(1) {
        Some(&score) => score,
        None => b.scalar(DType::F32, f32::MIN)?,
    };
    let sigma = rest.get(2).copied();
    let is_padded = node.attr_or("pad_to_max_output_size", false)?;

    // The builtin heeds the threshold even when suppression is soft.
    let mut overlap = just_above(overlap);
    if let Some(sigma) = sigma {
        overlap = select(greater(sigma, 0), 1, overlap);
    }
    let overlap = b.compute(overlap)?;

    // The builtin allocates `limit` entries, however few boxes there are.
    let mut limit = index_scalar(b, limit)?;
    if !is_padded && let Some(&Dim::Known(count)) = b.dims(scores)?.first() {
        limit = b.minimum(limit, count)?;
    }

    let operands = [boxes, scores, limit, overlap, least_score];
    let mut results = match sigma {
        Some(sigma) => b.emit_all(Op::NonMaxSuppressionV5, &[&operands[..], &[sigma]].concat())?,
        None => b.emit_all(Op::NonMaxSuppressionV4, &operands)?,
    };

    if !is_padded {
        let (count, chosen) = results.split_last_mut().expect("the count comes last");
        for vector in chosen {
            *vector = b.slice_axis(*vector, 0, 0, *count)?;
        }
    }
    Ok(results)
}

/// A detection is a row of four corners, a score and a class.
const SCORE: i64 = 4;
const CLASS: i64 = 5;
const FIELDS: i64 = 6;

/// Suppresses within each class, and then takes the best detections of each image.
fn combined_suppression(node: &Node, b: &mut Builder) -> Result<Values> {
    let [boxes, scores, per_class, per_image, overlap, least_score] = node.inputs()?;
    ensure!(
        b.rank(boxes)? == 4 && b.rank(scores)? == 3,
        "the boxes need rank 4, and the scores rank 3"
    );
    let images = b.size_on(scores, 0)?;
    let classes = b.size_on(scores, 2)?;
    let per_class = index_scalar(b, per_class)?;

    let mut kept = index_scalar(b, per_image)?;
    if node.attr_or("pad_per_class", false)? {
        // In floats, since a limit that stands for none would overflow.
        let most = cast(per_class, DType::F32) * cast(classes, DType::F32);
        kept = b.compute(select(
            less(most, cast(kept, DType::F32)),
            per_class * classes,
            kept,
        ))?;
    }

    let box_count = b.size_on(scores, 1)?;
    let limit = b.minimum(per_class, box_count)?;
    let found = suppress_each_class(b, boxes, scores, [limit, overlap, least_score])?;
    let sizes = [images, b.mul(classes, limit)?, b.int(FIELDS)];
    let shape = b.vector(&sizes)?;
    let found = b.emit(Op::Reshape, &[found, shape])?;

    let field = |b: &mut Builder, rows: Value, index: i64| {
        let index = b.int(index);
        b.gather(rows, index, 2)
    };
    let is_found = greater_equal(field(b, found, CLASS)?, 0);
    let flags = b.compute(cast(is_found, DType::I32))?;
    let counts = b.sum(flags, &[1])?;
    let counts = b.minimum(counts, kept)?;

    // There may be fewer candidates than places.
    let found = b.grow_axis(found, 1, kept)?;
    let places = b.positions(found, 1)?;
    let keys = select(
        less(places, sizes[1]),
        field(b, found, SCORE)?,
        f32::NEG_INFINITY,
    );
    let keys = b.compute(keys)?;
    let order = b.emit_all(Op::TopKV2, &[keys, kept])?[1];
    let best = gather_in_rows(b, found, order)?;

    let places = b.positions(best, 1)?;
    let is_valid = less(b.expand_dims(places, 1)?, b.align_left(counts, 3)?);
    let best = b.compute(select(is_valid, best, 0))?;
    let mut corners = b.slice_axis(best, 2, 0, SCORE)?;
    if node.attr_or("clip_boxes", true)? {
        corners = b.compute(clamp(corners, 0, 1))?;
    }
    Ok(smallvec![
        corners,
        field(b, best, SCORE)?,
        field(b, best, CLASS)?,
        counts
    ])
}

/// `limit` detections for each class of each image. As in TensorFlow, a vacant one has the score and the class -1.
fn suppress_each_class(
    b: &mut Builder,
    boxes: Value,
    scores: Value,
    [limit, overlap, least_score]: [Value; 3],
) -> Result<Value> {
    let classes = b.size_on(scores, 2)?;
    // All classes share one set of boxes, or each has its own.
    let sets = b.size_on(boxes, 2)?;
    let has_sets = b.compute(equal(sets, 1) | equal(sets, classes))?;
    let boxes = b.check(
        has_sets,
        boxes,
        "there must be one set of boxes, or one for each class",
    )?;

    let boxes = b.transpose(boxes, &[0, 2, 1, 3])?;
    let boxes = as_rows(b, boxes, 2)?;
    let scores = b.transpose(scores, &[0, 2, 1])?;
    let scores = as_rows(b, scores, 2)?;

    let overlap = b.compute(just_above(overlap))?;
    let places = b.iota(limit)?;
    let places = b.expand_dims(places, 1)?;
    let sizes = [b.size_on(places, 0)?, b.int(FIELDS)];
    let vacant = b.floats(&[FIELDS as usize], [0.0, 0.0, 0.0, 0.0, -1.0, -1.0]);

    let count = b.size_on(scores, 0)?;
    let found = b.new_list(DType::F32, count, &sizes)?;
    let found = b.repeat(count, &[found], |b, step, state| {
        let class = floor_mod(step, classes);
        let set = b.compute(floor_div(step, classes) * sets + floor_mod(&class, sets))?;
        let boxes = b.gather(boxes, set, 0)?;
        let scores = b.gather(scores, step, 0)?;
        let results = b.emit_all(
            Op::NonMaxSuppressionV4,
            &[boxes, scores, limit, overlap, least_score],
        )?;

        let chosen = b.reshape_to(results[0], &b.dims(places)?[..1])?;
        let column = b.expand_dims(chosen, 1)?;
        let class = b.compute(cast(class, DType::F32))?;
        let parts = [
            b.gather(boxes, chosen, 0)?,
            b.gather(scores, column, 0)?,
            b.broadcast_to(class, &b.dims(column)?)?,
        ];
        let rows = b.concat(&parts, 1)?;
        let rows = b.compute(select(less(places, results[1]), rows, vacant))?;
        Ok(smallvec![b.list(ListOp::Set, &[state[0], step, rows])?])
    })?;
    b.list(ListOp::Stack, &found)
}
