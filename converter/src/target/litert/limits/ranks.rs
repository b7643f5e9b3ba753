//! How to get by with fewer axes, where a call has more than its kernel takes.

use tflconv_schema::shape::slicing::Masks;
use tflconv_schema::{DType, Dim, Dims, Op};

use super::{Call, Outcome, instead};
use crate::build::Builder;
use crate::error::{Result, bail, ensure};
use crate::ir::{Constant, Value, Values};

use crate::target::Kernel;
use crate::target::litert::table::XNNPACK_RANK;

pub(in crate::target) fn fit_rank(b: &mut Builder, call: Call, kernel: &Kernel) -> Outcome {
    let differs_from_first = |&operand: &Value| b[operand].ty != b[call.operands[0]].ty;
    let limit = if call.operands.iter().any(differs_from_first) {
        kernel.highest_broadcast_rank
    } else {
        kernel.highest_rank
    };
    lower_rank(b, call, limit)
}

/// The results from builtins on at most `limit` axes, if the call has more.
fn lower_rank(b: &mut Builder, call: Call, limit: usize) -> Outcome {
    let (Some(&x), Some(result)) = (call.operands.first(), call.results.first()) else {
        return Ok(None);
    };
    let rank = result.rank().max(b.ty(x)?.rank()).unwrap_or(0);
    if rank <= limit {
        return Ok(None);
    }
    match (call.op, call.operands) {
        (op, _) if op.is_elementwise() => instead(merge_axes(b, call, rank, limit)),
        (Op::BroadcastTo, _) if result.sizes().is_some() => instead(broadcast_to(b, call, rank)),
        (Op::Transpose, &[_, order]) => instead(transpose(b, x, order)),
        (Op::BatchMatMul { .. }, &[_, y]) => instead(merge_batch(b, call, [x, y])),
        (Op::Softmax { .. }, _) => instead(on_rows(b, call.op, x)),
        (Op::Pad | Op::PadV2 | Op::MirrorPad { .. }, _) => instead(pad(b, call)),
        (Op::Slice, &[_, begin, size]) => instead(slice(b, x, begin, size)),
        (Op::StridedSlice { .. }, _) => instead(strided_slice(b, call)),

        // Only XNNPACK objects to the rest, and it takes only floats.
        _ if limit == XNNPACK_RANK && result.dtype != DType::F32 => Ok(None),
        (&Op::Concatenation { axis, .. }, parts) => instead(concatenate(b, parts, axis)),
        (Op::Split { .. }, &[axis, x]) => split(b, call.op, x, axis),
        (op, &[_, axes]) if op.is_reduction() => reduce(b, call, x, axes),
        (op, _) => bail!(
            "the runtime has no {} for rank {rank}, only up to {limit}",
            op.name()
        ),
    }
}

fn broadcast_to(b: &mut Builder, call: Call, rank: usize) -> Result<Value> {
    let x = call.operands[0];
    let dims = call.results[0].shape.clone().unwrap_or_default();
    let aligned = b.reshape_to(x, &aligned(b, x, rank)?)?;
    each_axis(b, aligned, |b, view, axis| {
        let mut stretched = b.dims(view)?;
        stretched[1] = dims[axis as usize];
        b.broadcast_to(view, &stretched)
    })
}

/// Applies an op that works along the last axis to a matrix.
fn on_rows(b: &mut Builder, op: &Op, x: Value) -> Result<Value> {
    let dims = b.dims(x)?;
    let (outer, last) = dims.split_at(dims.len() - 1);
    let rows = b.reshape_groups(x, [outer, last])?;
    let result = b.emit(op.clone(), &[rows])?;
    b.reshape_to(result, &dims)
}

fn pad(b: &mut Builder, call: Call) -> Result<Value> {
    each_axis(b, call.operands[0], |b, view, axis| {
        let none = b.ints(&[0, 0]);
        let own = b.element(call.operands[1], axis)?;
        let mut operands = Values::from(call.operands);
        operands[0] = view;
        operands[1] = b.pack(&[none, own, none], 0)?;
        b.emit(call.op.clone(), &operands)
    })
}

fn slice(b: &mut Builder, x: Value, begin: Value, size: Value) -> Result<Value> {
    each_axis(b, x, |b, view, axis| {
        let begin = b.element(begin, axis)?;
        let size = b.element(size, axis)?;
        b.slice_axis(view, 1, begin, size)
    })
}

fn concatenate(b: &mut Builder, parts: &[Value], axis: i32) -> Result<Value> {
    let axis = b.axis(parts[0], axis.into())?;
    let views: Result<Values> = parts.iter().map(|&part| view(b, part, axis)).collect();
    let joined = b.concat(&views?, 1)?;
    unview(b, joined, parts[0], axis)
}

fn split(b: &mut Builder, op: &Op, x: Value, axis: Value) -> Outcome {
    // XNNPACK leaves alone an op whose axes are computed.
    let Some(axis) = b.splat_value(axis) else {
        return Ok(None);
    };
    let axis = b.axis(x, axis as i64)?;

    let operands = [b.int(1), view(b, x, axis)?];
    let mut parts = b.emit_all(op.clone(), &operands)?;
    for part in &mut parts {
        *part = unview(b, *part, x, axis)?;
    }
    Ok(Some(parts))
}

