//! What a caller can choose about a conversion.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use tflconv_runtime::Tensor;

use crate::error::{Error, bail};

/// The options of a conversion. Start from [`Options::default`] and set what you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The tensors to feed, as `node` or `node:port`. Empty: the placeholders that the outputs need.
    pub inputs: Vec<String>,
    /// The tensors to compute. Empty: the signatures' outputs, or else the graph's sinks.
    pub outputs: Vec<String>,
    /// Shapes for inputs, by name. `None` leaves a dimension open.
    pub input_shapes: Vec<(String, Vec<Option<usize>>)>,
    /// The inputs and outputs whose channels, which the source has on axis 1, come last in the file.
    pub channels_last: Vec<String>,
    /// The SavedModel signatures to convert. Empty: all.
    pub signatures: Vec<String>,
    /// The tags of the SavedModel's graph. Empty: `serve`, or the only graph.
    pub tags: Vec<String>,
    /// The prefix of a checkpoint with the values of the graph's variables.
    pub checkpoint: Option<PathBuf>,
    /// Whether the functions of loops and branches are inlined. If not, they keep their names and values.
    pub inline: bool,
    /// Whether loop values that nothing needs are removed.
    pub prune: bool,
    /// Whether operators are fused and loops are optimised.
    pub optimize: bool,
    /// Whether the source's `Assert` and `CheckNumerics` nodes stay, and fail a run that breaks them.
    pub checks: bool,
    /// Whether what the source computes in `float64` is computed in `float32`. Inputs and outputs keep their types.
    pub narrow_float64: bool,
    /// The inputs that come a chunk at a time, each with its time axis. Empty: the model takes whole sequences.
    pub stream: Vec<(String, usize)>,
    /// The frames that each call of a streamed model brings. `None`: the fewest that fit its strides.
    pub chunk: Option<usize>,
    /// Whether each variable becomes an input and an output, which the caller carries from call to call.
    pub external_state: bool,
    /// How weights and activations are stored.
    pub quantization: Quantization,
    /// Typical inputs. Integer activations take their ranges from them, and every mode is measured on them.
    pub calibration: Vec<Sample>,
    /// The largest relative error of an output on the samples. Layers are kept wider, or in floats, to meet it.
    pub max_error: f64,
    /// The layers that are not quantized, by their nodes' names, in which `*` stands for any text.
    pub keep_float: Vec<String>,
    /// Whether [`Quantization::Int8`] must do without floats and 16 bits, as NPUs demand.
    pub integer_only: bool,
    /// The oldest release of the runtime that must load the file.
    pub oldest_runtime: Option<Release>,
    /// What the float inputs become under [`Quantization::Int8`].
    pub input_type: EndType,
    /// What the float outputs become under [`Quantization::Int8`].
    pub output_type: EndType,
    /// The runtime that the file is for.
    pub target: Target,
    /// Entries for the file's metadata, by name. Each replaces the source's entry of that name.
    pub metadata: Vec<(String, Vec<u8>)>,
    /// Is told how far calibration has come.
    pub progress: Option<Progress>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            inputs: Vec::new(),
            outputs: Vec::new(),
            input_shapes: Vec::new(),
            channels_last: Vec::new(),
            signatures: Vec::new(),
            tags: Vec::new(),
            checkpoint: None,
            inline: true,
            prune: true,
            optimize: true,
            checks: true,
            narrow_float64: false,
            stream: Vec::new(),
            chunk: None,
            external_state: false,
            quantization: Quantization::None,
            calibration: Vec::new(),
            max_error: 0.1,
            keep_float: Vec::new(),
            integer_only: false,
            oldest_runtime: None,
            input_type: EndType::Float32,
            output_type: EndType::Float32,
            target: Target::LiteRt,
            metadata: Vec::new(),
            progress: None,
        }
    }
}

impl Options {
    /// Whether the inputs or the outputs are others than the source's own.
    pub(crate) fn has_cuts(&self) -> bool {
        !self.inputs.is_empty() || !self.outputs.is_empty()
    }
}

/// A way to make a model smaller and faster, at some loss of precision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quantization {
    /// Everything keeps its type.
    #[default]
    None,
    /// Weights are stored as 16-bit floats.
    Float16,
    /// Weights are 8-bit integers, and products quantize their other operand as they run.
    Dynamic,
    /// Weights and activations are integers. This needs calibration samples or FakeQuant nodes.
    Int8,
    /// As [`Quantization::Dynamic`], with 4-bit weights in dense layers.
    Int4,
    /// Weights are 8-bit integers, and activations 16-bit ones. This needs calibration samples.
    Int16,
}

impl Quantization {
    pub(crate) fn has_integer_activations(self) -> bool {
        matches!(self, Self::Int8 | Self::Int16)
    }
}

/// A release of the runtime, by TensorFlow's numbers, which `.tflite` files go by. It is parsed from text such as `2.14`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    minor: u32,
}

impl Release {
    /// Release 2.`minor`.
    pub const fn new(minor: u32) -> Self {
        Self { minor }
    }
}

impl FromStr for Release {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers: Result<Vec<u32>, _> = text.split('.').map(str::parse).collect();
        match numbers.as_deref() {
            // The runtime's faults are known only from here on. This also catches LiteRT's own, lower numbers.
            Ok(&[2, minor] | &[2, minor, _]) if minor >= 14 => Ok(Self { minor }),
            _ => bail!("{text:?} is no release of TensorFlow from 2.14 on"),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "2.{}", self.minor)
    }
}

/// The type of a quantized model's inputs or outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EndType {
    /// The file converts to and from integers itself.
    #[default]
    Float32,
    /// Signed bytes, with a scale and a zero point in the file.
    Int8,
    /// Unsigned bytes, with a scale and a zero point in the file.
    Uint8,
}

/// A runtime whose limits the file keeps to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Stock LiteRT, TensorFlow's interpreter and `tflrun`.
    #[default]
    LiteRt,
    /// TFLite Micro as well: static shapes, and only its operators and types.
    Micro,
}

/// The inputs of one run.
#[derive(Clone, Debug)]
pub struct Sample {
    pub(crate) name: String,
    pub(crate) keys: Option<Vec<String>>,
    pub(crate) arrays: Arc<[Tensor]>,
}

impl Sample {
    /// Serves each signature whose inputs it names. Messages call the sample `name`.
    pub fn new(name: impl Into<String>, arrays: Vec<(String, Tensor)>) -> Self {
        let (keys, arrays): (_, Vec<_>) = arrays.into_iter().unzip();
        Self {
            name: name.into(),
            keys: Some(keys),
            arrays: arrays.into(),
        }
    }

    /// Serves the first signature, whose inputs it has in order.
    pub fn positional(name: impl Into<String>, arrays: Vec<Tensor>) -> Self {
        Self {
            name: name.into(),
            keys: None,
            arrays: arrays.into(),
        }
    }
}

/// A function of the number of runs done and the number in all. It starts over for each pass through the samples.
#[derive(Clone)]
pub struct Progress(pub(crate) Arc<dyn Fn(usize, usize) + Send + Sync>);

impl Progress {
    /// `report` is called after each run, on another thread than the caller's.
    pub fn new(report: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        Self(Arc::new(report))
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Progress")
    }
}
