//! Rules for operators that take parts of a tensor, and the meaning of STRIDED_SLICE's masks.

use smallvec::{SmallVec, smallvec};

use super::{
    Args, Inferred, MAX_RESULTS, Result, agree, axis_index, dims_or_unranked, divide, one, ranked,
    require, unknown,
};
use crate::{Dim, Dims, Op, TensorType};

/// The options of a strided slice. Bit `i` of a mask is about entry `i` of the begin, end and
/// strides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Masks {
    pub begin: i32,
    pub end: i32,
    pub ellipsis: i32,
    pub new_axis: i32,
    pub shrink: i32,
    pub offset: bool,
}

/// One term of a subscript, as in NumPy. `entry` is a position in the begin, end and strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subscript {
    /// `None`: a new axis of size 1.
    NewAxis,
    /// `:`, which an ellipsis or the end of the subscript implies.
    All,
    /// `i`: the axis is dropped.
    Index { entry: usize },
    /// `begin:end:stride`, of which the first two may be left out.
    Range {
        entry: usize,
        has_begin: bool,
        has_end: bool,
    },
}

impl Masks {
    pub fn of(op: &Op) -> Option<Self> {
        let &Op::StridedSlice {
            begin_mask,
            end_mask,
            ellipsis_mask,
            new_axis_mask,
            shrink_mask,
            offset,
        } = op
        else {
            return None;
        };

        Some(Self {
            begin: begin_mask,
            end: end_mask,
            ellipsis: ellipsis_mask,
            new_axis: new_axis_mask,
            shrink: shrink_mask,
            offset,
        })
    }

    pub fn to_op(self) -> Op {
        Op::StridedSlice {
            begin_mask: self.begin,
            end_mask: self.end,
            ellipsis_mask: self.ellipsis,
            new_axis_mask: self.new_axis,
            shrink_mask: self.shrink,
            offset: self.offset,
        }
    }

    /// Spells out a subscript of `entries` entries: one term for each of `rank` axes, and the new
    /// axes.
    pub fn subscripts(self, entries: usize, rank: usize) -> Result<SmallVec<[Subscript; 8]>> {
        require!(
            entries <= 32,
            "a subscript of {entries} entries is too long"
        );
        let has = |mask: i32, entry: usize| mask >> entry & 1 == 1;

        let consumed = (0..entries)
            .filter(|&entry| !has(self.ellipsis | self.new_axis, entry))
            .count();
        require!(
            consumed <= rank,
            "{consumed} subscripts are too many for rank {rank}"
        );
        require!(
            self.ellipsis.count_ones() <= 1,
            "the subscript has several ellipses"
        );

        // The axes without an entry go to the ellipsis, or else to the end.
        let mut implied = rank - consumed;
        let mut terms = SmallVec::new();
        for entry in 0..entries {
            if has(self.ellipsis, entry) {
                terms.extend(std::iter::repeat_n(
                    Subscript::All,
                    std::mem::take(&mut implied),
                ));
            } else if has(self.new_axis, entry) {
                terms.push(Subscript::NewAxis);
            } else if has(self.shrink, entry) {
                terms.push(Subscript::Index { entry });
            } else {
                terms.push(Subscript::Range {
                    entry,
                    has_begin: !has(self.begin, entry),
                    has_end: !has(self.end, entry),
                });
            }
        }
        terms.extend(std::iter::repeat_n(Subscript::All, implied));
        Ok(terms)
    }
}

/// The first index and the length of `begin:end:stride` on an axis of `size`. `stride` is not zero.
pub fn resolve_range(size: i64, begin: Option<i64>, end: Option<i64>, stride: i64) -> (i64, i64) {
    // A backward range ends just before index 0.
    let (low, high) = if stride > 0 {
        (0, size)
    } else {
        (-1, size - 1)
    };
    let clamp = |index: i64| (if index < 0 { index + size } else { index }).clamp(low, high);
    let (from, to) = if stride > 0 { (low, high) } else { (high, low) };

    let first = begin.map_or(from, clamp);
    let end = end.map_or(to, clamp);
    let span = ((end - first) * stride.signum()).max(0);
    (first, (span as u64).div_ceil(stride.unsigned_abs()) as i64)
}

pub(crate) fn strided_slice(x: Args, masks: Masks) -> Inferred {
    let input = x.get(0)?;
    let dims = dims_or_unranked!(input.shape, input.dtype);
    let strides = dims_or_unranked!(x.integers(3)?, input.dtype);

    let bound = |operand: usize, entry: usize| {
        x.exactly(operand, strides.len())
            .map(|values| values[entry])
    };
    for operand in [1, 2] {
        agree(x.get(operand)?.element_count(), strides.len().into())?;
    }
    require!(!strides.contains(&Dim::Known(0)), "a stride is zero");

    let mut sizes = dims.iter().copied();
    let mut result = Dims::new();
    for term in masks.subscripts(strides.len(), dims.len())? {
        if term == Subscript::NewAxis {
            result.push(Dim::Known(1));
            continue;
        }

        let size = sizes.next().expect("there is a term for each axis");
        match term {
            Subscript::Index { .. } => {
                require!(
                    size != Dim::Known(0),
                    "an axis of size 0 has no element to take"
                )
            }
            Subscript::Range {
                entry,
                has_begin,
                has_end,
            } => {
                let begin = if has_begin {
                    Some(bound(1, entry)?)
                } else {
                    None
                };
                let end = match (has_end, masks.offset) {
                    (false, _) => None,
                    (true, false) => Some(bound(2, entry)?),
                    (true, true) => Some(bound(1, entry)? + bound(2, entry)?),
                };
                result.push(range_length(size, begin, end, strides[entry]));
            }
            Subscript::All | Subscript::NewAxis => result.push(size),
        }
    }
    ranked(input.dtype, result)
}

