//! Ops that take or replace a box within a tensor.

use tflconv_schema::shape::slicing::{Masks, Subscript, resolve_range};
use tflconv_schema::{DType, Dim, Op};

use super::rows::{index_scalar, index_vector};
use super::{Family, Node, one, scatter};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{OrRefuse, Result};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Slice"], |node, b| {
        let [x, begin, size] = node.inputs()?;
        let operands = [x, index_vector(b, begin)?, index_vector(b, size)?];
        b.emit_all(Op::Slice, &operands)
    }),
    (&["StridedSlice"], |node, b| {
        let [x, begin, end, strides] = node.inputs()?;
        one(Subscripts::new(node, b, [begin, end, strides])?.take(b, x))
    }),
    (&["TensorStridedSliceUpdate"], |node, b| {
        let [x, begin, end, strides, update] = node.inputs()?;
        one(Subscripts::new(node, b, [begin, end, strides])?.replace(b, x, update))
    }),
    (&["StridedSliceGrad"], |node, b| {
        let [shape, begin, end, strides, gradient] = node.inputs()?;
        let zeros = b.zeros(b.dtype(gradient)?, shape)?;
        one(Subscripts::new(node, b, [begin, end, strides])?.replace(b, zeros, gradient))
    }),
    (&["XlaDynamicUpdateSlice"], builtin!(Op::DynamicUpdateSlice)),
    (&["XlaDynamicSlice"], |node, b| {
        let [x, begin, size] = node.inputs()?;
        let (shape, size) = (b.shape(x)?, index_vector(b, size)?);
        let begin = b.compute(clamp(cast(begin, DType::I32), 0, shape - size))?;
        b.emit_all(Op::Slice, &[x, begin, size])
    }),
    (&["Split"], |node, b| {
        let [axis, x] = node.inputs()?;
        let axis = index_scalar(b, axis)?;
        b.emit_all(
            Op::Split {
                count: node.attr("num_split")?,
            },
            &[axis, x],
        )
    }),
    (&["SplitV"], |node, b| {
        let [x, sizes, axis] = node.inputs()?;
        let operands = [x, index_vector(b, sizes)?, index_scalar(b, axis)?];
        b.emit_all(
            Op::SplitV {
                count: node.attr("num_split")?,
            },
            &operands,
        )
    }),
    (&["Unpack"], |node, b| match node.attr("num")? {
        0 => node.attr_or("axis", 0).map(|_| Values::new()),
        count => b.emit_all(
            Op::Unpack {
                count,
                axis: node.attr_or("axis", 0)?,
            },
            node.operands,
        ),
    }),
];

/// What stands between the brackets of `x[...]`.
struct Subscripts {
    masks: Masks,
    /// The begin, end and strides.
    bounds: [Value; 3],
}

impl Subscripts {
    fn new(node: &Node, b: &mut Builder, mut bounds: [Value; 3]) -> Result<Self> {
        for bound in &mut bounds {
            if b.dtype(*bound)? == DType::I64 {
                *bound = b.compute(clamp(*bound, -i32::MAX, i32::MAX))?;
            }
            *bound = index_vector(b, *bound)?;
        }
        let masks = Masks {
            begin: node.attr_or("begin_mask", 0)?,
            end: node.attr_or("end_mask", 0)?,
            ellipsis: node.attr_or("ellipsis_mask", 0)?,
            new_axis: node.attr_or("new_axis_mask", 0)?,
            shrink: node.attr_or("shrink_axis_mask", 0)?,
            offset: false,
        };
        Ok(Self { masks, bounds })
    }

    /// A term for each axis of `x` and each new one, if their number is known.
    fn terms(&self, b: &Builder, x: Value) -> Result<Option<Vec<Subscript>>> {
        let Some((entries, rank)) = b
            .ty(self.bounds[2])?
            .element_count()
            .known()
            .zip(b.ty(x)?.rank())
        else {
            return Ok(None);
        };
        let mut terms = self
            .masks
            .subscripts(entries as usize, rank)
            .or_refuse()?
            .into_vec();
        for term in &mut terms {
            if let Subscript::Range {
                entry,
                has_begin,
                has_end: false,
            } = *term
                && self.known(b, 2, entry) == Some(1)
                && (!has_begin || self.known(b, 0, entry) == Some(0))
            {
                *term = Subscript::All;
            }
        }
        Ok(Some(terms))
    }

    fn known(&self, b: &Builder, bound: usize, entry: usize) -> Option<i64> {
        b.integers(self.bounds[bound])?.get(entry)?.known()
    }

    /// The position that an entry of the begin stands for on `axis`, where a negative one counts from the end.
    fn index(&self, b: &mut Builder, entry: usize, x: Value, axis: usize) -> Result<Value> {
        let index = b.element(self.bounds[0], entry as i64)?;
        if self.known(b, 0, entry).is_some_and(|index| index >= 0) {
            return Ok(index);
        }
        let size = b.size_on(x, axis as i64)?;
        b.compute(select(less(index, 0), index + size, index))
    }

