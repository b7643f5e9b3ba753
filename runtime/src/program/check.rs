//! Checks that a well-formed file also makes sense, and picks each operator's kernel.

use std::ops::Range;

use smallvec::SmallVec;
use tflconv_schema::model::{Model, Operator, QuantParams, Subgraph, Tensor};
use tflconv_schema::{DType, Op};

use super::{Origin, declared};
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::kernels::{self, Choice};
use crate::tensor::Layout;

/// The kernel of each operator of each subgraph. Control flow and resources have none.
pub(super) type Kernels = Vec<Vec<Option<Choice>>>;

pub(super) fn check(model: &Model, buffers: &[Range<usize>]) -> Result<Kernels> {
    let invalid = |error: Error| match error.kind() {
        ErrorKind::Unsupported => error,
        _ => error.with_kind(ErrorKind::InvalidModel),
    };
    let subgraphs = model.subgraphs.iter().enumerate().map(|(subgraph, graph)| {
        for tensor in &graph.tensors {
            check_tensor(tensor, buffers)
                .map_err(|error| error.within(&format_args!("tensor {:?}", tensor.name)))?;
        }
        let operators = graph.operators.iter().enumerate().map(|(index, operator)| {
            check_operator(model, graph, operator)
                .map_err(|error| error.within(&Origin { subgraph, index }.describe(model)))
        });
        operators.collect()
    });
    subgraphs.collect::<Result<_>>().map_err(invalid)
}

fn check_tensor(tensor: &Tensor, buffers: &[Range<usize>]) -> Result {
    let dtype = tensor.dtype;
    let has_data = tensor.buffer.is_some();
    if has_data || tensor.is_variable {
        let layout = Layout::new(dtype, &tensor.shape)?;
        ensure!(
            !(has_data && tensor.is_variable),
            InvalidModel,
            "it is both a constant and a variable"
        );
        ensure!(
            dtype.size().is_some() || dtype == DType::String,
            Unsupported,
            "{dtype} data is not supported"
        );
        if let Some(size) = tensor
            .buffer
            .map(|buffer| buffers[buffer].len())
            .filter(|_| dtype != DType::String)
        {
            ensure!(
                size >= layout.byte_count(),
                InvalidModel,
                "{size} bytes are too few for {layout}"
            );
        }
    }
    if let Some(QuantParams {
        scales,
        zero_points,
        axis,
    }) = declared(tensor).quantization
    {
        let is_usable = |scale: &f32| scale.is_finite() && *scale >= 0.0;
        ensure!(
            scales.iter().all(is_usable),
            InvalidModel,
            "a scale is negative or not finite"
        );
        ensure!(
            [0, 1, scales.len()].contains(&zero_points.len()),
            InvalidModel,
            "its zero points are not one for each scale"
        );
        let stored = match dtype {
            DType::I8 => -128..=127,
            DType::U8 => 0..=255,
            _ => -32768..=32767,
        };
        let fits = |zero| stored.contains(zero);
        ensure!(
            zero_points.iter().all(fits),
            InvalidModel,
            "a zero point is out of range"
        );
        // Some converters give a bias the axis of its weights.
        let size = tensor
            .shape
            .get(if tensor.shape.len() == 1 { 0 } else { *axis });
        ensure!(
            scales.len() == 1 || size == Some(&scales.len()),
            InvalidModel,
            "its scales do not fit axis {axis}"
        );
    }
    Ok(())
}

type DTypes = SmallVec<[DType; 8]>;

fn dtypes(graph: &Subgraph, tensors: &[usize]) -> DTypes {
    tensors
        .iter()
        .map(|&tensor| graph.tensors[tensor].dtype)
        .collect()
}

fn check_operator(model: &Model, graph: &Subgraph, operator: &Operator) -> Result<Option<Choice>> {
    use DType::{Bool, I64, Resource};
    let op = &operator.op;
    ensure!(
        op.takes(operator.inputs.len()),
        InvalidModel,
        "{} operands are the wrong number",
        operator.inputs.len()
    );
    let present: DTypes = operator
        .inputs
        .iter()
        .flatten()
        .map(|&tensor| graph.tensors[tensor].dtype)
        .collect();
    let results = dtypes(graph, &operator.outputs);
    let is_key = |dtype: &DType| matches!(dtype, I64 | DType::String);
    let calls = |callee: i32, arguments: &[DType], results: &[DType]| {
        let callee = usize::try_from(callee)
            .ok()
            .and_then(|callee| model.subgraphs.get(callee));
        let callee = callee
            .ok_or_else(|| error!(InvalidModel, "it calls a subgraph that does not exist"))?;
        Ok::<_, Error>(
            dtypes(callee, &callee.inputs)[..] == *arguments
                && dtypes(callee, &callee.outputs)[..] == *results,
        )
    };
    let fits = match (op, &present[..], &results[..]) {
        (
            &Op::While {
                cond_subgraph,
                body_subgraph,
            },
            carried,
            results,
        ) => {
            calls(cond_subgraph, carried, &[Bool])?
                && calls(body_subgraph, carried, carried)?
                && carried == results
        }
        (
            &Op::If {
                then_subgraph,
                else_subgraph,
            },
            [Bool, arguments @ ..],
            results,
        ) => calls(then_subgraph, arguments, results)? && calls(else_subgraph, arguments, results)?,
        (&Op::CallOnce { subgraph }, [], []) => calls(subgraph, &[], &[])?,
        (Op::VarHandle { .. } | Op::Hashtable { .. }, [], [Resource])
        | (Op::HashtableSize, [Resource], [I64]) => true,
        (Op::ReadVariable, [Resource], [value]) | (Op::AssignVariable, [Resource, value], []) => {
            *value != Resource
        }
        (Op::HashtableImport, [Resource, keys, values], []) => is_key(keys) && is_key(values),
        (Op::HashtableFind, [Resource, keys, default], [values]) => {
            is_key(keys) && is_key(values) && default == values
        }
        (
            Op::If { .. }
            | Op::CallOnce { .. }
            | Op::VarHandle { .. }
            | Op::ReadVariable
            | Op::AssignVariable,
            ..,
        )
        | (
            Op::Hashtable { .. } | Op::HashtableSize | Op::HashtableImport | Op::HashtableFind,
            ..,
        ) => false,
        _ => return select_kernel(graph, operator).map(Some),
    };
    ensure!(
        fits && present.len() == operator.inputs.len(),
        InvalidModel,
        "its operands or results have the wrong types"
    );
    Ok(None)
}

fn select_kernel(graph: &Subgraph, operator: &Operator) -> Result<Choice> {
    let declare = |&tensor: &usize| declared(&graph.tensors[tensor]);
    let mut operands: SmallVec<[_; 4]> = operator
        .inputs
        .iter()
        .map(|tensor| tensor.as_ref().map(declare))
        .collect();
    let results: SmallVec<[_; 2]> = operator.outputs.iter().map(declare).collect();
    if super::expand::legacy_shape(graph, operator).is_some() {
        operands.truncate(1);
        operands.push(Some(kernels::Declared::plain(DType::I32)));
    }
    kernels::choose(&operator.op, &operands, &results)
}
