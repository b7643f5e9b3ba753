//! A model as one flat list of steps, made once at load and shared by all interpreters.
//!
//! `check` makes sure that the file means something. `expand` copies each subgraph into the place
//! that calls it, so that a loop's invariants and results are the caller's own values. `patterns`
//! and `fuse` rewrite the resulting blocks, and `schedule` lays them out with jumps and finds where
//! each value dies.

mod check;
mod expand;
#[cfg(feature = "quantized")]
mod floats;
mod foreign;
mod fuse;
mod groups;
mod patterns;
mod schedule;
mod unread;

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use tflconv_schema::model::{Model, Tensor};
use tflconv_schema::{DType, Op, checks};

use crate::error::{Error, ErrorKind, Result, error};
use crate::kernels::elementwise::Formula;
use crate::kernels::{Attention, Declared, ForeignKernel, Group, Prepare};

pub(crate) use expand::legacy_shape;

/// An index into [`Program::values`].
pub(crate) type ValueId = u32;
pub(crate) type ValueIds = SmallVec<[ValueId; 4]>;

/// The value that stands for an absent operand.
pub(crate) const ABSENT: ValueId = 0;

/// The position of a tensor or an operator in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Origin {
    pub subgraph: usize,
    pub index: usize,
}

/// Where a value comes from, and how long it lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// Lives from the step that writes it to the last that reads it.
    Temporary,
    /// A constant in the file's buffer of this index, or one without elements.
    Stored(Option<usize>),
    /// A constant scalar, such as the handle that names a variable or a table.
    Word(ValueId),
    /// A constant that is the shape option of this RESHAPE.
    LegacyShape(Origin),
    /// A constant that is computed from others when it is first needed.
    Derived,
    /// An input or an output of a signature.
    Boundary,
    /// The state of an operator, which starts as zeros.
    State,
    /// A variable, which starts unassigned.
    Variable,
    /// The sorted keys of a hash table. The next value holds what they map to.
    Table,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueInfo {
    pub dtype: DType,
    pub storage: Storage,
    /// The tensor that declares it, if one does.
    pub origin: Option<Origin>,
}

impl ValueInfo {
    pub fn is_constant(&self) -> bool {
        matches!(
            self.storage,
            Storage::Stored(_) | Storage::Word(_) | Storage::LegacyShape(_) | Storage::Derived
        )
    }

    /// A float has no quantization, even if it stands for a tensor that has.
    pub fn declared<'a>(&self, model: &'a Model) -> Declared<'a> {
        match self.tensor(model) {
            Some(tensor) if !self.dtype.is_float() => Declared {
                dtype: self.dtype,
                quantization: tensor.quantization.as_ref(),
            },
            _ => Declared::plain(self.dtype),
        }
    }

    pub fn tensor<'a>(&self, model: &'a Model) -> Option<&'a Tensor> {
        self.origin
            .map(|origin| &model.subgraphs[origin.subgraph].tensors[origin.index])
    }
}

/// Scales on a float tensor are statistics that old converters left behind.
pub(crate) fn declared(tensor: &Tensor) -> Declared<'_> {
    if tensor.dtype.is_float() {
        return Declared::plain(tensor.dtype);
    }
    Declared {
        dtype: tensor.dtype,
        quantization: tensor.quantization.as_ref(),
    }
}

