//! The fused recurrent layers, which keep their state from run to run.

#[cfg(feature = "quantized")]
mod integer_lstm;
mod layer;
mod lstm;
mod rnn;
mod svdf;

use tflconv_schema::{Activation, DType, Op, Role};

use super::elementwise::{self, Function};
use super::{Declared, Node, Prepare};
use crate::error::Result;

pub(super) use {lstm::lstm, rnn::rnn, svdf::svdf};

/// A cell's activation, as a function that copies if there is none.
fn activation_function(node: &Node, activation: Activation) -> Result<Box<dyn Function>> {
    match elementwise::activation(activation) {
        Some(op) => elementwise::function(&op, DType::F32, node.resources.simd),
        None => Ok(elementwise::unary(|x: f32| x)),
    }
}

/// The kernel for a layer whose input and result are `i8`, if there is one for its form.
#[cfg(feature = "quantized")]
pub(super) fn integer_kernel(op: &Op, operands: &[Option<Declared>]) -> Option<Prepare> {
    let prepare: Prepare = match op {
        Op::Svdf {
            activation: Activation::Relu,
            ..
        } => svdf::integer_svdf,
        Op::UnidirectionalSequenceLstm {
            activation: Activation::Tanh,
            diagonal: false,
            ..
        }
        | Op::Lstm {
            activation: Activation::Tanh,
            basic: false,
            ..
        } => integer_lstm::lstm,
        _ => return None,
    };

    for (operand, tensor) in op.operands().iter().zip(operands) {
        if tensor.is_some_and(|tensor| !fits_integer_kernel(operand, tensor)) {
            return None;
        }
    }
    Some(prepare)
}

#[cfg(feature = "quantized")]
fn fits_integer_kernel(operand: &tflconv_schema::Operand, tensor: Declared) -> bool {
    let params = super::quantized::Scaling::per_tensor(tensor.quantization).ok();
    let is_symmetric = params.is_some_and(|params| params.zero == 0);

    match operand.name {
        "x" | "hidden" => tensor.dtype == DType::I8 && params.is_some(),
        // What accumulates over time has 16 bits, and so have the weights that meet it.
        "cell" | "peephole_i" | "peephole_f" | "peephole_o" | "state" | "time_weights" => {
            tensor.dtype == DType::I16 && is_symmetric
        }
        "norm_i" | "norm_f" | "norm_c" | "norm_o" => false,
        _ if operand.role == Role::Bias => tensor.dtype == DType::I32,
        _ => tensor.dtype == DType::I8 && is_symmetric,
    }
}

/// The sum of `weights` times the distances of `x` from `zero`.
#[cfg(feature = "quantized")]
#[inline(always)]
fn dot<T: Copy + Into<i16>>(weights: &[T], x: &[T], zero: i16) -> i32 {
    let terms = weights
        .iter()
        .zip(x)
        .map(|(&w, &x)| i32::from(w.into()) * i32::from(x.into().wrapping_sub(zero)));
    terms.fold(0, i32::wrapping_add)
}
