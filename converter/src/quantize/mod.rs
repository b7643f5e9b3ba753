//! Quantization, as a pass on the IR.
//!
//! | Part | Job |
//! |---|---|
//! | `prepare` | Spells out builtins that have no integer kernel, before the target's rewrites |
//! | `measure` | Runs an export of the module on the samples: for ranges, and for errors |
//! | `policy` | Decides which tensors become integers, and how wide. It changes nothing |
//! | `rewrite` | Carries a decision out, within what the kernels demand. It chooses nothing |
//!
//! Only `f32` tensors change. What a source has quantized itself keeps its numbers.
//!
//! Regions are still open here, so a tensor that a loop only reads is converted once, before it.

mod feedback;
mod ids;
mod measure;
mod params;
mod policy;
mod prepare;
mod range;
mod report;
mod rewrite;
mod weights;

#[cfg(test)]
mod tests;

use tflconv_schema::DType;

use crate::context::Context;
use crate::error::{Result, ensure};
use crate::ir::Module;
use crate::{EndType, Options, Quantization};
use measure::Reference;
use policy::weights_only::WeightsPolicy;
use report::Losses;

pub(crate) use prepare::prepare;

/// Products of 16-bit activations are slower, so they are tried only if some sample has a larger error.
const MAX_INT8_ERROR: f64 = 0.05;

/// A quantized module, and what rounding has cost in it.
struct Draft {
    module: Module,
    losses: Losses,
}

/// Refuses the combinations that no model could meet.
pub(crate) fn check_options(options: &Options) -> Result<()> {
    let has_float_signature =
        options.input_type == EndType::Float32 && options.output_type == EndType::Float32;
    ensure!(
        has_float_signature || options.quantization == Quantization::Int8,
        "integer inputs and outputs need --quantize int8"
    );
    ensure!(
        options.calibration.is_empty() || options.quantization != Quantization::None,
        "calibration samples are of no use without --quantize"
    );

    let target = options.target.info();
    let is_weights_only = matches!(
        options.quantization,
        Quantization::Float16 | Quantization::Dynamic
    );
    ensure!(
        !is_weights_only || target.has_weights_only_kernels,
        "{} has no kernels for float16 or dynamic-range weights; use --quantize int8",
        target.name
    );
    Ok(())
}

/// The stage `quantize`. The module must hold only builtins that the target has.
pub(crate) fn quantize(module: &mut Module, cx: &mut Context) -> Result<()> {
    let options = cx.options;
    let reference = if options.calibration.is_empty() {
        None
    } else {
        Some(Reference::new(module, options)?)
    };

    let target = options.target.info();
    let draft = match options.quantization {
        Quantization::None => return Ok(()),
        Quantization::Float16 => rewrite::shrink_weights(module, &WeightsPolicy::float16(target)),
        Quantization::Dynamic => {
            rewrite::shrink_weights(module, &WeightsPolicy::dynamic(module, target))
        }
        Quantization::Int8 => to_integers(module, reference.as_ref(), cx)?,
    };

    if let Some(reference) = &reference {
        cx.notes.extend(reference.describe(&draft.module)?);
        cx.notes.extend(draft.losses.worst_layers());
    }
    *module = draft.module;
    Ok(())
}

fn to_integers(float: &Module, reference: Option<&Reference>, cx: &mut Context) -> Result<Draft> {
    let options = cx.options;
    let ranges = match reference {
        Some(reference) => reference.calibrate(float)?,
        None => measure::no_ranges(float),
    };
    policy::check_ranges(float, &ranges, options)?;

    let plan = policy::plan(float, &ranges, DType::I8, options);
    cx.notes.extend(report::float_layers(&plan));
    let draft = rewrite::to_integers(float, &plan, options);

    // The one choice that is made by trial: the width of what the dense layers of cells read.
    let Some(reference) = reference else {
        return Ok(draft);
    };
    let int16_plan = policy::plan(float, &ranges, DType::I16, options);
    if int16_plan.choices == plan.choices {
        return Ok(draft);
    }
    let error = reference.worst_error(&draft.module)?;
    if error <= MAX_INT8_ERROR {
        return Ok(draft);
    }
    let int16_draft = rewrite::to_integers(float, &int16_plan, options);
    if reference.worst_error(&int16_draft.module)? >= error {
        return Ok(draft);
    }

    cx.notes.push(format!(
        "the dense layers of recurrent cells read 16-bit activations, as 8 bits gave an error of {error:.3}"
    ));
    Ok(int16_draft)
}
