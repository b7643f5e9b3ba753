//! Elementwise operators. A [`Function`] maps rows of equal length; a [`Formula`] of one or more of
//! them does the broadcasting, and runs them all on one tile before it moves to the next.

mod activations;
mod arithmetic;
mod convert;
mod formula;
mod function;
mod math;
mod tiles;
mod vector;

use tflconv_schema::{DType, Op, match_linked};

use super::{Kernel, Node};
use crate::error::Result;
use crate::simd::Simd;

pub(super) use activations::Exp;
pub(crate) use formula::{Formula, Variables};
pub(crate) use function::Function;
pub(super) use function::{Word, unary, wide_map};
pub(super) use math::{activation, bounds};

/// The function of `op` on elements of `dtype`, without its fused activation.
pub(super) fn function(op: &Op, dtype: DType, simd: Option<Simd>) -> Result<Box<dyn Function>> {
    if dtype == DType::F32
        && let Some(simd) = simd
        && let Some(function) = vector::function(op, simd)
    {
        return Ok(function);
    }

    match_linked! { op;
        Cast { to } => convert::cast(dtype, *to),
        Dequantize => convert::cast(dtype, DType::F32),
        SelectV2 => Ok(function::select(dtype)),
        Real | Imag | ComplexAbs => convert::complex_part(op, dtype),
        Bucketize { boundaries } => convert::bucketize(boundaries, dtype),
        _ => match math::function(op, dtype, simd)? {
            Some(function) => Ok(function),
            None => arithmetic::function(op, dtype, simd),
        },
    }
}

pub(super) fn prepare(node: &Node) -> Result<Kernel> {
    let mut formula = Formula::new(node.operands.len());
    let result = formula.push(node.op, (0..node.operands.len()).collect());
    formula.results.push(result);
    formula.kernel(node)
}
