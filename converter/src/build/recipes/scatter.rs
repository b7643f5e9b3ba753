//! Writes at indices. An index out of range fails the run.

use tflconv_schema::{Dim, Op};

use super::by_id::Ids;
use super::operands::{as_rows, narrow_indices};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail};
use crate::ir::Value;

/// What becomes of an entry and its updates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Combine {
    /// Of several updates, the last counts.
    Replace,
    Add,
    Subtract,
    Maximum,
    Minimum,
}

/// `target` with `updates` at `indices`, whose last axis holds coordinates on the first axes of `target`.
pub(crate) fn scatter_nd(
    b: &mut Builder,
    target: Value,
    indices: Value,
    updates: Value,
    combine: Combine,
) -> Result<Value> {
    /// In a loop, so many updates are still written one by one, which lets the loop optimiser see the rows.
    const FEW: i64 = 4;
    let (coordinates, depth) = checked_coordinates(b, target, indices)?;
    let most = if b.is_in_region() { FEW } else { 1 };
    let has_whole_boxes = b.rank(updates)? + depth >= b.rank(target)?
        && (b.rank(updates)? > 0 || b.dims(coordinates)?[0] == Dim::Known(1));
    let count = match b.dims(coordinates)?[0] {
        Dim::Known(count) if (1..=most).contains(&count) && has_whole_boxes => count,
        _ => return Scatter::new(b, target, indices, updates)?.apply(b, combine),
    };

    let mut dims = b.dims(target)?;
    dims[..depth].fill(Dim::Known(1));
    let boxes = b.reshape_to(updates, &[&[Dim::Known(count)], &dims[..]].concat())?;
    let origin = b.ints(&vec![0; dims.len() - depth]);

    let mut target = target;
    for index in 0..count {
        let (place, update) = if count == 1 {
            (
                b.reshape(coordinates, &[-1])?,
                b.reshape_to(updates, &dims)?,
            )
        } else {
            (b.element(coordinates, index)?, b.element(boxes, index)?)
        };
        let start = b.concat(&[place, origin], 0)?;
        target = update_box(b, target, start, update, combine)?;
    }
    Ok(target)
}

/// Combines `update` with the box of its shape at `start`. That can be done in place.
fn update_box(
    b: &mut Builder,
    target: Value,
    start: Value,
    mut update: Value,
    combine: Combine,
) -> Result<Value> {
    let op = match combine {
        Combine::Replace => None,
        Combine::Add => Some(Op::ADD),
        Combine::Subtract => Some(Op::SUB),
        Combine::Maximum => Some(Op::Maximum),
        Combine::Minimum => Some(Op::Minimum),
    };
    if let Some(op) = op {
        let size = b.shape(update)?;
        let old = b.emit(Op::Slice, &[target, start, size])?;
        update = b.binary(op, old, update)?;
    }
    b.emit(Op::DynamicUpdateSlice, &[target, update, start])
}

/// `x` with row `ids[i]` replaced by `updates[i]`. Of several updates to one row, the last counts.
pub(super) fn replace_rows(b: &mut Builder, x: Value, ids: Value, updates: Value) -> Result<Value> {
    let count = b.size_on(x, 0)?;
    let own = b.positions(x, 0)?;
    let latest = Ids { ids, count }.last_positions(b)?;

    // No builtin overwrites many rows, but a gather can pick each from either tensor.
    let all = b.concat(&[x, updates], 0)?;
    let sources = b.compute(select(less(latest, 0), own, latest + count))?;
    b.gather(all, sources, 0)
}

/// Indices as a matrix with a row for each update, checked against the shape of `x`, and their depth.
fn checked_coordinates(b: &mut Builder, x: Value, indices: Value) -> Result<(Value, usize)> {
    let dims = b.dims(x)?;
    let index_dims = b.dims(indices)?;
    let Some((Dim::Known(depth), outer)) = index_dims.split_last() else {
        bail!("the last dimension of the indices must be known")
    };
    let Some(indexed) = dims.get(..*depth as usize) else {
        bail!("the indices are too deep for {}", b[x].ty)
    };

    let indices = narrow_indices(b, indices)?;
    let limits = b.sizes(indexed)?;
    let indices = as_rows(b, indices, outer.len())?;
    Ok((b.checked_index(indices, limits)?, indexed.len()))
}

