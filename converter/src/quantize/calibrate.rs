//! Runs the float model on the samples, and gathers the span of each tensor over all runs and iterations.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tflconv_runtime::{Interpreter, TensorView};
use tflconv_schema::Op;
use tflconv_schema::model::Model;

use super::grid::Span;
use super::samples::{Run, for_each_run};
use crate::Options;
use crate::error::{Error, Result};

/// A loop may never end on a sample.
pub(super) const RUN_LIMIT: Duration = Duration::from_secs(600);
/// What lies this far below the largest logit adds nothing to a softmax, so a grid may cut it off.
const NEGLIGIBLE_LOGIT: f32 = 16.0;

/// For each tensor of each subgraph; `None` where no run came by.
pub(super) type Spans = Vec<Vec<Option<Span>>>;

pub(super) fn no_spans(model: &Model) -> Spans {
    model
        .subgraphs
        .iter()
        .map(|graph| vec![None; graph.tensors.len()])
        .collect()
}

/// `loaded` is `model` in the interpreter. Its plain kernels make the spans the same on every CPU.
pub(super) fn calibrate(
    model: &Model,
    loaded: &tflconv_runtime::Model,
    runs: &[Run],
    options: &Options,
) -> Result<Spans> {
    let spans = Arc::new(Mutex::new(no_spans(model)));
    let record = {
        let (spans, logits) = (Arc::clone(&spans), logits(model));
        move |subgraph: usize, tensor: usize, view: TensorView| {
            let Ok(values) = view.elements::<f32>() else {
                return;
            };
            let seen = match view.shape().last() {
                Some(&width @ 1..) if logits[subgraph][tensor] => span_of_logits(values, width),
                _ => Span::of(values.iter().copied()),
            };
            let span = &mut spans.lock().expect("recording does not panic")[subgraph][tensor];
            *span = Some(span.unwrap_or_default().union(seen));
        }
    };
    let mut interpreter = Interpreter::observed(loaded, Box::new(record.clone()))
        .map_err(|error| Error::new(error.to_string()))?;
    interpreter.set_timeout(Some(RUN_LIMIT));
    for_each_run(runs, options, |run| {
        let signature = &model.signatures[run.signature];
        for (input, array) in signature.inputs.iter().zip(&run.inputs) {
            record(signature.subgraph, input.1, array.view());
        }
        run.invoke(&mut interpreter, loaded.signatures(), |_, _| None)
    })?;
    Ok(std::mem::take(
        &mut spans.lock().expect("recording does not panic"),
    ))
}

/// Marks the tensors that only a plain SOFTMAX reads.
fn logits(model: &Model) -> Vec<Vec<bool>> {
    let marks = model.subgraphs.iter().map(|graph| {
        let mut is_logits = vec![true; graph.tensors.len()];
        let others = graph
            .operators
            .iter()
            .filter(|operator| operator.op != Op::Softmax { beta: 1.0 });
        let read_otherwise = others
            .flat_map(|operator| operator.inputs.iter().flatten())
            .chain(&graph.outputs);
        read_otherwise.for_each(|&tensor| is_logits[tensor] = false);
        is_logits
    });
    marks.collect()
}

fn span_of_logits(values: &[f32], width: usize) -> Span {
    Span::of(values.chunks(width).flat_map(|row| {
        let floor = Span::of(row.iter().copied()).max - NEGLIGIBLE_LOGIT;
        row.iter().map(move |value| value.max(floor))
    }))
}
