//! A model and its interpreter. The tensors that LiteRT's interface shows are kept on the Python side.

use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use tflconv::runtime::compat::{self, End, Entry};
use tflconv::runtime::{Interpreter, Model, Options};

use crate::array::{Incoming, Outgoing, exception, outgoing};

#[pyclass(module = "tflconv._native")]
pub struct Session {
    model: Model,
    entries: Vec<Entry>,
    /// Never locked: Python's objects must be `Sync`, and PyO3 already refuses a second thread.
    interpreter: Mutex<Interpreter>,
}

#[derive(IntoPyObject)]
struct Details {
    key: String,
    name: String,
    subgraph: usize,
    index: usize,
    dtype: String,
    shape: Vec<usize>,
    shape_signature: Vec<i32>,
    scales: Vec<f32>,
    zero_points: Vec<i64>,
    axis: usize,
}

fn details(entry: &Entry, ends: &[End]) -> Vec<Details> {
    let describe = |end: &End| {
        let pairs = end
            .tensor
            .quantization
            .clone()
            .map(|pairs| (pairs.scales, pairs.zero_points, pairs.axis));
        let (scales, zero_points, axis) = pairs.unwrap_or_default();
        Details {
            key: end.key.clone(),
            name: end.tensor.name.clone(),
            subgraph: entry.subgraph,
            index: end.index,
            dtype: end.dtype().to_string(),
            shape: end.tensor.shape.clone(),
            shape_signature: end.shape_signature(),
            scales,
            zero_points,
            axis,
        }
    };
    ends.iter().map(describe).collect()
}

fn entry(entries: &[Entry], position: usize) -> PyResult<&Entry> {
    entries
        .get(position)
        .ok_or_else(|| PyIndexError::new_err("there is no such signature"))
}

#[pymethods]
impl Session {
    #[new]
    fn new(py: Python, file: &[u8], threads: usize) -> PyResult<Self> {
        let load = || {
            let model = Model::from_bytes(file)?;
            let mut options = Options::default();
            options.threads = threads;
            let interpreter = Interpreter::with_options(&model, &options)?.into();
            Ok(Self {
                entries: compat::entries(&model),
                model,
                interpreter,
            })
        };
        py.detach(load).map_err(exception)
    }

    fn signatures(&self) -> Vec<(&str, Vec<Details>, Vec<Details>)> {
        self.entries
            .iter()
            .map(|entry| {
                (
                    &*entry.key,
                    details(entry, &entry.inputs),
                    details(entry, &entry.outputs),
                )
            })
            .collect()
    }

    fn primary(&self) -> PyResult<usize> {
        compat::primary(&self.entries).map_err(exception)
    }

    fn output_shapes(
        &self,
        signature: usize,
        input_shapes: Vec<Vec<usize>>,
    ) -> PyResult<Vec<Vec<usize>>> {
        compat::output_shapes(&self.model, entry(&self.entries, signature)?, &input_shapes)
            .map_err(exception)
    }

    fn run<'py>(
        &mut self,
        py: Python<'py>,
        signature: usize,
        inputs: Vec<Incoming>,
    ) -> PyResult<Vec<Outgoing<'py>>> {
        let entry = entry(&self.entries, signature)?;
        let interpreter = self
            .interpreter
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        py.detach(|| {
            interpreter
                .select_signature(&entry.key)
                .map_err(exception)?;
            for (end, input) in entry.inputs.iter().zip(&inputs) {
                input.with_view(|view| interpreter.set_input(&end.key, view))?;
            }
            interpreter.invoke().map_err(exception)
        })?;
        entry
            .outputs
            .iter()
            .map(|end| outgoing(py, interpreter.output(&end.key).map_err(exception)?))
            .collect()
    }

    fn reset(&mut self) -> PyResult<()> {
        self.interpreter
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .reset()
            .map_err(exception)
    }
}
