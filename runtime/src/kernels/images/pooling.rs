//! Pooling, which ignores the padding.

use tflconv_schema::Op;

use super::geometry::Geometry;
use crate::error::Result;
use crate::kernels::elementwise::bounds;
use crate::kernels::number::Number;
use crate::kernels::{Kernel, Node};
use crate::simd::widened;
use crate::workers::Rows;

pub fn pool(node: &Node) -> Result<Kernel> {
    match *node.op {
        Op::MaxPool2d {
            window_h, window_w, ..
        } => pooling(
            node,
            [window_h, window_w],
            f32::NEG_INFINITY,
            Number::max,
            |max, _| max,
        ),
        Op::AveragePool2d {
            window_h, window_w, ..
        } => pooling(
            node,
            [window_h, window_w],
            0.0,
            |sum, x| sum + x,
            |sum, count| sum / count,
        ),
        Op::L2Pool2d {
            window_h, window_w, ..
        } => pooling(
            node,
            [window_h, window_w],
            0.0,
            |sum, x| sum + x * x,
            |sum, count| (sum / count).sqrt(),
        ),
        _ => unreachable!(),
    }
}

/// `fold(so far, element)` gathers a window from `start` on, and `finish(gathered, count)` gives
/// its result.
fn pooling(
    node: &Node,
    window: [i32; 2],
    start: f32,
    fold: impl Fn(f32, f32) -> f32 + Send + Sync + 'static,
    finish: impl Fn(f32, f32) -> f32 + Send + Sync + 'static,
) -> Result<Kernel> {
    let geometry = Geometry::new(
        node.op,
        node.shape(0),
        node.result(),
        &window.map(|taps| taps as usize),
    )?;
    let channels = node.result()[3];
    let [low, high] = bounds(node.op)?;
    let simd = node.resources.simd;

    Kernel::of(move |x, y: &mut [f32]| {
        let input = x.get::<f32>(0);
        x.workers
            .for_rows(y, Rows::new(channels, geometry.taps()), &|first, y| {
                widened(
                    simd,
                    #[inline(always)]
                    || {
                        for (pixel, y) in (first..).zip(y.chunks_exact_mut(channels)) {
                            let mut count = 0usize;
                            y.fill(start);
                            geometry.for_each_tap(
                                pixel,
                                #[inline(always)]
                                |_, source| {
                                    for (y, &x) in y.iter_mut().zip(&input[source * channels..]) {
                                        *y = fold(*y, x);
                                    }
                                    count += 1;
                                },
                            );

                            for y in y.iter_mut() {
                                *y = Number::clamp(finish(*y, count as f32), low, high);
                            }
                        }
                    },
                );
            })
    })
}
