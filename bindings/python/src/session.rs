//! A model and its interpreter. The tensors that LiteRT's interface shows are kept on the Python
//! side.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use tflconv::runtime::{Interpreter, Model, Options};
use tflconv_litert_api::{Graph, Signature, SignatureTensor};

use crate::array::{Incoming, Outgoing, exception, outgoing};
use crate::interrupt;

#[pyclass(module = "tflconv._native")]
pub struct Session {
    graph: Graph,
    signatures: Vec<Signature>,
    /// Never locked: Python's objects must be `Sync`, and PyO3 already refuses a second thread.
    interpreter: Mutex<Interpreter>,
    /// For each signature, the shapes with which it is known to be too quick to need a thread for
    /// Ctrl-C. `None` if shapes do not tell.
    quick_shapes: Option<Vec<Option<Vec<Vec<usize>>>>>,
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

impl Details {
    fn new(subgraph: usize, declared: &SignatureTensor) -> Self {
        let (scales, zero_points, axis) = match declared.tensor.quantization.clone() {
            Some(params) => (params.scales, params.zero_points, params.axis),
            None => (Vec::new(), Vec::new(), 0),
        };

        Self {
            key: declared.key.clone(),
            name: declared.tensor.name.clone(),
            subgraph,
            index: declared.index,
            dtype: declared.dtype().to_string(),
            shape: declared.tensor.shape.clone(),
            shape_signature: declared.shape_signature(),
            scales,
            zero_points,
            axis,
        }
    }
}

fn signature_at(signatures: &[Signature], position: usize) -> PyResult<&Signature> {
    signatures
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

            let graph = Graph::new(&model);
            let signatures = graph.signatures();
            let quick_shapes = if graph.has_control_flow() {
                None
            } else {
                Some(vec![None; signatures.len()])
            };
            Ok(Self {
                signatures,
                quick_shapes,
                graph,
                interpreter,
            })
        };
        py.detach(load).map_err(exception)
    }

    fn signatures(&self) -> Vec<(&str, Vec<Details>, Vec<Details>)> {
        let mut described = Vec::new();
        for Signature {
            key,
            subgraph,
            inputs,
            outputs,
        } in &self.signatures
        {
            let details = |tensor| Details::new(*subgraph, tensor);
            described.push((
                key.as_str(),
                inputs.iter().map(details).collect(),
                outputs.iter().map(details).collect(),
            ));
        }
        described
    }

    fn subgraph_count(&self) -> usize {
        self.graph.tensors().len()
    }

    fn tensors(&self, subgraph: usize) -> Vec<Details> {
        let tensors = self.graph.tensors().nth(subgraph).unwrap_or_default();
        let details = |(index, tensor)| {
            let declared = SignatureTensor {
                key: String::new(),
                index,
                tensor,
            };
            Details::new(subgraph, &declared)
        };
        tensors.iter().cloned().enumerate().map(details).collect()
    }

    fn constant<'py>(
        &self,
        py: Python<'py>,
        subgraph: usize,
        index: usize,
    ) -> PyResult<Option<Outgoing<'py>>> {
        self.graph
            .constant(subgraph, index)
            .map(|tensor| outgoing(py, tensor))
            .transpose()
    }

    fn primary(&self) -> PyResult<usize> {
        tflconv_litert_api::primary(&self.signatures).map_err(PyValueError::new_err)
    }

    fn output_shapes(
        &self,
        signature: usize,
        input_shapes: Vec<Vec<usize>>,
    ) -> PyResult<Vec<Vec<usize>>> {
        let signature = signature_at(&self.signatures, signature)?;
        if input_shapes.len() != signature.inputs.len() {
            return Err(PyValueError::new_err("each input needs a shape"));
        }
        Ok(self.graph.output_shapes(signature, &input_shapes))
    }

    fn run<'py>(
        &mut self,
        py: Python<'py>,
        position: usize,
        inputs: Vec<Incoming>,
    ) -> PyResult<Vec<Outgoing<'py>>> {
        let signature = signature_at(&self.signatures, position)?;
        let interpreter = self
            .interpreter
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);

        let shapes: Vec<Vec<usize>> = inputs.iter().map(|array| array.shape().into()).collect();
        let is_quick = self
            .quick_shapes
            .as_ref()
            .is_some_and(|known| known[position].as_ref() == Some(&shapes));

        let start = Instant::now();
        py.detach(|| {
            interpreter
                .select_signature(&signature.key)
                .map_err(exception)?;
            for (input, array) in signature.inputs.iter().zip(&inputs) {
                array.with_view(|view| interpreter.set_input_of_any_rank(&input.key, view))?;
            }
            if is_quick {
                interpreter.invoke().map_err(exception)
            } else {
                interrupt::invoke(interpreter)
            }
        })?;
        if let Some(known) = &mut self.quick_shapes
            && start.elapsed() < interrupt::PATIENCE
        {
            known[position] = Some(shapes);
        }

        let mut outputs = Vec::new();
        for output in &signature.outputs {
            let tensor = interpreter.output(&output.key).map_err(exception)?;
            outputs.push(outgoing(py, tensor)?);
        }
        Ok(outputs)
    }

    fn reset(&mut self) -> PyResult<()> {
        self.interpreter
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .reset()
            .map_err(exception)
    }
}
