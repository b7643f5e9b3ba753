//! Random numbers from Philox 4x32-10, so that a seeded operator gives the numbers that LiteRT
//! gives.

use tflconv_schema::Op;

use super::number::store_integer;
use super::{Kernel, Node};
use crate::buffer::cast_mut;
use crate::error::{Result, ensure};
use crate::platform::entropy;

/// An operator's stream. Its position is the operator's state, which outlives this kernel.
#[derive(Clone, Copy)]
pub(super) struct Philox {
    pub key: u64,
    pub stream: u64,
}

impl Philox {
    fn new(op: &Op) -> Self {
        match op.seeds().expect("a random operator has seeds") {
            [0, 0] => Self {
                key: entropy(),
                stream: entropy(),
            },
            [seed, seed2] => Self {
                key: seed as u64,
                stream: seed2 as u64,
            },
        }
    }

    pub fn block(self, position: u64) -> [u32; 4] {
        let halves = |word: u64| [word as u32, (word >> 32) as u32];
        let [mut a, mut b] = halves(position);
        let [mut c, mut d] = halves(self.stream);
        let mut key = halves(self.key);

        // The multipliers and the steps of the key are those that define Philox.
        for _ in 0..10 {
            let [low_a, high_a] = halves(u64::from(a) * 0xD251_1F53);
            let [low_c, high_c] = halves(u64::from(c) * 0xCD9E_8D57);
            [a, b, c, d] = [high_c ^ b ^ key[0], low_c, high_a ^ d ^ key[1], low_a];
            key = [
                key[0].wrapping_add(0x9E37_79B9),
                key[1].wrapping_add(0xBB67_AE85),
            ];
        }
        [a, b, c, d]
    }
}

/// Moves the position in `state` on by `blocks`, and returns the old one.
fn advance(state: &mut [u8], blocks: u64) -> u64 {
    let position = &mut cast_mut::<u64>(state)[0];
    std::mem::replace(position, position.wrapping_add(blocks))
}

/// Random bits under the exponent of 1 give a number from 1 to 2.
fn uniform(bits: u32) -> f32 {
    f32::from_bits(1f32.to_bits() | bits & 0x7F_FFFF) - 1.0
}

/// The Box-Muller transform.
fn normal([first, second]: [u32; 2]) -> [f32; 2] {
    let radius = (-2.0 * libm::logf(uniform(first).max(1e-7))).sqrt();
    let (sin, cos) = libm::sincosf(std::f32::consts::TAU * uniform(second));
    [radius * sin, radius * cos]
}

/// RANDOM_UNIFORM and RANDOM_STANDARD_NORMAL.
pub fn sample(node: &Node) -> Result<Kernel> {
    let philox = Philox::new(node.op);
    let is_uniform = matches!(node.op, Op::RandomUniform { .. });
    let blocks = node.results[0].count().div_ceil(4) as u64;

    Kernel::of_many(move |_, y| {
        let first = advance(y[1], blocks);
        for (y, block) in cast_mut::<f32>(y[0]).chunks_mut(4).zip(0..) {
            let bits = philox.block(first.wrapping_add(block));
            let numbers: [f32; 4] = if is_uniform {
                bits.map(uniform)
            } else {
                bytemuck::cast(bytemuck::cast::<_, [_; 2]>(bits).map(normal))
            };
            y.copy_from_slice(&numbers[..y.len()]);
        }
        Ok(())
    })
}

pub fn multinomial(node: &Node) -> Result<Kernel> {
    let [batch, classes] = node.dims(0);
    let samples = node.result()[1];
    ensure!(classes > 0, Operator, "there are no classes to draw from");
    let philox = Philox::new(node.op);
    let size = node.element_size();
    let mut scratch = node.scratch::<f64>(classes)?;

    Kernel::of_many(move |x, y| {
        // TensorFlow reserves far more numbers than it draws.
        let first = advance(
            y[1],
            ((batch * samples.next_multiple_of(4)) as u64).wrapping_mul(512),
        );
        for (row, logits) in x.get::<f32>(0).chunks_exact(classes).enumerate() {
            let max = logits
                .iter()
                .copied()
                .filter(|logit| logit.is_finite())
                .fold(f32::MIN, f32::max);

            let cumulative = cast_mut::<f64>(&mut scratch);
            let mut total = 0.0;
            for (sum, &logit) in cumulative.iter_mut().zip(logits) {
                total += if logit.is_finite() {
                    libm::exp(f64::from(logit) - f64::from(max))
                } else {
                    0.0
                };
                *sum = total;
            }

            // A block of four words makes two doubles, each a point among the running sums.
            for draw in row * samples..(row + 1) * samples {
                let [high, low] = philox
                    .block(first.wrapping_add(draw as u64 / 2))
                    .as_chunks()
                    .0[draw % 2];
                let mantissa = u64::from(high & 0xF_FFFF) << 32 | u64::from(low);
                let point = (f64::from_bits(1f64.to_bits() | mantissa) - 1.0) * total;
                store_integer(
                    y[0],
                    size,
                    draw,
                    cumulative.partition_point(|&sum| sum <= point),
                );
            }
        }
        Ok(())
    })
}
