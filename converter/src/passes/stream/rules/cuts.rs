//! One form for all ops that slice: what each takes of every axis.

use tflconv_schema::Op;
use tflconv_schema::shape::axis_index;
use tflconv_schema::shape::slicing::{Masks, Subscript, resolve_range};

use crate::build::Builder;
use crate::error::{OrRefuse, Result, bail, ensure};
use crate::ir::Value;
use crate::passes::stream::span::common;

/// What a slice takes of one axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Cut {
    pub first: i64,
    pub count: i64,
    pub stride: i64,
    /// The source counts `first` from the end.
    pub is_from_end: bool,
    /// The axis of the result, unless this one is dropped.
    pub becomes: Option<usize>,
}

/// The cut on each axis of a tensor of `sizes`, by a SLICE, a STRIDED_SLICE or a GATHER of one entry. `bounds` are
/// the other operands.
pub(super) fn cuts(op: &Op, sizes: &[i64], bounds: &[Vec<i64>]) -> Result<Vec<Cut>> {
    let whole = |(axis, &count): (usize, &i64)| Cut {
        first: 0,
        count,
        stride: 1,
        is_from_end: false,
        becomes: Some(axis),
    };
    let mut cuts: Vec<Cut> = sizes.iter().enumerate().map(whole).collect();
    match (op, bounds) {
        (Op::Slice, [begin, counts]) => {
            for ((cut, &first), &count) in cuts.iter_mut().zip(begin).zip(counts) {
                cut.count = if count == -1 {
                    cut.count - first
                } else {
                    count
                };
                cut.first = first;
            }
        }
        (
            &Op::Gather {
                axis,
                batch_dims: 0,
            },
            [index],
        ) if index.len() == 1 => {
            let axis = axis_index(axis, sizes.len()).or_refuse()?;
            cuts[axis] = Cut {
                first: index[0],
                count: 1,
                becomes: None,
                ..cuts[axis]
            };
            for (later, cut) in cuts.iter_mut().enumerate().skip(axis + 1) {
                cut.becomes = Some(later - 1);
            }
        }
        (Op::StridedSlice { .. }, [begin, end, strides]) => {
            let masks = Masks::of(op).expect("the op is a strided slice");
            ensure!(
                !masks.offset && !strides.contains(&0),
                "its bounds are of a kind that has no rule"
            );
            apply_subscripts(
                &mut cuts,
                &masks.subscripts(strides.len(), sizes.len()).or_refuse()?,
                [begin, end, strides],
            );
        }
        _ => bail!("{} does not read neighbouring frames", op.name()),
    }

    let is_inside = |(cut, &size): (&Cut, &i64)| {
        cut.count == 0 || (cut.first >= 0 && cut.first + (cut.count - 1) * cut.stride < size)
    };
    ensure!(
        cuts.iter().zip(sizes).all(is_inside),
        "it reads beyond the end of its operand"
    );
    Ok(cuts)
}

fn apply_subscripts(cuts: &mut [Cut], terms: &[Subscript], [begin, end, strides]: [&Vec<i64>; 3]) {
    let mut cuts = cuts.iter_mut();
    let mut result_axis = 0;
    for &term in terms {
        if term == Subscript::NewAxis {
            result_axis += 1;
            continue;
        }

        let cut = cuts.next().expect("there is a term for each axis");
        cut.becomes = Some(result_axis);
        match term {
            Subscript::Index { entry } => {
                let is_from_end = begin[entry] < 0;
                let first = begin[entry] + if is_from_end { cut.count } else { 0 };
                *cut = Cut {
                    first,
                    count: 1,
                    stride: 1,
                    is_from_end,
                    becomes: None,
                };
                continue;
            }
            Subscript::Range {
                entry,
                has_begin,
                has_end,
            } => {
                let begin = if has_begin { Some(begin[entry]) } else { None };
                let end = if has_end { Some(end[entry]) } else { None };
                (cut.first, cut.count) = resolve_range(cut.count, begin, end, strides[entry]);
                cut.stride = strides[entry];
                cut.is_from_end = begin.is_some_and(|begin| begin < 0);
            }
            Subscript::All | Subscript::NewAxis => {}
        }
        result_axis += 1;
    }
}

/// Cuts on axes other than time, each with its axis.
pub(super) type OtherCuts = Vec<(usize, Cut)>;

/// Splits the cuts at each probe into those on `time`, and those of the other axes, which must be alike.
pub(super) fn split_cuts(probed: &[Vec<Cut>], time: usize) -> Result<(Vec<Cut>, OtherCuts)> {
    let mut others = Vec::new();
    for axis in (0..probed[0].len()).filter(|&axis| axis != time) {
        let Some(cut) = common(probed.iter().map(|cuts| cuts[axis])) else {
            bail!("what it takes of axis {axis} is not the same for all frames")
        };
        others.push((axis, cut));
    }
    Ok((probed.iter().map(|cuts| cuts[time]).collect(), others))
}

/// Applies cuts to axes other than time.
pub(super) fn cut_others(b: &mut Builder, mut x: Value, cuts: &[(usize, Cut)]) -> Result<Value> {
    for &(axis, cut) in cuts {
        x = if cut.stride == 1 {
            b.slice_axis(x, axis, cut.first, cut.count)?
        } else {
            let picks = b.ints(
                &(0..cut.count)
                    .map(|index| cut.first + index * cut.stride)
                    .collect::<Vec<_>>(),
            );
            b.gather(x, picks, axis as i32)?
        };
    }
    Ok(x)
}
