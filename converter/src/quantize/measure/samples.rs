//! Matches calibration samples to signatures, and refuses those that would mislead.

use std::collections::BTreeSet;

use tflconv_runtime::{Interpreter, Signature, Tensor, TensorInfo, plain};
use tflconv_schema::TensorType;

use super::failure;
use crate::error::{Error, Result, bail, ensure};
use crate::passes::stream::feed::copied;
use crate::passes::stream::info::RESET;
use crate::{Sample, StreamInfo, StreamSignature};

/// A signature with fewer runs has none to spare for judging.
const MIN_RUNS_TO_HOLD_OUT: usize = 10;
/// One in so many runs is held out.
const HELD_OUT_SHARE: usize = 5;
/// Each trial of a search goes through all judging runs, so a signature has no more than this. A stream is run whole anyway.
const MAX_JUDGING_RUNS: usize = 32;

/// A sample as the inputs of one signature.
pub(super) struct Run<'a> {
    sample: &'a str,
    /// The position among the model's signatures.
    pub signature: usize,
    pub inputs: Vec<Tensor>,
    /// Whether ranges are taken from it.
    pub calibrates: bool,
    /// Whether errors are measured on it.
    pub judges: bool,
}

impl Run<'_> {
    /// `adapt` may give another tensor for an input.
    pub fn invoke(
        &self,
        interpreter: &mut Interpreter,
        signatures: &[Signature],
        adapt: impl Fn(&Tensor, &TensorInfo) -> Option<Tensor>,
    ) -> Result<()> {
        let failed = |error| Error::new(format!("the model fails on {}: {error}", self.sample));

        let signature = &signatures[self.signature];
        interpreter
            .select_signature(&signature.key)
            .map_err(failed)?;
        for (input, array) in signature.inputs.iter().zip(&self.inputs) {
            let adapted = adapt(array, input);
            let array = adapted.as_ref().unwrap_or(array);
            interpreter
                .set_input(&input.name, array.view())
                .map_err(failed)?;
        }
        interpreter.invoke().map_err(failed)
    }
}

/// `subgraphs` has that of each signature. Signatures that share one are run once.
pub(super) fn runs<'a>(
    samples: &'a [Sample],
    signatures: &[Signature],
    subgraphs: &[usize],
    stream: Option<&StreamInfo>,
) -> Result<Vec<Run<'a>>> {
    let mut runs = Vec::new();
    for sample in samples {
        let own = runs_of(sample, signatures, subgraphs, stream);
        runs.extend(
            own.map_err(|error| error.within(format_args!("calibration sample {}", sample.name)))?,
        );
    }
    Ok(runs)
}

/// Picks the runs that errors are measured on. If ranges are needed, they come from the others, where there are enough.
pub(super) fn choose_judges(runs: &mut [Run], needs_ranges: bool, is_stream: bool) {
    let signatures: BTreeSet<usize> = runs.iter().map(|run| run.signature).collect();
    for signature in signatures {
        let mut own: Vec<&mut Run> = runs
            .iter_mut()
            .filter(|run| run.signature == signature)
            .collect();
        let total = own.len();
        // A signature without inputs, such as one that resets the state, must run wherever the others do.
        let holds_out = needs_ranges && total >= MIN_RUNS_TO_HOLD_OUT && !own[0].inputs.is_empty();
        let mut count = if holds_out {
            total / HELD_OUT_SHARE
        } else {
            total
        };
        if !is_stream {
            count = count.min(MAX_JUDGING_RUNS);
        }

        for index in 0..count {
            // A stream must have no gaps. Other samples may be sorted by kind, so the picks are spread over them.
            let position = if is_stream {
                total - count + index
            } else {
                (index + 1) * total / count - 1
            };
            own[position].judges = true;
            own[position].calibrates = !holds_out;
        }
    }
}

