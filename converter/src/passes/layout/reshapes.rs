//! Merges and splits the axes of a tensor as it is stored.
//!
//! ```text
//! reshape(transpose(%x: [n,h,w,c]): [n,c,h,w], [n, c, h * w])      transpose(reshape(%x, [n, h * w, c]))
//! ```

use std::ops::Range;

use tflconv_schema::{Dim, Op};

use super::frame::{AxisMap, Frame, rearranged};
use crate::build::Builder;
use crate::error::Result;
use crate::ir::{Value, Values};

/// Neighbouring axes of the operand, and those of the result that hold the same elements.
struct Group {
    from: Vec<usize>,
    to: Vec<usize>,
}

pub(super) fn sink(
    b: &mut Builder,
    operands: &[Value],
    result: &[Dim],
    wanted: Option<&Frame>,
) -> Result<Option<Value>> {
    let &[x, shape] = operands else {
        return Ok(None);
    };
    let dims = b.dims(x)?;
    let Some(order) = Frame::of(b, x)
        .map(|frame| frame.order(&dims))
        .filter(|order| !order.is_sorted())
    else {
        return Ok(None);
    };
    let Some(mut groups) = groups(&dims, result) else {
        return Ok(None);
    };

    // Axes can be merged where they lie if they are stored side by side. Otherwise it takes a
    // transpose in any case, which may as well suit the readers.
    let is_in_place = groups
        .iter()
        .all(|group| order.windows(group.from.len()).any(|run| run == group.from));
    match wanted {
        _ if is_in_place => {
            groups.sort_by_key(|group| order.iter().position(|&axis| axis == group.from[0]))
        }
        Some(wanted) => groups.sort_by_key(|group| wanted.position(group.to[0])),
        None => return Ok(None),
    }

    let from: AxisMap = groups
        .iter()
        .flat_map(|group| &group.from)
        .copied()
        .map(Some)
        .collect();
    let mut stored: AxisMap = groups
        .iter()
        .flat_map(|group| &group.to)
        .copied()
        .map(Some)
        .collect();
    if result[0] == Dim::Known(1) {
        stored.insert(0, Some(0));
    }
    let mut frame = Frame::new(stored, result.len());
    if let Some(wanted) = wanted.filter(|wanted| wanted.order(result) == frame.order(result)) {
        frame = wanted.clone();
    }

    // The new shape has the entries of the old one, so it fails on the same sizes.
    let one = b.scalar(b.dtype(shape)?, 1)?;
    let mut sizes = Values::new();
    for axis in frame.stored_axes() {
        sizes.push(match axis {
            Some(axis) if result[*axis].known().is_none() => b.element(shape, *axis as i64)?,
            Some(axis) => b.scalar(
                b.dtype(shape)?,
                result[*axis].known().expect("the other arm has open sizes"),
            )?,
            None => one,
        });
    }

    let operands = [rearranged(b, x, &from)?, b.vector(&sizes)?];
    let y = b.emit(Op::Reshape, &operands)?;
    frame.leave(b, y).map(Some)
}

/// The finest groups that are certain, without the axes of size 1.
fn groups(from: &[Dim], to: &[Dim]) -> Option<Vec<Group>> {
    let long_axes = |dims: &[Dim]| -> Vec<usize> {
        (0..dims.len())
            .filter(|&axis| dims[axis] != Dim::Known(1))
            .collect()
    };
    if from.contains(&Dim::Known(0)) {
        return None;
    }
    let mut rest = Group {
        from: long_axes(from),
        to: long_axes(to),
    };

    // Groups are taken off the front, and then off the back. What has open sizes stays in the middle.
    let mut groups = Vec::new();
    for _ in 0..2 {
        while let Some([taken, made]) = first_group(&sizes(from, &rest.from), &sizes(to, &rest.to))
        {
            groups.push(Group {
                from: rest.from.drain(taken).collect(),
                to: rest.to.drain(made).collect(),
            });
        }
        rest.from.reverse();
        rest.to.reverse();
    }
    if rest.from.is_empty() != rest.to.is_empty() {
        return None;
    }

    groups.extend([rest].into_iter().filter(|rest| !rest.from.is_empty()));
    for group in &mut groups {
        group.from.sort_unstable();
        group.to.sort_unstable();
    }
    Some(groups)
}

fn sizes(dims: &[Dim], axes: &[usize]) -> Vec<Dim> {
    axes.iter().map(|&axis| dims[axis]).collect()
}

/// The shortest starts of two lists that certainly have the same product.
fn first_group(from: &[Dim], to: &[Dim]) -> Option<[Range<usize>; 2]> {
    let [mut taken, mut made] = [1, 1];
    loop {
        let products = [
            Dim::product(from.get(..taken)?),
            Dim::product(to.get(..made)?),
        ];
        if products[0].is_same(products[1]) {
            return Some([0..taken, 0..made]);
        }
        if products[0].known()? < products[1].known()? {
            taken += 1;
        } else {
            made += 1;
        }
    }
}
