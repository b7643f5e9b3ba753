//! The steps of Loop and Scan that need types. The importer describes them.

use tflconv_schema::Op;

use super::integers::as_indices;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::error::{Result, ensure};
use crate::frontend::onnx::import::{STACKED, STEPS, TRIP_COUNT};
use crate::ir::{ListOp, Values};

pub(super) const LOWERINGS: Family = &[
    (&[TRIP_COUNT], trip_count),
    (&[STEPS], steps),
    (&[STACKED], stacked),
];

/// Exporters write the largest `i64` for a loop that only its condition ends.
fn trip_count(node: &Node, b: &mut Builder) -> Result<Values> {
    let [count] = node.inputs()?;
    let count = b.reshape(count, &[])?;
    one(as_indices(b, count))
}

fn steps(node: &Node, b: &mut Builder) -> Result<Values> {
    let axes: Vec<i64> = node.attr("axes")?;
    ensure!(
        !axes.is_empty() && axes.len() == node.operands.len(),
        "it needs an axis for each input"
    );

    let mut steps = b.size_on(node.operands[0], axes[0])?;
    let first = steps;
    for (&input, axis) in node.operands.iter().zip(axes).skip(1) {
        let size = b.size_on(input, axis)?;
        let agrees = b.equal(size, first)?;
        steps = b.check(agrees, steps, "the scan inputs have different lengths")?;
    }
    one(Ok(steps))
}

fn stacked(node: &Node, b: &mut Builder) -> Result<Values> {
    let [list] = node.inputs()?;
    let mut rows = b.list(ListOp::Stack, &[list])?;
    if node.attr("reverse")? {
        let first_axis = b.ints(&[0]);
        rows = b.emit(Op::ReverseV2, &[rows, first_axis])?;
    }

    match node.attr("axis")? {
        0 => one(Ok(rows)),
        axis => one(b.move_axis(rows, 0, b.axis(rows, axis)?)),
    }
}