fn range_length(size: Dim, begin: Option<Dim>, end: Option<Dim>, stride: Dim) -> Dim {
    let has_open_bound = [begin, end]
        .iter()
        .flatten()
        .any(|bound| bound.known().is_none());
    if let (Dim::Known(size), Dim::Known(stride), false) = (size, stride, has_open_bound) {
        let [begin, end] = [begin, end].map(|bound| bound.and_then(Dim::known));
        return Dim::Known(resolve_range(size, begin, end, stride).1);
    }

    // An open size survives a range over the whole axis, in either direction.
    match (begin, stride) {
        (None | Some(Dim::Known(0)), Dim::Known(1)) if end.is_none_or(|end| end.is_same(size)) => {
            size
        }
        (None, Dim::Known(-1)) if end.is_none() => size,
        _ => Dim::Unknown,
    }
}

pub(crate) fn slice(x: Args) -> Inferred {
    let input = x.get(0)?;
    let dims = dims_or_unranked!(
        input
            .shape
            .or(x.integers(2)?.map(|sizes| unknown(sizes.len()))),
        input.dtype
    );
    agree(x.get(1)?.element_count(), dims.len().into())?;

    let mut sizes = x.exactly(2, dims.len())?;
    for (axis, size) in sizes.iter_mut().enumerate() {
        if *size == Dim::Known(-1) {
            *size = dims[axis] - x.exactly(1, dims.len())?[axis];
        }
        fits(*size, dims[axis])?;
    }
    ranked(input.dtype, sizes)
}

fn fits(part: Dim, whole: Dim) -> Result<()> {
    require!(
        !super::exceeds(part, whole),
        "{part} exceeds the size {whole}"
    );
    Ok(())
}

pub(crate) fn update_slice(x: Args) -> Inferred {
    let input = x.get(0)?;
    let update = x.matching(1, 0)?;
    require!(x.get(2)?.dtype.is_index(), "the start must hold integers");
    if let (Some(whole), Some(part)) = (&input.shape, &update.shape) {
        require!(whole.len() == part.len(), "{update} cannot update {input}");
        agree(x.dims::<1>(2)?[0], whole.len().into())?;
        for (&part, &whole) in part.iter().zip(whole) {
            fits(part, whole)?;
        }
    }
    one(input.dtype, input.shape)
}

fn result_count(count: i32) -> Result<usize> {
    require!(
        (1..=MAX_RESULTS).contains(&count.into()),
        "it cannot have {count} results"
    );
    Ok(count as usize)
}

/// One result for each of the sizes that `sizes` derives from the whole axis.
fn parts(
    input: TensorType,
    axis: Dim,
    count: usize,
    sizes: impl FnOnce(Dim) -> Result<Dims>,
) -> Inferred {
    let (Some(dims), Some(axis)) = (&input.shape, axis.known()) else {
        return Ok(
            smallvec![TensorType { dtype: input.dtype, shape: input.rank().map(unknown) }; count],
        );
    };

    let axis = axis_index(axis, dims.len())?;
    let part = |size| {
        TensorType::new(
            input.dtype,
            (0..dims.len()).map(|i| if i == axis { size } else { dims[i] }),
        )
    };
    Ok(sizes(dims[axis])?.into_iter().map(part).collect())
}

pub(crate) fn split(x: Args, count: i32) -> Inferred {
    let count = result_count(count)?;
    parts(x.get(1)?, x.scalar(0)?, count, |whole| {
        Ok(smallvec![divide(whole, count as i64)?; count])
    })
}

pub(crate) fn split_sizes(x: Args, count: i32) -> Inferred {
    let count = result_count(count)?;
    let mut sizes = x.exactly(1, count)?;
    parts(x.get(0)?, x.scalar(2)?, count, |whole| {
        let given = sizes
            .iter()
            .filter(|&&size| size != Dim::Known(-1))
            .fold(Dim::Known(0), |sum, &size| sum + size);

        match sizes.iter_mut().find(|size| **size == Dim::Known(-1)) {
            Some(rest) => *rest = whole - given,
            None => _ = agree(whole, given)?,
        }
        Ok(sizes)
    })
}

pub(crate) fn unpack(x: Args, count: i32, axis: i32) -> Inferred {
    let mut part = x.get(0)?;
    let count = result_count(count)?;
    if let Some(dims) = &mut part.shape {
        agree(dims.remove(axis_index(axis, dims.len())?), count.into())?;
    }
    Ok(smallvec![part; count])
}