/// How a step gets its kernel.
pub(crate) enum Method {
    Builtin(Prepare),
    Foreign(Arc<dyn ForeignKernel>),
    Fused(Box<Formula>),
    /// Between floats and a quantization, or between two of those.
    #[cfg(feature = "quantized")]
    Convert,
    WriteRow,
    MatMulTransposed,
    Attention(Box<Attention>),
    Group(Box<Group>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub from: ValueId,
    pub to: ValueId,
    /// Whether `from` dies here, and so hands over its memory rather than sharing it.
    pub is_last: bool,
}

pub(crate) enum Action {
    /// Runs a kernel. The last `states` results keep their contents. Without `shares_parts`, a part
    /// of an operand is copied, since a view would keep the whole from being updated in place.
    Apply {
        method: Method,
        states: usize,
        shares_parts: bool,
    },
    /// Reads or writes the variable or table that operand 0 names.
    Access,
    /// Shows operand 0 to the observer, as this tensor of the file.
    Observe(Origin),
    /// Does the moves in order, and goes on at `next`.
    Jump { moves: Vec<Move>, next: usize },
    /// Goes on at `otherwise` if the condition is false.
    Branch {
        condition: ValueId,
        otherwise: usize,
    },
}

pub(crate) struct Step {
    pub action: Action,
    pub operands: ValueIds,
    pub results: ValueIds,
    /// The values that nothing reads after this step.
    pub dead: ValueIds,
    /// The operator that this step is, or is part of.
    pub origin: Option<Origin>,
}

/// The steps of one signature, and the values that the host sets and reads.
pub(crate) struct Entry {
    pub steps: Range<usize>,
    pub inputs: ValueIds,
    pub outputs: ValueIds,
}

/// The steps of a loop's condition and body. The last jumps back.
pub(crate) struct Loop {
    pub origin: Origin,
    pub steps: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Program {
    pub values: Vec<ValueInfo>,
    pub steps: Vec<Step>,
    /// One for each signature.
    pub entries: Vec<Entry>,
    pub loops: Vec<Loop>,
    /// For each value, the steps whose kernels depend on its shape.
    pub readers: Vec<ValueIds>,
}

impl Program {
    /// If `is_observed`, a step reads each tensor as soon as it is written, so that no rewrite
    /// hides one.
    pub fn compile(
        model: &Model,
        buffers: &[Range<usize>],
        file: &[u8],
        is_observed: bool,
    ) -> Result<Self> {
        let routes = check::check(model, buffers, file)?;
        let (values, mut blocks) = expand::expand(model, &routes, is_observed)?;

        let mut program = Self {
            values,
            ..Self::default()
        };

        let source = patterns::Source {
            model,
            buffers,
            file,
            values: &program.values,
        };
        for block in &mut blocks {
            block.rewrite(&mut |block| {
                groups::gather_tapes(block, model, &program.values);
                patterns::replace(block, source);
                unread::drop_unread(block, &program.values);
                fuse::fuse(block, model, &program.values);
            });
        }

        schedule::schedule(&mut program, model, blocks);
        Ok(program)
    }
}

/// Straight-line code with nested control flow: the form between `expand` and `schedule`.
#[derive(Default)]
struct Block {
    arguments: ValueIds,
    statements: Vec<Statement>,
    yields: ValueIds,
}

struct Statement {
    kind: Kind,
    operands: ValueIds,
    results: ValueIds,
    origin: Origin,
}

enum Kind {
    Apply {
        method: Method,
        states: usize,
    },
    Access,
    /// The statement's origin is a tensor, not an operator.
    Observe,
    /// Gives each result its operand's contents.
    Copy,
    /// The results are the carried values themselves. The operands are their first values, then the
    /// invariants.
    While {
        condition: Block,
        body: Block,
    },
    /// The operands are the condition, then the arguments of either branch.
    If([Block; 2]),
}

impl Block {
    /// How often its statements and its yields name each value.
    fn uses(&self) -> HashMap<ValueId, usize> {
        let mut uses = HashMap::new();
        let operands = self
            .statements
            .iter()
            .flat_map(|statement| &statement.operands);
        for &value in operands.chain(&self.yields) {
            *uses.entry(value).or_default() += 1;
        }
        uses
    }
    /// Calls `change` on each block, the inner ones first.
    fn rewrite(&mut self, change: &mut dyn FnMut(&mut Block)) {
        for statement in &mut self.statements {
            if let Kind::While {
                condition: first,
                body: second,
            }
            | Kind::If([first, second]) = &mut statement.kind
            {
                first.rewrite(change);
                second.rewrite(change);
            }
        }
        change(self);
    }
}

impl Statement {
    /// The builtin that this statement runs as it stands in the file, if that has no state.
    fn builtin<'a>(&self, model: &'a Model) -> Option<&'a Op> {
        match self.kind {
            Kind::Apply {
                method: Method::Builtin(_),
                states: 0,
            } => Some(self.origin.op(model)),
            _ => None,
        }
    }

    /// Whether the statement would rather take the memory of operand 0 than copy it.
    fn updates(&self, model: &Model) -> bool {
        match &self.kind {
            Kind::Apply {
                method: Method::WriteRow,
                ..
            } => true,
            Kind::Apply {
                method: Method::Foreign(kernel),
                ..
            } => kernel.updates(),
            _ => matches!(
                self.builtin(model),
                Some(Op::DynamicUpdateSlice | Op::MatrixSetDiag)
            ),
        }
    }
}

impl Origin {
    pub fn op(self, model: &Model) -> &Op {
        &model.subgraphs[self.subgraph].operators[self.index].op
    }

    /// Says which operator failed with `error`, or gives the author's message if it stands for a
    /// check.
    #[cold]
    pub fn explain(self, error: Error, model: &Model) -> Error {
        match checks::message(self.result_name(model)) {
            Some(message) if error.kind() == ErrorKind::Operator => {
                error!(
                    Operator,
                    "a check failed: {}",
                    message.replace(char::is_control, " ")
                )
            }
            _ => error.within(&self.describe(model)),
        }
    }

    fn result_name(self, model: &Model) -> &str {
        let graph = &model.subgraphs[self.subgraph];
        match graph.operators[self.index].outputs.first() {
            Some(&result) => &graph.tensors[result].name,
            None => "",
        }
    }

    /// Names an operator for a message.
    pub fn describe(self, model: &Model) -> impl fmt::Display {
        let Self { subgraph, index } = self;
        let name = self.result_name(model);
        fmt::from_fn(move |f| {
            f.write_str(&model.subgraphs[subgraph].operators[index].name())?;
            if !name.is_empty() {
                write!(f, " {:?}", &name[..name.floor_char_boundary(80)])?;
            }
            write!(f, " (operator {index} of subgraph {subgraph})")
        })
    }
}
