//! From the scores of a sequence model to its labels.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::{Family, Node};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::beam_search::BeamSearch;
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["CTCGreedyDecoder"], greedy_ctc),
    (&["CTCBeamSearchDecoder"], beam_ctc),
];

const MAX: Op = Op::ReduceMax { keep_dims: false };

/// The best class of each step, less blanks and repeats, as a sparse matrix; and the cost of that path.
fn greedy_ctc(node: &Node, b: &mut Builder) -> Result<Values> {
    let [scores, lengths] = node.inputs()?;
    let scores = b.transpose(scores, &[1, 0, 2])?;
    let blank = blank_class(node, b, scores)?;

    let steps = b.positions(scores, 1)?;
    let class_axis = b.int(2);
    let arg_max = Op::ArgMax {
        index_type: DType::I32,
    };
    let best = b.emit(arg_max, &[scores, class_axis])?;

    let is_within = less(steps, b.expand_dims(lengths, 1)?);
    let mut is_kept = &is_within & not_equal(best, blank);
    if node.attr_or("merge_repeated", false)? {
        let earlier = b.compute(maximum(steps - 1, 0))?;
        let previous = b.gather(best, earlier, 1)?;
        is_kept = is_kept & (equal(steps, 0) | not_equal(best, previous));
    }
    let is_kept = b.compute(is_kept)?;
    let [indices, labels, shape] = sparse_rows(b, best, is_kept)?;

    let peaks = b.reduce(MAX, scores, &[2])?;
    let costs = b.compute(select(is_within, -peaks, 0))?;
    let cost = b.reduce(Op::Sum { keep_dims: true }, costs, &[1])?;
    Ok(smallvec![indices, labels, shape, cost])
}

/// The indices of all paths, then their labels, then their shapes, and at last their probabilities.
fn beam_ctc(node: &Node, b: &mut Builder) -> Result<Values> {
    const MAX_PATHS: i32 = 1 << 12;
    let [logits, lengths] = node.inputs()?;
    let search = BeamSearch {
        width: node.attr("beam_width")?,
        paths: node.attr("top_paths")?,
        merges_repeated: node.attr_or("merge_repeated", true)?,
    };
    ensure!(
        b.rank(logits)? == 3 && b.rank(lengths)? == 1,
        "the scores need rank 3, and the lengths rank 1"
    );
    ensure!(
        (1..=search.width.min(MAX_PATHS)).contains(&search.paths),
        "top_paths must be from 1 to beam_width, and at most {MAX_PATHS}"
    );
    let paths = search.run(b, logits, lengths)?;

    let mut matrices = Vec::new();
    for path in 0..search.paths {
        let path = b.int(path.into());
        let labels = b.gather(paths.labels, path, 1)?;
        let is_label = b.compute(greater_equal(labels, 0))?;
        matrices.push(sparse_rows(b, labels, is_label)?);
    }

    let mut results = Values::new();
    for part in 0..3 {
        results.extend(matrices.iter().map(|matrix| matrix[part]));
    }
    results.push(paths.log_probabilities);
    Ok(results)
}

/// The indices, the values and the shape of a sparse matrix whose rows have the `labels` that are kept, without gaps.
fn sparse_rows(b: &mut Builder, labels: Value, is_kept: Value) -> Result<[Value; 3]> {
    let flags = b.cast(is_kept, DType::I32)?;
    let kept = b.emit(Op::Where, &[is_kept])?;

    // A label's place in its sequence is the number of those kept before it.
    let time_axis = b.int(1);
    let count_earlier = Op::Cumsum {
        exclusive: true,
        reverse: false,
    };
    let places = b.emit(count_earlier, &[flags, time_axis])?;
    let [samples, _] = b.unpack(kept, 1)?;
    let places = b.emit(Op::GatherNd, &[places, kept])?;
    let places = b.cast(places, DType::I64)?;
    let counts = b.sum(flags, &[1])?;
    let sizes = [b.size_on(labels, 0)?, b.reduce(MAX, counts, &[0])?];
    let shape = b.vector(&sizes)?;

    let labels = b.emit(Op::GatherNd, &[labels, kept])?;
    let indices = b.pack(&[samples, places], 1)?;
    let labels = b.cast(labels, DType::I64)?;
    Ok([indices, labels, b.cast(shape, DType::I64)?])
}

/// A negative index counts from the last class.
fn blank_class(node: &Node, b: &mut Builder, scores: Value) -> Result<Value> {
    let index: i32 = node.attr_or("blank_index", -1)?;
    let classes = b.size_on(scores, 2)?;
    let blank = if index < 0 {
        b.add(classes, index)?
    } else {
        b.int(index.into())
    };
    b.checked_index(blank, classes)
}
