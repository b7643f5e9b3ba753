//! Fourier transforms. The format allows only powers of two, for which a radix-2 loop is all it
//! takes.

use super::{Kernel, Node};
use crate::buffer::{cast, cast_mut};
use crate::error::{Result, ensure};

type Complex = [f64; 2];

/// Transforms `line` in place. `roots` is the first half of the roots of unity of a length at least
/// as great.
fn transform(line: &mut [Complex], roots: &[Complex]) {
    let length = line.len();

    // In bit-reversed order, each stage combines neighbouring blocks.
    for index in 1..length {
        let mirrored = index.reverse_bits() >> (usize::BITS - length.ilog2());
        if index < mirrored {
            line.swap(index, mirrored);
        }
    }

    for half in (0..length.ilog2()).map(|stage| 1 << stage) {
        for block in line.chunks_exact_mut(2 * half) {
            let (evens, odds) = block.split_at_mut(half);
            for ((even, odd), [cos, sin]) in evens
                .iter_mut()
                .zip(odds)
                .zip(roots.iter().step_by(roots.len() / half))
            {
                let turned = [odd[0] * cos - odd[1] * sin, odd[0] * sin + odd[1] * cos];
                (*even, *odd) = (
                    [even[0] + turned[0], even[1] + turned[1]],
                    [even[0] - turned[0], even[1] - turned[1]],
                );
            }
        }
    }
}

/// The input is cropped, or padded with zeros, to the lengths.
pub fn rfft2d(node: &Node) -> Result<Kernel> {
    let lengths = node.consult_integers(1);
    let is_valid = |&length: &i64| length > 0 && (length as u64).is_power_of_two();
    ensure!(
        lengths.iter().all(is_valid),
        Unsupported,
        "the lengths {lengths:?} are not powers of two"
    );

    let height = lengths[0] as usize;
    let width = lengths[1] as usize;
    let &[.., rows, columns] = node.shape(0) else {
        unreachable!("the shape rule demands two axes")
    };
    let bins = width / 2 + 1;
    let longest = height.max(width);

    let mut line = node.scratch::<Complex>(longest)?;
    let mut roots = node.scratch::<Complex>(longest / 2)?;
    for (index, root) in cast_mut::<Complex>(&mut roots).iter_mut().enumerate() {
        let (sin, cos) = libm::sincos(-std::f64::consts::TAU * index as f64 / longest as f64);
        *root = [cos, sin];
    }

    Kernel::of(move |x, y: &mut [[f32; 2]]| {
        let line = cast_mut::<Complex>(&mut line);
        let roots = cast(&roots);
        for (image, y) in y.chunks_exact_mut(height * bins).enumerate() {
            // Along the rows, and then along the columns of what that gives.
            for (row, y) in y.chunks_exact_mut(bins).enumerate() {
                let input = if row < rows {
                    &x.get::<f32>(0)[(image * rows + row) * columns..][..columns]
                } else {
                    &[]
                };
                line[..width].fill([0.0; 2]);
                for (point, &x) in line[..width].iter_mut().zip(input) {
                    point[0] = x.into();
                }
                transform(&mut line[..width], roots);
                for (y, point) in y.iter_mut().zip(&*line) {
                    *y = point.map(|part| part as f32);
                }
            }

            for bin in (0..bins).filter(|_| height > 1) {
                for (point, y) in line.iter_mut().zip(y[bin..].iter().step_by(bins)) {
                    *point = y.map(f64::from);
                }
                transform(&mut line[..height], roots);
                for (y, point) in y[bin..].iter_mut().step_by(bins).zip(&*line) {
                    *y = point.map(|part| part as f32);
                }
            }
            x.workers.poll_seldom(image)?;
        }
        Ok(())
    })
}
