//! CONV_2D with weights of one byte, as a product whose rows are copies of the windows.

use super::geometry::Geometry;
use crate::error::{Result, ensure};
use crate::kernels::product::integer::{Gather, Source, product, runs};
use crate::kernels::{Kernel, Node};

pub fn integer_convolution(node: &Node) -> Result<Kernel> {
    let [batch, _, _, depth] = node.dims(0);
    let [_, height, width, group_depth] = node.dims(1);
    let geometry = Geometry::new(node.op, node.shape(0), node.result(), &[height, width])?;
    ensure!(
        depth > 0 && group_depth > 0,
        Operator,
        "its input has no channels"
    );
    let [_, h, w] = geometry.0;
    let groups = depth / group_depth;

    let is_pointwise = geometry
        .0
        .iter()
        .all(|slide| slide.taps == 1 && slide.stride == 1);
    let gather: Option<Gather> = if is_pointwise {
        None
    } else if groups == 1 && w.dilation == 1 {
        Some(Box::new(move |input, zero, first, windows| {
            gather_spans(&geometry, depth, input, zero, first, windows)
        }))
    } else {
        Some(Box::new(move |input, zero, first, windows| {
            windows.fill(zero);
            for (pixel, window) in (first..).zip(windows.chunks_exact_mut(height * width * depth)) {
                geometry.for_each_tap(pixel, |tap, source| {
                    for (group, part) in input[source * depth..][..depth]
                        .chunks_exact(group_depth)
                        .enumerate()
                    {
                        window[(group * height * width + tap) * group_depth..][..group_depth]
                            .copy_from_slice(part);
                    }
                });
            }
        }))
    };
    // Windows that overlap need one scale.
    let entries = if gather.is_some() {
        batch
    } else {
        batch * h.positions * w.positions
    };
    product(
        node,
        Source {
            entries,
            groups,
            gather,
        },
    )
}

/// For windows whose taps along a row are adjacent in the input too.
fn gather_spans(
    geometry: &Geometry,
    depth: usize,
    input: &[i8],
    zero: i8,
    first: usize,
    windows: &mut [i8],
) {
    /// Copying this many bytes is one instruction, so a shorter span takes them, and the next
    /// writes over the rest.
    const SHORT: usize = 16;
    let [_, h, w] = geometry.0;
    let span = w.taps * depth;
    let mut at = 0;

    for (line, pixels) in runs(first..first + windows.len() / (h.taps * span), w.positions) {
        let image = line / h.positions;
        let y = line % h.positions;
        let rows = h.inside(y);
        for x in pixels.map(|pixel| pixel - line * w.positions) {
            let columns = w.inside(x);
            for tap in 0..h.taps {
                let target = &mut windows[at..];
                at += span;
                if !rows.contains(&tap) || columns.is_empty() {
                    target[..span].fill(zero);
                    continue;
                }

                let pixel = (image * h.size + h.index(y, tap)) * w.size + w.index(x, columns.start);
                let source = &input[pixel * depth..];
                if columns.len() < w.taps {
                    target[..span].fill(zero);
                } else if span <= SHORT && source.len().min(target.len()) >= SHORT {
                    target[..SHORT].copy_from_slice(&source[..SHORT]);
                    continue;
                }
                target[columns.start * depth..columns.end * depth]
                    .copy_from_slice(&source[..columns.len() * depth]);
            }
        }
    }
}
