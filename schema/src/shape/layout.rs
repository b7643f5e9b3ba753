//! Rules for operators that make, rearrange or join tensors.

use super::{
    Args, Inferred, Result, agree, agree_shapes, axis_index, broadcast, dims_or_unranked, divide,
    one, ranked, require, unknown,
};
use crate::{DType, Dim, Dims, TensorType};

pub(crate) fn shape(x: Args, index_type: DType) -> Inferred {
    require!(index_type.is_index(), "a shape cannot be {index_type}");
    ranked(index_type, [super::rank_of(&x.get(0)?)])
}

pub(crate) fn rank(_: Args) -> Inferred {
    ranked(DType::I32, [])
}

pub(crate) fn fill(x: Args) -> Inferred {
    x.dims::<0>(1)?;
    one(x.get(1)?.dtype, x.integers(0)?)
}

pub(crate) fn random(x: Args) -> Inferred {
    one(DType::F32, x.integers(0)?)
}

pub(crate) fn range(x: Args) -> Inferred {
    let dtype = x.matching(1, 0)?.dtype;
    x.matching(2, 0)?;
    if !dtype.is_integer() {
        return ranked(dtype, [Dim::Unknown]);
    }

    let start = x.scalar(0)?;
    let limit = x.scalar(1)?;
    let step = x.scalar(2)?;
    require!(step != Dim::Known(0), "the step is zero");

    let length = match step.known() {
        Some(step) if step > 0 => (limit - start).div_ceil(step),
        Some(step) => (start - limit).div_ceil(step.saturating_neg()),
        None => Dim::Unknown,
    };
    ranked(dtype, [length])
}

pub(crate) fn reshape(x: Args) -> Inferred {
    let input = x.get(0)?;
    let mut dims = dims_or_unranked!(x.integers(1)?, input.dtype);
    let inferred = dims.iter().filter(|&&dim| dim == Dim::Known(-1)).count();
    require!(inferred <= 1, "the shape has more than one -1");

    let mut missing =
        (0..dims.len()).filter(|&axis| matches!(dims[axis], Dim::Known(-1) | Dim::Unknown));
    match (missing.next(), missing.next()) {
        (None, _) => _ = agree(input.element_count(), Dim::product(&dims))?,
        (Some(axis), None) => {
            dims.remove(axis);
            let size = match &input.shape {
                Some(from) => quotient(from, &dims, inferred == 1)?,
                None => Dim::Unknown,
            };
            dims.insert(axis, size);
        }
        // With two sizes missing, neither follows from the number of elements.
        _ => {
            for dim in &mut dims {
                if *dim == Dim::Known(-1) {
                    *dim = Dim::Unknown;
                }
            }
        }
    }
    ranked(input.dtype, dims)
}

/// The size that, with `others`, holds as many elements as `all`.
///
/// Where `others` has a zero, a -1 is inferred from the sizes that are not zero, as in TensorFlow.
/// A size that is given at run time could then be anything.
fn quotient(all: &[Dim], others: &[Dim], is_inferred: bool) -> Result<Dim> {
    let mut all = Dims::from(all);
    let mut rest = Dims::new();
    let has_zero = others.contains(&Dim::Known(0));
    if !is_inferred && (has_zero || others.iter().any(|dim| dim.known().is_none())) {
        return Ok(Dim::Unknown);
    }

    if has_zero {
        require!(
            Dim::product(&all).known().is_none_or(|count| count == 0),
            "the new shape has no elements"
        );
        all.retain(|dim| *dim != Dim::Known(0));
    }

    // Symbols that both sides have cancel.
    for &dim in others.iter().filter(|&&dim| dim != Dim::Known(0)) {
        match all
            .iter()
            .position(|other| other.is_same(dim) && dim.known().is_none())
        {
            Some(index) => _ = all.remove(index),
            None => rest.push(dim),
        }
    }
    let Some(divisor) = Dim::product(&rest).known() else {
        return Ok(Dim::Unknown);
    };

    // Known sizes that do not divide are no fault if an open one can make up for it.
    let (known, open): (Dims, Dims) = all.into_iter().partition(|dim| dim.known().is_some());
    match divide(Dim::product(&known), divisor) {
        Ok(factor) => Ok(factor * Dim::product(&open)),
        Err(_) if !open.is_empty() => Ok(Dim::Unknown),
        Err(error) => Err(error),
    }
}

