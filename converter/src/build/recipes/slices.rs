//! Takes or replaces what NumPy's `x[...]` selects, with the plainest builtins that can.

use tflconv_schema::shape::slicing::{Masks, Subscript, resolve_range};
use tflconv_schema::{DType, Dim, Op};

use super::operands::index_vector;
use super::scatter::replace_rows;
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{OrRefuse, Result};
use crate::ir::Value;

/// The box of `size` at `begin`, which is moved as far as it must be to lie inside `x`.
pub(crate) fn clamped_slice(b: &mut Builder, x: Value, begin: Value, size: Value) -> Result<Value> {
    let shape = b.shape(x)?;
    let size = index_vector(b, size)?;
    let begin = b.compute(clamp(cast(begin, DType::I32), 0, shape - size))?;
    b.emit(Op::Slice, &[x, begin, size])
}

/// What stands between the brackets of `x[...]`, in the encoding of STRIDED_SLICE.
pub(crate) struct Subscripts {
    masks: Masks,
    begin: Value,
    end: Value,
    strides: Value,
}

impl Subscripts {
    pub fn new(b: &mut Builder, [begin, end, strides]: [Value; 3], masks: Masks) -> Result<Self> {
        Ok(Self {
            masks,
            begin: narrow_bounds(b, begin)?,
            end: narrow_bounds(b, end)?,
            strides: narrow_bounds(b, strides)?,
        })
    }

    pub fn take(&self, b: &mut Builder, mut x: Value) -> Result<Value> {
        let Some(mut terms) = self.terms(b, x)? else {
            return b.emit(self.masks.to_op(), &[x, self.begin, self.end, self.strides]);
        };

        // An index becomes GATHER, whose result has a static shape in LiteRT even if the index varies. A constant
        // one among other cuts is cheaper as part of their slice.
        let is_cut = |term: &&Subscript| !matches!(term, Subscript::All | Subscript::NewAxis);
        let is_only_cut = terms.iter().filter(is_cut).count() == 1;
        let mut axis = b.rank(x)?;
        for position in (0..terms.len()).rev() {
            if terms[position] != Subscript::NewAxis {
                axis -= 1;
            }
            if let Subscript::Index { entry } = terms[position]
                && (is_only_cut || known(b, self.begin, entry).is_none())
            {
                let index = self.index(b, entry, x, axis)?;
                x = b.gather(x, index, axis as i32)?;
                terms.remove(position);
            }
        }

        x = self.cut(b, x, &without_new_axes(&terms))?;

        // The remaining terms now match the axes of the result.
        terms.retain(|term| !matches!(term, Subscript::Index { .. }));
        for (axis, term) in (0..).zip(terms) {
            if term == Subscript::NewAxis {
                x = b.expand_dims(x, axis)?;
            }
        }
        Ok(x)
    }

    /// `x` with `update`, broadcast if need be, in place of what `take` would give.
    pub fn replace(&self, b: &mut Builder, x: Value, update: Value) -> Result<Value> {
        let dims = b.dims(x)?;
        let taken = self.take(b, x)?;
        let update = b.broadcast_to(update, &b.dims(taken)?)?;
        if let Some((start, sizes)) = self.as_box(b, x)? {
            let update = b.reshape_to(update, &sizes)?;
            return b.emit(Op::DynamicUpdateSlice, &[x, update, start]);
        }

        // Slicing a tensor of positions in the same way shows where each element of the update goes.
        let flat = b.reshape(x, &[-1])?;
        let update = b.reshape(update, &[-1])?;
        let positions = b.positions(flat, 0)?;
        let positions = b.reshape_to(positions, &dims)?;
        let positions = self.take(b, positions)?;
        let positions = b.reshape(positions, &[-1])?;

        let replaced = replace_rows(b, flat, positions, update)?;
        b.reshape_to(replaced, &dims)
    }

    /// A term for each axis of `x` and each new one, if their number is known.
    fn terms(&self, b: &Builder, x: Value) -> Result<Option<Vec<Subscript>>> {
        let entries = b.ty(self.strides)?.element_count().known();
        let (Some(entries), Some(rank)) = (entries, b.ty(x)?.rank()) else {
            return Ok(None);
        };
        let mut terms = self.masks.subscripts(entries as usize, rank).or_refuse()?;

        // `0::1` takes everything, whatever the size.
        for term in &mut terms {
            if let Subscript::Range {
                entry,
                has_begin,
                has_end: false,
            } = *term
                && known(b, self.strides, entry) == Some(1)
                && (!has_begin || known(b, self.begin, entry) == Some(0))
            {
                *term = Subscript::All;
            }
        }
        Ok(Some(terms.into_vec()))
    }

