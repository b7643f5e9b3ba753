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
    let same = |b: &mut Builder, operands: &[Value]| b.emit(call.op.clone(), operands);
    instead(match (call.op, call.operands) {
        (op, _) if op.is_elementwise() => merge_axes(b, call, rank, limit),
        (Op::BroadcastTo, _) if result.sizes().is_some() => {
            let dims = result.shape.clone().unwrap_or_default();
            let aligned = b.reshape_to(x, &aligned(b, x, rank)?)?;
            each_axis(b, aligned, |b, view, axis| {
                let mut stretched = b.dims(view)?;
                stretched[1] = dims[axis as usize];
                b.broadcast_to(view, &stretched)
            })
        }
        (Op::Transpose, &[_, order]) => transpose(b, x, order),
        (Op::BatchMatMul { .. }, &[_, y]) => merge_batch(b, call, [x, y]),
        (Op::Softmax { .. }, _) => {
            let dims = b.dims(x)?;
            let rows = b.reshape_groups(x, [&dims[..rank - 1], &dims[rank - 1..]])?;
            same(b, &[rows]).and_then(|y| b.reshape_to(y, &dims))
        }
        (Op::Pad | Op::PadV2 | Op::MirrorPad { .. }, &[_, paddings, ref value @ ..]) => {
            each_axis(b, x, |b, view, axis| {
                let none = b.ints(&[0, 0]);
                let own = b.element(paddings, axis)?;
                let paddings = b.pack(&[none, own, none], 0)?;
                same(b, &[&[view, paddings], value].concat())
            })
        }
        (Op::Slice, &[_, begin, size]) => each_axis(b, x, |b, view, axis| {
            let begin = b.element(begin, axis)?;
            let size = b.element(size, axis)?;
            b.slice_axis(view, 1, begin, size)
        }),
        (Op::StridedSlice { .. }, _) => strided_slice(b, call),
        // Only XNNPACK objects to the rest, and it takes only floats.
        _ if limit == XNNPACK_RANK && result.dtype != DType::F32 => return Ok(None),
        (&Op::Concatenation { axis, .. }, parts) => {
            let axis = b.axis(x, axis.into())?;
            let views = parts
                .iter()
                .map(|&part| view(b, part, axis))
                .collect::<Result<Values>>()?;
            b.concat(&views, 1)
                .and_then(|joined| unview(b, joined, x, axis))
        }
        (Op::Split { .. }, &[axis, x]) => {
            let Some(axis) = b.splat_value(axis) else {
                return Ok(None);
            };
            let axis = b.axis(x, axis as i64)?;
            let operands = [b.int(1), view(b, x, axis)?];
            let parts = b.emit_all(call.op.clone(), &operands)?;
            return parts
                .into_iter()
                .map(|part| unview(b, part, x, axis))
                .collect::<Result<_>>()
                .map(Some);
        }
        (op, &[_, axes]) if op.is_reduction() => {
            let (Some(axes), Some(dims)) = (b.constant_integers(axes), &result.shape) else {
                return Ok(None);
            };
            let is_reduced =
                |axis: i64| axes.contains(&axis) || axes.contains(&(axis - rank as i64));
            let reduced = each_axis(b, x, |b, view, axis| match is_reduced(axis) {
                true => b.reduce(call.op.clone(), view, &[1]),
                false => Ok(view),
            })?;
            b.reshape_to(reduced, dims)
        }
        (op, _) => bail!(
            "the runtime has no {} for rank {rank}, only up to {limit}",
            op.name()
        ),
    })
}

/// `x` with the axes before `axis` merged into one, and those after it likewise.
fn view(b: &mut Builder, x: Value, axis: usize) -> Result<Value> {
    let dims = b.dims(x)?;
    b.reshape_groups(x, [&dims[..axis], &dims[axis..=axis], &dims[axis + 1..]])
}

/// Undoes the `view` of `x` on what was made of it, in which the middle axis may have changed or gone.
fn unview(b: &mut Builder, view: Value, x: Value, axis: usize) -> Result<Value> {
    let (dims, middle) = (b.dims(x)?, b.dims(view)?);
    b.reshape_to(
        view,
        &[
            &dims[..axis],
            &middle[1..middle.len() - 1],
            &dims[axis + 1..],
        ]
        .concat(),
    )
}

