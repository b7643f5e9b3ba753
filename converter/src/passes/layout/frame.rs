//! How the axes that an op names relate to those of a tensor as it is stored.
//!
//! An axis of size 1 takes no room, so a reshape that adds or drops one counts as a transpose here.
//! That matters because the builder turns a transpose into a reshape where it can.

use smallvec::SmallVec;
use tflconv_schema::{Dim, Dims, Op};

use crate::build::Builder;
use crate::error::Result;
use crate::ir::{Function, Value};

/// For each axis of one tensor, the axis of another that it is. `None` is an axis of size 1 that the other lacks.
pub(super) type AxisMap = SmallVec<[Option<usize>; 6]>;

const UNIT: Dim = Dim::Known(1);

/// A way to store tensors of one rank.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Frame {
    /// For each stored axis, the one that ops name. An axis that is not among them has size 1.
    stored: AxisMap,
    rank: usize,
}

impl Frame {
    pub fn new(stored: AxisMap, rank: usize) -> Self {
        Self { stored, rank }
    }

    /// The frame in which `x` is stored: that of the first tensor that it is a rearrangement of.
    pub fn of(func: &Function, x: Value) -> Option<Self> {
        let (source, axes) = source_of(func, x)?;
        let stored = inverse(&axes, dims(func, source)?.len());
        Some(Self {
            stored,
            rank: axes.len(),
        })
    }

    /// As [`Frame::of`], unless `x` is stored just as it is.
    pub fn of_transposed(func: &Function, x: Value) -> Option<Self> {
        Self::of(func, x).filter(|frame| !frame.is_plain())
    }

    pub fn rank(&self) -> usize {
        self.rank
    }

    pub fn stored_axes(&self) -> &[Option<usize>] {
        &self.stored
    }

    pub fn is_plain(&self) -> bool {
        self.stored.iter().copied().eq((0..self.rank).map(Some))
    }

    /// Where an axis is stored.
    pub fn position(&self, axis: usize) -> Option<usize> {
        self.stored.iter().position(|&stored| stored == Some(axis))
    }

    /// The axes on which a tensor has more than one element, in the order in which they are stored.
    /// The tensor may have a lower rank, and then lines up at the end.
    pub fn order(&self, dims: &[Dim]) -> SmallVec<[usize; 6]> {
        let missing = self.rank - dims.len();
        let axes = self
            .stored
            .iter()
            .flatten()
            .filter_map(|axis| axis.checked_sub(missing));
        axes.filter(|&axis| dims[axis] != UNIT).collect()
    }

    /// The same frame for a higher rank, as broadcasting adds axes at the front.
    pub fn widened(&self, rank: usize) -> Self {
        let stored = self
            .stored
            .iter()
            .map(|axis| axis.map(|axis| axis + rank - self.rank));
        Self {
            stored: stored.collect(),
            rank,
        }
    }

    /// The frame that also stores `axes`. A new one takes the place of an extra axis, or else
    /// follows the axis before it.
    pub fn with_axes(mut self, axes: impl IntoIterator<Item = usize>) -> Self {
        for axis in axes {
            if self.position(axis).is_some() {
                continue;
            }
            match self.stored.iter().position(Option::is_none) {
                Some(extra) => self.stored[extra] = Some(axis),
                None => {
                    let earlier = (0..axis).rev().find_map(|earlier| self.position(earlier));
                    self.stored
                        .insert(earlier.map_or(0, |position| position + 1), Some(axis));
                }
            }
        }
        self
    }

    pub fn with_all_axes(self) -> Self {
        let rank = self.rank;
        self.with_axes(0..rank)
    }

    pub fn without_extra_axes(mut self) -> Self {
        self.stored.retain(|axis| axis.is_some());
        self
    }

    /// The frame of a result that has lost the axes `dropped`.
    pub fn after_dropping(&self, dropped: &[usize]) -> Self {
        let mut stored = AxisMap::new();
        for &axis in &self.stored {
            match axis {
                Some(axis) if dropped.contains(&axis) => {}
                Some(axis) => stored.push(Some(
                    axis - dropped.iter().filter(|&&gone| gone < axis).count(),
                )),
                None => stored.push(None),
            }
        }
        Self {
            stored,
            rank: self.rank - dropped.len(),
        }
    }

