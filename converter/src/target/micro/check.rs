//! Refuses whatever the rewrites could not bring within Micro's limits, all at once.

use std::collections::BTreeMap;

use tflconv_schema::DType::{self, F32, I32};
use tflconv_schema::{Class, Op, Role, TensorType};

use super::table::kernel;
use crate::error::{Result, bail, ensure};
use crate::ir::{Function, Kind, Module, OpData, Value};
use crate::target::Kernel;
use crate::target::call::element_positions;

pub(super) fn check(module: &Module) -> Result<()> {
    check_inputs(module)?;

    // Each thing that Micro lacks, with the first node that needs it.
    let mut objections = BTreeMap::new();
    for func in module.functions.values() {
        for id in func.ops_in(func.body) {
            let op = &func[id];
            check_fixed_results(func, op)?;
            if let Some(objection) = objection(func, op) {
                objections.entry(objection).or_insert(&op.origin);
            }
        }
    }

    let lines = objections
        .iter()
        .map(|(objection, origin)| format!("\n  {objection}, as for {origin}"));
    ensure!(
        objections.is_empty(),
        "TFLite Micro has no{}",
        lines.collect::<String>()
    );
    Ok(())
}

/// Open input sizes are the usual cause of open shapes, and the one that a user can mend.
fn check_inputs(module: &Module) -> Result<()> {
    let mut advice = BTreeMap::new();
    for signature in &module.signatures {
        let func = &module.functions[&signature.function];
        for (key, &input) in signature.inputs.iter().zip(&func[func.body].args) {
            let tensor = tensor_type(func, input);
            if tensor.sizes().is_some() {
                continue;
            }

            let dims = tensor.shape.iter().flatten();
            let sizes: Vec<String> = dims
                .map(|dim| dim.known().unwrap_or(1).to_string())
                .collect();
            let flag = format!("--input-shape {key}={}", sizes.join(","));
            let ty = func[input].ty.without_symbols();
            advice.insert(
                key,
                format!("\n  input {key:?} is {ty}; fix its sizes, as with {flag}"),
            );
        }
    }

    ensure!(
        advice.is_empty(),
        "TFLite Micro needs fixed shapes:{}",
        advice.into_values().collect::<String>()
    );
    Ok(())
}

fn check_fixed_results(func: &Function, op: &OpData) -> Result<()> {
    for &result in &op.results {
        if tensor_type(func, result).sizes().is_none() {
            let ty = func[result].ty.without_symbols();
            bail!(
                "TFLite Micro needs fixed shapes, but that of {} is {ty} and depends on the data",
                op.origin
            );
        }
    }
    Ok(())
}

fn tensor_type(func: &Function, value: Value) -> &TensorType {
    func[value].ty.tensor().expect("only tensors are left")
}

/// What Micro would need to run `op`, and lacks.
fn objection(func: &Function, op: &OpData) -> Option<String> {
    let builtin = op.kind.as_operator();
    // Whoever runs an operator that the converter does not know brings its kernel.
    if builtin.is_none() && !matches!(op.kind, Kind::While | Kind::If) {
        return None;
    }

    let mut tensors = op.results.to_vec();
    for (position, &operand) in op.operands.iter().enumerate() {
        if !builtin.is_some_and(|builtin| func.is_absent(builtin, &op.operands, position)) {
            tensors.push(operand);
        }
    }
    if tensors
        .iter()
        .any(|&x| tensor_type(func, x).element_count().known() == Some(0))
    {
        return Some("empty tensors".into());
    }
    if tensors
        .iter()
        .any(|&x| tensor_type(func, x).dtype == DType::String)
    {
        return Some("strings".into());
    }

    let builtin = builtin?;
    let Some(kernel) = kernel(builtin) else {
        return Some(builtin.name().into());
    };
    let form = missing_type(func, op, builtin, &kernel)
        .or_else(|| missing_form(func, op, builtin, &kernel))?;
    Some(format!("{} {form}", builtin.name()))
}

/// The type of the op's data, if the kernel does not take it.
fn missing_type(func: &Function, op: &OpData, builtin: &Op, kernel: &Kernel) -> Option<String> {
    let data = op.operands[builtin.position_of(Role::Data)?];
    let dtype = tensor_type(func, data).dtype;
    let is_quantized = |x: Value| func[x].ty.quant_params().is_some();

    if is_quantized(data) {
        if kernel.takes_quantized(dtype) {
            return None;
        }
        return Some(format!("of quantized {dtype}"));
    }
    if !kernel.takes(dtype) {
        return Some(format!("of {dtype}"));
    }

    let elements = element_positions(builtin, op.operands.len());
    if builtin.is(Class::Product) && elements.into_iter().any(|at| is_quantized(op.operands[at])) {
        return Some("of floats with quantized weights".into());
    }
    None
}

/// The op's indices, options or rank, if the kernel does not take them.
fn missing_form(func: &Function, op: &OpData, builtin: &Op, kernel: &Kernel) -> Option<String> {
    let mut indices = builtin.positions_of(Role::Index, op.operands.len());
    if kernel.needs_constant_indices && indices.any(|at| func.constant(op.operands[at]).is_none()) {
        return Some("with sizes that are computed".into());
    }

    let is_quantized = matches!(op.kind, Kind::Quantized(_));
    let dtype = |x: Value| tensor_type(func, x).dtype;
    match builtin {
        Op::Cast { to } if !is_quantized && !matches!(to, F32 | I32) => Some(format!("to {to}")),
        Op::ArgMax { .. } | Op::ArgMin { .. } if dtype(op.results[0]) != I32 => {
            Some("with i64 indices".into())
        }
        Op::Gather { .. } | Op::GatherNd if dtype(op.operands[1]) != I32 => {
            Some("with i64 indices".into())
        }
        // The rewrites lower the ranks of all other ops. A conversion sees only a flat list.
        Op::Quantize { .. } | Op::Dequantize | Op::Cast { .. } => None,
        _ if is_quantized => {
            let tensors = op.operands.iter().chain(&op.results);
            let rank = tensors.filter_map(|&x| tensor_type(func, x).rank()).max()?;
            if rank <= kernel.highest_rank {
                return None;
            }
            Some(format!("of rank {rank}"))
        }
        _ => None,
    }
}
