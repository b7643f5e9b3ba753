//! Random bits from a state that the model carries: a key, a counter, and for Philox perhaps a stream.

use tflconv_schema::DType;
use tflconv_schema::model::Tensor;

use crate::buffer::cast_mut;
use crate::error::{Result, ensure};
use crate::kernels::random::Philox;
use crate::kernels::{ForeignKernel, Kernel, Node};
use crate::tensor::Layout;

pub(super) struct RandomBits {
    is_threefry: bool,
    /// Only the declaration tells how many bits are wanted.
    bits: Layout,
}

impl RandomBits {
    pub fn new(algorithm: i8, state: &Tensor, bits: &Tensor) -> Result<Self> {
        let fits = state.dtype == DType::U64
            && matches!(
                bits.dtype,
                DType::I32 | DType::U32 | DType::I64 | DType::U64
            )
            && (0..=2).contains(&algorithm);
        ensure!(
            fits,
            Unsupported,
            "its algorithm or its types are not supported"
        );
        Ok(Self {
            is_threefry: algorithm == 2,
            bits: Layout::new(bits.dtype, &bits.shape)?,
        })
    }
}

impl ForeignKernel for RandomBits {
    fn name(&self) -> &'static str {
        "STABLEHLO_RNG_BIT_GENERATOR"
    }

    fn prepare(&self, node: &mut Node) -> Result<Kernel> {
        let is_threefry = self.is_threefry;
        let fits = node.shape(0) == [2] || node.shape(0) == [3] && !is_threefry;
        ensure!(fits, Operator, "its state has the wrong shape");
        node.results.push(Layout::new(DType::U64, node.shape(0))?);
        node.results.push(self.bits.clone());

        Kernel::of_many(move |x, y| {
            let state = x.get::<u64>(0);
            let key = state[0];
            let philox = Philox {
                key,
                stream: state.get(2).copied().unwrap_or(key),
            };

            let mut counter = state[1];
            for block in cast_mut::<u32>(y[1]).chunks_mut(if is_threefry { 2 } else { 4 }) {
                if is_threefry {
                    block.copy_from_slice(&threefry(key, counter)[..block.len()]);
                } else {
                    block.copy_from_slice(&philox.block(counter)[..block.len()]);
                }
                counter = counter.wrapping_add(1);
            }

            y[0].copy_from_slice(x.bytes(0));
            cast_mut(y[0])[1] = counter;
            Ok(())
        })
    }
}

/// Threefry 2x32 with 20 rounds, whose constants define it.
fn threefry(key: u64, counter: u64) -> [u32; 2] {
    let [low, high]: [u32; 2] = bytemuck::cast(key);
    let keys = [low, high, low ^ high ^ 0x1BD1_1BDA];
    let [mut a, mut b]: [u32; 2] = bytemuck::cast(counter);

    for group in 0..=5 {
        a = a.wrapping_add(keys[group % 3]);
        b = b
            .wrapping_add(keys[(group + 1) % 3])
            .wrapping_add(group as u32);
        if group < 5 {
            for distance in [[13, 15, 26, 6], [17, 29, 16, 24]][group % 2] {
                a = a.wrapping_add(b);
                b = b.rotate_left(distance) ^ a;
            }
        }
    }
    [a, b]
}
