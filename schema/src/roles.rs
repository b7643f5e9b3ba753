//! The words in which a builtin's row says what the operator does, and what each operand is for.

use crate::Op;

/// What an operand is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Elements that the operator computes on or moves.
    Data,
    /// Trained parameters, which kernels want to be constants.
    Weights,
    /// What a product adds to its sums.
    Bias,
    /// Integers that hold sizes, axes or positions.
    Index,
    /// Booleans that choose.
    Condition,
    /// A variable or a table.
    Handle,
    /// The keys of a table.
    Key,
    /// A tensor that the operator overwrites, for its next run to read.
    State,
}

impl Role {
    /// Whether the operand has the operator's element type, in a model that is not quantized.
    pub fn holds_elements(self) -> bool {
        matches!(self, Self::Data | Self::Weights | Self::Bias | Self::State)
    }
}

/// How many tensors stand for an operand of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    /// It may be absent, and at the end it may be left out.
    Optional,
    /// All that remain, which may be none.
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub name: &'static str,
    pub role: Role,
    pub count: Count,
    /// The axis of weights on which each index may have a scale of its own.
    pub channel_axis: Option<usize>,
}

/// A property that several operators share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Each element of the result depends only on the same element of the only operand.
    Elementwise,
    /// Elementwise on several operands, which it broadcasts against one another.
    Broadcasts,
    /// Gives a boolean for each pair of elements.
    Compares,
    /// Gives one number for each line of its data along some axes.
    Reduces,
    /// Gives the elements of its data in their order, under another shape.
    Reshapes,
    /// Copies elements of its data without looking at them, so any type of the same width would do.
    Moves,
    /// Puts zeros wherever it moves no element to.
    Pads,
    /// Reads the shape of its data, and no element.
    Measures,
    /// Sums products of two operands, as a matrix product or a convolution does.
    Product,
    /// Gives one number for each position of a window on an image.
    Pools,
    Random,
    /// Names, reads or writes a variable or a table.
    Resource,
    /// Runs subgraphs.
    ControlFlow,
}

impl Op {
    /// Whether the operator can have this many operands, absent ones included.
    pub fn takes(&self, count: usize) -> bool {
        let operands = self.operands();
        let has_required = operands
            .iter()
            .skip(count)
            .all(|operand| operand.count != Count::One);
        has_required && (count == 0 || self.operand(count - 1).is_some())
    }

    /// What the operand at `position` is for, if the operator can have one there.
    pub fn operand(&self, position: usize) -> Option<&'static Operand> {
        match self.operands() {
            operands if position < operands.len() => Some(&operands[position]),
            [.., last] if last.count == Count::Any => Some(last),
            _ => None,
        }
    }

    pub fn role(&self, position: usize) -> Option<Role> {
        Some(self.operand(position)?.role)
    }

    /// The position of the first operand that has `role`.
    pub fn position_of(&self, role: Role) -> Option<usize> {
        self.operands()
            .iter()
            .position(|operand| operand.role == role)
    }

    /// The positions, among `count` operands, of those that have `role`.
    pub fn positions_of(&self, role: Role, count: usize) -> impl Iterator<Item = usize> {
        (0..count).filter(move |&position| self.role(position) == Some(role))
    }

    /// Whether the operand at `position` may be absent.
    pub fn is_optional(&self, position: usize) -> bool {
        self.operand(position)
            .is_some_and(|operand| operand.count == Count::Optional)
    }
}
