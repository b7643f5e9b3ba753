//! What gathers and scatters share. Both address windows of an operand, one for each position of a *batch* of
//! start indices, and have a tensor that holds all those windows: the result, or the updates.

use tflconv_schema::{Dim, Dims};

use super::{as_indices, checked_axes, other_axes};
use crate::build::Builder;
use crate::error::{Result, bail, ensure};
use crate::ir::Value;

/// The dimension numbers, as a file has them.
#[derive(Default)]
pub(super) struct Numbers {
    /// The axes of the tensor of windows that run over one window.
    pub window: Vec<i64>,
    /// The axes of the operand on which a window has one entry, and the tensor of windows no axis.
    pub collapsed: Vec<i64>,
    /// The axis of the operand for each component of a start index.
    pub indexed: Vec<i64>,
    /// Axes of the operand, each of which runs along with one of the indices.
    pub operand_batching: Vec<i64>,
    pub indices_batching: Vec<i64>,
    /// The axis of the indices that has the components.
    pub components: i64,
}

/// What an axis runs over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    Batch(usize),
    /// A window, along this axis of the operand.
    Window(usize),
}

/// Where the windows start on one axis of the operand.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub axis: usize,
    /// `i32` positions that broadcast to the batch.
    pub at: Value,
    /// Whether they come from the indices, and so may be out of range.
    pub is_given: bool,
}

pub(super) struct Windows {
    pub batch: Dims,
    /// In the order of the operand's axes. On the others, the windows start at zero.
    pub starts: Vec<Start>,
    /// For each axis of the tensor of windows.
    pub labels: Vec<Label>,
}

impl Windows {
    pub fn new(b: &mut Builder, numbers: &Numbers, rank: usize, indices: Value) -> Result<Self> {
        let indices = as_indices(b, indices)?;
        let mut batch = b.dims(indices)?;
        let index_rank = batch.len();
        let component_axis =
            checked_axes(&[numbers.components], index_rank + 1, "index_vector_dim")?[0];

        // Without an axis of components there is only one.
        let mut depth = Dim::Known(1);
        if component_axis < index_rank {
            depth = batch.remove(component_axis);
        }
        ensure!(
            depth == numbers.indexed.len().into(),
            "the indices have {depth} components"
        );

        let started = [&numbers.indexed[..], &numbers.operand_batching].concat();
        let started = checked_axes(&started, rank, "the indexed axes")?;
        let (indexed, batching) = started.split_at(numbers.indexed.len());

        let mut starts = Vec::new();
        for (component, &axis) in indexed.iter().enumerate() {
            let at = if depth == Dim::Known(1) {
                b.reshape_to(indices, &batch)?
            } else {
                let component = b.int(component as i64);
                b.gather(indices, component, component_axis as i32)?
            };
            starts.push(Start {
                axis,
                at,
                is_given: true,
            });
        }

        let partners = checked_axes(&numbers.indices_batching, index_rank, "the batching axes")?;
        ensure!(
            partners.len() == batching.len() && !partners.contains(&component_axis),
            "the batching axes do not pair up"
        );
        for (&axis, partner) in batching.iter().zip(partners) {
            let batch_axis = partner - usize::from(partner > component_axis);
            let at = counts(b, batch[batch_axis], batch.len() - batch_axis)?;
            starts.push(Start {
                axis,
                at,
                is_given: false,
            });
        }
        starts.sort_by_key(|start| start.axis);

        let labels = labels(numbers, rank, batch.len())?;
        Ok(Self {
            batch,
            starts,
            labels,
        })
    }

    pub fn started_axes(&self) -> Vec<usize> {
        self.starts.iter().map(|start| start.axis).collect()
    }

    /// The started axes on which a window of `sizes` has more than one entry.
    pub fn wide_axes(&self, sizes: &[Dim]) -> Vec<usize> {
        let mut axes = self.started_axes();
        axes.retain(|&axis| sizes[axis] != Dim::Known(1));
        axes
    }

    /// The place of each entry of each window, were the started axes of an operand of `dims` merged into one.
    /// The result has the axes of the batch, and then the wide ones.
    pub fn places(&self, b: &mut Builder, dims: &[Dim], sizes: &[Dim]) -> Result<Value> {
        let wide = self.wide_axes(sizes);
        let mut places = None;
        for &Start { axis, at, .. } in &self.starts {
            let mut at = b.align_left(at, b.rank(at)? + wide.len())?;
            if let Some(position) = wide.iter().position(|&other| other == axis) {
                let offsets = counts(b, sizes[axis], wide.len() - position)?;
                at = b.add(at, offsets)?;
            }
            if let Some(outer) = places {
                let size = b.size(dims[axis])?;
                at = b.compute(outer * size + at)?;
            }
            places = Some(at);
        }

        let places = places.unwrap_or_else(|| b.int(0));
        if self.starts.iter().any(|start| start.is_given) {
            return Ok(places);
        }
        let mut shape = self.batch.clone();
        shape.extend(wide.iter().map(|&axis| sizes[axis]));
        b.broadcast_to(places, &shape)
    }
}

/// `0..size` on the first of `rank` axes.
fn counts(b: &mut Builder, size: Dim, rank: usize) -> Result<Value> {
    let size = b.size(size)?;
    let counts = b.iota(size)?;
    b.align_left(counts, rank)
}

fn labels(numbers: &Numbers, rank: usize, batch_rank: usize) -> Result<Vec<Label>> {
    let dropped = [&numbers.collapsed[..], &numbers.operand_batching].concat();
    let kept = other_axes(rank, &checked_axes(&dropped, rank, "the collapsed axes")?);
    let places = checked_axes(
        &numbers.window,
        batch_rank + kept.len(),
        "the window's axes",
    )?;
    if places.len() != kept.len() || !places.is_sorted() {
        bail!("the window's axes {places:?} do not fit the operand");
    }

    let mut labels: Vec<Label> = (0..batch_rank).map(Label::Batch).collect();
    for (place, axis) in places.into_iter().zip(kept) {
        labels.insert(place, Label::Window(axis));
    }
    Ok(labels)
}

/// Transposes `x`, whose axes are `labels`, into the order that those have in `order`. The others, which have
/// size 1, come last.
pub(super) fn arrange(
    b: &mut Builder,
    x: Value,
    labels: &[Label],
    order: &[Label],
) -> Result<Value> {
    let mut axes: Vec<usize> = (0..labels.len()).collect();
    axes.sort_by_key(|&axis| {
        let place = order.iter().position(|&label| label == labels[axis]);
        place.unwrap_or(order.len())
    });
    b.transpose(x, &axes)
}