pub(crate) fn squeeze(x: Args, axes: &[i32]) -> Inferred {
    let input = x.get(0)?;
    let dims = dims_or_unranked!(input.shape, input.dtype);
    if axes.is_empty() {
        // An open size may turn out to be 1, which leaves the rank open too.
        if dims.iter().any(|dim| dim.known().is_none()) {
            return one(input.dtype, None);
        }
        return ranked(
            input.dtype,
            dims.into_iter().filter(|&dim| dim != Dim::Known(1)),
        );
    }
    for &axis in axes {
        agree(dims[axis_index(axis, dims.len())?], Dim::Known(1))?;
    }

    let is_kept = |index: &usize| {
        axes.iter()
            .all(|&axis| axis_index(axis, dims.len()) != Ok(*index))
    };
    ranked(
        input.dtype,
        (0..dims.len()).filter(is_kept).map(|index| dims[index]),
    )
}

pub(crate) fn expand_dims(x: Args) -> Inferred {
    let input = x.get(0)?;
    let mut dims = dims_or_unranked!(input.shape, input.dtype);
    let Some(axis) = x.scalar(1)?.known() else {
        return ranked(input.dtype, unknown(dims.len() + 1));
    };
    dims.insert(axis_index(axis, dims.len() + 1)?, Dim::Known(1));
    ranked(input.dtype, dims)
}

pub(crate) fn transpose(x: Args) -> Inferred {
    let input = x.get(0)?;
    let Some(dims) = input.shape else {
        return one(
            input.dtype,
            x.integers(1)?.map(|order| unknown(order.len())),
        );
    };

    let mut result = Dims::new();
    let mut used = smallvec::SmallVec::<[usize; 8]>::new();
    for axis in x.exactly(1, dims.len())? {
        let Some(known) = axis.known() else {
            result.push(Dim::Unknown);
            continue;
        };
        let index = axis_index(known, dims.len())?;
        require!(
            !used.contains(&index),
            "axis {axis} is in the permutation twice"
        );
        used.push(index);
        result.push(dims[index]);
    }
    ranked(input.dtype, result)
}

pub(crate) fn broadcast_to(x: Args) -> Inferred {
    let input = x.get(0)?;
    let mut target = dims_or_unranked!(x.integers(1)?, input.dtype);

    if let Some(dims) = &input.shape {
        require!(
            dims.len() <= target.len(),
            "{input} does not broadcast to rank {}",
            target.len()
        );
        for (wanted, &found) in target.iter_mut().rev().zip(dims.iter().rev()) {
            if found.known().is_some_and(|size| size != 1) {
                *wanted = agree(*wanted, found)?;
            }
        }
    }
    ranked(input.dtype, target)
}

pub(crate) fn broadcast_args(x: Args) -> Inferred {
    let [a] = x.dims(0)?;
    let [b] = x.dims(1)?;
    let length = match (a, b) {
        (Dim::Known(a), Dim::Known(b)) => Dim::Known(a.max(b)),
        _ => Dim::Unknown,
    };
    broadcast(&x.integers(0)?, &x.integers(1)?)?;
    ranked(x.matching(1, 0)?.dtype, [length])
}

pub(crate) fn concatenation(x: Args, axis: i32) -> Inferred {
    let mut shape = None;
    let mut total = Dim::Known(0);

    // Each part's size on the axis is taken out, so that the rest can be compared.
    for index in 0..x.count() {
        let mut part = x.matching(index, 0)?.shape;
        let mut size = Dim::Unknown;
        if let Some(dims) = &mut part {
            let axis = axis_index(axis, dims.len())?;
            std::mem::swap(&mut size, &mut dims[axis]);
        }
        shape = agree_shapes(shape, part)?;
        total = total + size;
    }

    if let Some(dims) = &mut shape {
        let axis = axis_index(axis, dims.len())?;
        dims[axis] = total;
    }
    one(x.get(0)?.dtype, shape)
}

pub(crate) fn pack(x: Args, count: i32, axis: i32) -> Inferred {
    require!(
        usize::try_from(count) == Ok(x.count()),
        "it has {} operands, but declares {count}",
        x.count()
    );

    let TensorType { dtype, shape } = super::elementwise::alike(x)?.remove(0);
    let mut dims = dims_or_unranked!(shape, dtype);
    dims.insert(axis_index(axis, dims.len() + 1)?, x.count().into());
    ranked(dtype, dims)
}

