//! `tflconv._native`: the least that the Python package needs from Rust. `_native.pyi` has its
//! types.
#![cfg(feature = "extension")]

mod array;
mod convert;
mod interrupt;
mod judges;
mod session;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::Path;

    use pyo3::prelude::*;
    use tflconv_commands::tflconv::Host;

    use crate::judges::{PythonJudges, call};

    #[pymodule_export]
    use crate::convert::{ConverterError, convert};
    #[pymodule_export]
    use crate::session::Session;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn tflconv_main(
        arguments: Vec<OsString>,
        judges: Bound<'_, PyAny>,
        export_keras: Bound<'_, PyAny>,
    ) -> u8 {
        let export_keras = |file: &Path, folder: &Path| {
            call(|_| {
                export_keras
                    .call1((file.as_os_str(), folder.as_os_str()))
                    .map(drop)
            })
        };
        let host = Host {
            judges: &PythonJudges(judges),
            export_keras: Some(&export_keras),
        };
        tflconv_commands::tflconv::main_in(host, arguments)
    }

    #[pyfunction]
    fn tflrun_main(arguments: Vec<OsString>) -> u8 {
        tflconv_commands::tflrun::main(arguments)
    }
}
