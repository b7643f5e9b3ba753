//! Matches calibration samples to signatures, and refuses those that would mislead.

use tflconv_runtime::{Interpreter, Signature, Tensor, TensorInfo, plain};
use tflconv_schema::{DType, TensorType};

use crate::error::{Error, Result, bail, ensure};
use crate::{Options, Sample};

/// A sample as the inputs of one signature.
pub(super) struct Run<'a> {
    pub sample: &'a str,
    /// The position among the model's signatures.
    pub signature: usize,
    pub inputs: Vec<Tensor>,
}

impl Run<'_> {
    /// `adapt` may give another tensor for an input.
    pub fn invoke(
        &self,
        interpreter: &mut Interpreter,
        signatures: &[Signature],
        adapt: impl Fn(&Tensor, &TensorInfo) -> Option<Tensor>,
    ) -> Result<()> {
        let signature = &signatures[self.signature];
        let mut invoke = || {
            interpreter.select_signature(&signature.key)?;
            for (input, array) in signature.inputs.iter().zip(&self.inputs) {
                interpreter.set_input(
                    &input.name,
                    adapt(array, input).as_ref().unwrap_or(array).view(),
                )?;
            }
            interpreter.invoke()
        };
        invoke().map_err(|error| Error::new(format!("the model fails on {}: {error}", self.sample)))
    }
}

/// Does `work` on each run, and reports the progress.
pub(super) fn for_each_run(
    runs: &[Run],
    options: &Options,
    mut work: impl FnMut(&Run) -> Result<()>,
) -> Result<()> {
    for (done, run) in (1..).zip(runs) {
        work(run)?;
        options
            .progress
            .iter()
            .for_each(|report| report.0(done, runs.len()));
    }
    Ok(())
}

/// `subgraphs` has that of each signature. Signatures that share one are run once.
pub(super) fn runs<'a>(
    samples: &'a [Sample],
    signatures: &[Signature],
    subgraphs: &[usize],
) -> Result<Vec<Run<'a>>> {
    let mut runs = Vec::new();
    for sample in samples {
        let mut served = Vec::new();
        let context =
            |error: Error| error.within(format_args!("calibration sample {}", sample.name));
        for (index, signature) in signatures.iter().enumerate() {
            let Some(arrays) = arrays_for(sample, signature, index == 0) else {
                continue;
            };
            if !served.contains(&subgraphs[index]) {
                served.push(subgraphs[index]);
                let inputs = arrays
                    .into_iter()
                    .zip(&signature.inputs)
                    .map(|(array, input)| checked(array, input));
                let inputs = inputs.collect::<Result<_>>().map_err(context)?;
                runs.push(Run {
                    sample: &sample.name,
                    signature: index,
                    inputs,
                });
            }
        }
        // A signature without inputs is served by any sample, and so says nothing for this one.
        let serves_inputs = runs
            .iter()
            .rev()
            .take(served.len())
            .any(|run| !run.inputs.is_empty());
        let takes_none = |signature: &Signature| signature.inputs.is_empty();
        if !(serves_inputs || sample.arrays.is_empty() && signatures.iter().any(takes_none)) {
            return Err(context(mismatch(sample, signatures)));
        }
    }
    Ok(runs)
}

fn arrays_for<'a>(
    sample: &'a Sample,
    signature: &Signature,
    is_first: bool,
) -> Option<Vec<&'a Tensor>> {
    let Some(keys) = &sample.keys else {
        return ((is_first || sample.arrays.is_empty())
            && sample.arrays.len() == signature.inputs.len())
        .then(|| sample.arrays.iter().collect());
    };
    let array =
        |input: &TensorInfo| Some(&sample.arrays[keys.iter().position(|key| *key == input.name)?]);
    signature.inputs.iter().map(array).collect()
}

fn mismatch(sample: &Sample, signatures: &[Signature]) -> Error {
    let wanted = signatures
        .iter()
        .filter(|signature| !signature.inputs.is_empty())
        .map(|signature| {
            let inputs: Vec<_> = signature
                .inputs
                .iter()
                .map(|input| format!("{:?}: {input}", input.name))
                .collect();
            format!("{:?} takes {}", signature.key, inputs.join(", "))
        });
    let wanted: Vec<_> = wanted.collect();
    let wanted = if wanted.is_empty() {
        "the model has no inputs".into()
    } else {
        wanted.join("; ")
    };
    let given = match &sample.keys {
        _ if sample.arrays.is_empty() => "no arrays".into(),
        Some(keys) => format!("the arrays {keys:?}"),
        None => format!("{} unnamed arrays", sample.arrays.len()),
    };
    Error::new(format!("it has {given}, but {wanted}"))
}

fn checked(array: &Tensor, input: &TensorInfo) -> Result<Tensor> {
    let name = &input.name;
    if !input.admits(array.shape()) {
        bail!(
            "input {name:?} is {}, but the model expects {input}",
            TensorType::fixed(array.dtype(), array.shape())
        );
    }
    let array =
        plain::coerce(array.view(), input).map_err(|error| Error::new(error.to_string()))?;
    if array.dtype() == DType::F32 {
        let values = array.view().elements::<f32>().expect("the type is f32");
        ensure!(
            values.iter().all(|value| value.is_finite()),
            "input {name:?} has a value that is not finite"
        );
    }
    Ok(array)
}
