//! Products of matrices, and their triangles.

use tflconv_schema::DType;

use super::integers::as_indices;
use super::{Family, Node, one, require_rank, type_attr};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::diagonals::Coordinates;
use crate::build::recipes::einsum::einsum;
use crate::error::{Result, ensure};
use crate::ir::{Constant, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["MatMul"], recipe!(mat_mul(x, y))),
    (&["Gemm"], gemm),
    (&["Einsum"], |node, b| {
        ensure!(!node.operands.is_empty(), "it has no inputs");
        one(einsum(
            b,
            &with_output(node.attr("equation")?),
            node.operands,
        ))
    }),
    (&["Trilu"], triangle),
    (&["EyeLike"], eye),
];

/// NumPy's product, in which a vector is a row on the left and a column on the right.
pub(super) fn mat_mul(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    let is_row = b.rank(x)? == 1;
    let is_column = b.rank(y)? == 1;
    let x = if is_row { b.expand_dims(x, 0)? } else { x };
    let y = if is_column { b.expand_dims(y, 1)? } else { y };

    let product = b.mat_mul(x, y, [false; 2])?;
    if !is_row && !is_column {
        return Ok(product);
    }
    let mut dims = b.dims(product)?;
    let rows = dims.len() - 2;
    if is_column {
        dims.pop();
    }
    if is_row {
        dims.remove(rows);
    }
    b.reshape_to(product, &dims)
}

fn gemm(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x, y], [bias]) = node.inputs_and_options()?;
    require_rank(b, x, 2, "the first input")?;
    require_rank(b, y, 2, "the second input")?;
    let alpha: f32 = node.attr_or("alpha", 1.0)?;
    let beta: f32 = node.attr_or("beta", 1.0)?;

    // Before opset 7 this had to be asked for, and now it is what always happens.
    node.ignore(&["broadcast"]);

    let product = b.mat_mul(
        x,
        y,
        [node.flag("transA", false)?, node.flag("transB", false)?],
    )?;
    one(match bias {
        Some(bias) if beta != 0.0 => b.compute(product * alpha + bias * beta),
        _ => b.mul(product, alpha),
    })
}

/// Without an arrow, the output has the labels that occur once, in alphabetical order.
fn with_output(equation: &str) -> String {
    if equation.contains("->") {
        return equation.into();
    }

    let is_single = |label: &char| label.is_alphabetic() && equation.matches(*label).count() == 1;
    let mut labels: Vec<char> = equation.chars().filter(is_single).collect();
    labels.sort_unstable();
    format!("{equation}->...{}", String::from_iter(labels))
}

fn triangle(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x], [diagonal]) = node.inputs_and_options()?;
    let diagonal = match diagonal {
        Some(diagonal) => as_indices(b, diagonal)?,
        None => b.int(0),
    };
    let diagonal = b.reshape(diagonal, &[])?;

    let offsets = Coordinates::of(b, x)?.offsets();
    let is_kept = if node.flag("upper", true)? {
        greater_equal(offsets, diagonal)
    } else {
        less_equal(offsets, diagonal)
    };
    let zero = b.literal(Constant::zero(b.dtype(x)?)?);
    one(b.compute(select(is_kept, x, zero)))
}

fn eye(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    require_rank(b, x, 2, "the input")?;
    let dtype: DType = type_attr(node, "dtype")?.unwrap_or(b.dtype(x)?);

    let offsets = Coordinates::of(b, x)?.offsets();
    one(b.compute(cast(equal(offsets, node.attr_or("k", 0i32)?), dtype)))
}
