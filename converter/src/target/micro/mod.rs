//! The limits of TFLite Micro: fixed shapes, fewer operators and fewer types.

mod rewrites;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use tflconv_schema::DType::{self, Bool, F32, I32, I64};
use tflconv_schema::Op;

use crate::error::{Result, bail, ensure};
use crate::ir::{Function, Module, OpData, Value};

pub(crate) use rewrites::fit_form;

/// The types of the elements that Micro's kernel for `op` takes, and the position of an operand that has them.
fn kernel(op: &Op) -> (&'static [DType], usize) {
    use Op::*;
    let types: &[DType] = match op {
        Shape { .. }
        | Reshape
        | Squeeze { .. }
        | Concatenation { .. }
        | BroadcastTo
        | ReverseV2
        | Equal
        | NotEqual => &[F32, I32, I64, Bool],
        Less | LessEqual | Greater | GreaterEqual | Maximum | Minimum | Pack { .. } | ZerosLike => {
            &[F32, I32, I64]
        }
        Cast { .. } | Slice | StridedSlice { .. } => &[F32, I32, Bool],
        Add { .. } | Sub { .. } | Mul { .. } | Div { .. } | SquaredDifference | Pad | PadV2 => {
            &[F32, I32]
        }
        Unpack { .. } | Split { .. } | SplitV { .. } | Fill | DynamicUpdateSlice | ExpandDims => {
            &[F32, I32]
        }
        LogicalAnd | LogicalOr | LogicalNot => &[Bool],
        Abs
        | Ceil
        | Cos
        | Elu
        | Exp
        | Floor
        | HardSwish
        | LeakyRelu { .. }
        | Log
        | Logistic
        | Neg
        | Relu => &[F32],
        Relu6 | Round | Rsqrt | Sin | Sqrt | Square | Tanh | AddN | FloorDiv | FloorMod | Prelu
        | SelectV2 => &[F32],
        ArgMax { .. }
        | ArgMin { .. }
        | Cumsum { .. }
        | L2Normalization { .. }
        | LogSoftmax
        | Softmax { .. } => &[F32],
        Mean { .. }
        | Sum { .. }
        | ReduceMax { .. }
        | ReduceMin { .. }
        | Gather { .. }
        | GatherNd => &[F32],
        BatchToSpaceNd
        | SpaceToBatchNd
        | DepthToSpace { .. }
        | SpaceToDepth { .. }
        | MirrorPad { .. } => &[F32],
        Transpose
        | BatchMatMul { .. }
        | FullyConnected { .. }
        | UnidirectionalSequenceLstm { .. } => &[F32],
        Conv2d { .. } | DepthwiseConv2d { .. } | TransposeConv { .. } | AveragePool2d { .. } => {
            &[F32]
        }
        MaxPool2d { .. } | ResizeBilinear { .. } | ResizeNearestNeighbor { .. } => &[F32],
        // The quantizer replaces it.
        FakeQuant { .. } => &[F32],
        _ => &[],
    };
    (
        types,
        usize::from(matches!(
            op,
            Split { .. } | Fill | SelectV2 | TransposeConv { .. }
        )),
    )
}

/// The operands that Micro reads before the first run.
fn constant_operands(op: &Op) -> &'static [usize] {
    use Op::*;
    match op {
        Split { .. } | Fill | TransposeConv { .. } => &[0],
        Pad | PadV2 | MirrorPad { .. } | Transpose | BroadcastTo | ExpandDims => &[1],
        ResizeBilinear { .. } | ResizeNearestNeighbor { .. } => &[1],
        SplitV { .. } => &[1, 2],
        StridedSlice { .. } => &[1, 2, 3],
        _ => &[],
    }
}

