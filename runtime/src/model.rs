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
    /// Maps a file into memory. The file must not change while the model or an interpreter of it lives;
    /// where that cannot be promised, read it and use [`Model::from_bytes`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::load(
            Bytes::map(path.as_ref()).map_err(|error| error!(Io, "{error}"))?,
            false,
        )
    }

    /// Copies the contents of a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::load(Bytes::Copied(Buffer::copy_of(bytes)?), false)
    }

    /// Uses the contents of a file in place, such as those of `include_bytes!`. Each interpreter copies the
    /// weights that are not aligned for their type.
    pub fn from_static(bytes: &'static [u8]) -> Result<Self> {
        Self::load(Bytes::Static(bytes), false)
    }

    /// A copy whose program shows every tensor to an observer.
    pub(crate) fn observed(&self) -> Result<Self> {
        Self::load(Bytes::Copied(Buffer::copy_of(self.0.file())?), true)
    }

    fn load(bytes: Bytes, is_observed: bool) -> Result<Self> {
        ensure!(
            cfg!(target_endian = "little"),
            Unsupported,
            "big-endian CPUs are not supported"
        );
        let (mut graph, buffers) =
            tflconv_schema::read(bytes.get()).map_err(crate::Error::of_format)?;
        let main = graph
            .subgraphs
            .first()
            .ok_or_else(|| error!(InvalidModel, "the file has no subgraph"))?;
        if graph.signatures.is_empty() {
            let named = |tensors: &[usize]| {
                tensors
                    .iter()
                    .map(|&at| (main.tensors[at].name.clone(), at))
                    .collect()
            };
            let key = DEFAULT_KEY.into();
            let inputs = named(&main.inputs);
            let outputs = named(&main.outputs);
            graph.signatures.push(graph::Signature {
                key,
                subgraph: 0,
                inputs,
                outputs,
            });
        }
        let program = Program::compile(&graph, &buffers, bytes.get(), is_observed)?;
        let signatures = graph
            .signatures
            .iter()
            .map(|signature| Signature::new(signature, &graph))
            .collect();
        Ok(Self(Arc::new(Loaded {
            weights: Weights::new(bytes),
            graph,
            buffers,
            program,
            signatures,
        })))
    }

    /// The entry points. A file that declares none gets `serving_default`, which runs its first subgraph and
    /// names its inputs and outputs after their tensors.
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
        let describe = |ends: &[(String, usize)]| {
            let mut names = std::collections::HashSet::new();
            let ends = ends.iter().enumerate().map(|(position, (name, tensor))| {
                let is_usable = !name.is_empty() && names.insert(name);
                TensorInfo::new(
                    if is_usable {
                        name.clone()
                    } else {
                        format!("{name}#{position}")
                    },
                    &tensors[*tensor],
                )
            });
            ends.collect()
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
        let size = |(axis, &size)| (tensor.open.get(axis) != Some(&true)).then_some(size);
        let shape = (tensor.has_rank || !tensor.shape.is_empty())
            .then(|| tensor.shape.iter().enumerate().map(size).collect());
        let quantization = crate::program::declared(tensor)
            .quantization
            .filter(|pairs| pairs.scales.len() == 1);
        let quantization = quantization.map(|pair| {
            (
                pair.scales[0],
                pair.zero_points.first().copied().unwrap_or(0),
            )
        });
        Self {
            name,
            dtype: tensor.dtype,
            shape,
            quantization,
        }
    }

    /// Whether a tensor of this shape is what the file declares.
    pub fn admits(&self, shape: &[usize]) -> bool {
        self.shape.as_ref().is_none_or(|sizes| {
            sizes.len() == shape.len()
                && sizes
                    .iter()
                    .zip(shape)
                    .all(|(size, found)| size.is_none_or(|size| size == *found))
        })
    }
}

impl fmt::Display for TensorInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let dims = |sizes: &Vec<Option<usize>>| {
            sizes
                .iter()
                .map(|size| size.map_or(Dim::Unknown, Dim::from))
                .collect()
        };
        TensorType {
            dtype: self.dtype,
            shape: self.shape.as_ref().map(dims),
        }
        .fmt(f)
    }
}
