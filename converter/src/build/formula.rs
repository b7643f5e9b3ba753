//! Elementwise arithmetic in ordinary notation: `b.compute(select(less(x, 0), exp(x) - 1, x))`.
//!
//! A number takes the element type of the value beside it. `&`, `|` and `!` are the logical operators.

use std::ops;
use std::rc::Rc;

use tflconv_schema::{DType, Op};

use super::{Builder, Operand};
use crate::error::Result;
use crate::ir::{Value, Values};

#[derive(Clone)]
pub(crate) enum Formula {
    Leaf(Operand),
    Apply(Op, Rc<[Formula]>),
}

impl<T: Into<Operand>> From<T> for Formula {
    fn from(operand: T) -> Self {
        Self::Leaf(operand.into())
    }
}

impl From<&Formula> for Formula {
    fn from(formula: &Formula) -> Self {
        formula.clone()
    }
}

impl Builder {
    /// Emits the builtins of a formula.
    pub fn compute(&mut self, formula: impl Into<Formula>) -> Result<Value> {
        let operand = self.operand(&formula.into())?;
        self.scalar(self.common_type(&[operand])?, operand)
    }

    fn operand(&mut self, formula: &Formula) -> Result<Operand> {
        let (op, parts) = match formula {
            Formula::Leaf(operand) => return Ok(*operand),
            Formula::Apply(op, parts) => (op, parts),
        };
        let parts = parts
            .iter()
            .map(|part| self.operand(part))
            .collect::<Result<Vec<_>>>()?;
        let dtype = self.common_type(&parts[usize::from(*op == Op::SelectV2)..])?;
        let operands = parts
            .into_iter()
            .map(|part| self.scalar(dtype, part))
            .collect::<Result<Values>>()?;
        self.emit(op.clone(), &operands).map(Operand::Value)
    }
}

macro_rules! functions {
    ($($name:ident($($operand:ident),*) => $op:expr;)*) => {$(
        pub(crate) fn $name($($operand: impl Into<Formula>),*) -> Formula {
            Formula::Apply($op, [$($operand.into()),*].into())
        }
    )*};
}

functions! {
    abs(x) => Op::Abs;
    ceil(x) => Op::Ceil;
    cos(x) => Op::Cos;
    exp(x) => Op::Exp;
    floor(x) => Op::Floor;
    log(x) => Op::Log;
    logistic(x) => Op::Logistic;
    relu(x) => Op::Relu;
    round(x) => Op::Round;
    rsqrt(x) => Op::Rsqrt;
    sign(x) => Op::Sign;
    sin(x) => Op::Sin;
    sqrt(x) => Op::Sqrt;
    square(x) => Op::Square;
    tanh(x) => Op::Tanh;
    equal(x, y) => Op::Equal;
    floor_div(x, y) => Op::FloorDiv;
    floor_mod(x, y) => Op::FloorMod;
    greater(x, y) => Op::Greater;
    greater_equal(x, y) => Op::GreaterEqual;
    less(x, y) => Op::Less;
    less_equal(x, y) => Op::LessEqual;
    maximum(x, y) => Op::Maximum;
    minimum(x, y) => Op::Minimum;
    not_equal(x, y) => Op::NotEqual;
    right_shift(x, y) => Op::RightShift;
    xor(x, y) => Op::BitwiseXor;
    select(condition, x, y) => Op::SelectV2;
}

pub(crate) fn cast(x: impl Into<Formula>, to: DType) -> Formula {
    Formula::Apply(Op::Cast { to }, [x.into()].into())
}

pub(crate) fn clamp(
    x: impl Into<Formula>,
    low: impl Into<Formula>,
    high: impl Into<Formula>,
) -> Formula {
    maximum(minimum(x, high), low)
}

macro_rules! operators {
    ($($trait:ident::$method:ident => $op:expr;)*) => {$(
        operators!(@any $trait::$method => $op; Value, Formula, &Formula);
        operators!(@number $trait::$method => $op; i32, f64);
    )*};
    (@any $trait:ident::$method:ident => $op:expr; $($left:ty),*) => {$(
        impl<T: Into<Formula>> ops::$trait<T> for $left {
            type Output = Formula;

            fn $method(self, right: T) -> Formula {
                Formula::Apply($op, [self.into(), right.into()].into())
            }
        }
    )*};
    (@number $trait:ident::$method:ident => $op:expr; $($left:ty),*) => {$(
        operators!(@pair $trait::$method; $left: Value, Formula, &Formula);
    )*};
    (@pair $trait:ident::$method:ident; $left:ty: $($right:ty),*) => {$(
        impl ops::$trait<$right> for $left {
            type Output = Formula;

            fn $method(self, right: $right) -> Formula {
                Formula::from(self).$method(right)
            }
        }
    )*};
}

operators! {
    Add::add => Op::ADD;
    Sub::sub => Op::SUB;
    Mul::mul => Op::MUL;
    Div::div => Op::DIV;
    BitAnd::bitand => Op::LogicalAnd;
    BitOr::bitor => Op::LogicalOr;
}

macro_rules! prefix_operator {
    ($trait:ident::$method:ident => $op:expr; $($ty:ty),*) => {$(
        impl ops::$trait for $ty {
            type Output = Formula;

            fn $method(self) -> Formula {
                Formula::Apply($op, [self.into()].into())
            }
        }
    )*};
}

prefix_operator!(Neg::neg => Op::Neg; Value, Formula, &Formula);
prefix_operator!(Not::not => Op::LogicalNot; Value, Formula, &Formula);
