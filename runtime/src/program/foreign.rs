//! Says what an operator without a row means, and checks its declared types.

#[cfg(any(feature = "custom", feature = "stablehlo"))]
use std::sync::Arc;

use tflconv_schema::Op;
use tflconv_schema::model::{Foreign, Model, Tensor};

use super::Origin;
use crate::error::{Result, ensure, error};

pub(super) enum Meaning {
    #[cfg(feature = "stablehlo")]
    Kernel(Arc<dyn crate::kernels::ForeignKernel>),
    /// A kernel on floats, for which quantized operands are converted.
    #[cfg(feature = "custom")]
    InFloats(Arc<dyn crate::kernels::ForeignKernel>),
    /// The result is the operand.
    #[cfg(feature = "sparse")]
    Identity,
    /// The results are those of this subgraph.
    #[cfg(feature = "stablehlo")]
    Call(i32),
    /// Operand 0 picks one of these subgraphs.
    #[cfg(feature = "stablehlo")]
    Case(Vec<i32>),
}

pub(super) fn meaning(model: &Model, origin: Origin, file: &[u8]) -> Result<Meaning> {
    let graph = &model.subgraphs[origin.subgraph];
    let operator = &graph.operators[origin.index];
    let name = operator.name();

    #[cfg(any(feature = "custom", feature = "sparse", feature = "stablehlo"))]
    if tflconv_schema::foreign::RUNNABLE.contains(&&*name) {
        let tensor = |&index: &usize| &graph.tensors[index];
        let operands: Vec<&Tensor> = operator.inputs.iter().flatten().map(tensor).collect();
        let results: Vec<&Tensor> = operator.outputs.iter().map(tensor).collect();
        ensure!(
            operands.len() == operator.inputs.len(),
            InvalidModel,
            "an operand is missing"
        );

        match operator.foreign.as_deref() {
            #[cfg(feature = "custom")]
            Some(Foreign::Custom { options, .. }) => {
                return crate::kernels::custom::choose(&name, options, &operands, &results)
                    .map(Meaning::InFloats);
            }
            #[cfg(feature = "sparse")]
            Some(Foreign::Builtin { .. }) if name == "DENSIFY" => {
                return densify(&operands, &results);
            }
            #[cfg(feature = "stablehlo")]
            Some(Foreign::Builtin { .. }) if name != "DENSIFY" => {
                return stablehlo(model, origin, file, &operands, &results);
            }
            _ => {}
        }
    }

    Err(match operator.foreign.as_deref() {
        _ if name.starts_with("Flex") => {
            error!(
                Unsupported,
                "a Flex operator needs TensorFlow; tflconv may make builtins of it"
            )
        }
        Some(&Foreign::Builtin { code }) if Op::name_of(code).is_some() => {
            error!(Unsupported, "TFLCONV_OPERATORS left out this operator")
        }
        _ if cfg!(feature = "all-kernels") => error!(Unsupported, "this operator is not supported"),
        _ => error!(
            Unsupported,
            "this operator is not supported, or needs a feature that this build lacks"
        ),
    })
}

/// The operand became dense at load.
#[cfg(feature = "sparse")]
fn densify(operands: &[&Tensor], results: &[&Tensor]) -> Result<Meaning> {
    let fits =
        matches!((operands, results), ([x], [y]) if x.dtype == y.dtype && x.buffer.is_some());
    ensure!(
        fits,
        InvalidModel,
        "it needs a constant, and a result of that type"
    );
    Ok(Meaning::Identity)
}

#[cfg(feature = "stablehlo")]
fn stablehlo(
    model: &Model,
    origin: Origin,
    file: &[u8],
    operands: &[&Tensor],
    results: &[&Tensor],
) -> Result<Meaning> {
    use tflconv_schema::DType;
    use tflconv_schema::foreign::{self, LaterOptions};

    let name = model.subgraphs[origin.subgraph].operators[origin.index].name();
    let options =
        foreign::options(file, origin.subgraph, origin.index).map_err(crate::Error::of_format)?;

    let dtypes = |tensors: &[&Tensor]| {
        tensors
            .iter()
            .map(|tensor| tensor.dtype)
            .collect::<Vec<_>>()
    };
    let check_call = |callee: i32, arguments: &[&Tensor]| {
        let fits = super::check::fits_call(model, callee, &dtypes(arguments), &dtypes(results))?;
        ensure!(
            fits,
            InvalidModel,
            "its operands or results have the wrong types"
        );
        Ok(())
    };

    match (&*name, options, operands) {
        ("STABLEHLO_COMPOSITE", Some(LaterOptions::Composite(options)), _) => {
            check_call(options.decomposition, operands)?;
            Ok(Meaning::Call(options.decomposition))
        }
        ("STABLEHLO_CASE", Some(LaterOptions::Case(options)), [index, arguments @ ..]) => {
            let fits = index.dtype == DType::I32 && !options.branches.is_empty();
            ensure!(fits, InvalidModel, "it needs an i32 index and a branch");
            for &branch in &options.branches {
                check_call(branch, arguments)?;
            }
            Ok(Meaning::Case(options.branches))
        }
        (name, options, _) => {
            crate::kernels::stablehlo::choose(model, name, options, operands, results)
                .map(Meaning::Kernel)
        }
    }
}