pub(crate) fn tile(x: Args) -> Inferred {
    let input = x.get(0)?;
    let dims = dims_or_unranked!(input.shape, input.dtype);
    let multiples = not_negative(x.exactly(1, dims.len())?)?;
    ranked(
        input.dtype,
        dims.into_iter()
            .zip(multiples)
            .map(|(dim, times)| dim * times),
    )
}

fn not_negative(values: Dims) -> Result<Dims> {
    for value in values.iter().filter_map(|value| value.known()) {
        require!(value >= 0, "{value} must not be negative");
    }
    Ok(values)
}

pub(crate) fn pad(x: Args) -> Inferred {
    let input = x.get(0)?;
    if x.optional(2).is_some() {
        agree(x.matching(2, 0)?.element_count(), Dim::Known(1))?;
    }
    let dims = dims_or_unranked!(input.shape, input.dtype);
    let paddings = not_negative(x.exactly(1, 2 * dims.len())?)?;
    ranked(
        input.dtype,
        dims.iter()
            .zip(paddings.chunks(2))
            .map(|(&dim, pair)| dim + pair[0] + pair[1]),
    )
}

pub(crate) fn dilate(x: Args) -> Inferred {
    let dtype = x.matching(2, 0)?.dtype;
    let mut dims = dims_or_unranked!(x.get(0)?.shape, dtype);
    let dilations = x.exactly(1, dims.len())?;

    let one = Dim::Known(1);
    for (size, dilation) in dims.iter_mut().zip(dilations) {
        require!(
            dilation.known().is_none_or(|step| step > 0),
            "a dilation is {dilation}"
        );
        if dilation != one {
            *size = (*size - one) * dilation + one;
        }
    }
    ranked(dtype, dims)
}

pub(crate) fn space_to_depth(x: Args, block: i32) -> Inferred {
    let [batch, height, width, depth] = x.dims(0)?;
    let block = i64::from(block);
    let dims = [
        batch,
        divide(height, block)?,
        divide(width, block)?,
        depth * Dim::Known(block * block),
    ];
    ranked(x.get(0)?.dtype, dims)
}

pub(crate) fn depth_to_space(x: Args, block: i32) -> Inferred {
    let [batch, height, width, depth] = x.dims(0)?;
    let block = i64::from(block);
    require!(block > 0, "the block size is {block}");
    let dims = [
        batch,
        height * Dim::Known(block),
        width * Dim::Known(block),
        divide(depth, block * block)?,
    ];
    ranked(x.get(0)?.dtype, dims)
}

pub(crate) fn space_to_batch(x: Args) -> Inferred {
    let batch = |size, block| Ok(size * block);
    rearrange_blocks(x, batch, |size, block, margin| {
        divide_by_dim(size + margin, block)
    })
}

pub(crate) fn batch_to_space(x: Args) -> Inferred {
    rearrange_blocks(x, divide_by_dim, |size, block, margin| {
        Ok(size * block - margin)
    })
}

fn divide_by_dim(size: Dim, parts: Dim) -> Result<Dim> {
    match parts.known() {
        Some(parts) => divide(size, parts),
        None => Ok(Dim::Unknown),
    }
}

/// For each axis that has a block, `batch(size, block)` is the new batch size, and
/// `space(size, block, margins)` the new size of that axis.
fn rearrange_blocks(
    x: Args,
    batch: impl Fn(Dim, Dim) -> Result<Dim>,
    space: impl Fn(Dim, Dim, Dim) -> Result<Dim>,
) -> Inferred {
    let input = x.get(0)?;
    let mut dims = dims_or_unranked!(input.shape, input.dtype);
    let Some(blocks) = x.integers(1)? else {
        return ranked(input.dtype, unknown(dims.len()));
    };
    require!(
        blocks.len() < dims.len(),
        "{} blocks are too many for rank {}",
        blocks.len(),
        dims.len()
    );

    let margins = not_negative(x.exactly(2, 2 * blocks.len())?)?;
    for (axis, (&block, margin)) in blocks.iter().zip(margins.chunks(2)).enumerate() {
        require!(
            block.known().is_none_or(|block| block > 0),
            "a block has size {block}"
        );
        dims[0] = batch(dims[0], block)?;
        dims[axis + 1] = space(dims[axis + 1], block, margin[0] + margin[1])?;
    }
    ranked(input.dtype, dims)
}
