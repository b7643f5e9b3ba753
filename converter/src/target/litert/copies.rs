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
use tflconv_schema::{DType, Dim, Op};

use crate::ir::{Constant, Function, Kind, OpId, RegionId, Value};

/// The most parts of a CONCATENATION that XNNPACK takes.
const MAX_PARTS: usize = 5;
const MAX_SLICED_RANK: usize = 5;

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
        let operands = func[op].operands.clone();
        match func[op].kind {
            Kind::Tfl(Op::Reshape | Op::ExpandDims)
                if is_exposed(func, op, &operands[..1], &readers) =>
            {
                func[op].operands[1] = *hidden
                    .entry(operands[1])
                    .or_insert_with(|| hide(func, region, op, 1));
            }
            Kind::Tfl(Op::Split { .. }) if is_exposed(func, op, &operands[1..], &readers) => {
                func[op].operands[0] = *hidden
                    .entry(operands[0])
                    .or_insert_with(|| hide(func, region, op, 0));
            }
            Kind::Tfl(Op::Concatenation { axis, .. })
                if operands.len() <= MAX_PARTS && is_exposed(func, op, &operands, &readers) =>
            {
                add_empty_parts(func, region, op, axis);
            }
            _ => {}
        }
        func[region].ops.push(op);
    }
}

/// The ops that read each value. `None` is the region's yield.
type Readers = FxHashMap<Value, SmallVec<[Option<OpId>; 2]>>;

fn is_exposed(func: &Function, op: OpId, data: &[Value], readers: &Readers) -> bool {
    let result = func[func[op].results[0]]
        .ty
        .tensor()
        .expect("only tensors are left");
    let has_computed_parameter = func[op]
        .operands
        .iter()
        .any(|x| !data.contains(x) && func.constant(*x).is_none());
    // XNNPACK takes the shape `[-1]` for that of a scalar in an old file, and declines it.
    let is_declined = has_computed_parameter
        || (func[op].kind == Kind::Tfl(Op::Reshape) && result.rank() == Some(1));
    if result.dtype != DType::F32 || result.sizes().is_some() || is_declined {
        return false;
    }

    let is_outside = |op: Option<OpId>| !op.is_some_and(|op| may_be_delegated(func, op));
    let mut sources = data
        .iter()
        .filter(|&&x| func.constant(x).is_none())
        .map(|&x| func.producer(x));
    let mut later = func[op]
        .results
        .iter()
        .filter_map(|result| readers.get(result))
        .flatten()
        .copied();
    if sources.any(is_outside) || later.any(is_outside) {
        return true;
    }

    // Partitions may also part between two delegated ops, which matters for certain if that happens on both sides.
    // An op that waits for nothing else lands in the partition of the op before it.
    let follows_at_once = |reader: &Option<OpId>, x: Value| {
        reader.is_some_and(|reader| {
            let mut operands = func[reader].operands.iter();
            is_delegated(func, reader)
                && operands.all(|&other| other == x || func.constant(other).is_some())
        })
    };
    let starts_inside = match *data {
        [x] => {
            func.producer(x)
                .is_some_and(|source| is_delegated(func, source))
                && readers[&x].len() == 1
        }
        _ => false,
    };
    let mut results = func[op].results.iter();
    let ends_inside = results.all(|&y| {
        readers
            .get(&y)
            .is_some_and(|all| all.iter().all(|reader| follows_at_once(reader, y)))
    });
    !starts_inside && !ends_inside
}

