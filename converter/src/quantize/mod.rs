//! Quantization, as a pass on the IR.
//!
//! | Part | Job |
//! |---|---|
//! | `prepare`, `balance` | Rewrite the float module so that it quantizes well, before the target's rewrites |
//! | `measure` | Runs an export of the module on the samples: for ranges, and for errors |
//! | `policy` | Decides which tensors become integers, and how wide. It changes nothing |
//! | `rewrite` | Carries a decision out, within what the kernels demand. It chooses nothing |
//! | `verify` | Finds the scales that a stock kernel would not take |
//! | `search` | Finds the layers that need more bits, for the outputs to be within `--max-error` |
//!
//! Only `f32` tensors change. What a source has quantized itself keeps its numbers.
//!
//! Regions are still open here, so a tensor that a loop only reads is converted once, before it.

mod balance;
mod feedback;
mod ids;
mod layers;
mod measure;
mod nibbles;
mod params;
mod policy;
mod prepare;
mod range;
mod report;
mod rewrite;
mod search;
mod verify;
mod weights;

#[cfg(test)]
mod tests;

use tflconv_schema::{DType, Op};

use crate::context::Context;
use crate::error::{Result, ensure};
use crate::ir::{Kind, Module, SourceQuantization};
use crate::{EndType, Options, Quantization};
use layers::{Precision, Precisions};
use measure::Reference;
use policy::Request;
use policy::weights_only::{Mode, WeightsPolicy};
use range::Ranges;
use report::Losses;

pub(crate) use prepare::prepare;

/// Products of 16-bit activations are slower, so they are tried only if some sample has a larger error.
const MAX_INT8_ERROR: f64 = 0.05;

/// A quantized module, and what rounding has cost in it.
struct Draft {
    module: Module,
    losses: Losses,
    /// What the user is told of it, if it is the one that is kept.
    notes: Vec<String>,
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

    ensure!(
        options.keep_float.is_empty() || options.quantization != Quantization::None,
        "--keep-float is of no use without --quantize"
    );
    let has_bound = options.max_error > 0.0;
    ensure!(has_bound, "--max-error must be above zero");
    if options.integer_only {
        ensure!(
            options.quantization == Quantization::Int8,
            "--integer-only needs --quantize int8"
        );
        ensure!(
            options.keep_float.is_empty(),
            "--integer-only and --keep-float exclude each other"
        );
    }

    let target = options.target.info();
    let is_weights_only = matches!(
        options.quantization,
        Quantization::Float16 | Quantization::Dynamic | Quantization::Int4
    );
    ensure!(
        !is_weights_only || target.has_weights_only_kernels,
        "{} has no kernels for float16 or dynamic-range weights; use --quantize int8",
        target.name
    );
    Ok(())
}

/// Whether activations will be integers: on request, or because the source's were.
pub(crate) fn computes_in_integers(module: &Module, options: &Options) -> bool {
    if options.quantization != Quantization::None {
        return options.quantization.has_integer_activations();
    }

    module.source_quantization == SourceQuantization::Static
        && module.functions.values().any(|func| {
            let mut ops = func.ops_in(func.body).into_iter();
            ops.any(|op| matches!(func[op].kind, Kind::Tfl(Op::FakeQuant { .. })))
        })
}

/// The stage `quantize`. The module must hold only builtins that the target has.
pub(crate) fn quantize(module: &mut Module, cx: &mut Context) -> Result<()> {
    let options = cx.options;
    if options.quantization == Quantization::None
        && module.source_quantization == SourceQuantization::None
    {
        return Ok(());
    }

    let given = Precisions::kept_float(module, &options.keep_float)?;
    let draft = if options.calibration.is_empty() {
        if options.quantization == Quantization::Int4 {
            cx.notes.push("4 bits can cost much accuracy, which is measured and bounded only with --calibration".into());
        }
        Quantizer::new(module, None, options)?.draft(&given)?
    } else {
        let reference = Reference::new(module, options)?;
        let mut quantizer = Quantizer::new(module, Some(&reference), options)?;
        let note = quantizer.choose_cell_products(&reference, &given)?;
        cx.notes.extend(note);
        search::draft_within_bound(&quantizer, &reference, &given)?
    };

    cx.notes.extend(draft.notes);
    *module = draft.module;
    Ok(())
}

