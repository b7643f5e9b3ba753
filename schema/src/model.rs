//! A `.tflite` file as plain data, less the bytes of its constants.
//!
//! Every index in a model that [`crate::read`] returns is in range, but for those in an operator's options.

use std::hash::{Hash, Hasher};

use crate::sparsity::Sparsity;

use crate::{DType, Dim, Op, TensorType};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub subgraphs: Vec<Subgraph>,
    pub signatures: Vec<Signature>,
    /// Named entries for other tools, each with its buffer unless it is empty.
    pub metadata: Vec<(String, Option<usize>)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subgraph {
    pub name: String,
    pub tensors: Vec<Tensor>,
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
    pub operators: Vec<Operator>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub name: String,
    pub dtype: DType,
    /// The sizes that hold until an input is resized. An open dimension usually has 1 here.
    pub shape: Vec<usize>,
    /// Which dimensions are open; empty if none is.
    pub open: Vec<bool>,
    /// Whether `shape` says anything. Old files leave this unset on every tensor.
    pub has_rank: bool,
    /// The data of a constant, as an index into the buffers beside the model.
    pub buffer: Option<usize>,
    pub quantization: Option<QuantParams>,
    /// The state of a fused recurrent operator, which lasts from one run to the next.
    pub is_variable: bool,
    /// Only [`Encoding::Dense`] is written.
    pub encoding: Encoding,
}

/// How the elements of a tensor are stored.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Encoding {
    #[default]
    Dense,
    Sparse(Box<Sparsity>),
    /// In a way that this crate cannot read, described for a message.
    Unknown(&'static str),
}

impl Tensor {
    /// The type that the file declares.
    pub fn declared_type(&self) -> TensorType {
        if !self.has_rank && self.buffer.is_none() && self.shape.is_empty() {
            return TensorType::unranked(self.dtype);
        }
        let dims = self
            .shape
            .iter()
            .enumerate()
            .map(|(axis, &size)| match self.open.get(axis) {
                Some(true) => Dim::Unknown,
                _ => size.into(),
            });
        TensorType::new(self.dtype, dims)
    }
}

/// `real = scale * (stored - zero_point)`, with one pair for the tensor or one for each index on `axis`,
/// or else with a scale for each block.
#[derive(Clone, Debug, PartialEq)]
pub struct QuantParams {
    pub scales: Vec<f32>,
    pub zero_points: Vec<i64>,
    pub axis: usize,
    /// The length of the runs of a matrix's rows that each have a scale, which `f16` holds exactly.
    /// There is one zero point then, which is 0.
    pub block: Option<usize>,
}

/// Parameters with a NaN differ from themselves, which only keeps their tensors from being shared.
impl Eq for QuantParams {}

impl Hash for QuantParams {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Adding zero gives both zeros, which compare equal, one sign.
        let first = self.scales.first().map(|scale| (scale + 0.0).to_bits());
        (first, self.scales.len()).hash(state);
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operator {
    pub op: Op,
    /// `None` is an optional operand that is absent.
    pub inputs: Vec<Option<usize>>,
    pub outputs: Vec<usize>,
    /// Tensors that only hold the quantization of values inside the operator.
    pub intermediates: Vec<usize>,
    /// Old files give a RESHAPE its shape here, not as an operand. It is never written.
    pub legacy_shape: Option<Vec<i32>>,
    /// What an [`Op::Foreign`] stands for.
    pub foreign: Option<Box<Foreign>>,
}

/// An operator that the table of builtins lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Foreign {
    Custom {
        name: String,
        version: i32,
        options: Vec<u8>,
    },
    /// Its options are not known, so it cannot be written.
    Builtin { code: i32 },
}

impl Foreign {
    pub fn name(&self) -> String {
        match *self {
            Self::Custom { ref name, .. } => name.clone(),
            Self::Builtin { code } => match Op::name_of(code).or(crate::foreign::name_of(code)) {
                Some(name) => name.into(),
                None => format!("BUILTIN_{code}"),
            },
        }
    }
}

impl Operator {
    /// The name that LiteRT uses, also for an operator without a row.
    pub fn name(&self) -> String {
        match &self.foreign {
            Some(foreign) => foreign.name(),
            None => self.op.name().into(),
        }
    }

    pub fn new(op: Op, inputs: Vec<Option<usize>>, outputs: Vec<usize>) -> Self {
        Self {
            op,
            inputs,
            outputs,
            intermediates: Vec::new(),
            legacy_shape: None,
            foreign: None,
        }
    }
}

/// A named entry point: keys for the inputs and outputs of one subgraph, each with its tensor.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub key: String,
    pub subgraph: usize,
    pub inputs: Vec<(String, usize)>,
    pub outputs: Vec<(String, usize)>,
}
