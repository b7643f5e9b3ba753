//! Padding that also crops and spreads, and reductions of the windows of a tensor that is so padded.

use tflconv_schema::foreign::{HloPadOptions, HloWindowOptions};

use super::arithmetic::Combiner;
use super::{numbers, sizes};
use crate::error::{Result, ensure};
use crate::kernels::walk::{self, Strides, Walk, strides};
use crate::kernels::{Args, ForeignKernel, Kernel, Node};
use crate::tensor::{Layout, Shape, element_size};

/// For each axis: the elements before and after, which crop if negative, and the step between the operand's.
pub(super) struct Pad(Vec<[i64; 3]>);

/// Pads operand 0 with operand 1.
struct Padder {
    layout: Layout,
    /// What is left of the operand, with its offsets there and in the result.
    kept: Option<(Walk, usize, usize)>,
}

impl Pad {
    pub fn new(options: &HloPadOptions) -> Result<Self> {
        let low = numbers(&options.low, i32::MIN)?;
        let high = numbers(&options.high, i32::MIN)?;
        let interior = numbers(&options.interior, 0)?;
        ensure!(
            low.len() == high.len() && low.len() == interior.len(),
            InvalidModel,
            "its options differ in length"
        );
        Ok(Self(
            (0..low.len())
                .map(|axis| [low[axis], high[axis], interior[axis] + 1])
                .collect(),
        ))
    }

    fn padder(&self, node: &Node) -> Result<Padder> {
        let shape = node.shape(0);
        let fits = shape.len() == self.0.len()
            && node.count(1) == 1
            && shape.iter().all(|&size| size <= i32::MAX as usize);
        ensure!(
            fits,
            Operator,
            "it takes a tensor of rank {} and a scalar",
            self.0.len()
        );

        let mut padded = Shape::new();
        for (&size, &[low, high, step]) in shape.iter().zip(&self.0) {
            let total = low + high + ((size as i64 - 1) * step + 1).max(0);
            ensure!(
                (0..=i32::MAX.into()).contains(&total),
                Operator,
                "padding gives the size {total}"
            );
            padded.push(total as usize);
        }
        let layout = Layout::new(node.dtype(0), &padded)?;

        let unit = element_size(layout.dtype);
        let from = strides(shape, unit);
        let mut to = strides(&padded, unit);
        let mut counts = Shape::new();
        let mut offsets = (0, 0);
        for (axis, &[low, _, step]) in self.0.iter().enumerate() {
            // Element `i` goes to `low + i * step`. This many go before a position.
            let before = |position: usize| {
                ((position as i64 - low + step - 1) / step).clamp(0, shape[axis] as i64)
            };
            let first = before(0);
            let count = before(padded[axis]) - first;
            if count == 0 {
                return Ok(Padder { layout, kept: None });
            }

            offsets.0 += first as usize * from[axis] as usize;
            offsets.1 += (low + first * step) as usize * to[axis] as usize;
            counts.push(count as usize);
            if count > 1 {
                to[axis] *= step as isize;
            }
        }
        Ok(Padder {
            layout,
            kept: Some((Walk::new(&counts, &from, &to, unit), offsets.0, offsets.1)),
        })
    }
}

impl Padder {
    fn run(&self, x: Args, y: &mut [u8]) {
        walk::fill(y, x.bytes(1));
        if let Some((walk, from, to)) = &self.kept {
            walk.copy(x.bytes(0), *from, y, *to);
        }
    }
}

impl ForeignKernel for Pad {
    fn name(&self) -> &'static str {
        "STABLEHLO_PAD"
    }

    fn prepare(&self, node: &mut Node) -> Result<Kernel> {
        let padder = self.padder(node)?;
        node.results.push(padder.layout.clone());
        Kernel::of(move |x, y| {
            padder.run(x, y);
            Ok(())
        })
    }
}

/// `(x, initial value)`, which is also what it is padded with.
pub(super) struct Reduction {
    pad: Pad,
    taps: Shape,
    strides: Shape,
    dilations: Shape,
    combiner: Combiner,
}

impl Reduction {
    pub fn new(options: &HloWindowOptions, combiner: Combiner) -> Result<Self> {
        let taps = sizes(&options.sizes, 1)?;
        let rank = taps.len();

        // A list that is left out has its default for each axis.
        let list = |given: &[i64], length: usize, least: i32, default: i64| {
            ensure!(
                [0, length].contains(&given.len()),
                InvalidModel,
                "its options differ in length"
            );
            let mut list = numbers(given, least)?;
            list.resize(length, default);
            Ok(list)
        };
        let margins = list(&options.padding, 2 * rank, i32::MIN, 0)?;
        let steps = list(&options.base_dilations, rank, 1, 1)?;

        Ok(Self {
            pad: Pad((0..rank)
                .map(|axis| [margins[2 * axis], margins[2 * axis + 1], steps[axis]])
                .collect()),
            strides: sizes(&list(&options.strides, rank, 1, 1)?, 1)?,
            dilations: sizes(&list(&options.dilations, rank, 1, 1)?, 1)?,
            taps,
            combiner,
        })
    }
}

impl ForeignKernel for Reduction {
    fn name(&self) -> &'static str {
        "STABLEHLO_REDUCE_WINDOW"
    }

    fn prepare(&self, node: &mut Node) -> Result<Kernel> {
        let padder = self.pad.padder(node)?;
        let Layout {
            dtype,
            shape: padded,
        } = &padder.layout;

        let mut positions = Shape::new();
        for (axis, &size) in padded.iter().enumerate() {
            let reach = (self.taps[axis] - 1).saturating_mul(self.dilations[axis]);
            positions.push(size.saturating_sub(reach).div_ceil(self.strides[axis]));
        }
        node.results.push(Layout::new(*dtype, &positions)?);
        if positions.contains(&0) {
            return Kernel::nothing();
        }

        // A step that is longer than its axis is never taken.
        let unit = element_size(*dtype);
        let scaled = |steps: &[usize]| -> Strides {
            let axes = strides(padded, unit).into_iter().zip(steps).zip(padded);
            axes.map(|((stride, &step), &size)| stride * step.min(size) as isize)
                .collect()
        };
        let of_all_windows = Walk::gathering(&positions, &scaled(&self.strides), unit);
        let tap_strides = scaled(&self.dilations);
        let taps = self.taps.clone();

        let function = self.combiner.function(node)?;
        let mut source = node.scratch::<u8>(padder.layout.byte_count())?;
        let mut terms = node.scratch::<u8>(node.results[0].byte_count())?;
        let mut so_far = node.scratch::<u8>(terms.len())?;

        // One tap of all windows at a time, so that the function runs on whole rows.
        Kernel::of(move |x, y: &mut [u8]| {
            padder.run(x, &mut source);
            walk::fill(y, x.bytes(1));
            for tap in 0..taps.iter().product() {
                of_all_windows.copy(
                    &source,
                    super::offset(tap, &taps, &tap_strides),
                    &mut terms,
                    0,
                );
                so_far.copy_from_slice(y);
                function.apply([&so_far, &terms, &[]], y)?;
                x.workers.poll()?;
            }
            Ok(())
        })
    }
}
