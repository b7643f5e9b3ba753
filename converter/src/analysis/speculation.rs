//! Whether an op can fail at run time. Both answers err on the side of "it can".

use tflconv_schema::shape::axis_index;
use tflconv_schema::{Dim, Op};

use crate::ir::{Function, Kind, ListOp, OpData, Value};

fn dims(func: &Function, value: Value) -> Option<&[Dim]> {
    func[value].ty.tensor()?.shape.as_deref()
}

fn is_fixed(dims: &[Dim]) -> bool {
    dims.iter().all(|dim| dim.known().is_some())
}

/// Whether some sizes that the operands' types allow would break the builtin's shape rule.
pub(crate) fn may_refuse_shapes(func: &Function, op: &OpData) -> bool {
    op.kind
        .as_operator()
        .is_some_and(|builtin| shapes_always_fit(func, builtin, op) != Some(true))
}

fn shapes_always_fit(func: &Function, builtin: &Op, op: &OpData) -> Option<bool> {
    use Op::*;
    let shapes = op
        .operands
        .iter()
        .map(|&operand| dims(func, operand))
        .collect::<Option<Vec<_>>>()?;
    if shapes.iter().all(|dims| is_fixed(dims)) {
        return Some(true);
    }

    let result = dims(func, *op.results.first()?)?;
    let alike_but_on = |axis: Option<usize>, other: &[Dim]| {
        shapes
            .iter()
            .all(|dims| (0..dims.len()).all(|at| Some(at) == axis || dims[at] == other[at]))
    };

    // What an op splits is fine if the parts have a known size wherever they differ from it.
    let splits_evenly = |whole: &[Dim]| {
        whole
            .iter()
            .zip(result)
            .all(|(a, b)| a == b || a.known().is_some())
    };

    Some(match builtin {
        _ if builtin.is_elementwise() => shapes.iter().all(|dims| {
            dims.iter()
                .rev()
                .zip(result.iter().rev())
                .all(|(a, b)| a == b || *a == Dim::Known(1))
        }),
        _ if builtin.is_reshape() => factors(shapes[0]) == factors(result),
        Concatenation { axis, .. } => alike_but_on(axis_index(*axis, result.len()).ok(), result),
        Pack { .. } | AddN => alike_but_on(None, shapes[0]),
        // The condition may be a scalar, or a vector that picks rows.
        Select => shapes[1] == shapes[2] && shapes[1].starts_with(shapes[0]),
        Split { .. } => splits_evenly(shapes[1]),
        SplitV { .. } => splits_evenly(shapes[0]),
        Unpack { axis, .. } => shapes[0][axis_index(*axis, shapes[0].len()).ok()?]
            .known()
            .is_some(),
        FullyConnected { .. } => {
            shapes[0].last() == shapes[1].last() && shapes[1..].iter().all(|dims| is_fixed(dims))
        }
        Conv2d { .. } | DepthwiseConv2d { .. } | MaxPool2d { .. } | AveragePool2d { .. } => {
            is_fixed(&shapes[0][1..]) && shapes[1..].iter().all(|dims| is_fixed(dims))
        }
        // Two open sizes are those of a block and its buffer, which is made to hold it.
        DynamicUpdateSlice => shapes[0]
            .iter()
            .zip(shapes[1])
            .all(|(a, b)| a.known().is_some() == b.known().is_some()),
        Gather { batch_dims, .. } => *batch_dims == 0,
        Quantize { .. } | Dequantize => true,
        Shape { .. }
        | Softmax { .. }
        | LogSoftmax
        | Transpose
        | ReverseV2
        | Tile
        | Pad
        | Slice
        | StridedSlice { .. } => true,
        Sum { .. } | Mean { .. } | ReduceMax { .. } | ReduceMin { .. } | ReduceProd { .. } => true,
        ReduceAll { .. } | ReduceAny { .. } | Cumsum { .. } | OneHot { .. } | Where => true,
        _ => false,
    })
}

/// The symbols among `dims` in order, and the product of the known sizes.
fn factors(dims: &[Dim]) -> (Vec<u32>, i64) {
    let mut symbols = Vec::new();
    let mut known: i64 = 1;
    for &dim in dims {
        match dim {
            Dim::Symbol(symbol) => symbols.push(symbol),
            Dim::Known(size) => known = known.saturating_mul(size),
            Dim::Unknown => {}
        }
    }
    symbols.sort_unstable();
    (symbols, known)
}

/// Whether running `op` is sure to succeed, so that it may run where the source would not have run it.
pub(crate) fn cannot_fail(func: &Function, op: &OpData) -> bool {
    use Op::*;
    let Kind::Tfl(builtin) = &op.kind else {
        return op.kind == Kind::List(ListOp::Length);
    };
    let constant = |index: usize| func.constant(op.operands[index]);
    let is_float = func[op.results[0]]
        .ty
        .tensor()
        .is_some_and(|ty| ty.dtype.is_float());

    let takes_any_values = match builtin {
        // A divisor of zero fails these, and so does a negative power of an integer.
        Div { .. } | FloorDiv | FloorMod | Pow if !is_float || *builtin == FloorDiv => constant(1)
            .and_then(|data| data.splat_value())
            .is_some_and(|number| number > 0.0),
        Gather { axis, .. } => {
            let size = dims(func, op.operands[0])
                .and_then(|dims| dims[axis_index(*axis, dims.len()).ok()?].known());
            let picks = constant(1).and_then(|data| data.integers()).zip(size);
            picks.is_some_and(|(picks, size)| picks.iter().all(|pick| (0..size).contains(pick)))
        }
        Reshape
        | ExpandDims
        | Transpose
        | Tile
        | Pad
        | Sum { .. }
        | Mean { .. }
        | ReduceMax { .. }
        | ReduceProd { .. } => constant(1).is_some(),
        Shape { .. }
        | Softmax { .. }
        | LogSoftmax
        | Pack { .. }
        | Unpack { .. }
        | Concatenation { .. } => true,
        FullyConnected { .. } | BatchMatMul { .. } | Conv2d { .. } => true,
        _ => builtin.is_elementwise(),
    };
    takes_any_values && !may_refuse_shapes(func, op)
}