/// Makes drafts of one float module.
struct Quantizer<'a> {
    float: &'a Module,
    options: &'a Options,
    /// `None` if activations stay floats.
    ranges: Option<Ranges>,
    /// The type that the dense layers read which feed an int16 cluster.
    cell_products: DType,
}

impl<'a> Quantizer<'a> {
    fn new(float: &'a Module, reference: Option<&Reference>, options: &'a Options) -> Result<Self> {
        let mut ranges = None;
        if computes_in_integers(float, options) {
            let observed = match reference {
                Some(reference) => reference.calibrate(float)?,
                None => measure::no_ranges(float),
            };
            policy::check_ranges(float, &observed, options)?;
            ranges = Some(observed);
        }
        Ok(Self {
            float,
            options,
            ranges,
            cell_products: DType::I8,
        })
    }

    fn draft(&self, precisions: &Precisions) -> Result<Draft> {
        let mut draft = match &self.ranges {
            Some(ranges) => self.to_integers(ranges, precisions)?,
            None => Draft {
                module: self.float.clone(),
                losses: Losses::default(),
                notes: Vec::new(),
            },
        };

        // Layers that compute in floats can still have small weights.
        if self.options.target.info().has_weights_only_kernels {
            let policy =
                WeightsPolicy::new(&draft.module, self.weights_mode(), precisions, self.options);
            rewrite::shrink_weights(&mut draft, &policy);
        }
        Ok(draft)
    }

    fn weights_mode(&self) -> Mode {
        match self.options.quantization {
            Quantization::None if self.float.source_quantization == SourceQuantization::Dynamic => {
                Mode::SourceDynamic
            }
            Quantization::None => Mode::SourceStatic,
            Quantization::Float16 => Mode::Float16,
            Quantization::Dynamic => Mode::Dynamic,
            Quantization::Int4 => Mode::Int4,
            Quantization::Int8 | Quantization::Int16 => Mode::WideLayers,
        }
    }

    fn plan(&self, ranges: &Ranges, precisions: &Precisions, cell_products: DType) -> policy::Plan {
        let request = Request {
            options: self.options,
            precisions,
            cell_products,
        };
        policy::plan(self.float, ranges, &request)
    }

    fn to_integers(&self, ranges: &Ranges, precisions: &Precisions) -> Result<Draft> {
        // Only the rewrite knows the scales. So what no kernel takes is found after it, and left out of the next plan.
        let mut precisions = precisions.clone();
        loop {
            let plan = self.plan(ranges, &precisions, self.cell_products);
            let mut draft = rewrite::to_integers(self.float, &plan, self.options);
            draft.notes = report::float_layers(&plan);

            let faults = verify::faults(self.float, &draft.module, self.options);
            if faults.is_empty() {
                if self.options.integer_only {
                    verify::require_only_bytes(&draft)?;
                }
                return Ok(draft);
            }

            let before = precisions.clone();
            for fault in &faults {
                precisions.set(&fault.layer, Precision::Unfit(fault.obstacle));
            }
            ensure!(
                precisions != before,
                "{:?} cannot be quantized, as {}",
                faults[0].layer,
                faults[0].obstacle.reason()
            );
        }
    }

    /// Lets the dense layers of cells read 16 bits if that helps, and then returns a note.
    fn choose_cell_products(
        &mut self,
        reference: &Reference,
        given: &Precisions,
    ) -> Result<Option<String>> {
        let Some(ranges) = &self.ranges else {
            return Ok(None);
        };
        if self.plan(ranges, given, DType::I16).choices
            == self.plan(ranges, given, DType::I8).choices
        {
            return Ok(None);
        }

        let error = reference.compare(&self.draft(given)?.module)?.worst_run;
        if error <= MAX_INT8_ERROR {
            return Ok(None);
        }

        self.cell_products = DType::I16;
        if reference.compare(&self.draft(given)?.module)?.worst_run >= error {
            self.cell_products = DType::I8;
            return Ok(None);
        }
        Ok(Some(format!(
            "the dense layers of recurrent cells read 16-bit activations, as 8 bits gave an error of {error:.3}"
        )))
    }
}
