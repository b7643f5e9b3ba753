//! A loaded file, and the description of its inputs and outputs.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tflconv_schema::model as graph;
use tflconv_schema::{DType, Dim, TensorType};

use crate::buffer::Buffer;
use crate::error::{Result, ensure, error};

use crate::program::Program;
use crate::weights::{Bytes, Weights};

/// A checked `.tflite` file. Clones are cheap, and share the weights, among threads too.
#[derive(Clone)]
pub struct Model(pub(crate) Arc<Loaded>);

pub(crate) struct Loaded {
    pub weights: Weights,
    /// What follows the file in `weights` are its sparse and 4-bit constants, unpacked.
    file_size: usize,
    pub graph: graph::Model,
    pub buffers: Vec<Range<usize>>,
    pub program: Program,
    signatures: Vec<Signature>,
}

impl Loaded {
    pub fn file(&self) -> &[u8] {
        self.weights.file()
    }
}

impl Model {
    /// Maps a file into memory. The file must not change while the model or an interpreter of it
    /// lives; where that cannot be promised, read it and use [`Model::from_bytes`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let bytes = Bytes::map(path.as_ref()).map_err(|error| error!(Io, "{error}"))?;
        Self::load(bytes, false)
    }

    /// Copies the contents of a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::load(Bytes::Copied(Buffer::copy_of(bytes)?), false)
    }

    /// Uses the contents of a file in place, such as those of `include_bytes!`. Each interpreter
    /// copies the weights that are not aligned for their type.
    pub fn from_static(bytes: &'static [u8]) -> Result<Self> {
        Self::load(Bytes::Static(bytes), false)
    }

    /// The contents of the file.
    pub fn bytes(&self) -> &[u8] {
        &self.0.file()[..self.0.file_size]
    }

    /// The entry of the file's metadata that has this name.
    pub fn metadata(&self, name: &str) -> Option<&[u8]> {
        let (_, buffer) = self
            .0
            .graph
            .metadata
            .iter()
            .find(|(found, _)| found == name)?;
        Some(match *buffer {
            Some(buffer) => &self.0.file()[self.0.buffers[buffer].clone()],
            None => &[],
        })
    }

    /// A copy whose program shows every tensor to an observer.
    #[cfg(any(test, feature = "tooling"))]
    pub(crate) fn observed(&self) -> Result<Self> {
        Self::load(Bytes::Copied(Buffer::copy_of(self.bytes())?), true)
    }

    fn load(bytes: Bytes, is_observed: bool) -> Result<Self> {
        ensure!(
            cfg!(target_endian = "little"),
            Unsupported,
            "big-endian CPUs are not supported"
        );

        #[allow(unused_mut, reason = "only some features add buffers")]
        let (mut graph, mut buffers) =
            tflconv_schema::read(bytes.get()).map_err(crate::Error::of_format)?;
        let main = graph
            .subgraphs
            .first()
            .ok_or_else(|| error!(InvalidModel, "the file has no subgraph"))?;
        if graph.signatures.is_empty() {
            graph.signatures.push(implied_signature(main));
        }

        let file_size = bytes.get().len();
        #[cfg(feature = "sparse")]
        let bytes = crate::sparse::densify(bytes, &mut graph, &mut buffers)?;
        #[cfg(feature = "quantized")]
        let bytes = crate::nibbles::unpack(bytes, &mut graph, &mut buffers)?;

        let program = Program::compile(&graph, &buffers, bytes.get(), is_observed)?;
        let signatures = graph
            .signatures
            .iter()
            .map(|signature| Signature::new(signature, &graph))
            .collect();
        Ok(Self(Arc::new(Loaded {
            weights: Weights::new(bytes),
            file_size,
            graph,
            buffers,
            program,
            signatures,
        })))
    }

    /// The entry points. A file that declares none gets `serving_default`, which runs its first
    /// subgraph and names its inputs and outputs after their tensors.
    pub fn signatures(&self) -> &[Signature] {
        &self.0.signatures
    }

    /// The position of `serving_default`, or else 0.
    pub(crate) fn default_signature(&self) -> usize {
        self.signatures()
            .iter()
            .position(|signature| signature.key == DEFAULT_KEY)
            .unwrap_or(0)
    }
}

