//! A conversion, from the keywords of `tflconv.convert`.

use std::path::PathBuf;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tflconv::{EndType, Options, Quantization, Sample, Target};

use crate::array::Incoming;

pyo3::create_exception!(
    tflconv,
    ConverterError,
    PyException,
    "A model that cannot be converted, and why."
);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    inputs: Vec<String>,
    outputs: Vec<String>,
    input_shapes: Vec<(String, Vec<Option<usize>>)>,
    channels_last: Vec<String>,
    signatures: Vec<String>,
    tags: Vec<String>,
    checkpoint: Option<PathBuf>,
    inline: bool,
    prune: bool,
    optimize: bool,
    checks: bool,
    narrow_float64: bool,
    stream: Vec<(String, usize)>,
    chunk: Option<usize>,
    external_state: bool,
    quantize: String,
    max_error: f64,
    keep_float: Vec<String>,
    integer_only: bool,
    oldest_runtime: Option<String>,
    input_type: String,
    output_type: String,
    target: String,
    metadata: Vec<(String, Vec<u8>)>,
}

/// The arrays of one calibration run, and their names if they have any.
type Run = (Option<Vec<String>>, Vec<Incoming>);

fn choose<T: Copy>(keyword: &str, given: &str, choices: &[(&str, T)]) -> PyResult<T> {
    if let Some(&(_, choice)) = choices.iter().find(|(name, _)| *name == given) {
        return Ok(choice);
    }

    let names: Vec<_> = choices.iter().map(|(name, _)| name).collect();
    Err(PyValueError::new_err(format!(
        "{keyword} is {given:?}, but must be one of {names:?}"
    )))
}

impl Settings {
    fn into_options(self) -> PyResult<Options> {
        let modes = [
            ("none", Quantization::None),
            ("float16", Quantization::Float16),
            ("dynamic", Quantization::Dynamic),
            ("int8", Quantization::Int8),
            ("int4", Quantization::Int4),
            ("int16", Quantization::Int16),
        ];
        let types = [
            ("float32", EndType::Float32),
            ("int8", EndType::Int8),
            ("uint8", EndType::Uint8),
        ];
        let targets = [("litert", Target::LiteRt), ("micro", Target::Micro)];

        let mut options = Options::default();
        options.inputs = self.inputs;
        options.outputs = self.outputs;
        options.input_shapes = self.input_shapes;
        options.channels_last = self.channels_last;
        options.signatures = self.signatures;
        options.tags = self.tags;
        options.checkpoint = self.checkpoint;

        options.inline = self.inline;
        options.prune = self.prune;
        options.optimize = self.optimize;
        options.checks = self.checks;
        options.narrow_float64 = self.narrow_float64;
        options.stream = self.stream;
        options.chunk = self.chunk;
        options.external_state = self.external_state;
        options.quantization = choose("quantize", &self.quantize, &modes)?;
        options.input_type = choose("the input type", &self.input_type, &types)?;
        options.output_type = choose("the output type", &self.output_type, &types)?;
        options.target = choose("target", &self.target, &targets)?;
        options.metadata = self.metadata;
        options.max_error = self.max_error;
        options.keep_float = self.keep_float;
        options.integer_only = self.integer_only;
        if let Some(release) = self.oldest_runtime {
            let release = release
                .parse()
                .map_err(|error| PyValueError::new_err(format!("oldest_runtime: {error}")))?;
            options.oldest_runtime = Some(release);
        }
        Ok(options)
    }
}

fn sample(number: usize, (keys, arrays): Run) -> PyResult<Sample> {
    let name = format!("sample {number}");
    let arrays = arrays.iter().map(Incoming::to_tensor);
    let arrays = arrays.collect::<PyResult<Vec<_>>>()?;
    Ok(match keys {
        Some(keys) => Sample::new(name, keys.into_iter().zip(arrays).collect()),
        None => Sample::positional(name, arrays),
    })
}

/// Returns the file and the notes.
#[pyfunction]
pub fn convert<'py>(
    py: Python<'py>,
    model: PathBuf,
    settings: Settings,
    calibration: Bound<'py, PyAny>,
) -> PyResult<(Bound<'py, PyBytes>, Vec<String>)> {
    let mut options = settings.into_options()?;
    for (number, run) in calibration.try_iter()?.enumerate() {
        options.calibration.push(sample(number, run?.extract()?)?);
    }

    let (file, notes) = py.detach(|| {
        let conversion = tflconv::convert(model, &options)
            .map_err(|error| ConverterError::new_err(error.to_string()))?;
        let mut file = Vec::new();
        conversion
            .write(&mut file)
            .map_err(|error| ConverterError::new_err(error.to_string()))?;
        PyResult::Ok((file, conversion.notes().to_vec()))
    })?;
    Ok((PyBytes::new(py, &file), notes))
}
