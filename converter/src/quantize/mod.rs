//! Quantization. It works on the exported model, whose tensors are just those that calibration sees.

mod calibrate;
mod edit;
mod grid;
mod integer;
mod kernels;
mod plan;
mod report;
mod samples;
mod steps;
mod weights;
mod weights_only;

#[cfg(test)]
mod tests;

use tflconv_schema::model::Model;
use tflconv_schema::{DType, Op};

use crate::error::{Error, Result, ensure};
use crate::export::Buffers;
use crate::{EndType, Options, Quantization, Target};
use edit::Store;

/// Refuses the combinations that no model could meet.
pub(crate) fn check_options(options: &Options) -> Result<()> {
    let has_float_ends = options.input_type == EndType::Float32 && options.output_type == EndType::Float32;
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
            || matches!(options.quantization, Quantization::None | Quantization::Int8),
        "TFLite Micro has no kernels for float16 or dynamic-range weights; use --quantize int8"
    );
    Ok(())
}

/// Changes `model`, and returns its new buffers.
pub(crate) fn quantize(
    model: &mut Model,
    buffers: Buffers,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Buffers> {
    if options.quantization == Quantization::None {
        return Ok(buffers);
    }
    let float = (!options.calibration.is_empty()).then(|| load(model, &buffers)).transpose()?;
    let subgraphs: Vec<usize> = model.signatures.iter().map(|signature| signature.subgraph).collect();
    let signatures = float.as_ref().map_or(&[][..], |(float, _)| float.signatures());
    let runs = samples::runs(&options.calibration, signatures, &subgraphs)?;
    let is_integer = options.quantization == Quantization::Int8;
    let mut done = 0;
    let mut advance = || {
        done += 1;
        options.progress.iter().for_each(|report| report.0(done, runs.len() * (1 + usize::from(is_integer))));
    };

    let mut store = Store::new(model, buffers);
    if is_integer {
        let spans = match &float {
            Some((float, _)) => calibrate::calibrate(model, float, &runs, &mut advance)?,
            None => calibrate::no_spans(model),
        };
        check_ranges(model, &spans, options)?;
        let plan = plan::plan(model, &store, spans, options);
        integer::to_integers(model, &mut store, &plan, options);
        notes.extend(report::floats(&plan));
    } else {
        let shrink = if options.quantization == Quantization::Float16 {
            weights_only::to_float16
        } else {
            weights_only::to_dynamic
        };
        model.subgraphs.iter_mut().for_each(|graph| shrink(graph, &mut store));
    }
    let buffers = edit::compact(model, &store.buffers);

    if let Some((float, float_size)) = &float {
        let (quantized, size) = load(model, &buffers)?;
        notes.push(format!(
            "quantized to {size} bytes, {:.2} of the float model",
            size as f64 / *float_size as f64
        ));
        notes.extend(report::errors(float, &quantized, &runs, advance)?);
        notes.extend(report::worst_layers(&store.losses));
    }
    Ok(buffers)
}

/// The model in the interpreter, and the size of its file.
fn load(model: &Model, buffers: &Buffers) -> Result<(tflconv_runtime::Model, usize)> {
    let mut file = Vec::new();
    tflconv_schema::write(model, buffers, &mut file).map_err(|error| Error::new(error.to_string()))?;
    let loaded = tflconv_runtime::Model::from_bytes(&file).map_err(|error| Error::new(error.to_string()))?;
    Ok((loaded, file.len()))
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
            let mut roundings =
                graph.operators.iter().filter(|operator| matches!(operator.op, Op::FakeQuant { .. }));
            roundings.any(|rounding| rounding.inputs == [Some(tensor)] || rounding.outputs == [tensor])
        };
        for (end_type, ends) in
            [(options.input_type, &signature.inputs), (options.output_type, &signature.outputs)]
        {
            for (key, tensor) in ends.iter().filter(|end| graph.tensors[end.1].dtype == DType::F32) {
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
