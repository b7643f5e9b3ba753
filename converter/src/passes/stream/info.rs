//! What a streamed file says of itself, as JSON in its metadata.

use std::fmt;

use serde::{Deserialize, Serialize};

use tflconv_schema::{Op, TensorType};

use super::MAX_FRAMES;
use crate::ir::{Kind, Module};
use crate::words::{counted, printable, size_text};

/// The name of the entry in the file's metadata.
const METADATA: &str = "tflconv.stream";

/// The key of the signature that starts a new stream.
pub(crate) const RESET: &str = "reset";

/// How to feed a file that was made with [`crate::Options::stream`], and how to read its results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StreamInfo {
    /// The signatures that take a chunk at each call.
    pub signatures: Vec<StreamSignature>,
    /// The size of all that is kept between calls.
    pub state_bytes: usize,
    /// With [`crate::Options::external_state`], each input of state and the output that has its next value.
    pub external_state: Vec<(String, String)>,
}

/// A signature that takes a chunk at each call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StreamSignature {
    /// Its key.
    pub key: String,
    /// The frames that a call takes of each streamed input.
    pub chunk: usize,
    /// The length of the source's inputs, if it takes no other.
    pub source_length: Option<usize>,
    /// The inputs that have a time axis. Any other is to be the same throughout a stream.
    pub inputs: Vec<StreamInput>,
    /// All outputs of the source.
    pub outputs: Vec<StreamOutput>,
}

/// An input with a time axis.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StreamInput {
    /// Its name in the signature.
    pub name: String,
    /// The axis of time.
    pub axis: usize,
}

/// An output of a streamed signature.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StreamOutput {
    /// Its name in the signature.
    pub name: String,
    /// `None` if it has no time axis, and is the answer for all frames so far.
    pub time: Option<Timing>,
}

/// When the frames of an output arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timing {
    /// The axis of time.
    pub axis: usize,
    /// The frames that each call gives.
    pub frames: usize,
    /// The frames of zeros that come before the first real one.
    pub delay: usize,
}

impl StreamInfo {
    /// That of a `.tflite` file, if it is sound and streams.
    pub fn of_file(file: &[u8]) -> Option<Self> {
        let (model, buffers) = tflconv_schema::read(file).ok()?;
        let (_, index) = model.metadata.iter().find(|(name, _)| name == METADATA)?;
        Self::parse(&file[buffers[(*index)?].clone()])
    }

    pub(crate) fn of_module(module: &Module) -> Option<Self> {
        let (_, json) = module
            .attachments
            .metadata
            .iter()
            .find(|(name, _)| name == METADATA)?;
        Self::parse(json)
    }

    fn parse(json: &[u8]) -> Option<Self> {
        let info: Self = serde_json::from_slice(json).ok()?;

        // A file may hold anything, and these numbers become divisors and sizes.
        let is_count = |count: usize| (1..=MAX_FRAMES as usize).contains(&count);
        let is_sound = |signature: &StreamSignature| {
            let mut timings = signature.outputs.iter().filter_map(|output| output.time);
            is_count(signature.chunk)
                && timings.all(|time| is_count(time.frames) && time.delay <= MAX_FRAMES as usize)
        };
        if info.signatures.iter().all(is_sound) {
            Some(info)
        } else {
            None
        }
    }

    pub(crate) fn attach(&self, module: &mut Module) {
        let json = serde_json::to_vec(self).expect("names and numbers can be written");
        let metadata = &mut module.attachments.metadata;
        metadata.retain(|(name, _)| name != METADATA);
        metadata.push((METADATA.into(), json.into()));
    }

    /// Takes the size of the state anew from what `reset` assigns, as quantization and the target change its types.
    pub(crate) fn measure_state(module: &mut Module) {
        let reset = module
            .signatures
            .iter()
            .find(|signature| signature.key == RESET);
        let (Some(mut info), Some(reset)) = (Self::of_module(module), reset) else {
            return;
        };
        let func = &module.functions[&reset.function];

        let mut state = func[func.body].yields.clone();
        for &op in &func[func.body].ops {
            if let Kind::Tfl(Op::AssignVariable) | Kind::Quantized(Op::AssignVariable) =
                func[op].kind
            {
                state.push(func[op].operands[1]);
            }
        }
        let bytes = |ty: &TensorType| Some(ty.element_count().known()? as usize * ty.dtype.size()?);
        info.state_bytes = state
            .into_iter()
            .filter_map(|value| bytes(func[value].ty.tensor()?))
            .sum();
        info.attach(module);
    }

    /// The streamed signature that has this key.
    pub fn signature(&self, key: &str) -> Option<&StreamSignature> {
        self.signatures
            .iter()
            .find(|signature| signature.key == key)
    }
}

/// A line for each output with its rate and delay, and one for the state.
impl fmt::Display for StreamInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut lines = Vec::new();
        for signature in &self.signatures {
            for output in &signature.outputs {
                let name = printable(&output.name);
                let line = match output.time {
                    Some(Timing {
                        axis,
                        frames,
                        delay,
                    }) => format!(
                        "{name} has {} on axis {axis} for each {} of input, and a delay of {}",
                        counted(frames, "frame"),
                        signature.chunk,
                        counted(delay, "frame")
                    ),
                    None => format!("{name} is the answer for all frames so far"),
                };
                // Keras exports one function under two keys.
                if !lines.contains(&line) {
                    lines.push(line);
                }
            }
        }

        for line in lines {
            writeln!(f, "{line}")?;
        }
        writeln!(
            f,
            "a stream has {} of state",
            size_text(self.state_bytes as u64)
        )
    }
}
