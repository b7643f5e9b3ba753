//! Complex tensors as pairs of real ones, which is how builtins can compute on them.

use tflconv_schema::{DType, Op};

use super::Builder;
use super::formula::Formula;
use crate::error::Result;
use crate::ir::Value;

/// The real and the imaginary part.
pub(crate) type Parts = [Value; 2];

pub(crate) fn product([a, b]: Parts, [c, d]: Parts) -> [Formula; 2] {
    [a * c - b * d, a * d + b * c]
}

impl Builder {
    /// No builtin makes a complex number, but BITCAST reads two floats as one.
    pub fn complex(&mut self, parts: Parts) -> Result<Value> {
        let to = if self.dtype(parts[0])? == DType::F64 {
            DType::C128
        } else {
            DType::C64
        };
        let parts = self.broadcast_pair(parts)?;
        let pairs = self.pack(&parts, -1)?;
        self.emit(Op::Bitcast { to }, &[pairs])
    }

    /// The parts that `z` was made of by [`Builder::complex`], if it was.
    pub fn known_parts(&self, z: Value) -> Option<Parts> {
        let (Op::Bitcast { .. }, &[pairs]) = self.builtin(z)? else {
            return None;
        };
        match self.builtin(pairs)? {
            (Op::Pack { axis: -1, .. }, &[real, imaginary])
                if self.dtype(real).ok()?.is_float() =>
            {
                Some([real, imaginary])
            }
            _ => None,
        }
    }

    pub fn parts(&mut self, z: Value) -> Result<Parts> {
        match self.known_parts(z) {
            Some(parts) => Ok(parts),
            None => Ok([self.emit(Op::Real, &[z])?, self.emit(Op::Imag, &[z])?]),
        }
    }

    pub fn compute_parts(&mut self, [real, imaginary]: [Formula; 2]) -> Result<Parts> {
        Ok([self.compute(real)?, self.compute(imaginary)?])
    }

    /// The complex conjugate, which for a real tensor is itself.
    pub fn conjugate(&mut self, z: Value) -> Result<Value> {
        if !self.dtype(z)?.is_complex() {
            return Ok(z);
        }
        let [real, imaginary] = self.parts(z)?;
        let imaginary = self.compute(-imaginary)?;
        self.complex([real, imaginary])
    }
}