    /// The position that an entry of the begin stands for on `axis`, where a negative one counts from the end.
    fn index(&self, b: &mut Builder, entry: usize, x: Value, axis: usize) -> Result<Value> {
        let index = b.element(self.begin, entry as i64)?;
        if known(b, self.begin, entry).is_some_and(|index| index >= 0) {
            return Ok(index);
        }

        let size = b.size_on(x, axis as i64)?;
        b.compute(select(less(index, 0), index + size, index))
    }

    /// The start and length of a term that takes neighbouring elements, if both are certain.
    fn span(&self, b: &Builder, term: Subscript, size: Dim) -> Option<(i64, i64)> {
        match term {
            Subscript::All => Some((0, size.known().unwrap_or(-1))),
            Subscript::Range {
                entry,
                has_begin,
                has_end,
            } if known(b, self.strides, entry) == Some(1) => {
                let begin = if has_begin {
                    Some(known(b, self.begin, entry)?)
                } else {
                    None
                };
                let end = if has_end {
                    Some(known(b, self.end, entry)?)
                } else {
                    None
                };
                Some(resolve_range(size.known()?, begin, end, 1))
            }
            Subscript::Range { .. } | Subscript::Index { .. } | Subscript::NewAxis => None,
        }
    }

    /// Applies one term to each axis.
    fn cut(&self, b: &mut Builder, x: Value, terms: &[Subscript]) -> Result<Value> {
        let spans = terms
            .iter()
            .zip(b.dims(x)?)
            .map(|(&term, size)| self.span(b, term, size));
        if let Some((begin, size)) = spans.collect::<Option<(Vec<_>, Vec<_>)>>() {
            let operands = [x, b.ints(&begin), b.ints(&size)];
            return b.emit(Op::Slice, &operands);
        }

        // Each axis starts out whole, and its term fills in what it gives.
        let mut masks = Masks::default();
        let mut begin = vec![b.int(0); terms.len()];
        let mut end = begin.clone();
        let mut strides = vec![b.int(1); terms.len()];
        for (axis, &term) in terms.iter().enumerate() {
            let bit = 1 << axis;
            match term {
                Subscript::Index { entry } => {
                    masks.shrink |= bit;
                    begin[axis] = b.element(self.begin, entry as i64)?;
                }
                Subscript::Range {
                    entry,
                    has_begin,
                    has_end,
                } => {
                    if has_begin {
                        begin[axis] = b.element(self.begin, entry as i64)?;
                    } else {
                        masks.begin |= bit;
                    }
                    if has_end {
                        end[axis] = b.element(self.end, entry as i64)?;
                    } else {
                        masks.end |= bit;
                    }
                    strides[axis] = b.element(self.strides, entry as i64)?;
                }
                Subscript::All | Subscript::NewAxis => {
                    masks.begin |= bit;
                    masks.end |= bit;
                }
            }
        }

        let operands = [x, b.vector(&begin)?, b.vector(&end)?, b.vector(&strides)?];
        b.emit(masks.to_op(), &operands)
    }

    /// The start and the sizes of what is taken from `x`, if that is a box whose sizes are certain.
    fn as_box(&self, b: &mut Builder, x: Value) -> Result<Option<(Value, Vec<Dim>)>> {
        let Some(terms) = self.terms(b, x)? else {
            return Ok(None);
        };

        let mut start = Vec::new();
        let mut sizes = Vec::new();
        for (term, size) in without_new_axes(&terms).into_iter().zip(b.dims(x)?) {
            let (first, length) = match (term, self.span(b, term, size)) {
                (Subscript::All, _) => (b.int(0), size),
                (_, Some((first, length))) => (b.int(first), Dim::Known(length)),
                // DYNAMIC_UPDATE_SLICE would silently clamp an index out of range.
                (Subscript::Index { entry }, None) => {
                    let index = self.index(b, entry, x, start.len())?;
                    let limit = b.size(size)?;
                    (b.checked_index(index, limit)?, Dim::Known(1))
                }
                (Subscript::Range { .. } | Subscript::NewAxis, None) => return Ok(None),
            };
            start.push(first);
            sizes.push(length);
        }
        Ok(Some((b.vector(&start)?, sizes)))
    }
}

/// Bounds as an `i32` vector. Those that do not fit mean "to the end", and so must not wrap around.
fn narrow_bounds(b: &mut Builder, mut bounds: Value) -> Result<Value> {
    if b.dtype(bounds)? == DType::I64 {
        bounds = b.compute(clamp(bounds, -i32::MAX, i32::MAX))?;
    }
    index_vector(b, bounds)
}

fn known(b: &Builder, bounds: Value, entry: usize) -> Option<i64> {
    b.integers(bounds)?.get(entry)?.known()
}

fn without_new_axes(terms: &[Subscript]) -> Vec<Subscript> {
    terms
        .iter()
        .copied()
        .filter(|&term| term != Subscript::NewAxis)
        .collect()
}
