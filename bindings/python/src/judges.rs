//! The judges of `tflconv._judges`, in the form that `tflconv verify` takes.

use std::path::Path;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tflconv::runtime::TensorInfo;
use tflconv_commands::tflconv::judge::{Judge, Judges, Offer, Outcome, Source, Tensors};

use crate::array::{Incoming, outgoing};

/// An object with the functions `for_source` and `for_file`.
pub struct PythonJudges<'py>(pub Bound<'py, PyAny>);

struct PythonJudge {
    name: String,
    object: Py<PyAny>,
}

/// Calls Python. Of an exception, a user needs the message and not the class.
pub fn call<T>(work: impl FnOnce(Python) -> PyResult<T>) -> Outcome<T> {
    Python::attach(|py| work(py).map_err(|error| error.value(py).to_string().into()))
}

/// Python gives a judge, or the reason why there is none.
fn offer(answer: Bound<PyAny>) -> PyResult<Offer> {
    if let Ok(reason) = answer.extract::<String>() {
        return Ok(Offer::Missing(reason));
    }
    let name = answer.getattr("name")?.extract()?;
    Ok(Offer::Judge(Box::new(PythonJudge {
        name,
        object: answer.unbind(),
    })))
}

impl Judges for PythonJudges<'_> {
    fn for_source(&self, source: &Source, timeout: Duration) -> Outcome<Offer> {
        let names = |infos: &[TensorInfo]| {
            infos
                .iter()
                .map(|info| info.name.clone())
                .collect::<Vec<_>>()
        };
        let mut signatures = Vec::new();
        for signature in source.signatures {
            signatures.push((
                &signature.key,
                names(&signature.inputs),
                names(&signature.outputs),
            ));
        }

        let checkpoint = source.checkpoint.map(Path::as_os_str);
        let arguments = (
            source.framework,
            source.path.as_os_str(),
            source.tags,
            checkpoint,
            signatures,
            timeout.as_secs_f64(),
        );
        call(|_| offer(self.0.call_method1("for_source", arguments)?))
    }

    fn for_file(&self, file: &Path, timeout: Duration) -> Outcome<Offer> {
        call(|_| {
            offer(
                self.0
                    .call_method1("for_file", (file.as_os_str(), timeout.as_secs_f64()))?,
            )
        })
    }
}

impl Judge for PythonJudge {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn run(&mut self, key: &str, inputs: &Tensors) -> Outcome<Tensors> {
        call(|py| {
            let packed = PyDict::new(py);
            for (name, tensor) in inputs {
                packed.set_item(name, outgoing(py, tensor.view())?)?;
            }

            let results = self.object.bind(py).call_method1("run", (key, packed))?;
            let mut outputs = Tensors::new();
            for (name, array) in results.extract::<Vec<(String, Incoming)>>()? {
                outputs.push((name, array.to_tensor()?));
            }
            Ok(outputs)
        })
    }
}