/// Lets `apply` work on the view of each axis in turn, from the last.
fn each_axis(
    b: &mut Builder,
    x: Value,
    apply: impl Fn(&mut Builder, Value, i64) -> Result<Value>,
) -> Result<Value> {
    (0..b.rank(x)?).rev().try_fold(x, |x, axis| {
        let before = view(b, x, axis)?;
        let after = apply(b, before, axis as i64)?;
        if after == before {
            Ok(x)
        } else {
            unview(b, after, x, axis)
        }
    })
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
        let middle = |mask: i32| (mask >> axis & 1) << 1;
        let begin = middle(masks.begin) | 0b101;
        let end = middle(masks.end) | 0b101;
        let shrink = middle(masks.shrink);
        b.emit(
            Masks {
                begin,
                end,
                shrink,
                ..masks
            }
            .to_op(),
            &operands,
        )
    })
}

/// Brings one run of neighbouring axes to its place at a time.
fn transpose(b: &mut Builder, mut x: Value, order: Value) -> Result<Value> {
    let Some(order) = b.permutation(order) else {
        bail!("at this rank, the permutation must be constant")
    };
    let dims = b.dims(x)?;
    let mut current = (0..order.len()).collect::<Vec<_>>();
    let mut placed = 0;
    let dims_of = |axes: &[usize]| axes.iter().map(|&axis| dims[axis]).collect::<Dims>();
    for run in order.chunk_by(|axis, next| axis + 1 == *next) {
        let start = current
            .iter()
            .position(|&axis| axis == run[0])
            .expect("the order is a permutation");
        let end = start + run.len();
        x = b.reshape_groups(
            x,
            [0..placed, placed..start, start..end, end..order.len()]
                .map(|part| dims_of(&current[part])),
        )?;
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
    let shapes = call
        .operands
        .iter()
        .map(|&x| aligned(b, x, rank))
        .collect::<Result<Vec<_>>>()?;
    let dims = call.results[0].shape.clone().unwrap_or_default();
    let stretched = |axis: usize| {
        shapes
            .iter()
            .map(|shape| shape[axis] != dims[axis])
            .collect::<Vec<_>>()
    };
    let is_certain = |shape: &Dims| {
        shape
            .iter()
            .zip(&dims)
            .all(|(own, all)| own == all || *own == Dim::Known(1))
    };
    let axes: Vec<usize> = (0..dims.len())
        .filter(|&axis| dims[axis] != Dim::Known(1))
        .collect();
    let runs: Vec<_> = axes
        .chunk_by(|&axis, &next| stretched(axis) == stretched(next))
        .collect();
    if shapes.iter().all(is_certain) && runs.len() <= limit {
        let merged = call.emit_changing(b, 0..shapes.len(), |b, x| {
            let shape = aligned(b, x, rank)?;
            b.reshape_groups(
                x,
                runs.iter()
                    .map(|run| run.iter().map(|&axis| shape[axis]).collect::<Dims>()),
            )
        })?;
        return b.reshape_to(merged[0], &dims);
    }
    let full = call
        .operands
        .iter()
        .try_fold(call.operands[0], |full, &x| {
            b.broadcast_pair([full, x]).map(|pair| pair[0])
        })?;
    let dims = b.dims(full)?;
    let flat = call.emit_changing(b, 0..shapes.len(), |b, x| {
        b.broadcast_to(x, &dims).and_then(|x| b.reshape(x, &[-1]))
    })?;
    b.reshape_to(flat[0], &dims)
}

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
        b.reshape_groups(
            full,
            [&dims[..rank - 2]]
                .into_iter()
                .chain(dims[rank - 2..].chunks(1)),
        )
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
    let count = b.integers(blocks).map_or(0, |blocks| blocks.len());
    if matches!((b.rank(x)?, count), (3, 1) | (4, 2) | (3 | 4, 0)) {
        return Ok(None);
    }
    let mut axes: Vec<usize> = (1..=count).collect();
    if *call.op == Op::SpaceToBatchNd {
        // The block of the first axis is the outermost in the batch.
        axes.reverse();
    }
    for axis in axes {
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
