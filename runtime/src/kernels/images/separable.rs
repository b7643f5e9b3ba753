//! A depthwise convolution together with the 1 by 1 ones before and after it, a line at a time.
//!
//! The images between them have several times the channels of those at the ends, and would not fit
//! the cache. Only the lines under the window exist here, in a ring.

use tflconv_schema::Op;

use super::convolution::Convolution;
use super::depthwise::Line;
use crate::buffer::{Buffer, cast, cast_mut};
use crate::error::Result;
use crate::kernels::group::Parts;
use crate::kernels::product::Pointwise;
use crate::kernels::spaces::Spaces;
use crate::kernels::{Args, Kernel};
use crate::simd::Simd;

struct Separable {
    expansion: Option<Pointwise>,
    depthwise: Convolution,
    projection: Option<Pointwise>,
    /// Operands of the group.
    input: usize,
    filter: usize,
    bias: Option<usize>,
    /// The floats in a line of the input, and in one of the result.
    widths: [usize; 2],
    ring_lines: usize,
    zeros: Buffer,
    /// For the ring, and for a line of the depthwise result.
    spaces: Spaces<2>,
    simd: Option<Simd>,
}

/// `None` if the shapes are not those of such a block.
pub(crate) fn separable(parts: &Parts) -> Result<Option<Kernel>> {
    let node = parts.node;
    let middle = usize::from(!matches!(parts.op(0), Op::DepthwiseConv2d { .. }));
    let depthwise = parts.with_node(middle, &[], Convolution::new)?;
    let [_, h, w] = depthwise.geometry.0;
    if depthwise.depth != depthwise.channels || h.dilation != 1 {
        return Ok(None);
    }

    let mut ends = [None, None];
    let members = [(0, w.size), (middle + 1, w.positions)];
    for (end, (member, pixels)) in ends.iter_mut().zip(members) {
        if member != middle && member < parts.count() {
            *end = Pointwise::new(parts, member, Some(pixels))?;
            if end.is_none() {
                return Ok(None);
            }
        }
    }

    let [expansion, projection] = ends;
    let input = parts.arguments(0)[0];
    let ring_lines = h.taps.next_power_of_two();
    let lines = [
        ring_lines * usize::from(expansion.is_some()) * w.size,
        w.positions,
    ];
    let block = Separable {
        expansion,
        depthwise,
        projection,
        input,
        filter: parts.arguments(middle)[1],
        bias: parts.arguments(middle).get(2).copied(),
        widths: [
            w.size * parts.layout(input).shape[3],
            w.positions * parts.result(parts.count() - 1).shape[3],
        ],
        ring_lines,
        zeros: node.scratch::<f32>(w.size * depthwise.channels)?,
        spaces: Spaces::new(
            node,
            lines.map(|pixels| pixels.saturating_mul(4 * depthwise.channels)),
        )?,
        simd: node.resources.simd,
    };

    let kernel = Kernel::of(move |x, y: &mut [f32]| {
        // Each thread takes a band of lines, and expands those at its edges once more.
        let band = h.positions.div_ceil(x.workers.count());
        for (image, y) in y
            .chunks_exact_mut(h.positions * block.widths[1])
            .enumerate()
        {
            x.workers.try_parts(y, band * block.widths[1], &|part, y| {
                block
                    .spaces
                    .lend(|spaces| block.lines(x, [image, part * band], spaces.map(cast_mut), y))?
            })?;
        }
        Ok(())
    });
    kernel.map(Some)
}

impl Separable {
    /// The lines of one image from `first` on.
    fn lines(
        &self,
        x: Args,
        [image, first]: [usize; 2],
        [ring, filtered]: [&mut [f32]; 2],
        y: &mut [f32],
    ) -> Result {
        let [_, h, _] = self.depthwise.geometry.0;
        let [input_width, width] = self.widths;
        let input = &x.get(self.input)[image * h.size * input_width..];
        let ring_width = ring.len() / self.ring_lines;

        let mut expanded = 0;
        for (row, y) in (first..).zip(y.chunks_exact_mut(width)) {
            let mut line = Line {
                convolution: &self.depthwise,
                image: input,
                row_mask: usize::MAX,
                zeros: cast(&self.zeros),
                filter: x.get(self.filter),
                bias: self.bias.map(|bias| x.get(bias)).unwrap_or_default(),
                row,
            };

            if let Some(expansion) = &self.expansion {
                for index in h.inside(row).map(|tap| h.index(row, tap)) {
                    if index >= expanded {
                        let target =
                            &mut ring[index % self.ring_lines * ring_width..][..ring_width];
                        expansion.run_rows(
                            x,
                            &input[index * input_width..][..input_width],
                            0,
                            target,
                        )?;
                        expanded = index + 1;
                    }
                }
                line.image = ring;
                line.row_mask = self.ring_lines - 1;
            }

            match &self.projection {
                Some(projection) => {
                    line.compute(self.simd, filtered);
                    projection.run_rows(x, filtered, (image * h.positions + row) * width, y)?;
                }
                None => line.compute(self.simd, y),
            }
            x.workers.poll_seldom(row)?;
        }
        Ok(())
    }
}
