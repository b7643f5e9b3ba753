//! Short ways to ask about an operator, and to name the common ones.

use crate::{Activation, Class, Op};

impl Op {
    /// Whether each result element depends only on the operand elements at its (broadcast)
    /// position.
    pub fn is_elementwise(&self) -> bool {
        self.is(Class::Elementwise) || self.is_broadcasting()
    }

    /// Whether this is elementwise on several operands, which it broadcasts against one another.
    pub fn is_broadcasting(&self) -> bool {
        self.is(Class::Broadcasts)
    }

    pub fn is_comparison(&self) -> bool {
        self.is(Class::Compares)
    }

    pub fn is_reshape(&self) -> bool {
        self.is(Class::Reshapes)
    }

    pub fn is_reduction(&self) -> bool {
        self.is(Class::Reduces)
    }

    /// Whether a reduction leaves an axis of size 1 for each that it reduces.
    pub fn keeps_dims(&self) -> bool {
        use Op::*;
        match *self {
            Sum { keep_dims } | Mean { keep_dims } | ReduceProd { keep_dims } => keep_dims,
            ReduceMax { keep_dims } | ReduceMin { keep_dims } => keep_dims,
            ReduceAll { keep_dims } | ReduceAny { keep_dims } => keep_dims,
            _ => false,
        }
    }

    pub fn is_random(&self) -> bool {
        self.is(Class::Random)
    }

    /// The seeds of a random operator. Two zeros ask for fresh ones.
    pub fn seeds(&self) -> Option<[i64; 2]> {
        match *self {
            Op::Multinomial { seed, seed2 }
            | Op::RandomStandardNormal { seed, seed2 }
            | Op::RandomUniform { seed, seed2 } => Some([seed, seed2]),
            _ => None,
        }
    }

    /// The activation, for the operators that one may be fused into. Others have the option too,
    /// but use it inside a cell, or have kernels that ignore or refuse it.
    pub fn activation_mut(&mut self) -> Option<&mut Activation> {
        use Op::*;
        match self {
            Add { activation } | Sub { activation } | Mul { activation } | Div { activation } => {
                Some(activation)
            }
            FullyConnected { activation, .. }
            | Conv2d { activation, .. }
            | Conv3d { activation, .. }
            | DepthwiseConv2d { activation, .. }
            | TransposeConv { activation, .. }
            | AveragePool2d { activation, .. }
            | MaxPool2d { activation, .. } => Some(activation),
            _ => None,
        }
    }

    pub const ADD: Op = Op::Add {
        activation: Activation::None,
    };
    pub const SUB: Op = Op::Sub {
        activation: Activation::None,
    };
    pub const MUL: Op = Op::Mul {
        activation: Activation::None,
    };
    pub const DIV: Op = Op::Div {
        activation: Activation::None,
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The operators that have the option, with it set to `value`.
    fn with_option(key: &str, value: &str) -> Vec<Op> {
        let ops = Op::NAMES
            .iter()
            .filter_map(|name| Op::from_text(name, &[(key, value)]));
        ops.collect()
    }

    #[test]
    fn the_accessors_know_every_row_that_has_their_option() {
        for op in with_option("keep_dims", "true") {
            assert_eq!(op.keeps_dims(), op.is_reduction(), "{op:?}");
        }
        for op in with_option("seed", "7") {
            assert_eq!(op.seeds(), Some([7, 0]), "{op:?}");
        }
        for op in with_option("activation", "relu6") {
            assert_eq!(op.activation(), Some(Activation::Relu6), "{op:?}");
        }
    }
}