/// The operands of a scatter, with the indexed axes merged into one.
pub(crate) struct Scatter {
    target: Value,
    rows: Value,
    ids: Value,
    updates: Value,
}

impl Scatter {
    /// From the operands of [`scatter_nd`].
    pub fn new(b: &mut Builder, target: Value, indices: Value, updates: Value) -> Result<Self> {
        let dims = b.dims(target)?;
        let (indices, depth) = checked_coordinates(b, target, indices)?;

        let mut strides = Vec::new();
        for axis in 1..=depth {
            strides.push(b.size_of_all(&dims[axis..depth])?);
        }
        let strides = b.vector(&strides)?;
        let offsets = b.mul(indices, strides)?;
        let ids = if depth == 1 {
            b.reshape(offsets, &[-1])?
        } else {
            b.sum(offsets, &[1])?
        };

        // A scalar update serves all indices.
        let update_dims = [&b.dims(indices)?[..1], &dims[depth..]].concat();
        let updates = match b.rank(updates)? {
            0 => b.broadcast_to(updates, &update_dims)?,
            _ => b.reshape_to(updates, &update_dims)?,
        };

        let rows = as_rows(b, target, depth)?;
        Ok(Self {
            target,
            rows,
            ids,
            updates,
        })
    }

    /// From a vector of `i32` ids on the first axis, which must be in range.
    pub fn of_rows(target: Value, ids: Value, updates: Value) -> Self {
        Self {
            target,
            rows: target,
            ids,
            updates,
        }
    }

    pub fn apply(self, b: &mut Builder, combine: Combine) -> Result<Value> {
        let rows = match combine {
            Combine::Replace => replace_rows(b, self.rows, self.ids, self.updates)?,
            Combine::Add | Combine::Subtract => {
                let sums = self.ids(b)?.sums(b, self.updates)?;
                let op = if combine == Combine::Add {
                    Op::ADD
                } else {
                    Op::SUB
                };
                b.binary(op, self.rows, sums)?
            }
            Combine::Maximum | Combine::Minimum => self.extremes(b, combine == Combine::Maximum)?,
        };
        b.reshape_to(rows, &b.dims(self.target)?)
    }

    /// The sum of each entry's updates. The target only gives the shape.
    pub fn sums(self, b: &mut Builder) -> Result<Value> {
        let sums = self.ids(b)?.sums(b, self.updates)?;
        b.reshape_to(sums, &b.dims(self.target)?)
    }

    /// Makes the run fail unless the indices are strictly ascending.
    pub fn require_ascending(&mut self, b: &mut Builder) -> Result<()> {
        let before_first = b.ints(&[-1]);
        let extended = b.concat(&[before_first, self.ids], 0)?;
        let positions = b.positions(self.ids, 0)?;
        let least = b.gather(extended, positions, 0)? + 1;

        // The ids are put together again from the checked gaps, which keeps the check alive.
        let gaps = b.compute(self.ids - &least)?;
        let limit = b.int(i32::MAX.into());
        let gaps = b.checked_index(gaps, limit)?;
        self.ids = b.compute(least + gaps)?;
        Ok(())
    }

    fn ids(&self, b: &mut Builder) -> Result<Ids> {
        let count = b.size_on(self.rows, 0)?;
        Ok(Ids {
            ids: self.ids,
            count,
        })
    }

    fn extremes(&self, b: &mut Builder, is_largest: bool) -> Result<Value> {
        let ids = self.ids(b)?;
        let extremes = ids.extremes(b, self.updates, is_largest)?;
        let merged = if is_largest {
            maximum(self.rows, extremes)
        } else {
            minimum(self.rows, extremes)
        };

        // A row without updates has no extreme, and stays as it is.
        let ones = b.full_like(self.ids, 1)?;
        let hits = ids.sums(b, ones)?;
        let hits = b.align_left(hits, b.rank(self.rows)?)?;
        b.compute(select(greater(hits, 0), merged, self.rows))
    }
}
