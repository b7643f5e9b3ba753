//! `tflconv._native`: the least that the Python package needs from Rust. `_native.pyi` has its
//! types.
#![cfg(feature = "extension")]

mod array;
mod convert;
mod judges;
mod session;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::convert::{ConverterError, convert};
    #[pymodule_export]
    use crate::session::Session;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn tflconv_main(arguments: Vec<OsString>, judges: Bound<'_, PyAny>) -> u8 {
        tflconv_commands::tflconv::main_with_judges(arguments, &crate::judges::PythonJudges(judges))
    }

    #[pyfunction]
    fn tflrun_main(arguments: Vec<OsString>) -> u8 {
        tflconv_commands::tflrun::main(arguments)
    }
}
