//! Convolutions of every kind, and their reference kernels.

use tflconv_schema::Op;

use super::geometry::Geometry;
use crate::buffer::cast_mut;
use crate::error::Result;
use crate::kernels::elementwise::bounds;
use crate::kernels::product::{Finish, Multiplier, Product};
use crate::kernels::{Kernel, Node};
use crate::workers::Rows;

#[derive(Clone, Copy)]
pub(super) struct Convolution {
    pub geometry: Geometry,
    /// The channels of the input, and of the result.
    pub depth: usize,
    pub channels: usize,
    /// The input channels that one result channel reads.
    pub group_depth: usize,
    /// The filter's strides for a result channel, a tap and an input channel.
    pub filter_strides: [usize; 3],
    pub bounds: [f32; 2],
}

/// CONV_2D, CONV_3D and DEPTHWISE_CONV_2D.
pub fn convolution(node: &Node) -> Result<Kernel> {
    let convolution = Convolution::new(node)?;
    let is_depthwise =
        matches!(node.op, Op::DepthwiseConv2d { .. }) && convolution.depth == convolution.channels;

    match node.resources.simd {
        // The vector kernels divide by sizes of the input.
        _ if node.count(0) == 0 => convolution.plain(),
        Some(simd) if is_depthwise => convolution.depthwise(node, simd),
        Some(simd) if convolution.suits_winograd(node) => convolution.winograd(node, simd),
        Some(simd) if !convolution.is_mostly_padding() => convolution.as_product(node, simd),
        _ => convolution.plain(),
    }
}

impl Convolution {
    pub fn new(node: &Node) -> Result<Self> {
        let input = node.shape(0);
        let filter = node.shape(1);
        let result = node.result();
        let depth = input[input.len() - 1];
        let channels = result[result.len() - 1];

        let (taps, group_depth, filter_strides) = match node.op {
            Op::Conv2d { .. } => (
                &filter[1..3],
                filter[3],
                [node.count(1) / channels, filter[3], 1],
            ),
            Op::DepthwiseConv2d { .. } => (&filter[1..3], 1, [1, channels, 0]),
            Op::Conv3d { .. } => (&filter[..3], depth, [1, depth * channels, channels]),
            _ => unreachable!("the table sends no other operator here"),
        };

        let geometry = Geometry::new(node.op, input, result, taps)?;
        Ok(Self {
            geometry,
            depth,
            channels,
            group_depth,
            filter_strides,
            bounds: bounds(node.op)?,
        })
    }

    fn plain(self) -> Result<Kernel> {
        let Self {
            geometry,
            depth,
            channels,
            group_depth,
            bounds,
            ..
        } = self;
        let [channel_stride, tap_stride, depth_stride] = self.filter_strides;
        let group_channels = channels / depth.checked_div(group_depth).unwrap_or(1);
        let rows = Rows::new(channels, geometry.taps().saturating_mul(group_depth));

        Kernel::of(move |x, y: &mut [f32]| {
            let input = x.get::<f32>(0);
            let filter = x.get::<f32>(1);
            x.workers.for_rows(y, rows, &|first, y| {
                for (pixel, y) in (first..).zip(y.chunks_exact_mut(channels)) {
                    y.fill(0.0);
                    if group_depth > 0 {
                        geometry.for_each_tap(pixel, |tap, source| {
                            for (channel, y) in y.iter_mut().enumerate() {
                                let group = &input
                                    [source * depth + channel / group_channels * group_depth..];
                                let weights =
                                    &filter[channel * channel_stride + tap * tap_stride..];
                                for k in 0..group_depth {
                                    *y += group[k] * weights[k * depth_stride];
                                }
                            }
                        });
                    }
                    Finish::new(x.get(2), bounds).apply(y);
                }
            })
        })
    }
}

/// TRANSPOSE_CONV and CONV_3D_TRANSPOSE: each input pixel is a product, added to the pixels of its
/// window.
pub fn transposed_convolution(node: &Node) -> Result<Kernel> {
    /// Input pixels that are multiplied at once.
    const BLOCK: usize = 48;

    let filter = node.shape(1);
    let input = node.shape(2);
    let result = node.result();
    let depth = input[input.len() - 1];
    let channels = result[result.len() - 1];

    // The windows are those of the forward convolution, from the result to the input.
    let is_flat = filter.len() == 4;
    let geometry = Geometry::new(
        node.op,
        result,
        input,
        if is_flat { &filter[1..3] } else { &filter[..3] },
    )?;
    let columns = geometry.taps() * channels;
    let bounds = bounds(node.op)?;
    let (channel_stride, tap_stride) = if is_flat {
        (geometry.taps(), 1)
    } else {
        (1, channels)
    };

    let pixels = node.count(2).checked_div(depth).unwrap_or(0);
    let multiplier =
        |rows: usize| Multiplier::new(node, Product::dense(rows.max(1), [columns, depth]), Some(1));
    let mut multipliers = [multiplier(pixels % BLOCK)?, multiplier(BLOCK)?];
    let mut scratch = node.scratch::<f32>(columns.saturating_mul(BLOCK))?;

    Kernel::of(move |x, y: &mut [f32]| {
        y.fill(0.0);
        for first in (0..pixels).step_by(BLOCK) {
            let rows = BLOCK.min(pixels - first);
            let block = &x.get(2)[first * depth..][..rows * depth];
            let products = &mut cast_mut(&mut scratch)[..rows * columns];
            multipliers[rows / BLOCK].run(block, x.get(1), Finish::NOTHING, products, x.workers)?;

            for (pixel, products) in (first..).zip(products.chunks_exact(columns)) {
                geometry.for_each_tap(pixel, |tap, target| {
                    let terms = products[tap * tap_stride..].iter().step_by(channel_stride);
                    for (y, term) in y[target * channels..][..channels].iter_mut().zip(terms) {
                        *y += term;
                    }
                });
            }
            x.workers.poll()?;
        }

        Finish::new(x.get(3), bounds).apply(y);
        Ok(())
    })
}
