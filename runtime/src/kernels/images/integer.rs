//! CONV_2D with weights of one byte, as a product whose rows are copies of the windows.

use super::geometry::Geometry;
use crate::error::{Result, ensure};
use crate::kernels::product::integer::{Gather, Source, product};
use crate::kernels::{Kernel, Node};

pub fn integer_convolution(node: &Node) -> Result<Kernel> {
    let ([batch, _, _, depth], [_, height, width, group_depth]) = (node.dims(0), node.dims(1));
    let geometry = Geometry::new(node.op, node.shape(0), node.result(), &[height, width])?;
    ensure!(depth > 0 && group_depth > 0, Operator, "its input has no channels");
    let ([_, h, w], groups) = (geometry.0, depth / group_depth);
    let gather: Option<Gather> = if geometry.0.iter().all(|slide| slide.taps == 1 && slide.stride == 1) {
        None
    } else if groups == 1 && w.dilation == 1 {
        // The taps along a row are adjacent in the input too.
        Some(Box::new(move |input, zero, pixel, window| {
            let (line, x) = (pixel / w.positions, pixel % w.positions);
            let (image, y) = (line / h.positions, line % h.positions);
            let (rows, columns) = (h.inside(y), w.inside(x));
            if rows.len() < h.taps || columns.len() < w.taps {
                window.fill(zero);
            }
            for tap in rows.filter(|_| !columns.is_empty()) {
                let source = (image * h.size + h.index(y, tap)) * w.size + w.index(x, columns.start);
                window[(tap * w.taps + columns.start) * depth..][..columns.len() * depth]
                    .copy_from_slice(&input[source * depth..][..columns.len() * depth]);
            }
        }))
    } else {
        Some(Box::new(move |input, zero, pixel, window| {
            window.fill(zero);
            geometry.for_each_tap(pixel, |tap, source| {
                for (group, part) in input[source * depth..][..depth].chunks_exact(group_depth).enumerate() {
                    window[(group * height * width + tap) * group_depth..][..group_depth]
                        .copy_from_slice(part);
                }
            });
        }))
    };
    // Windows that overlap need one scale.
    let entries = if gather.is_some() { batch } else { batch * h.positions * w.positions };
    product(node, Source { entries, groups, gather })
}
