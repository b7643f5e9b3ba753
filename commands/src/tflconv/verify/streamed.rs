//! Compares a file that was converted with `--stream` with its source, which takes whole sequences.

use tflconv_converter::{StreamInfo, StreamSignature, take_frames};
use tflconv_runtime::{Model, Signature};

use super::judge::{Judge, Outcome, Tensors};
use super::quantized;

/// The calls of a made-up stream, beside those that its outputs are late by.
const MADE_UP_CALLS: usize = 64;

/// Those of the file's signatures that the source has, as they take whole sequences. `length` gives the size of time.
fn whole_signatures(file: &Model, length: fn(&StreamSignature) -> Option<usize>) -> Vec<Signature> {
    let Some(stream) = StreamInfo::of_file(file.bytes()) else {
        return file.signatures().to_vec();
    };
    let mut signatures = Vec::new();
    for signature in file
        .signatures()
        .iter()
        .filter(|signature| signature.key != "reset")
    {
        let mut signature = stream.without_state(signature);
        if let Some(streamed) = stream.signature(&signature.key) {
            for input in &mut signature.inputs {
                let time = input.shape.as_mut().zip(streamed.time_axis(&input.name));
                if let Some(size) = time.and_then(|(shape, axis)| shape.get_mut(axis)) {
                    *size = length(streamed);
                }
            }
        }
        signatures.push(signature);
    }
    signatures
}

pub fn source_signatures(file: &Model) -> Vec<Signature> {
    whole_signatures(file, |streamed| streamed.source_length)
}

/// As [`source_signatures`], with a length that is worth making inputs of.
pub fn signatures_to_run(file: &Model) -> Vec<Signature> {
    whole_signatures(file, |streamed| {
        let timings = streamed.outputs.iter().filter_map(|output| output.time);
        let late_calls = timings
            .map(|time| time.delay.div_ceil(time.frames))
            .max()
            .unwrap_or(0);
        streamed.source_length.or(Some(
            (MADE_UP_CALLS + late_calls).saturating_mul(streamed.chunk),
        ))
    })
}

/// Runs the file's signature `key`. If that streams, it gets `inputs` a chunk at a time, and both its results and the
/// `expected` ones are cut down to what they have in common.
pub fn run(
    judge: &mut dyn Judge,
    file: &Model,
    key: &str,
    inputs: Tensors,
    expected: &mut Outcome<Tensors>,
) -> Outcome<Tensors> {
    let declared = |key: &str| {
        let found = file
            .signatures()
            .iter()
            .find(|signature| signature.key == key);
        found.ok_or_else(|| format!("it has no signature {key:?}"))
    };
    let stream = StreamInfo::of_file(file.bytes());
    let Some((stream, streamed)) = stream
        .as_ref()
        .and_then(|stream| Some((stream, stream.signature(key)?)))
    else {
        return quantized::run(judge, declared(key)?, inputs);
    };

    let length = streamed.length_of(&inputs)?;
    let fed = length - length % streamed.chunk;
    let inputs = streamed.part_of(&inputs, 0..fed)?;
    let mut found = stream.run_with(declared(key)?, &inputs, |key, inputs| {
        quantized::run(judge, declared(key)?, inputs)
    })?;

    let Ok(expected) = expected else {
        return Ok(found);
    };
    for (output, (_, found)) in streamed.outputs.iter().zip(&mut found) {
        let Some(position) = expected.iter().position(|(name, _)| *name == output.name) else {
            continue;
        };
        let wanted = &mut expected[position].1;
        match output.time {
            Some(time)
                if wanted.shape().len() == found.shape().len()
                    && found.shape()[time.axis] > time.delay =>
            {
                let count = (found.shape()[time.axis] - time.delay).min(wanted.shape()[time.axis]);
                *found = take_frames(found, time.axis, time.delay..time.delay + count)?;
                *wanted = take_frames(wanted, time.axis, 0..count)?;
            }
            Some(_) if wanted.shape().len() != found.shape().len() => {}
            None if fed == length => {}
            // No frame has arrived yet, or the source has summed up frames that fill no chunk.
            Some(_) | None => _ = expected.remove(position),
        }
    }
    Ok(found)
}