fn reduce(b: &mut Builder, call: Call, x: Value, axes: Value) -> Outcome {
    let (Some(axes), Some(dims)) = (b.constant_integers(axes), &call.results[0].shape) else {
        return Ok(None);
    };
    let rank = b.rank(x)? as i64;

    let reduced = each_axis(b, x, |b, view, axis| {
        if axes.contains(&axis) || axes.contains(&(axis - rank)) {
            b.reduce(call.op.clone(), view, &[1])
        } else {
            Ok(view)
        }
    })?;
    instead(b.reshape_to(reduced, dims))
}

/// `x` with the axes before `axis` merged into one, and those after it likewise.
fn view(b: &mut Builder, x: Value, axis: usize) -> Result<Value> {
    let dims = b.dims(x)?;
    b.reshape_groups(x, [&dims[..axis], &dims[axis..=axis], &dims[axis + 1..]])
}

/// Undoes the `view` of `x` on what was made of it, in which the middle axis may have changed or gone.
fn unview(b: &mut Builder, view: Value, x: Value, axis: usize) -> Result<Value> {
    let dims = b.dims(x)?;
    let view_dims = b.dims(view)?;
    let middle = &view_dims[1..view_dims.len() - 1];
    b.reshape_to(view, &[&dims[..axis], middle, &dims[axis + 1..]].concat())
}

/// Lets `apply` work on the view of each axis in turn, from the last.
fn each_axis(
    b: &mut Builder,
    mut x: Value,
    apply: impl Fn(&mut Builder, Value, i64) -> Result<Value>,
) -> Result<Value> {
    // In this order, an axis that goes does not renumber those that are still to come.
    for axis in (0..b.rank(x)?).rev() {
        let before = view(b, x, axis)?;
        let after = apply(b, before, axis as i64)?;
        if after != before {
            x = unview(b, after, x, axis)?;
        }
    }
    Ok(x)
}

fn strided_slice(b: &mut Builder, call: Call) -> Result<Value> {
    let x = call.operands[0];
    let masks = Masks::of(call.op).expect("the op is a strided slice");
    let has_all_entries = b.ty(call.operands[1])?.element_count() == b.rank(x)?.into();
    ensure!(
        has_all_entries && masks.ellipsis | masks.new_axis == 0,
        "the subscript's length must be known"
    );

    each_axis(b, x, |b, view, axis| {
        let mut operands = vec![view];
        for (&bounds, unused) in call.operands[1..].iter().zip([0, 0, 1]) {
            let entries = [b.int(unused), b.element(bounds, axis)?, b.int(unused)];
            operands.push(b.vector(&entries)?);
        }

        // The outer axes of the view are taken whole.
        let middle = |mask: i32| (mask >> axis & 1) << 1;
        let own = Masks {
            begin: middle(masks.begin) | 0b101,
            end: middle(masks.end) | 0b101,
            shrink: middle(masks.shrink),
            ..masks
        };
        b.emit(own.to_op(), &operands)
    })
}

/// Brings one run of neighbouring axes to its place at a time.
fn transpose(b: &mut Builder, mut x: Value, order: Value) -> Result<Value> {
    let Some(order) = b.permutation(order) else {
        bail!("at this rank, the permutation must be constant")
    };
    let dims = b.dims(x)?;

    // The order that the axes have so far, of which so many are in their places.
    let mut current = (0..order.len()).collect::<Vec<_>>();
    let mut placed = 0;
    let dims_of = |axes: &[usize]| axes.iter().map(|&axis| dims[axis]).collect::<Dims>();
    for run in order.chunk_by(|axis, next| axis + 1 == *next) {
        let start = current
            .iter()
            .position(|&axis| axis == run[0])
            .expect("the order is a permutation");
        let end = start + run.len();
        let groups = [0..placed, placed..start, start..end, end..order.len()];
        x = b.reshape_groups(x, groups.map(|group| dims_of(&current[group])))?;
        x = b.transpose(x, &[0, 2, 1, 3])?;
        current[placed..end].rotate_right(run.len());
        placed += run.len();
    }
    b.reshape_to(x, &dims_of(&order))
}

/// The dimensions of `x`, with ones before them up to `rank`.
fn aligned(b: &Builder, x: Value, rank: usize) -> Result<Dims> {
    let dims = b.dims(x)?;
    Ok(std::iter::repeat_n(Dim::Known(1), rank - dims.len())
        .chain(dims)
        .collect())
}