fn may_be_delegated(func: &Function, op: OpId) -> bool {
    use Op::*;
    let has_constants = func[op]
        .operands
        .iter()
        .skip(1)
        .all(|&x| func.constant(x).is_some());
    match func[op].kind.as_tfl() {
        Some(Concatenation { .. } | Split { .. } | Prelu) => true,
        Some(
            Gelu { .. } | Elu | LeakyRelu { .. } | Exp | Log | Sin | Cos | Floor | Ceil | Round,
        ) => true,
        Some(Reshape | ExpandDims | Slice | StridedSlice { .. } | ResizeBilinear { .. }) => {
            has_constants
        }
        Some(
            Sum { .. }
            | ReduceMax { .. }
            | ReduceMin { .. }
            | SpaceToDepth { .. }
            | DepthToSpace { .. },
        ) => has_constants,
        _ => is_delegated(func, op),
    }
}

/// Whether XNNPACK is sure to take `op`.
fn is_delegated(func: &Function, op: OpId) -> bool {
    use Op::*;
    let op = &func[op];
    let is_float = |&x: &Value| func[x].ty.tensor().is_some_and(|ty| ty.dtype == DType::F32);
    let takes = match op.kind.as_tfl() {
        Some(
            Add { .. }
            | Sub { .. }
            | Mul { .. }
            | Div { .. }
            | Maximum
            | Minimum
            | SquaredDifference,
        ) => true,
        Some(Relu | Relu6 | Logistic | Tanh | HardSwish | Abs | Neg | Square | Sqrt | Rsqrt) => {
            true
        }
        Some(MaxPool2d { .. } | AveragePool2d { .. } | BatchMatMul { .. }) => true,
        Some(
            FullyConnected { .. }
            | Conv2d { .. }
            | DepthwiseConv2d { .. }
            | Transpose
            | Pad
            | Mean { .. },
        ) => op.operands[1..].iter().all(|&x| func.constant(x).is_some()),
        Some(Softmax { beta }) => *beta == 1.0,
        _ => false,
    };
    takes && op.results.iter().all(is_float)
}

/// The constant operand of `op` at `position`, as the result of a GATHER. LiteRT evaluates that while it plans, so
/// no tensor becomes dynamic, but XNNPACK leaves `op` to the plain kernel.
fn hide(func: &mut Function, region: RegionId, op: OpId, position: usize) -> Value {
    let data = func
        .constant(func[op].operands[position])
        .expect("the parameter is a constant")
        .clone();
    let only_row = data.reshaped(&[&[1], data.shape()].concat());
    let operands = [only_row, Constant::from_integers(DType::I32, &[], [0])]
        .map(|data| func.add_constant(data));

    let gather = Kind::Tfl(Op::Gather {
        axis: 0,
        batch_dims: 0,
    });
    let gather = func.append(
        region,
        gather,
        &operands,
        [data.tensor_type().into()],
        func[op].origin.clone(),
    );
    func[gather].results[0]
}

/// XNNPACK declines a CONCATENATION of more than five parts, so it is given empty ones: `x[:0:2]` on its axis.
fn add_empty_parts(func: &mut Function, region: RegionId, op: OpId, axis: i32) {
    let x = func[op].operands[0];
    let mut ty = func[x].ty.tensor().expect("only tensors are left").clone();
    let Some(dims) = ty
        .shape
        .as_mut()
        .filter(|dims| dims.len() <= MAX_SLICED_RANK)
    else {
        return;
    };
    let rank = dims.len();
    let axis = axis_index(axis, rank).expect("the shape rule has checked the axis");
    dims[axis] = Dim::Known(0);

    let [zeros, strides] = [
        vec![0; rank],
        (0..rank).map(|at| if at == axis { 2 } else { 1 }).collect(),
    ]
    .map(|entries| func.add_constant(Constant::from_integers(DType::I32, &[rank], entries)));
    let whole_axes = (1 << rank) - 1 - (1 << axis);
    let slice = Kind::Tfl(
        Masks {
            end: whole_axes,
            ..Masks::default()
        }
        .to_op(),
    );
    let slice = func.append(
        region,
        slice,
        &[x, zeros, zeros, strides],
        [ty.into()],
        func[op].origin.clone(),
    );

    let empty = func[slice].results[0];
    func[op].operands.resize(MAX_PARTS + 1, empty);
}