const DEFAULT_KEY: &str = "serving_default";

/// The signature of a file that declares none.
fn implied_signature(main: &graph::Subgraph) -> graph::Signature {
    let named = |&index: &usize| (main.tensors[index].name.clone(), index);
    graph::Signature {
        key: DEFAULT_KEY.into(),
        subgraph: 0,
        inputs: main.inputs.iter().map(named).collect(),
        outputs: main.outputs.iter().map(named).collect(),
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Model")
            .field("signatures", &self.signatures())
            .finish_non_exhaustive()
    }
}

/// A named entry point of a model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signature {
    /// Its name, such as `serving_default`.
    pub key: String,
    /// What must be set before it runs.
    pub inputs: Vec<TensorInfo>,
    /// What it computes.
    pub outputs: Vec<TensorInfo>,
}

impl Signature {
    fn new(signature: &graph::Signature, model: &graph::Model) -> Self {
        let tensors = &model.subgraphs[signature.subgraph].tensors;
        let describe = |named: &[(String, usize)]| {
            let mut seen = std::collections::HashSet::new();
            let mut infos = Vec::new();
            for (position, (name, index)) in named.iter().enumerate() {
                // Tensors are set and read by name, so each needs one of its own.
                let is_usable = !name.is_empty() && seen.insert(name);
                let name = if is_usable {
                    name.clone()
                } else {
                    format!("{name}#{position}")
                };
                infos.push(TensorInfo::new(name, &tensors[*index]));
            }
            infos
        };
        Self {
            key: signature.key.clone(),
            inputs: describe(&signature.inputs),
            outputs: describe(&signature.outputs),
        }
    }
}

/// What a file declares of an input or an output. It displays as `f32[?,40]`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TensorInfo {
    /// Its name in the signature. An empty or repeated one gets `#` and its position appended.
    pub name: String,
    /// The element type.
    pub dtype: DType,
    /// The size of each axis, where that is fixed. `None` if not even the rank is declared.
    pub shape: Option<Vec<Option<usize>>>,
    /// The scale and the zero point, if one pair quantizes the whole tensor.
    pub quantization: Option<(f32, i64)>,
}

impl TensorInfo {
    fn new(name: String, tensor: &graph::Tensor) -> Self {
        let size = |(axis, &size)| match tensor.open.get(axis) {
            Some(true) => None,
            _ => Some(size),
        };
        // Old files never set `has_rank`, so there a scalar looks like a tensor of unknown rank.
        let shape = if tensor.has_rank || !tensor.shape.is_empty() {
            Some(tensor.shape.iter().enumerate().map(size).collect())
        } else {
            None
        };

        let quantization = match crate::program::declared(tensor).quantization {
            Some(params) if params.scales.len() == 1 => Some((
                params.scales[0],
                params.zero_points.first().copied().unwrap_or(0),
            )),
            _ => None,
        };
        Self {
            name,
            dtype: tensor.dtype,
            shape,
            quantization,
        }
    }

    /// Whether a tensor of this shape is what the file declares.
    pub fn admits(&self, shape: &[usize]) -> bool {
        let Some(declared) = &self.shape else {
            return true;
        };
        let fits = |(size, &found): (&Option<usize>, _)| size.is_none_or(|size| size == found);
        declared.len() == shape.len() && declared.iter().zip(shape).all(fits)
    }
}

impl fmt::Display for TensorInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(sizes) = &self.shape else {
            return TensorType::unranked(self.dtype).fmt(f);
        };
        let dims = sizes.iter().map(|size| match *size {
            Some(size) => size.into(),
            None => Dim::Unknown,
        });
        TensorType::new(self.dtype, dims).fmt(f)
    }
}
