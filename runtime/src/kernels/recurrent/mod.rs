//! The fused recurrent layers, which keep their state from run to run.

#[cfg(feature = "quantized")]
mod integer_lstm;
mod lstm;
mod svdf;

use tflconv_schema::{Activation, DType, Op};

use super::{Declared, Prepare};

pub(super) use {lstm::lstm, svdf::svdf};

/// The kernel for a layer whose input and result are `i8`, if it has a form that there is one for.
#[cfg(feature = "quantized")]
pub(super) fn integer_kernel(op: &Op, operands: &[Option<Declared>]) -> Option<Prepare> {
    // A digit is the size of a symmetric integer, `b` is any `i8`, and `-` is absent.
    let (prepare, roles, required): (Prepare, _, &[usize]) = match op {
        Op::Svdf {
            activation: Activation::Relu,
            ..
        } => (svdf::integer_svdf, "b1242", &[1, 2, 4]),
        Op::UnidirectionalSequenceLstm {
            activation: Activation::Tanh,
            diagonal: false,
            ..
        } => (
            integer_lstm::lstm,
            "b11111111222444414b2----",
            &[2, 3, 4, 6, 7, 8, 18, 19],
        ),
        _ => return None,
    };
    let fits = operands
        .iter()
        .zip(roles.bytes())
        .enumerate()
        .all(|(index, (operand, role))| {
            let Some(Declared {
                dtype,
                quantization,
            }) = *operand
            else {
                return !required.contains(&index);
            };
            let grid = super::quantized::Grid::whole(quantization);
            match (role, dtype) {
                (b'4', DType::I32) => true,
                (b'b', DType::I8) => grid.is_ok(),
                (b'1', DType::I8) | (b'2', DType::I16) => grid.is_ok_and(|grid| grid.zero == 0),
                _ => false,
            }
        });
    fits.then_some(prepare)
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
