//! Feeds whole sequences to a streamed file, a chunk at a time.

use tflconv_runtime::{Interpreter, Signature, Tensor, TensorInfo, TensorView};

use super::info::{RESET, StreamInfo, StreamSignature};
use crate::error::{Error, Result, bail, ensure};

/// Tensors under their names in a signature.
type Named = Vec<(String, Tensor)>;

fn failure(error: tflconv_runtime::Error) -> Error {
    Error::new(error.to_string())
}

pub(crate) fn copied(view: TensorView) -> Result<Tensor> {
    let tensor = match view.strings() {
        Ok(strings) => Tensor::from_strings(view.shape(), &strings),
        Err(_) => Tensor::from_bytes(view.dtype(), view.shape(), view.bytes()),
    };
    tensor.map_err(failure)
}

/// The bytes of one frame of one sequence, and the number of sequences.
fn layout(tensor: &Tensor, axis: usize) -> Result<(usize, usize)> {
    let Some(size) = tensor.dtype().size() else {
        bail!("a sequence of {} cannot be cut into chunks", tensor.dtype())
    };
    let shape = tensor.shape();
    ensure!(
        axis < shape.len(),
        "a tensor of shape {shape:?} has no axis {axis}"
    );
    Ok((
        size * shape[axis + 1..].iter().product::<usize>(),
        shape[..axis].iter().product(),
    ))
}

/// The `frames` of `tensor`, whose time is on `axis`.
pub fn take_frames(tensor: &Tensor, axis: usize, frames: std::ops::Range<usize>) -> Result<Tensor> {
    let (frame, sequences) = layout(tensor, axis)?;
    let mut shape = tensor.shape().to_vec();
    let length = std::mem::replace(&mut shape[axis], frames.len());
    ensure!(
        frames.start <= frames.end && frames.end <= length,
        "a sequence of {length} frames has none at {frames:?}"
    );

    let mut bytes = Vec::new();
    for sequence in 0..sequences {
        let first = sequence * length + frames.start;
        bytes.extend_from_slice(&tensor.bytes()[first * frame..][..frames.len() * frame]);
    }
    Tensor::from_bytes(tensor.dtype(), &shape, &bytes).map_err(failure)
}

/// The `pieces`, of which there is at least one, one after the other on `axis`.
fn join_frames(pieces: &[Tensor], axis: usize) -> Result<Tensor> {
    let (frame, sequences) = layout(&pieces[0], axis)?;
    let mut shape = pieces[0].shape().to_vec();
    ensure!(
        pieces.iter().all(|piece| piece.shape() == shape),
        "the shape of an output changes from call to call"
    );
    let row = frame * shape[axis];
    shape[axis] *= pieces.len();

    let mut bytes = Vec::new();
    for sequence in 0..sequences {
        for piece in pieces {
            bytes.extend_from_slice(&piece.bytes()[sequence * row..][..row]);
        }
    }
    Tensor::from_bytes(pieces[0].dtype(), &shape, &bytes).map_err(failure)
}

impl StreamSignature {
    /// The time axis of an input, if it is streamed.
    pub fn time_axis(&self, input: &str) -> Option<usize> {
        Some(
            self.inputs
                .iter()
                .find(|streamed| streamed.name == input)?
                .axis,
        )
    }

    /// The number of frames in the streamed ones among `inputs`, which must all be there and agree.
    pub fn length_of(&self, inputs: &[(String, Tensor)]) -> Result<usize> {
        let mut length = None;
        for streamed in &self.inputs {
            let name = &streamed.name;
            let Some((_, tensor)) = inputs.iter().find(|(given, _)| given == name) else {
                bail!("the input {name:?} is missing")
            };
            let Some(&own) = tensor.shape().get(streamed.axis) else {
                bail!("the input {name:?} has no axis {}", streamed.axis)
            };
            ensure!(
                *length.get_or_insert(own) == own,
                "the streamed inputs differ in length"
            );
        }
        Ok(length.unwrap_or(0))
    }

    /// `inputs`, with only these `frames` of the streamed ones.
    pub fn part_of(
        &self,
        inputs: &[(String, Tensor)],
        frames: std::ops::Range<usize>,
    ) -> Result<Named> {
        let mut part = Vec::new();
        for (name, tensor) in inputs {
            let tensor = match self.time_axis(name) {
                Some(axis) => take_frames(tensor, axis, frames.clone())?,
                None => copied(tensor.view())?,
            };
            part.push((name.clone(), tensor));
        }
        Ok(part)
    }
}

