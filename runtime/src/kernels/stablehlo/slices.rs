//! Gathers and scatters of slices.
//!
//! Each vector of the indices is the start of one slice of the operand. The *stack*, which is a
//! gather's result or a scatter's updates, holds all slices: its *window* axes are those of a slice,
//! less the *collapsed* ones, and its *batch* axes are those of the indices, less the vector's.

use tflconv_schema::foreign::{HloGatherOptions, HloScatterOptions};

use super::arithmetic::{Combiner, combine};
use super::{offset, sizes};
use crate::error::{Result, ensure};
use crate::kernels::walk::{self, Strides, Walk, strides};
use crate::kernels::{Args, ForeignKernel, Integers, Kernel, Node, count};
use crate::tensor::{Layout, Shape, element_size};

#[derive(Clone)]
struct Axes {
    /// Of the stack.
    window: Shape,
    /// Of the operand.
    collapsed: Shape,
    /// The operand's axis for each element of a vector.
    indexed: Shape,
    /// Of the indices. One past their last if each index is a vector of its own.
    vector: usize,
}

impl Axes {
    fn new(window: &[i64], collapsed: &[i64], indexed: &[i64], vector: i64) -> Result<Self> {
        Ok(Self {
            window: sizes(window, 0)?,
            collapsed: sizes(collapsed, 0)?,
            indexed: sizes(indexed, 0)?,
            vector: sizes(&[vector], 0)?[0],
        })
    }

    /// The batch sizes, once the axes are known to fit the operand and the indices.
    fn batch(&self, node: &Node) -> Result<Shape> {
        let rank = node.shape(0).len();
        let indices = node.shape(1);
        let batch: Shape = without(indices, &[self.vector]).collect();

        let are_axes = |axes: &[usize], rank: usize| {
            (0..axes.len()).all(|at| axes[at] < rank && !axes[..at].contains(&axes[at]))
        };
        let fits = self.vector <= indices.len()
            && self.indexed.len() == indices.get(self.vector).copied().unwrap_or(1)
            && self.window.len() + self.collapsed.len() == rank
            && self.window.is_sorted()
            && are_axes(&self.window, batch.len() + self.window.len())
            && are_axes(&self.collapsed, rank)
            && are_axes(&self.indexed, rank);
        ensure!(fits, Operator, "its axes do not fit its operands");
        Ok(batch)
    }

    /// For each axis of the operand, the entry of its window axis in `stack`, or else `collapsed`.
    fn of_slice<T: Copy>(&self, stack: &[T], collapsed: T) -> impl Iterator<Item = T> {
        let mut window = self.window.iter();
        (0..self.window.len() + self.collapsed.len()).map(move |axis| {
            if self.collapsed.contains(&axis) {
                collapsed
            } else {
                stack[*window.next().expect("the counts were checked")]
            }
        })
    }
}

fn without<T: Copy>(entries: &[T], axes: &[usize]) -> impl Iterator<Item = T> {
    (0..entries.len())
        .filter(|axis| !axes.contains(axis))
        .map(|axis| entries[axis])
}

/// Finds each slice in the operand and in the stack.
struct Slices {
    batch: Shape,
    indices: Integers,
    index_strides: Strides,
    vector_stride: usize,
    indexed: Shape,
    batch_strides: Strides,
    /// The rest have an entry for each axis of the operand. Strides are in bytes.
    operand: Shape,
    operand_strides: Strides,
    window_strides: Strides,
}

impl Slices {
    fn new(axes: &Axes, node: &Node, stack: &[usize]) -> Self {
        let unit = element_size(node.dtype(0));
        let index_strides = strides(node.shape(1), 1);
        let stack_strides = strides(stack, unit);
        Self {
            batch: without(stack, &axes.window).collect(),
            indices: node.indices(1),
            index_strides: without(&index_strides, &[axes.vector]).collect(),
            vector_stride: index_strides.get(axes.vector).copied().unwrap_or(0) as usize,
            indexed: axes.indexed.clone(),
            batch_strides: without(&stack_strides, &axes.window).collect(),
            operand: node.shape(0).into(),
            operand_strides: strides(node.shape(0), unit),
            window_strides: axes.of_slice(&stack_strides, 0).collect(),
        }
    }

    /// Each indexed axis, with the index at which the slice starts on it.
    fn start(&self, x: Args, slice: usize) -> impl Iterator<Item = (usize, i64)> {
        let first = offset(slice, &self.batch, &self.index_strides);
        let axes = self.indexed.iter().enumerate();
        axes.map(move |(at, &axis)| (axis, self.indices.at(x, first + at * self.vector_stride)))
    }

    fn in_stack(&self, slice: usize) -> usize {
        offset(slice, &self.batch, &self.batch_strides)
    }
}

/// `(x, indices)`. A start is clamped so that its slice fits.
pub(super) struct Gather {
    axes: Axes,
    sizes: Shape,
}

