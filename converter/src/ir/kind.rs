//! What an op does.

use std::sync::Arc;

use tflconv_schema::model::{Foreign, Tensor};
use tflconv_schema::{DType, Op};

use super::{Name, ResourceId, SourceOp};
use crate::Error;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Tf(Arc<SourceOp>),
    Onnx(Arc<SourceOp>),
    StableHlo(Arc<SourceOp>),
    /// A builtin other than control flow.
    Tfl(Op),
    /// A builtin that reads or gives quantized tensors, or converts stored weights. The element types of its
    /// results are declared, not inferred. It is a kind of its own so that no rule for real numbers matches it.
    Quantized(Op),
    /// An operator of a `.tflite` source that passes through untouched.
    Opaque(Arc<OpaqueOp>),
    /// `tfl.while`. The operands start the loop values, both regions take them, and the results end them.
    /// The first region yields whether to go on, and the second the next values.
    While,
    /// `tfl.if`. The first operand picks the first region if true. Both regions take any further operands.
    If,
    /// A call of a function of the module. At export, the only calls left are those of the initialiser, which
    /// runs once.
    Call(Name),
    List(ListOp),
    State(StateOp, ResourceId),
    /// `(condition, value)`: gives the value, or fails the run with this message unless the condition holds.
    /// Being a value, it lives and keeps its place by data flow alone.
    Check(Name),
    /// An op that could not be lowered, which is an error if it is still needed after pruning. It has no
    /// error of its own if it merely depends on another such op. Without results it stands for an effect, and is
    /// always needed.
    Refused(Option<Arc<Error>>),
}

/// A custom operator, or a builtin that keeps state in its operands. Nothing is known of what it computes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OpaqueOp {
    pub op: Op,
    pub foreign: Option<Foreign>,
    /// The operands that are not values of the IR, by position: `None` is one that is absent, and the others hold state.
    pub private_operands: Vec<(usize, Option<Tensor>)>,
    /// Tensors that only hold the quantization of values inside the operator.
    pub intermediates: Vec<Tensor>,
    /// Nothing reads its results, so it is there for something else that it does.
    pub has_effect: bool,
}

impl OpaqueOp {
    pub fn name(&self) -> String {
        match &self.foreign {
            Some(foreign) => foreign.name(),
            None => self.op.name().into(),
        }
    }
}

/// Operations on tensor lists, which are values: a write gives a new list.
///
/// An element that was never written reads as zeros. Indices and lengths are `i32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ListOp {
    /// `(length, element shape?)`
    New(DType),
    /// `(x)`: the rows of `x`.
    FromTensor,
    /// `(x, lengths)`: consecutive pieces of `x`.
    Split,
    /// `(values, shapes, sizes)`: consecutive pieces of a vector, each with the shape in its row of a matrix.
    /// `sizes` has what all those shapes have in common, and -1 elsewhere.
    Unflatten,
    /// `(list)`
    Length,
    /// `(list)`: the shape of its elements.
    ElementShape,
    /// `(list, index)`
    Get,
    /// `(list, index, element)`
    Set,
    /// `(list, element)`
    Push,
    /// `(list, length)`
    Resize,
    /// `(list, length)`: as `Resize`, but never shorter.
    Grow,
    /// `(list, length)`: as `Resize`, to a length that is not greater.
    Shrink,
    /// `(list, start, rows)`: writes consecutive elements.
    SetRows,
    /// `(list, indices, elements)`: writes the elements of another list. Of several for one index, the last counts.
    Scatter,
    /// `(list, length?)`: the elements as the rows of one tensor. The second operand repeats their number.
    Stack,
    /// `(list, indices)`: as `Stack`, of the chosen elements.
    Gather,
    /// `(list)`: the elements joined on their first axis, and the size of each on that axis.
    Concat,
}

/// Operations on a variable or table of the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StateOp {
    /// `()`: the handle that TensorFlow ops take. None is left after `promote`.
    Handle,
    /// `()`
    Read,
    /// `(value)`
    Assign,
    /// `(keys, default)`
    Lookup,
}

impl Kind {
    pub fn tf(op: SourceOp) -> Self {
        Self::Tf(Arc::new(op))
    }

    pub fn as_tf(&self) -> Option<&SourceOp> {
        if let Self::Tf(op) = self {
            Some(op)
        } else {
            None
        }
    }

    /// The op of a source format, whichever that is.
    pub fn as_source(&self) -> Option<&SourceOp> {
        match self {
            Self::Tf(op) | Self::Onnx(op) | Self::StableHlo(op) => Some(op),
            _ => None,
        }
    }

    pub fn as_tfl(&self) -> Option<&Op> {
        if let Self::Tfl(op) = self {
            Some(op)
        } else {
            None
        }
    }

    /// The builtin, whether or not it is quantized.
    pub fn as_operator(&self) -> Option<&Op> {
        match self {
            Self::Tfl(op) | Self::Quantized(op) => Some(op),
            _ => None,
        }
    }

    /// What the text form and the file call each of its regions.
    pub fn region_labels(&self) -> &'static [&'static str] {
        match self {
            Self::While => &["cond", "body"],
            Self::If => &["then", "else"],
            _ => &[],
        }
    }

    /// Whether this draws random numbers that are to be the same in every process.
    pub fn is_seeded(&self) -> bool {
        match self {
            Self::Tf(op) => op.is_seeded(),
            Self::Tfl(op) => op.seeds().is_some_and(|seeds| seeds != [0, 0]),
            _ => false,
        }
    }

    /// Whether the op may remember something from run to run, so that two copies of it would differ from one.
    pub fn has_private_state(&self) -> bool {
        self.is_seeded() || matches!(self, Self::Opaque(_))
    }

    /// Whether the op itself, leaving aside its regions and callees, changes state.
    pub fn has_effect(&self) -> bool {
        match self {
            Self::Tf(op) | Self::Onnx(op) | Self::StableHlo(op) => op.has_effect,
            Self::Tfl(op) | Self::Quantized(op) => matches!(
                op,
                Op::AssignVariable | Op::HashtableImport | Op::CallOnce { .. }
            ),
            Self::State(op, _) => *op == StateOp::Assign,
            Self::Opaque(op) => op.has_effect,
            Self::While
            | Self::If
            | Self::Call(_)
            | Self::List(_)
            | Self::Check(_)
            | Self::Refused(_) => false,
        }
    }

    /// Whether the results depend on nothing but the operands, so that the op may be shared or moved.
    pub fn is_pure(&self) -> bool {
        match self {
            Self::Tfl(op) | Self::Quantized(op) => {
                // Handles are not shared because each subgraph is best off making its own.
                let is_state = matches!(
                    op,
                    Op::ReadVariable | Op::VarHandle { .. } | Op::Hashtable { .. }
                );
                !self.has_effect() && !op.is_random() && !is_state
            }
            Self::List(_) | Self::Check(_) | Self::State(StateOp::Handle | StateOp::Lookup, _) => {
                true
            }
            _ => false,
        }
    }
}