impl StreamInfo {
    /// Starts a new stream, and feeds the whole `inputs` to the signature `key`. Their length must be a multiple of
    /// its chunk.
    ///
    /// An output with a time axis has the frames of all calls, and so starts with the zeros of its delay. Any other is
    /// that of the last call.
    pub fn run(
        &self,
        interpreter: &mut Interpreter,
        key: &str,
        inputs: &[(String, Tensor)],
    ) -> Result<Named> {
        interpreter.select_signature(key).map_err(failure)?;
        let signature = interpreter.signature().clone();
        self.run_with(&signature, inputs, |key, inputs| {
            call(interpreter, key, &inputs)
        })
    }

    /// As [`StreamInfo::run`], in any runtime. `call` runs the signature with a key once, on inputs in their order.
    pub fn run_with<E: From<Error>>(
        &self,
        declared: &Signature,
        inputs: &[(String, Tensor)],
        mut call: impl FnMut(&str, Named) -> Result<Named, E>,
    ) -> Result<Named, E> {
        let (signature, length) = self.check_length(&declared.key, inputs)?;
        let mut latest = call(RESET, Vec::new())?;
        let mut pieces = Vec::new();
        pieces.resize_with(signature.outputs.len(), Vec::new);

        for first in (0..length).step_by(signature.chunk) {
            let mut part = signature.part_of(inputs, first..first + signature.chunk)?;
            let mut arguments = Vec::new();
            for TensorInfo { name, .. } in &declared.inputs {
                let tensor = match self.external_state.iter().find(|(input, _)| input == name) {
                    Some((_, output)) => take(&mut latest, output)?,
                    None => take(&mut part, name)?,
                };
                arguments.push((name.clone(), tensor));
            }

            latest = call(&declared.key, arguments)?;
            for (output, pieces) in signature.outputs.iter().zip(&mut pieces) {
                if output.time.is_none() {
                    pieces.clear();
                }
                pieces.push(take(&mut latest, &output.name)?);
            }
        }

        let mut outputs = Vec::new();
        for (output, mut pieces) in signature.outputs.iter().zip(pieces) {
            let whole = match output.time {
                Some(time) => join_frames(&pieces, time.axis)?,
                None => pieces.remove(0),
            };
            outputs.push((output.name.clone(), whole));
        }
        Ok(outputs)
    }

    fn check_length(
        &self,
        key: &str,
        inputs: &[(String, Tensor)],
    ) -> Result<(&StreamSignature, usize)> {
        let Some(signature) = self.signature(key) else {
            bail!("the signature {key:?} is not streamed")
        };
        let chunk = signature.chunk;
        let length = signature.length_of(inputs)?;
        ensure!(
            length > 0 && length % chunk == 0,
            "the input has {length} frames, and the model takes them {chunk} at a time"
        );
        Ok((signature, length))
    }

    /// `signature` without its external state.
    pub fn without_state(&self, signature: &Signature) -> Signature {
        let pairs = || self.external_state.iter();
        let mut signature = signature.clone();
        signature
            .inputs
            .retain(|own| pairs().all(|(input, _)| *input != own.name));
        signature
            .outputs
            .retain(|own| pairs().all(|(_, output)| *output != own.name));
        signature
    }
}

fn take(tensors: &mut Named, name: &str) -> Result<Tensor> {
    let Some(position) = tensors.iter().position(|(own, _)| own == name) else {
        bail!("{name:?} is missing")
    };
    Ok(tensors.swap_remove(position).1)
}

fn call(interpreter: &mut Interpreter, key: &str, inputs: &Named) -> Result<Named> {
    interpreter.select_signature(key).map_err(failure)?;
    for (name, tensor) in inputs {
        // Kernels take other sizes too, but the state would not fit them.
        if let Some(input) = interpreter
            .signature()
            .inputs
            .iter()
            .find(|input| input.name == *name)
        {
            let shape = tensor.shape();
            ensure!(
                input.admits(shape),
                "a chunk of {name:?} has the shape {shape:?}, but the model expects {input}"
            );
        }
        interpreter
            .set_input(name, tensor.view())
            .map_err(failure)?;
    }
    interpreter.invoke().map_err(failure)?;

    let mut outputs = Vec::new();
    for TensorInfo { name, .. } in &interpreter.signature().outputs {
        outputs.push((
            name.clone(),
            copied(interpreter.output(name).map_err(failure)?)?,
        ));
    }
    Ok(outputs)
}