fn runs_of<'a>(
    sample: &'a Sample,
    signatures: &[Signature],
    subgraphs: &[usize],
    stream: Option<&StreamInfo>,
) -> Result<Vec<Run<'a>>> {
    let mut runs: Vec<Run> = Vec::new();
    for (index, signature) in signatures.iter().enumerate() {
        if runs
            .iter()
            .any(|run| subgraphs[run.signature] == subgraphs[index])
        {
            continue;
        }
        let Some(arrays) = arrays_for(sample, signature, index == 0) else {
            continue;
        };

        if let Some(streamed) = stream.and_then(|stream| stream.signature(&signature.key)) {
            runs.extend(chunk_runs(sample, arrays, streamed, signatures, index)?);
            continue;
        }
        // Having no inputs, it would be served by every chunk, and keep the state from ever growing.
        if stream.is_some() && signature.key == RESET && !sample.arrays.is_empty() {
            continue;
        }

        let mut inputs = Vec::new();
        for (array, input) in arrays.into_iter().zip(&signature.inputs) {
            inputs.push(checked(array, input)?);
        }
        runs.push(Run {
            sample: &sample.name,
            signature: index,
            inputs,
            calibrates: true,
            judges: false,
        });
    }

    // A signature without inputs is served by any sample, and so says nothing for one that has arrays.
    let is_used = |run: &Run| !run.inputs.is_empty() || sample.arrays.is_empty();
    if !runs.iter().any(is_used) {
        return Err(mismatch(sample, signatures));
    }
    Ok(runs)
}

/// A sample of one chunk goes on from the sample before it. A longer one is a stream of its own, less any odd frames.
fn chunk_runs<'a>(
    sample: &'a Sample,
    arrays: Vec<&Tensor>,
    streamed: &StreamSignature,
    signatures: &[Signature],
    signature: usize,
) -> Result<Vec<Run<'a>>> {
    let declared = &signatures[signature].inputs;
    let mut named = Vec::new();
    for (input, array) in declared.iter().zip(arrays) {
        named.push((input.name.clone(), copied(array.view())?));
    }
    let length = streamed.length_of(&named)?;
    let chunk = streamed.chunk;
    ensure!(
        length >= chunk,
        "it has {length} frames, fewer than the chunk of {chunk}"
    );

    let mut runs = Vec::new();
    if length > chunk
        && let Some(reset) = signatures
            .iter()
            .position(|signature| signature.key == RESET)
    {
        runs.push(Run {
            sample: &sample.name,
            signature: reset,
            inputs: Vec::new(),
            calibrates: true,
            judges: false,
        });
    }
    for call in 0..length / chunk {
        let part = streamed.part_of(&named, call * chunk..(call + 1) * chunk)?;
        let inputs = part
            .iter()
            .zip(declared)
            .map(|((_, array), input)| checked(array, input));
        runs.push(Run {
            sample: &sample.name,
            signature,
            inputs: inputs.collect::<Result<_>>()?,
            calibrates: true,
            judges: false,
        });
    }
    Ok(runs)
}

/// The array for each input of `signature`, if the sample has them all.
fn arrays_for<'a>(
    sample: &'a Sample,
    signature: &Signature,
    is_first: bool,
) -> Option<Vec<&'a Tensor>> {
    let Some(keys) = &sample.keys else {
        let is_meant = is_first || sample.arrays.is_empty();
        if !is_meant || sample.arrays.len() != signature.inputs.len() {
            return None;
        }
        return Some(sample.arrays.iter().collect());
    };

    let array =
        |input: &TensorInfo| Some(&sample.arrays[keys.iter().position(|key| *key == input.name)?]);
    signature.inputs.iter().map(array).collect()
}

fn mismatch(sample: &Sample, signatures: &[Signature]) -> Error {
    let given = match &sample.keys {
        _ if sample.arrays.is_empty() => "no arrays".into(),
        Some(keys) => format!("the arrays {keys:?}"),
        None => format!("{} unnamed arrays", sample.arrays.len()),
    };

    let mut wanted = Vec::new();
    for signature in signatures {
        let inputs: Vec<_> = signature
            .inputs
            .iter()
            .map(|input| format!("{:?}: {input}", input.name))
            .collect();
        if !inputs.is_empty() {
            wanted.push(format!("{:?} takes {}", signature.key, inputs.join(", ")));
        }
    }
    if wanted.is_empty() {
        wanted.push("the model has no inputs".into());
    }

    Error::new(format!("it has {given}, but {}", wanted.join("; ")))
}

/// `array` in the type of `input`.
fn checked(array: &Tensor, input: &TensorInfo) -> Result<Tensor> {
    let name = &input.name;
    if !input.admits(array.shape()) {
        let found = TensorType::fixed(array.dtype(), array.shape());
        bail!("input {name:?} is {found}, but the model expects {input}");
    }

    let array = plain::coerce(array.view(), input).map_err(failure)?;
    if let Ok(values) = array.view().elements::<f32>() {
        ensure!(
            values.iter().all(|value| value.is_finite()),
            "input {name:?} has a value that is not finite"
        );
    }
    Ok(array)
}