/// Open input sizes are the usual cause of open shapes, and the one that a user can mend.
fn check_inputs(module: &Module) -> Result<()> {
    let mut open = BTreeMap::new();
    for signature in &module.signatures {
        let func = &module.functions[&signature.function];
        for (key, &input) in signature.inputs.iter().zip(&func[func.body].args) {
            let Some(ty) = func[input].ty.tensor().filter(|ty| ty.sizes().is_none()) else {
                continue;
            };
            let sizes = ty
                .shape
                .iter()
                .flatten()
                .map(|dim| dim.known().unwrap_or(1).to_string());
            let flag = format!(
                "--input-shape {key}={}",
                sizes.collect::<Vec<_>>().join(",")
            );
            let ty = func[input].ty.without_symbols();
            open.insert(
                key,
                format!("\n  input {key:?} is {ty}; fix its sizes, as with {flag}"),
            );
        }
    }
    ensure!(
        open.is_empty(),
        "TFLite Micro needs fixed shapes:{}",
        open.into_values().collect::<String>()
    );
    Ok(())
}

/// Refuses whatever [`fit_form`] could not bring within Micro's limits, all at once.
pub(crate) fn check(module: &Module) -> Result<()> {
    check_inputs(module)?;
    let mut objections = BTreeMap::new();
    for func in module.functions.values() {
        for op in func.ops_in(func.body).into_iter().map(|op| &func[op]) {
            if let Some(result) = op.results.iter().find(|&&result| !is_fixed(func, result)) {
                let ty = func[*result].ty.without_symbols();
                bail!(
                    "TFLite Micro needs fixed shapes, but that of {} is {ty} and depends on the data",
                    op.origin
                );
            }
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

fn is_fixed(func: &Function, value: Value) -> bool {
    func[value]
        .ty
        .tensor()
        .is_some_and(|ty| ty.sizes().is_some())
}

fn objection(func: &Function, op: &OpData) -> Option<String> {
    let ty = |value: Value| func[value].ty.tensor().expect("only tensors are left");
    let builtin = op.kind.as_tfl();
    let has_absent_operands = matches!(builtin, Some(Op::UnidirectionalSequenceLstm { .. }));
    let mut tensors = op
        .operands
        .iter()
        .chain(&op.results)
        .map(|&value| ty(value));
    if !has_absent_operands
        && tensors
            .clone()
            .any(|ty| ty.element_count().known() == Some(0))
    {
        return Some("empty tensors".into());
    }
    if tensors.any(|ty| ty.dtype == DType::String) {
        return Some("strings".into());
    }
    let builtin = match builtin {
        None | Some(Op::VarHandle { .. } | Op::ReadVariable | Op::AssignVariable) => return None,
        Some(builtin) => builtin,
    };
    let (name, (types, position)) = (builtin.name(), kernel(builtin));
    if types.is_empty() {
        return Some(name.into());
    }
    let data = ty(op.operands[position]);
    let last_type = |values: &[Value]| values.last().map(|&value| ty(value).dtype);
    let complaint = match builtin {
        _ if !types.contains(&data.dtype) => format!("of {}", data.dtype),
        _ if constant_operands(builtin)
            .iter()
            .any(|&at| func.constant(op.operands[at]).is_none()) =>
        {
            "with sizes that are computed".into()
        }
        Op::Cast { to } if !matches!(to, F32 | I32) => format!("to {to}"),
        Op::ArgMax { .. } | Op::ArgMin { .. } if last_type(&op.results) != Some(I32) => {
            "with i64 indices".into()
        }
        Op::Gather { .. } | Op::GatherNd if last_type(&op.operands) != Some(I32) => {
            "with i64 indices".into()
        }
        _ => return None,
    };
    Some(format!("{name} {complaint}"))
}

/// The highest rank that Micro's kernel takes, in its operands and its results alike.
pub(crate) fn highest_rank(func: &Function, op: &Op, operands: &[Value]) -> usize {
    let broadcasts = operands
        .iter()
        .any(|&operand| func[operand].ty != func[operands[0]].ty);
    match op {
        _ if op.is_reshape() => usize::MAX,
        Op::StridedSlice { .. } => 4,
        _ if op.is_broadcasting() && broadcasts => 4,
        _ => 5,
    }
}
