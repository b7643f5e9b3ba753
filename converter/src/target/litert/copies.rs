//! Keeps XNNPACK from skipping a copy after sizes have changed. Runs after `close`.
//!
//! XNNPACK does RESHAPE, EXPAND_DIMS, SPLIT and CONCATENATION by copying, and turns a copy off if its two pointers
//! are equal. When one partition enlarges the common workspace, the others are set up again on the pointers of the
//! last run, and a copy that is turned off then stays off. Those stale pointers are equal
//!
//! - always, if both ends lay at the edge of the partition and were empty, as the delegate has one pointer for all those;
//! - by chance, if one end lay in an arena that has been freed, and the new workspace takes its place.
//!
//! So where sizes are open, a copy at the edge of a partition is left to the plain kernel.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tflconv_schema::shape::axis_index;
use tflconv_schema::shape::slicing::Masks;
use tflconv_schema::{DType, Dim, Op, Role};

use super::append;
use crate::ir::{Constant, Function, Kind, OpId, RegionId, Type, Value};

/// The most parts of a CONCATENATION that XNNPACK takes.
const MAX_PARTS: usize = 5;
/// The highest rank of STRIDED_SLICE, which makes the empty parts.
const MAX_SLICED_RANK: usize = 5;

/// The ops that read each value. `None` is the region's yield.
type Readers = FxHashMap<Value, SmallVec<[Option<OpId>; 2]>>;

pub(super) fn shield_copies(func: &mut Function, region: RegionId) {
    let mut readers = Readers::default();
    for &op in &func[region].ops {
        for &operand in &func[op].operands {
            readers.entry(operand).or_default().push(Some(op));
        }
    }
    for &value in &func[region].yields {
        readers.entry(value).or_default().push(None);
    }

    let mut hidden = FxHashMap::default();
    for op in std::mem::take(&mut func[region].ops) {
        match func[op].kind.as_operator() {
            Some(builtin @ (Op::Reshape | Op::ExpandDims | Op::Split { .. }))
                if is_exposed(func, op, builtin, &readers) =>
            {
                let position = builtin
                    .position_of(Role::Index)
                    .expect("each has a shape or an axis");
                if let Some(&parameter) = func[op].operands.get(position) {
                    func[op].operands[position] = *hidden
                        .entry(parameter)
                        .or_insert_with(|| hide(func, region, op, parameter));
                }
            }
            Some(builtin @ &Op::Concatenation { axis, .. })
                if func[op].operands.len() <= MAX_PARTS
                    && is_exposed(func, op, builtin, &readers) =>
            {
                add_empty_parts(func, region, op, axis);
            }
            _ => {}
        }
        func[region].ops.push(op);
    }
}

/// Whether XNNPACK would take the copy `op`, with open sizes, and it may lie at the edge of a partition.
fn is_exposed(func: &Function, op: OpId, builtin: &Op, readers: &Readers) -> bool {
    let operands = &func[op].operands;
    let results = &func[op].results;
    let with_role = |role| {
        builtin
            .positions_of(role, operands.len())
            .map(|at| operands[at])
    };

    let ty = &func[results[0]].ty;
    let tensor = ty.tensor().expect("only tensors are left");
    let has_computed_parameter = with_role(Role::Index).any(|x| func.constant(x).is_none());
    // XNNPACK takes the shape `[-1]` for that of a scalar in an old file, and declines it.
    let flattens = *builtin == Op::Reshape && tensor.rank() == Some(1);
    if !is_xnnpack_type(ty) || tensor.sizes().is_some() || has_computed_parameter || flattens {
        return false;
    }

    let data: Vec<Value> = with_role(Role::Data).collect();
    let is_outside = |op: Option<OpId>| !op.is_some_and(|op| may_be_delegated(func, op));
    let starts_outside = data
        .iter()
        .any(|&x| !is_static(func, x) && is_outside(func.producer(x)));
    let mut later = results
        .iter()
        .filter_map(|result| readers.get(result))
        .flatten();
    if starts_outside || later.any(|&reader| is_outside(reader)) {
        return true;
    }

    // Partitions may also part between two delegated ops, which matters for certain if that happens on both sides.
    let starts_inside = match data[..] {
        [x] => {
            func.producer(x)
                .is_some_and(|source| is_delegated(func, source))
                && readers[&x].len() == 1
        }
        _ => false,
    };
    let is_read_inside = |y: &Value| match readers.get(y) {
        Some(all) => all.iter().all(|&reader| follows_at_once(func, reader, *y)),
        None => false,
    };
    !starts_inside && !results.iter().all(is_read_inside)
}

/// A delegated op that waits for nothing but `x` lands in the partition that gives `x`.
fn follows_at_once(func: &Function, reader: Option<OpId>, x: Value) -> bool {
    let Some(reader) = reader else {
        return false;
    };
    let mut operands = func[reader].operands.iter();
    is_delegated(func, reader) && operands.all(|&other| other == x || is_static(func, other))
}