    /// `x` as it is stored in this frame. It may have a lower rank, and then lines up at the end.
    pub fn enter(&self, b: &mut Builder, x: Value) -> Result<Value> {
        let missing = self.rank - b.rank(x)?;
        let axes: AxisMap = self
            .stored
            .iter()
            .map(|&axis| axis?.checked_sub(missing))
            .collect();
        rearranged(b, x, &axes)
    }

    /// The tensor that `stored` stands for.
    pub fn leave(&self, b: &mut Builder, stored: Value) -> Result<Value> {
        rearranged(b, stored, &inverse(&self.stored, self.rank))
    }
}

fn dims(func: &Function, x: Value) -> Option<&Dims> {
    func[x].ty.tensor()?.shape.as_ref()
}

fn inverse(axes: &[Option<usize>], rank: usize) -> AxisMap {
    (0..rank)
        .map(|axis| axes.iter().position(|&other| other == Some(axis)))
        .collect()
}

/// The operand of the op that gives `x`, and the axis of it that each of `x` is, if that op only moves axes.
pub(super) fn moved_axes(func: &Function, x: Value) -> Option<(Value, AxisMap)> {
    let (op, operands) = func.builtin(x)?;
    let axes = axes_moved_by(func, op, operands, dims(func, x)?)?;
    Some((operands[0], axes))
}

/// As [`moved_axes`], for an op whose result would have `result`.
pub(super) fn axes_moved_by(
    func: &Function,
    op: &Op,
    operands: &[Value],
    result: &[Dim],
) -> Option<AxisMap> {
    if *op == Op::Transpose {
        let order = func.constant(operands[1])?.integers()?;
        return Some(
            order
                .iter()
                .map(|&axis| Some(axis.rem_euclid(order.len() as i64) as usize))
                .collect(),
        );
    }
    if !op.is_reshape() {
        return None;
    }

    let source = dims(func, operands[0])?;
    let mut long_axes = (0..source.len()).filter(|&axis| source[axis] != UNIT);
    let mut axes = AxisMap::new();
    for &dim in result {
        axes.push(match dim {
            UNIT => None,
            _ => Some(long_axes.next().filter(|&axis| source[axis].is_same(dim))?),
        });
    }
    if long_axes.next().is_some() {
        None
    } else {
        Some(axes)
    }
}

/// The first tensor that `x` is a rearrangement of, and the axis of it that each of `x` is.
fn source_of(func: &Function, mut x: Value) -> Option<(Value, AxisMap)> {
    let mut axes: AxisMap = (0..dims(func, x)?.len()).map(Some).collect();
    while let Some((operand, moved)) =
        moved_axes(func, x).filter(|(operand, _)| dims(func, *operand).is_some())
    {
        axes = axes.iter().map(|&axis| moved[axis?]).collect();
        x = operand;
    }
    Some((x, with_units_paired(axes, dims(func, x)?)))
}

/// Pairs the axes of size 1 of a result with those of its source, in order, as far as there are any.
fn with_units_paired(mut axes: AxisMap, source: &[Dim]) -> AxisMap {
    for axis in &mut axes {
        *axis = axis.filter(|&axis| source[axis] != UNIT);
    }

    let units = (0..source.len()).filter(|&axis| source[axis] == UNIT);
    for (axis, unit) in axes.iter_mut().filter(|axis| axis.is_none()).zip(units) {
        *axis = Some(unit);
    }
    axes
}

/// The tensor that has these axes of `x`, made from the source of `x` with at most one transpose.
/// The axes that are left out must have size 1.
pub(super) fn rearranged(b: &mut Builder, x: Value, axes: &[Option<usize>]) -> Result<Value> {
    b.rank(x)?;
    let (mut source, moved) = source_of(b, x).expect("it has a rank");
    let source_dims = b.dims(source)?;
    let axes = with_units_paired(
        axes.iter().map(|&axis| moved[axis?]).collect(),
        &source_dims,
    );
    let result: Dims = axes
        .iter()
        .map(|axis| axis.map_or(UNIT, |axis| source_dims[axis]))
        .collect();

    let long_axes = axes
        .iter()
        .flatten()
        .filter(|&&axis| source_dims[axis] != UNIT);
    if !long_axes.is_sorted() {
        let dropped = (0..source_dims.len()).filter(|&axis| !axes.contains(&Some(axis)));
        let order: Vec<usize> = dropped.chain(axes.iter().flatten().copied()).collect();
        source = b.transpose(source, &order)?;
    }
    if b.dims(source)? == result {
        Ok(source)
    } else {
        b.reshape_to(source, &result)
    }
}
