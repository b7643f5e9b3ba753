//! Quantization. It works on the exported model, whose tensors are just those that calibration sees.

mod calibrate;
mod edit;
mod families;
mod feedback;
mod grid;
mod integer;
mod kernels;
mod plan;
mod prepare;
mod report;
mod samples;
mod steps;
mod weights;
mod weights_only;

#[cfg(test)]
mod tests;

use tflconv_runtime::InstructionSet;
use tflconv_schema::model::{Model, Subgraph};
use tflconv_schema::{DType, Op};

use crate::error::{Error, Result, ensure};
use crate::export::Buffers;
use crate::{EndType, Options, Quantization, Target};
use edit::Store;
pub(crate) use prepare::prepare;
use report::Comparison;
use samples::Run;

/// Products of 16-bit activations are slower, so they are tried only if some sample has a larger error.
const MAX_NARROW_ERROR: f64 = 0.05;

/// Refuses the combinations that no model could meet.
pub(crate) fn check_options(options: &Options) -> Result<()> {
    let has_float_ends =
        options.input_type == EndType::Float32 && options.output_type == EndType::Float32;
    ensure!(
        has_float_ends || options.quantization == Quantization::Int8,
        "integer inputs and outputs need --quantize int8"
    );
    ensure!(
        options.calibration.is_empty() || options.quantization != Quantization::None,
        "calibration samples are of no use without --quantize"
    );
    ensure!(
        options.target != Target::Micro
            || matches!(
                options.quantization,
                Quantization::None | Quantization::Int8
            ),
        "TFLite Micro has no kernels for float16 or dynamic-range weights; use --quantize int8"
    );
    Ok(())
}

/// A model, and what rounding it has cost.
#[derive(Clone)]
struct Draft {
    model: Model,
    store: Store,
}

/// The float model in the interpreter, and the samples for it.
struct Reference<'a> {
    model: tflconv_runtime::Model,
    size: usize,
    runs: Vec<Run<'a>>,
}

pub(crate) fn quantize(
    model: Model,
    buffers: Buffers,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<(Model, Buffers)> {
    if options.quantization == Quantization::None {
        return Ok((model, buffers));
    }
    let mut draft = Draft {
        store: Store::new(&model, buffers),
        model,
    };
    let reference = (!options.calibration.is_empty())
        .then(|| Reference::new(&draft, options))
        .transpose()?;
    match options.quantization {
        Quantization::Float16 => draft.rewrite_each(weights_only::to_float16),
        Quantization::Dynamic => draft.rewrite_each(weights_only::to_dynamic),
        _ => draft = to_integers(draft, reference.as_ref(), options, notes)?,
    }
    if let Some(reference) = reference {
        let (quantized, size) = draft.load()?;
        notes.push(format!(
            "quantized to {size} bytes, {:.2} of the float model",
            size as f64 / reference.size as f64
        ));
        let comparison = Comparison::of(
            [&reference.model, &quantized],
            None,
            &reference.runs,
            options,
        )?;
        notes.extend(comparison.lines(&reference.model));
        notes.extend(report::worst_layers(&draft.store.losses));
    }
    Ok((draft.model, draft.store.buffers))
}

fn to_integers(
    float: Draft,
    reference: Option<&Reference>,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Draft> {
    let spans = match reference {
        Some(reference) => {
            calibrate::calibrate(&float.model, &reference.model, &reference.runs, options)?
        }
        None => calibrate::no_spans(&float.model),
    };
    check_ranges(&float.model, &spans, options)?;
    let [narrow, wide] = [DType::I8, DType::I16]
        .map(|dtype| plan::plan(&float.model, &float.store, &spans, dtype, options));
    notes.extend(report::floats(&narrow));
    let carry_out = |plan| {
        let mut draft = float.clone();
        integer::to_integers(&mut draft.model, &mut draft.store, plan, options);
        draft.compact();
        draft
    };
    let draft = carry_out(&narrow);
    let Some(reference) = reference.filter(|_| narrow.choices != wide.choices) else {
        return Ok(draft);
    };
    let error = reference.worst_error(&draft, options)?;
    if error <= MAX_NARROW_ERROR {
        return Ok(draft);
    }
    let wider = carry_out(&wide);
    if reference.worst_error(&wider, options)? >= error {
        return Ok(draft);
    }
    notes.push(format!(
        "the dense layers of recurrent cells read 16-bit activations, as 8 bits gave an error of {error:.3}"
    ));
    Ok(wider)
}

impl Draft {
    fn rewrite_each(&mut self, rewrite: fn(&mut Subgraph, &mut Store)) {
        self.model
            .subgraphs
            .iter_mut()
            .for_each(|graph| rewrite(graph, &mut self.store));
        self.compact();
    }

    fn compact(&mut self) {
        self.store.buffers = edit::compact(&mut self.model, &self.store.buffers);
    }

    /// The model in the interpreter, and the size of its file.
    fn load(&self) -> Result<(tflconv_runtime::Model, usize)> {
        let mut file = Vec::new();
        tflconv_schema::write(&self.model, &self.store.buffers, &mut file)
            .map_err(|error| Error::new(error.to_string()))?;
        let loaded = tflconv_runtime::Model::from_bytes(&file)
            .map_err(|error| Error::new(error.to_string()))?;
        Ok((loaded, file.len()))
    }
}

impl<'a> Reference<'a> {
    fn new(float: &Draft, options: &'a Options) -> Result<Self> {
        let (model, size) = float.load()?;
        let subgraphs: Vec<usize> = float
            .model
            .signatures
            .iter()
            .map(|signature| signature.subgraph)
            .collect();
        let runs = samples::runs(&options.calibration, model.signatures(), &subgraphs)?;
        Ok(Self { model, size, runs })
    }

    fn worst_error(&self, draft: &Draft, options: &Options) -> Result<f64> {
        let models = [&self.model, &draft.load()?.0];
        Ok(Comparison::of(models, Some(InstructionSet::Plain), &self.runs, options)?.worst)
    }
}

/// There must be some source of ranges, and one for each integer input and output.
fn check_ranges(model: &Model, spans: &calibrate::Spans, options: &Options) -> Result<()> {
    let mut operators = model.subgraphs.iter().flat_map(|graph| &graph.operators);
    ensure!(
        !options.calibration.is_empty()
            || operators.any(|operator| matches!(operator.op, Op::FakeQuant { .. })),
        "--quantize int8 needs typical inputs, given with --calibration, or a model with FakeQuant nodes"
    );
    for signature in &model.signatures {
        let graph = &model.subgraphs[signature.subgraph];
        let has_fake_range = |tensor: usize| {
            let mut roundings = graph
                .operators
                .iter()
                .filter(|operator| matches!(operator.op, Op::FakeQuant { .. }));
            roundings
                .any(|rounding| rounding.inputs == [Some(tensor)] || rounding.outputs == [tensor])
        };
        for (end_type, ends) in [
            (options.input_type, &signature.inputs),
            (options.output_type, &signature.outputs),
        ] {
            for (key, tensor) in ends
                .iter()
                .filter(|end| graph.tensors[end.1].dtype == DType::F32)
            {
                let has_range = spans[signature.subgraph][*tensor]
                    .map_or_else(|| has_fake_range(*tensor), |span| span.fits_integers());
                ensure!(
                    end_type == EndType::Float32 || has_range,
                    "{key:?} of {:?} cannot be an integer, as no sample or FakeQuant node gives it a range that integers hold",
                    signature.key
                );
            }
        }
    }
    Ok(())
}