impl Gather {
    pub fn new(options: &HloGatherOptions) -> Result<Self> {
        Ok(Self {
            axes: Axes::new(
                &options.window_axes,
                &options.collapsed_axes,
                &options.indexed_axes,
                options.vector_axis,
            )?,
            sizes: sizes(&options.sizes, 0)?,
        })
    }
}

impl ForeignKernel for Gather {
    fn name(&self) -> &'static str {
        "STABLEHLO_GATHER"
    }

    fn prepare(&self, node: &mut Node) -> Result<Kernel> {
        let mut stack = self.axes.batch(node)?;
        let sizes = self.sizes.clone();
        let fits = sizes.len() == node.shape(0).len()
            && sizes
                .iter()
                .zip(node.shape(0))
                .all(|(part, whole)| part <= whole)
            && self.axes.collapsed.iter().all(|&axis| sizes[axis] == 1);
        ensure!(fits, Operator, "its slices do not fit its operand");

        for (&axis, size) in self
            .axes
            .window
            .iter()
            .zip(without(&sizes, &self.axes.collapsed))
        {
            stack.insert(axis, size);
        }
        node.results.push(Layout::new(node.dtype(0), &stack)?);
        if stack.contains(&0) {
            return Kernel::nothing();
        }

        let slices = Slices::new(&self.axes, node, &stack);
        let walk = Walk::new(
            &sizes,
            &slices.operand_strides,
            &slices.window_strides,
            node.element_size(),
        );
        Kernel::of(move |x, y| {
            for slice in 0..count(&slices.batch) {
                let mut from = 0;
                for (axis, index) in slices.start(x, slice) {
                    let last = slices.operand[axis] - sizes[axis];
                    from += index.clamp(0, last as i64) as usize
                        * slices.operand_strides[axis] as usize;
                }
                walk.copy(x.bytes(0), from, y, slices.in_stack(slice));
            }
            Ok(())
        })
    }
}

/// `(x, indices, updates)`. An element that falls outside of `x` is dropped.
pub(super) struct Scatter {
    axes: Axes,
    /// Without one, an update replaces the old element.
    combiner: Option<Combiner>,
}

impl Scatter {
    pub fn new(options: &HloScatterOptions, combiner: Option<Combiner>) -> Result<Self> {
        let axes = Axes::new(
            &options.window_axes,
            &options.collapsed_axes,
            &options.indexed_axes,
            options.vector_axis,
        )?;
        Ok(Self { axes, combiner })
    }
}

impl ForeignKernel for Scatter {
    fn name(&self) -> &'static str {
        "STABLEHLO_SCATTER"
    }

    fn updates(&self) -> bool {
        true
    }

    fn prepare(&self, node: &mut Node) -> Result<Kernel> {
        let batch = self.axes.batch(node)?;
        let stack = node.shape(2);
        let fits = stack.len() == batch.len() + self.axes.window.len()
            && without(stack, &self.axes.window).eq(batch);
        ensure!(fits, Operator, "its updates do not fit its indices");

        node.results
            .push(Layout::new(node.dtype(0), node.shape(0))?);
        if node.count(0) == 0 || node.count(2) == 0 {
            return Kernel::updating(|_, _| Ok(()));
        }
        let sizes: Shape = self.axes.of_slice(stack, 1).collect();
        let fits = sizes
            .iter()
            .zip(node.shape(0))
            .all(|(part, whole)| part <= whole);
        ensure!(fits, Operator, "its slices do not fit its operand");

        let slices = Slices::new(&self.axes, node, stack);
        let function = self
            .combiner
            .as_ref()
            .map(|combiner| combiner.function(node))
            .transpose()?;
        let unit = node.element_size();
        let mut inside = sizes.clone();

        Kernel::updating(move |x, y| {
            let updates = x.bytes(2);
            'slices: for slice in 0..count(&slices.batch) {
                let mut from = slices.in_stack(slice);
                let mut to = 0;
                for (axis, index) in slices.start(x, slice) {
                    let first = index.max(0);
                    let end = index
                        .saturating_add(sizes[axis] as i64)
                        .min(slices.operand[axis] as i64);
                    if first >= end {
                        continue 'slices;
                    }
                    inside[axis] = (end - first) as usize;
                    from += (first - index) as usize * slices.window_strides[axis] as usize;
                    to += first as usize * slices.operand_strides[axis] as usize;
                }

                let Some(function) = &function else {
                    Walk::new(
                        &inside,
                        &slices.window_strides,
                        &slices.operand_strides,
                        unit,
                    )
                    .copy(updates, from, y, to);
                    continue;
                };
                let axes = walk::axes(&inside, &slices.window_strides, &slices.operand_strides);
                walk::for_each_offset(&axes, (from, to), &mut |from, to| {
                    combine(&**function, &mut y[to..][..unit], &updates[from..][..unit])
                        .expect("no combiner fails");
                });
                x.workers.poll_seldom(slice)?;
            }
            Ok(())
        })
    }
}
