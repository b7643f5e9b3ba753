//! Non-maximum suppression.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::integers::{as_indices, widen};
use super::{Family, Node, dims_of_rank, one, require_rank};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[(&["NonMaxSuppression"], suppress)];

/// The builtin takes the boxes of one class of one image, so this is a loop over both. Each row of the
/// result is an image, a class and a box.
fn suppress(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([mut boxes, scores], [limit, overlap, least_score]) = node.inputs_and_options()?;
    require_rank(b, boxes, 3, "the tensor of boxes")?;
    let dims = dims_of_rank::<3>(b, scores, "the tensor of scores")?;
    if node.flag("center_point_box", false)? {
        let [centres, sizes] = b.split(boxes, 2)?;
        let corners = [
            b.compute(centres - sizes / 2)?,
            b.compute(centres + sizes / 2)?,
        ];
        boxes = b.concat(&corners, 2)?;
    }

    let limit = scalar_or(b, limit, 0.0, DType::I64)?;
    let limit = as_indices(b, limit)?;
    let box_count = b.size(dims[2])?;
    let limit = b.compute(clamp(limit, 0, box_count))?;
    let least_score = scalar_or(b, least_score, f64::NEG_INFINITY, DType::F32)?;

    // The builtin drops a box whose overlap reaches the threshold, and ONNX one that exceeds it.
    let overlap = scalar_or(b, overlap, 0.0, DType::F32)?;
    let overlap = b.compute(minimum(
        overlap * (1.0 + f32::EPSILON) + f32::MIN_POSITIVE,
        1,
    ))?;

    let class_count = b.size(dims[1])?;
    let pair_count = b.size_of_all(&dims[..2])?;
    let rows = b.reshape_groups(scores, [&dims[..2], &dims[2..]])?;
    let no_rows = b.ints(&[0, 3]);
    let inits = [b.int(0), b.zeros(DType::I32, no_rows)?];

    let last = b.while_loop(
        &inits,
        |b, values| b.less(values[0], pair_count),
        |b, values| {
            let pair = values[0];
            let image = b.floor_div(pair, class_count)?;
            let class = b.compute(floor_mod(pair, class_count))?;
            let operands = [
                b.gather(boxes, image, 0)?,
                b.gather(rows, pair, 0)?,
                limit,
                overlap,
                least_score,
            ];
            let found = b.emit_all(Op::NonMaxSuppressionV4, &operands)?;

            let chosen = b.slice_axis(found[0], 0, 0, found[1])?;
            let columns = [
                b.full_like(chosen, image)?,
                b.full_like(chosen, class)?,
                chosen,
            ];
            let chosen = b.pack(&columns, 1)?;
            Ok(smallvec![
                b.add(pair, 1)?,
                b.concat(&[values[1], chosen], 0)?
            ])
        },
    )?;
    one(widen(b, last[1]))
}

fn scalar_or(b: &mut Builder, given: Option<Value>, default: f64, dtype: DType) -> Result<Value> {
    match given {
        Some(value) => b.reshape(value, &[]),
        None => b.scalar(dtype, default),
    }
}