/// Whether XNNPACK has the data ahead: it is a constant, or one that is only widened.
fn is_static(func: &Function, x: Value) -> bool {
    match func.producer(x) {
        Some(op) => {
            func[op].kind == Kind::Quantized(Op::Dequantize)
                && func.constant(func[op].operands[0]).is_some()
        }
        None => func.constant(x).is_some(),
    }
}

fn is_xnnpack_type(ty: &Type) -> bool {
    match ty {
        Type::Tensor(tensor) => tensor.dtype == DType::F32,
        Type::Quantized(tensor, _) => matches!(tensor.dtype, DType::I8 | DType::U8),
        _ => false,
    }
}

fn has_static_parameters(func: &Function, op: OpId) -> bool {
    func[op]
        .operands
        .iter()
        .skip(1)
        .all(|&x| is_static(func, x))
}

fn may_be_delegated(func: &Function, op: OpId) -> bool {
    use Op::*;
    let Some(builtin) = func[op].kind.as_operator() else {
        return false;
    };

    let has_floats = func[op]
        .results
        .iter()
        .all(|&y| func[y].ty.quant_params().is_none());
    match builtin {
        Concatenation { .. } | Split { .. } | Elu | LeakyRelu { .. } => true,
        Prelu | Gelu { .. } | Exp | Log | Sin | Cos | Floor | Ceil | Round => has_floats,
        Reshape | ExpandDims | Slice | StridedSlice { .. } | ResizeBilinear { .. } => {
            has_static_parameters(func, op)
        }
        Sum { .. } | ReduceMax { .. } | ReduceMin { .. } => has_static_parameters(func, op),
        SpaceToDepth { .. } | DepthToSpace { .. } => true,
        _ => is_delegated(func, op),
    }
}

/// Whether XNNPACK is sure to take `op`.
fn is_delegated(func: &Function, op: OpId) -> bool {
    use Op::*;
    let Some(builtin) = func[op].kind.as_operator() else {
        return false;
    };
    let (Some(&x), &[y]) = (func[op].operands.first(), &func[op].results[..]) else {
        return false;
    };
    if !is_xnnpack_type(&func[x].ty) || !is_xnnpack_type(&func[y].ty) {
        return false;
    }

    let has_floats = func[y].ty.quant_params().is_none();
    match builtin {
        Add { .. } | Sub { .. } | Mul { .. } | Logistic | Tanh | MaxPool2d { .. } => true,
        Quantize { .. } | Dequantize => true,
        FullyConnected { .. } | Conv2d { .. } | DepthwiseConv2d { .. } => {
            has_static_parameters(func, op)
        }
        Transpose | Pad | Mean { .. } => has_static_parameters(func, op),
        Div { .. } | Maximum | Minimum | SquaredDifference => has_floats,
        Relu | Relu6 | HardSwish | Abs | Neg | Square | Sqrt | Rsqrt => has_floats,
        AveragePool2d { .. } | BatchMatMul { .. } => has_floats,
        Softmax { beta } => has_floats && *beta == 1.0,
        _ => false,
    }
}

/// The constant `parameter` of `op`, as the result of a GATHER. LiteRT evaluates that while it plans, so
/// no tensor becomes dynamic, but XNNPACK leaves `op` to the plain kernel.
fn hide(func: &mut Function, region: RegionId, op: OpId, parameter: Value) -> Value {
    let data = func
        .constant(parameter)
        .expect("the parameter is a constant")
        .clone();
    let only_row = func.add_constant(data.reshaped(&[&[1], data.shape()].concat()));
    let zero = func.add_constant(Constant::from_integers(DType::I32, &[], [0]));

    let gather = Op::Gather {
        axis: 0,
        batch_dims: 0,
    };
    let origin = func[op].origin.clone();
    append(func, region, gather, &[only_row, zero], data.ty(), origin)
}

/// XNNPACK declines a CONCATENATION of more than five parts, so it is given empty ones: `x[:0:2]` on its axis.
fn add_empty_parts(func: &mut Function, region: RegionId, op: OpId, axis: i32) {
    let x = func[op].operands[0];
    let Some(mut dims) = func[x].ty.tensor().and_then(|tensor| tensor.shape.clone()) else {
        return;
    };
    let rank = dims.len();
    if rank > MAX_SLICED_RANK {
        return;
    }

    let axis = axis_index(axis, rank).expect("the shape rule has checked the axis");
    dims[axis] = Dim::Known(0);
    let ty = func[x].ty.with_shape(Some(dims));

    let mut strides = vec![1; rank];
    strides[axis] = 2;
    let zeros = func.add_constant(Constant::from_integers(DType::I32, &[rank], vec![0; rank]));
    let strides = func.add_constant(Constant::from_integers(DType::I32, &[rank], strides));
    let whole_axes = (1 << rank) - 1 - (1 << axis);
    let slice = Masks {
        end: whole_axes,
        ..Masks::default()
    }
    .to_op();

    let origin = func[op].origin.clone();
    let empty = append(func, region, slice, &[x, zeros, zeros, strides], ty, origin);
    func[op].operands.resize(MAX_PARTS + 1, empty);
}
