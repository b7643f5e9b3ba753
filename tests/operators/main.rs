//! Every supported op gives the values of TensorFlow, ONNX Runtime or JAX, with known and with open sizes.
//!
//! `record_operators.py`, `record_onnx.py` and `record_jax.py` in `scripts/` write the files beside this one.
//! `OPERATORS=Conv2D`, `OPERATORS=onnx.Conv` or `OPERATORS=jax.layers` picks cases by prefix.

mod case;
mod compare;

use std::collections::BTreeSet;
use std::{env, fs, panic};

use case::Case;
use tflconv::Options;
use tflconv::runtime::{Interpreter, Model};

macro_rules! families {
    ($($family:ident),*) => {
        const FAMILIES: &[&str] = &[$(stringify!($family)),*];
        $(
            #[test]
            fn $family() {
                check_family(stringify!($family));
            }
        )*
    };
}

families!(
    elementwise,
    layout,
    indexing,
    algebra,
    networks,
    signals,
    sampling,
    state,
    applications,
    training,
    xla,
    growth,
    onnx_tensors,
    onnx_layers,
    onnx_programs,
    onnx_layouts,
    onnx_fused,
    onnx_quantized,
    jax_elements,
    jax_indexing,
    jax_layers,
    jax_programs,
    jax_older
);

#[test]
fn every_tensorflow_op_has_values() {
    assert_covered(tflconv_converter::supported_ops(), false);
}

#[test]
fn every_onnx_op_has_values() {
    assert_covered(tflconv_converter::supported_onnx_ops(), true);
}

#[test]
fn every_stablehlo_op_has_values() {
    assert_covered(tflconv_converter::supported_stablehlo_ops(), false);
}

fn assert_covered(groups: impl Iterator<Item = (&'static str, Vec<&'static str>)>, is_onnx: bool) {
    let mut missing: BTreeSet<&str> = groups.flat_map(|(_, ops)| ops).collect();
    let families = FAMILIES
        .iter()
        .filter(|family| family.starts_with("onnx") == is_onnx);
    for case in families.flat_map(|family| case::read(family)) {
        if case.fails || case.refusal.is_some() {
            continue;
        }
        for op in &case.ops {
            missing.remove(op.as_str());
        }
    }
    assert!(
        missing.is_empty(),
        "{missing:?} need a case in scripts/operator_cases, scripts/onnx_cases or scripts/jax_cases; see CONTRIBUTING.md"
    );
}

fn check_family(family: &str) {
    let prefix = env::var("OPERATORS").unwrap_or_default();
    let mut faults = Vec::new();
    for case in case::read(family) {
        if !case.name.starts_with(&prefix) {
            continue;
        }
        for (form, graph) in &case.graphs {
            let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| check(&case, graph)));
            if let Err(fault) = outcome.unwrap_or(Err("it panics".into())) {
                faults.push(format!("{}, {form}: {fault}", case.name));
            }
        }
    }
    assert!(
        faults.is_empty(),
        "{} graphs are wrong:\n{}",
        faults.len(),
        faults.join("\n")
    );
}

fn check(case: &Case, graph: &[u8]) -> Result<(), String> {
    let file = match (convert(case, graph), &case.refusal) {
        (Err(error), Some(words)) if error.contains(words) && error.contains(&case.ops[0]) => {
            return Ok(());
        }
        (Err(error), None) if case.fails && error.contains(&case.ops[0]) => return Ok(()),
        (Err(error), _) => return Err(error),
        (Ok(_), Some(words)) => return Err(format!("it is not refused with {words:?}")),
        (Ok(file), None) => file,
    };

    let model = Model::from_bytes(&file).map_err(|error| error.to_string())?;
    let mut interpreter = Interpreter::new(&model).map_err(|error| error.to_string())?;
    for (name, tensor) in &case.inputs {
        interpreter
            .set_input(name, tensor.view())
            .map_err(|error| error.to_string())?;
    }
    match interpreter.invoke() {
        Ok(()) if case.fails => {
            return Err("it gives numbers where the source raises an error".into());
        }
        Err(_) if case.fails => return Ok(()),
        outcome => outcome.map_err(|error| error.to_string())?,
    }

    assert_eq!(case.output_names.len(), case.outputs.len());
    for (name, expected) in case.output_names.iter().zip(&case.outputs) {
        let found = interpreter
            .output(name)
            .map_err(|error| error.to_string())?;
        compare::compare(found, expected.view(), case.tolerance)
            .map_err(|fault| format!("{name} {fault}"))?;
    }
    Ok(())
}

fn convert(case: &Case, graph: &[u8]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("graph");
    fs::write(&path, graph).unwrap();
    for (name, text) in &case.files {
        fs::write(folder.path().join(name), text).unwrap();
    }

    let mut options = Options::default();
    options.inputs = case.inputs.iter().map(|(name, _)| name.clone()).collect();
    options.outputs.clone_from(&case.output_names);
    let conversion = tflconv::convert(&path, &options).map_err(|error| error.to_string())?;

    let mut file = Vec::new();
    conversion.write(&mut file).unwrap();
    Ok(file)
}
