//! Resizing of images, with TensorFlow's three conventions for where a pixel lies.

use tflconv_schema::Op;

use crate::error::{Result, ensure};
use crate::kernels::{Kernel, Node};

/// Maps the result's positions on one axis to the input's.
#[derive(Clone, Copy)]
struct Scale {
    last: usize,
    positions: usize,
    ratio: f32,
    align_corners: bool,
    /// Half a pixel, or nothing.
    shift: f32,
}

impl Scale {
    fn both(node: &Node) -> Result<[Self; 2]> {
        let (Op::ResizeBilinear {
            align_corners,
            half_pixel_centers,
        }
        | Op::ResizeNearestNeighbor {
            align_corners,
            half_pixel_centers,
        }) = *node.op
        else {
            unreachable!()
        };
        ensure!(
            node.count(0) > 0,
            Operator,
            "an empty image cannot be resized"
        );

        Ok([1, 2].map(|axis| {
            let size = node.shape(0)[axis];
            let positions = node.result()[axis];

            // With aligned corners, it is the gaps between the pixels that are scaled.
            let inset = usize::from(align_corners && positions > 1);
            let ratio = (size - inset) as f32 / (positions - inset) as f32;
            Self {
                last: size - 1,
                positions,
                ratio,
                align_corners,
                shift: if half_pixel_centers { 0.5 } else { 0.0 },
            }
        }))
    }

    fn nearest(self, position: usize) -> usize {
        let exact = (position as f32 + self.shift) * self.ratio;
        let rounded = if self.align_corners {
            exact.round()
        } else {
            exact
        };
        (rounded as usize).min(self.last)
    }

    /// The two neighbours, and the weight of the second.
    fn between(self, position: usize) -> ([usize; 2], f32) {
        let exact = (position as f32 + self.shift) * self.ratio - self.shift;
        (
            [exact.floor(), exact.ceil()].map(|index| (index as usize).min(self.last)),
            exact - exact.floor(),
        )
    }
}

pub fn resize_nearest(node: &Node) -> Result<Kernel> {
    let [rows, columns] = Scale::both(node)?;
    let width = node.result()[3] * node.element_size();

    Kernel::of(move |x, y: &mut [u8]| {
        for (line, y) in y.chunks_exact_mut(columns.positions * width).enumerate() {
            let row = line / rows.positions * (rows.last + 1) + rows.nearest(line % rows.positions);
            for (column, y) in y.chunks_exact_mut(width).enumerate() {
                x.workers.poll_seldom(line * columns.positions + column)?;
                y.copy_from_slice(
                    &x.bytes(0)[(row * (columns.last + 1) + columns.nearest(column)) * width..]
                        [..width],
                );
            }
        }
        Ok(())
    })
}

pub fn resize_bilinear(node: &Node) -> Result<Kernel> {
    let [rows, columns] = Scale::both(node)?;
    let channels = node.result()[3];
    let mix = |from: f32, to: f32, weight: f32| from + (to - from) * weight;

    Kernel::of(move |x, y: &mut [f32]| {
        for (line, y) in y.chunks_exact_mut(columns.positions * channels).enumerate() {
            let image = line / rows.positions;
            let (near_rows, down) = rows.between(line % rows.positions);
            for (column, y) in y.chunks_exact_mut(channels).enumerate() {
                x.workers.poll_seldom(line * columns.positions + column)?;
                let (near_columns, across) = columns.between(column);
                let [top, bottom] = near_rows.map(|row| {
                    let first = (image * (rows.last + 1) + row) * (columns.last + 1);
                    near_columns
                        .map(|column| &x.get::<f32>(0)[(first + column) * channels..][..channels])
                });

                for (at, y) in y.iter_mut().enumerate() {
                    *y = mix(
                        mix(top[0][at], top[1][at], across),
                        mix(bottom[0][at], bottom[1][at], across),
                        down,
                    );
                }
            }
        }
        Ok(())
    })
}