    /// An index becomes GATHER, whose result has a static shape in LiteRT even if the index varies.
    fn take(&self, b: &mut Builder, mut x: Value) -> Result<Value> {
        let Some(mut terms) = self.terms(b, x)? else {
            return b.emit(self.masks.to_op(), &[&[x], &self.bounds[..]].concat());
        };
        let cuts = terms
            .iter()
            .filter(|term| !matches!(term, Subscript::All | Subscript::NewAxis))
            .count();
        let mut axis = b.rank(x)?;
        for position in (0..terms.len()).rev() {
            axis -= usize::from(terms[position] != Subscript::NewAxis);
            if let Subscript::Index { entry } = terms[position]
                && (cuts == 1 || self.known(b, 0, entry).is_none())
            {
                let index = self.index(b, entry, x, axis)?;
                x = b.gather(x, index, axis as i32)?;
                terms.remove(position);
            }
        }
        let on_axes: Vec<_> = terms
            .iter()
            .copied()
            .filter(|&term| term != Subscript::NewAxis)
            .collect();
        x = self.cut(b, x, &on_axes)?;
        let kept = terms
            .iter()
            .filter(|term| !matches!(term, Subscript::Index { .. }));
        for (axis, _) in (0..)
            .zip(kept)
            .filter(|(_, term)| **term == Subscript::NewAxis)
        {
            x = b.expand_dims(x, axis)?;
        }
        Ok(x)
    }

    /// The start and length of a term that takes neighbouring elements, if both are certain.
    fn span(&self, b: &Builder, term: Subscript, size: Dim) -> Option<(i64, i64)> {
        let Subscript::Range {
            entry,
            has_begin,
            has_end,
        } = term
        else {
            return (term == Subscript::All).then(|| (0, size.known().unwrap_or(-1)));
        };
        let bound = |is_given, bound| {
            if is_given {
                self.known(b, bound, entry).map(Some)
            } else {
                Some(None)
            }
        };
        let stride = self.known(b, 2, entry).filter(|&stride| stride == 1)?;
        Some(resolve_range(
            size.known()?,
            bound(has_begin, 0)?,
            bound(has_end, 1)?,
            stride,
        ))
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
        let mut masks = Masks::default();
        let mut bounds = [const { Vec::new() }; 3];
        for (axis, &term) in terms.iter().enumerate() {
            let (entry, given) = match term {
                Subscript::Index { entry } => (entry, [true, false, false]),
                Subscript::Range {
                    entry,
                    has_begin,
                    has_end,
                } => (entry, [has_begin, has_end, true]),
                _ => (0, [false; 3]),
            };
            let is_index = matches!(term, Subscript::Index { .. });
            masks.shrink |= i32::from(is_index) << axis;
            masks.begin |= i32::from(!given[0]) << axis;
            masks.end |= i32::from(!given[1] && !is_index) << axis;
            for (bound, unused) in [0, 0, 1].into_iter().enumerate() {
                let value = if given[bound] {
                    b.element(self.bounds[bound], entry as i64)?
                } else {
                    b.int(unused)
                };
                bounds[bound].push(value);
            }
        }
        let operands = [
            x,
            b.vector(&bounds[0])?,
            b.vector(&bounds[1])?,
            b.vector(&bounds[2])?,
        ];
        b.emit(masks.to_op(), &operands)
    }

    /// `x` with `update`, broadcast if need be, in place of what `take` would give.
    fn replace(&self, b: &mut Builder, x: Value, update: Value) -> Result<Value> {
        let (dims, taken) = (b.dims(x)?, self.take(b, x)?);
        let update = b.broadcast_to(update, &b.dims(taken)?)?;
        if let Some((start, sizes)) = self.as_box(b, x)? {
            let update = b.reshape_to(update, &sizes)?;
            return b.emit(Op::DynamicUpdateSlice, &[x, update, start]);
        }
        let flat = b.reshape(x, &[-1])?;
        let update = b.reshape(update, &[-1])?;
        let positions = b.positions(flat, 0)?;
        let positions = b.reshape_to(positions, &dims)?;
        let positions = self.take(b, positions)?;
        let positions = b.reshape(positions, &[-1])?;
        let replaced = scatter::replace_rows(b, flat, positions, update)?;
        b.reshape_to(replaced, &dims)
    }

    /// The start and the sizes of what is taken from `x`, if that is a box whose sizes are certain.
    fn as_box(&self, b: &mut Builder, x: Value) -> Result<Option<(Value, Vec<Dim>)>> {
        let Some(terms) = self.terms(b, x)? else {
            return Ok(None);
        };
        let (mut start, mut sizes) = (Vec::new(), Vec::new());
        for (term, size) in terms
            .into_iter()
            .filter(|&term| term != Subscript::NewAxis)
            .zip(b.dims(x)?)
        {
            let (first, length) = match (term, self.span(b, term, size)) {
                (Subscript::All, _) => (b.int(0), size),
                (_, Some((first, length))) => (b.int(first), Dim::Known(length)),
                (Subscript::Index { entry }, _) => {
                    let index = self.index(b, entry, x, start.len())?;
                    let limit = b.size(size)?;
                    (b.checked_index(index, limit)?, Dim::Known(1))
                }
                _ => return Ok(None),
            };
            start.push(first);
            sizes.push(length);
        }
        Ok(Some((b.vector(&start)?, sizes)))
    }
}
