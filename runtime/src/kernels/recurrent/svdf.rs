//! SVDF: each filter remembers its last responses to the input, and a unit weighs those of a few
//! filters.

use bytemuck::Pod;
use tflconv_schema::Op;

use crate::buffer::cast_mut;
use crate::error::{Result, ensure};
use crate::kernels::{Args, Kernel, Node};

const FEATURE_WEIGHTS: usize = 1;
const TIME_WEIGHTS: usize = 2;
const BIAS: usize = 3;

#[derive(Clone, Copy)]
struct Layer {
    depth: usize,
    filters: usize,
    memory: usize,
    units: usize,
}

impl Layer {
    fn new(node: &Node) -> Result<Self> {
        let [batch, _] = node.dims(0);
        let [filters, depth] = node.dims(FEATURE_WEIGHTS);
        let memory = node.shape(TIME_WEIGHTS).last().copied().unwrap_or(0);
        let fits =
            node.shape(TIME_WEIGHTS) == [filters, memory] && memory > 0 && depth > 0 && filters > 0;
        ensure!(
            fits,
            Operator,
            "its time weights do not fit {filters} filters"
        );

        let holds_batch = node.states[0].count() == batch.saturating_mul(filters * memory);
        ensure!(
            holds_batch,
            Operator,
            "its state does not fit a batch of {batch}"
        );
        Ok(Self {
            depth,
            filters,
            memory,
            units: node.result()[1],
        })
    }

    /// `respond(weights, input)` is what a filter remembers, and `weigh(unit, weights, memories)` a
    /// result.
    fn run<T: Pod, S: Pod>(
        self,
        x: Args,
        [results, state]: [&mut [u8]; 2],
        respond: impl Fn(&[T], &[T]) -> S,
        weigh: impl Fn(usize, &[S], &[S]) -> T,
    ) -> Result {
        let Self {
            depth,
            filters,
            memory,
            units,
        } = self;

        let span = filters / units * memory;
        let states = cast_mut::<S>(state).chunks_exact_mut(filters * memory);
        let entries = x.get::<T>(0).chunks_exact(depth).zip(states);
        for ((input, state), results) in entries.zip(cast_mut(results).chunks_exact_mut(units)) {
            // Each filter's oldest memory moves into the last slot of the filter before, and is
            // overwritten there.
            state.copy_within(1.., 0);
            let features = x.get(FEATURE_WEIGHTS).chunks_exact(depth);
            for (memories, weights) in state.chunks_exact_mut(memory).zip(features) {
                memories[memory - 1] = respond(weights, input);
            }

            for (unit, result) in results.iter_mut().enumerate() {
                *result = weigh(
                    unit,
                    &x.get(TIME_WEIGHTS)[unit * span..][..span],
                    &state[unit * span..],
                );
            }
            x.workers.poll()?;
        }
        Ok(())
    }
}

pub fn svdf(node: &Node) -> Result<Kernel> {
    let &Op::Svdf { activation, .. } = node.op else {
        unreachable!()
    };
    let activation = super::activation_function(node, activation)?;
    let layer = Layer::new(node)?;
    let mut sums = node.scratch::<f32>(node.results[0].count())?;
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();

    Kernel::of_many(move |x, y| {
        let bias = |unit: usize| x.get(BIAS).get(unit).copied().unwrap_or(0.0);
        layer.run(x, [&mut sums, y[1]], dot, |unit, weights, memories| {
            dot(weights, memories) + bias(unit)
        })?;
        activation.apply([&sums, &[], &[]], y[0])
    })
}

/// As in LiteRT, only the range of the result does the work of the activation.
#[cfg(feature = "quantized")]
pub fn integer_svdf(node: &Node) -> Result<Kernel> {
    use super::dot;
    use crate::kernels::quantized::Scaling;
    use crate::kernels::quantized::fixed_point::{Factor, saturate};

    let layer = Layer::new(node)?;
    let input = node.scaling(0)?;
    let state = Scaling::per_tensor(node.internals[0])?;
    let result = Scaling::per_tensor(node.quantization)?;

    let to_state =
        Factor::new((input.scale * node.scaling(FEATURE_WEIGHTS)?.scale / state.scale).into());
    let to_result =
        Factor::new((state.scale * node.scaling(TIME_WEIGHTS)?.scale / result.scale).into());

    Kernel::of_many(move |x, y| {
        let [results, state] = y else {
            unreachable!("there is one state")
        };
        let respond =
            |weights: &[i8], x: &[i8]| saturate(to_state.apply(dot(weights, x, input.zero as i16)));
        layer.run(x, [results, state], respond, |unit, weights, memories| {
            let sum =
                dot(weights, memories, 0).wrapping_add(x.get(BIAS).get(unit).copied().unwrap_or(0));
            to_result
                .apply(sum)
                .saturating_add(result.zero)
                .clamp(-128, 127) as i8
        })
    })
}
