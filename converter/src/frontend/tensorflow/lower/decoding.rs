//! From the scores of a sequence model to its labels.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::{Family, Node};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::Values;

pub(super) const LOWERINGS: Family = &[(&["CTCGreedyDecoder"], greedy_ctc)];

/// The best class of each step, less blanks and repeats, as a sparse matrix; and the cost of that path.
fn greedy_ctc(node: &Node, b: &mut Builder) -> Result<Values> {
    let [scores, lengths] = node.inputs()?;
    let scores = b.transpose(scores, &[1, 0, 2])?;
    let blank = node.attr_or::<i32>("blank_index", -1)?;
    let classes = b.size_on(scores, 2)?;
    let blank = if blank < 0 {
        b.add(classes, blank)?
    } else {
        b.int(blank.into())
    };
    let blank = b.checked_index(blank, classes)?;

    let (steps, last_axis) = (b.positions(scores, 1)?, b.int(2));
    let best = b.emit(
        Op::ArgMax {
            index_type: DType::I32,
        },
        &[scores, last_axis],
    )?;
    let is_within = less(steps, b.expand_dims(lengths, 1)?);
    let mut is_kept = &is_within & not_equal(best, blank);
    if node.attr_or("merge_repeated", false)? {
        let earlier = b.compute(maximum(steps - 1, 0))?;
        is_kept = is_kept & (equal(steps, 0) | not_equal(best, b.gather(best, earlier, 1)?));
    }
    let flags = b.compute(cast(&is_kept, DType::I32))?;
    let is_kept = b.compute(is_kept)?;
    let kept = b.emit(Op::Where, &[is_kept])?;
    let time_axis = b.int(1);
    let places = b.emit(
        Op::Cumsum {
            exclusive: true,
            reverse: false,
        },
        &[flags, time_axis],
    )?;
    let indices = [
        b.unpack::<2>(kept, 1)?[0],
        b.emit(Op::GatherNd, &[places, kept])
            .and_then(|x| b.cast(x, DType::I64))?,
    ];
    let labels = b.emit(Op::GatherNd, &[best, kept])?;
    let counts = b.sum(flags, &[1])?;
    let sizes = [
        b.size_on(scores, 0)?,
        b.reduce(Op::ReduceMax { keep_dims: false }, counts, &[0])?,
    ];
    let shape = b.vector(&sizes)?;
    let peaks = b.reduce(Op::ReduceMax { keep_dims: false }, scores, &[2])?;
    let costs = b.compute(select(is_within, -peaks, 0))?;
    let cost = b.reduce(Op::Sum { keep_dims: true }, costs, &[1])?;
    Ok(smallvec![
        b.pack(&indices, 1)?,
        b.cast(labels, DType::I64)?,
        b.cast(shape, DType::I64)?,
        cost
    ])
}
