//! Shorthands for constants, elementwise builtins and products.

use tflconv_schema::{Activation, DType, Dim, Op};

use super::Builder;
use crate::error::{Result, ensure};
use crate::ir::{Constant, Value, Values};

/// A value, or a number that takes the element type of the value beside it.
#[derive(Clone, Copy)]
pub(crate) enum Operand {
    Value(Value),
    Integer(i64),
    Float(f64),
}

macro_rules! operand_from {
    ($($ty:ty => $variant:ident),*) => {$(
        impl From<$ty> for Operand {
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
operand_from!(Value => Value, i32 => Integer, i64 => Integer, f32 => Float, f64 => Float);

macro_rules! binary_shorthands {
    ($($name:ident => $op:expr),* $(,)?) => {$(
        pub fn $name(&mut self, x: impl Into<Operand>, y: impl Into<Operand>) -> Result<Value> {
            self.binary($op, x, y)
        }
    )*};
}

impl Builder {
    /// An `i32` scalar.
    pub fn int(&mut self, value: i64) -> Value {
        self.literal(Constant::from_integers(DType::I32, &[], [value]))
    }

    /// An `i32` vector.
    pub fn ints(&mut self, values: &[i64]) -> Value {
        self.literal(Constant::from_integers(
            DType::I32,
            &[values.len()],
            values.iter().copied(),
        ))
    }

    /// An `f32` tensor.
    pub fn floats(&mut self, shape: &[usize], values: impl IntoIterator<Item = f64>) -> Value {
        self.literal(Constant::from_floats(DType::F32, shape, values))
    }

    /// `operand` itself if it is a value, or else the number as a scalar of `dtype`.
    pub fn scalar(&mut self, dtype: DType, operand: impl Into<Operand>) -> Result<Value> {
        let number = match operand.into() {
            Operand::Value(value) => return Ok(value),
            Operand::Integer(number) if !dtype.is_complex() && dtype.size().is_some() => {
                return Ok(self.literal(Constant::from_integers(dtype, &[], [number])));
            }
            Operand::Integer(number) => number as f64,
            Operand::Float(number) => number,
        };
        ensure!(dtype.size().is_some(), "there is no arithmetic on {dtype}");

        // A complex number has an imaginary part too.
        let parts = [number, 0.0]
            .into_iter()
            .take(1 + usize::from(dtype.is_complex()));
        Ok(self.literal(Constant::from_floats(dtype, &[], parts)))
    }

    /// The element type of the first value among the operands, or else `f32` or `i32`.
    pub(super) fn common_type(&self, operands: &[Operand]) -> Result<DType> {
        let mut dtype = DType::I32;
        for operand in operands {
            match operand {
                Operand::Value(value) => return self.dtype(*value),
                Operand::Float(_) => dtype = DType::F32,
                Operand::Integer(_) => {}
            }
        }
        Ok(dtype)
    }

    fn typed(&mut self, operands: [Operand; 2]) -> Result<Values> {
        let dtype = self.common_type(&operands)?;
        operands
            .into_iter()
            .map(|operand| self.scalar(dtype, operand))
            .collect()
    }

    pub fn binary(
        &mut self,
        op: Op,
        x: impl Into<Operand>,
        y: impl Into<Operand>,
    ) -> Result<Value> {
        let operands = self.typed([x.into(), y.into()])?;
        self.emit(op, &operands)
    }

    binary_shorthands! {
        add => Op::ADD,
        sub => Op::SUB,
        mul => Op::MUL,
        div => Op::DIV,
        floor_div => Op::FloorDiv,
        maximum => Op::Maximum,
        minimum => Op::Minimum,
        equal => Op::Equal,
        not_equal => Op::NotEqual,
        less => Op::Less,
        greater => Op::Greater,
        and => Op::LogicalAnd,
    }

    /// `x` where `condition` holds and `y` elsewhere, with broadcasting.
    pub fn select(
        &mut self,
        condition: Value,
        x: impl Into<Operand>,
        y: impl Into<Operand>,
    ) -> Result<Value> {
        let choices = self.typed([x.into(), y.into()])?;
        self.emit(Op::SelectV2, &[condition, choices[0], choices[1]])
    }

    pub fn cast(&mut self, x: Value, to: DType) -> Result<Value> {
        self.emit(Op::Cast { to }, &[x])
    }

    /// Applies a reduction, such as `Op::Sum { keep_dims: false }`, over `axes`.
    pub fn reduce(&mut self, op: Op, x: Value, axes: &[i64]) -> Result<Value> {
        let axes = self.ints(axes);
        self.emit(op, &[x, axes])
    }

    /// `x @ weights.T + bias` over the last axis of `x`, whose other axes stay.
    pub fn dense(&mut self, x: Value, weights: Value, bias: Option<Value>) -> Result<Value> {
        let width = self.dims(weights)?[self.axis(weights, -1)?];
        let x = self.check_width(x, width)?;

        // Without `keep_dims`, the result would not have the rows of an operand whose width is open.
        let keep_dims = !matches!(self.dims(x)?[..], [_, Dim::Known(_)]);
        let op = Op::FullyConnected {
            activation: Activation::None,
            shuffled_weights: false,
            keep_dims,
            asymmetric_inputs: false,
        };
        self.emit(
            op,
            &[x, weights].into_iter().chain(bias).collect::<Values>(),
        )
    }

    /// The product of the matrices in the last two axes, each transposed first if its flag says so.
    pub fn mat_mul(&mut self, x: Value, y: Value, [adj_x, adj_y]: [bool; 2]) -> Result<Value> {
        // A constant with a batch of one is a matrix too, as is a tied output layer that was stacked.
        if let Some(data) = self.constant(y)
            && let [batch @ .., rows, columns] = data.shape()
            && !batch.is_empty()
            && batch.iter().all(|&size| size == 1)
            && self
                .ty(x)?
                .rank()
                .is_some_and(|rank| rank >= data.shape().len())
        {
            let matrix = data.reshaped(&[*rows, *columns]);
            let matrix = self.literal(matrix);
            return self.mat_mul(x, matrix, [adj_x, adj_y]);
        }

        // Delegates pack the weights of FULLY_CONNECTED once, and quantizers know it best.
        let is_weight = self
            .constant(y)
            .is_some_and(|y| y.shape().len() == 2 && y.count() > 0);
        if !is_weight
            || self.ty(x)?.rank().is_none_or(|rank| rank < 2)
            || !self.dtype(x)?.is_float()
        {
            return self.emit(
                Op::BatchMatMul {
                    adj_x,
                    adj_y,
                    asymmetric_inputs: false,
                },
                &[x, y],
            );
        }

        let x = if adj_x {
            self.transpose_matrices(x)?
        } else {
            x
        };
        let weights = if adj_y {
            y
        } else {
            self.transpose_matrices(y)?
        };
        self.dense(x, weights, None)
    }

    /// The angle of the point `(x, y)`, with broadcasting.
    pub fn atan2(&mut self, y: Value, x: Value) -> Result<Value> {
        let operands = self.broadcast_pair([y, x])?;
        self.emit(Op::Atan2, &operands)
    }

    pub fn sum(&mut self, x: Value, axes: &[i64]) -> Result<Value> {
        if axes.is_empty() {
            Ok(x)
        } else {
            self.reduce(Op::Sum { keep_dims: false }, x, axes)
        }
    }
}