/// Merges neighbouring axes on which the same operands are stretched. If too many remain, or it is open which
/// are stretched, all are broadcast first.
fn merge_axes(b: &mut Builder, call: Call, rank: usize, limit: usize) -> Result<Value> {
    let shapes: Result<Vec<Dims>> = call.operands.iter().map(|&x| aligned(b, x, rank)).collect();
    let shapes = shapes?;
    let dims = call.results[0].shape.clone().unwrap_or_default();

    let stretched = |axis: usize| -> Vec<bool> {
        shapes
            .iter()
            .map(|shape| shape[axis] != dims[axis])
            .collect()
    };
    let axes: Vec<usize> = (0..dims.len())
        .filter(|&axis| dims[axis] != Dim::Known(1))
        .collect();
    let runs: Vec<_> = axes
        .chunk_by(|&axis, &next| stretched(axis) == stretched(next))
        .collect();

    let is_certain = |shape: &Dims| {
        let mut pairs = shape.iter().zip(&dims);
        pairs.all(|(own, all)| own == all || *own == Dim::Known(1))
    };
    if runs.len() > limit || !shapes.iter().all(is_certain) {
        return on_flat_operands(b, call);
    }

    let merged = call.emit_changing(b, 0..shapes.len(), |b, x| {
        let shape = aligned(b, x, rank)?;
        let dims_of = |run: &&[usize]| run.iter().map(|&axis| shape[axis]).collect::<Dims>();
        b.reshape_groups(x, runs.iter().map(dims_of))
    })?;
    b.reshape_to(merged[0], &dims)
}

/// Applies an elementwise op to vectors, to which all operands are broadcast.
fn on_flat_operands(b: &mut Builder, call: Call) -> Result<Value> {
    let mut full = call.operands[0];
    for &x in call.operands {
        [full, _] = b.broadcast_pair([full, x])?;
    }
    let dims = b.dims(full)?;

    let flat = call.emit_changing(b, 0..call.operands.len(), |b, x| {
        let stretched = b.broadcast_to(x, &dims)?;
        b.reshape(stretched, &[-1])
    })?;
    b.reshape_to(flat[0], &dims)
}

/// Broadcasts both factors to the common batch, which can then be one axis.
fn merge_batch(b: &mut Builder, call: Call, [x, y]: [Value; 2]) -> Result<Value> {
    let rank = b.rank(x)?.max(b.rank(y)?);
    let left = b.sizes(&aligned(b, x, rank)?[..rank - 2])?;
    let right = b.sizes(&aligned(b, y, rank)?[..rank - 2])?;
    let batch = match &call.results[0].shape {
        Some(dims) if !dims.contains(&Dim::Unknown) => b.sizes(&dims[..rank - 2])?,
        _ => b.emit(Op::BroadcastArgs, &[left, right])?,
    };

    let with_batch = |b: &mut Builder, matrices: Value| {
        let matrix = b.sizes(&b.dims(matrices)?[b.rank(matrices)? - 2..])?;
        b.concat(&[batch, matrix], 0)
    };
    let product = call.emit_changing(b, 0..2, |b, x| {
        let shape = with_batch(b, x)?;
        let full = b.emit(Op::BroadcastTo, &[x, shape])?;
        let dims = b.dims(full)?;
        let (batch, matrix) = dims.split_at(rank - 2);
        b.reshape_groups(full, [batch, &matrix[..1], &matrix[1..]])
    })?[0];
    let shape = with_batch(b, product)?;
    b.emit(Op::Reshape, &[product, shape])
}

/// The kernels of SPACE_TO_BATCH_ND and its inverse take one or two spatial axes before one of
/// channels. Otherwise they get one axis at a time.
pub(super) fn fit_blocks(b: &mut Builder, call: Call) -> Outcome {
    let (Op::SpaceToBatchNd | Op::BatchToSpaceNd, &[mut x, blocks, margins]) =
        (call.op, call.operands)
    else {
        return Ok(None);
    };
    let count = b.integers(blocks).unwrap_or_default().len();
    if matches!((b.rank(x)?, count), (3, 1) | (4, 2) | (3 | 4, 0)) {
        return Ok(None);
    }
    let mut axes: Vec<usize> = (1..=count).collect();
    if *call.op == Op::SpaceToBatchNd {
        // The block of the first axis is the outermost in the batch.
        axes.reverse();
    }
    for axis in axes {
        // The axis is the columns of an image, whose rows are all axes before it and stay as they are.
        let dims = b.dims(x)?;
        let block = b.slice_axis(blocks, 0, axis as i64 - 1, 1)?;
        let margin = b.slice_axis(margins, 0, axis as i64 - 1, 1)?;
        let whole = b.ints(&[1]);
        let none = b.literal(Constant::from_integers(DType::I32, &[1, 2], [0, 0]));
        let image = b.reshape_groups(
            x,
            [
                &dims[..1],
                &dims[1..axis],
                &dims[axis..=axis],
                &dims[axis + 1..],
            ],
        )?;

        let operands = [
            image,
            b.concat(&[whole, block], 0)?,
            b.concat(&[none, margin], 0)?,
        ];
        let moved = b.emit(call.op.clone(), &operands)?;
        let new = b.dims(moved)?;
        x = b.reshape_to(
            moved,
            &[&new[..1], &dims[1..axis], &new[2..3], &dims[axis + 1..]].concat(),
        )?;
    }
    instead(Ok(x))
}
