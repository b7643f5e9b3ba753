//! The fused LSTM on bytes, with a 16-bit cell. Its variants are coupled gates, peepholes and
//! projection.

use super::dot;
use super::layer::Layer;
use super::lstm::{Direction, GateOperands, PROJECTION, PROJECTION_BIAS};
use crate::buffer::cast_mut;
use crate::error::{Result, ensure};
use crate::kernels::quantized::fixed_point::{Factor, ONE, logistic, saturate, shift_down, tanh};
use crate::kernels::quantized::{BYTES, Scaling};
use crate::kernels::{Args, Kernel, Node};
use crate::simd::widened;

/// The binary places of a gate before its activation.
const GATE_POINT: u32 = 12;

/// A matrix, with the factor that takes its products to another scale.
#[derive(Clone, Copy)]
struct Weights {
    operand: usize,
    factor: Factor,
    zero: i16,
}

impl Weights {
    fn new(node: &Node, operand: usize, from: Scaling, to: f32) -> Result<Self> {
        let factor = Factor::new((node.scaling(operand)?.scale * from.scale / to).into());
        Ok(Self {
            operand,
            factor,
            zero: from.zero as i16,
        })
    }

    #[inline(always)]
    fn times(self, x: Args, row: usize, vector: &[i8], bias: usize) -> i32 {
        let weights = &x.get::<i8>(self.operand)[row * vector.len()..][..vector.len()];
        let bias = x.get(bias).get(row).copied().unwrap_or(0);
        self.factor
            .apply(dot(weights, vector, self.zero).wrapping_add(bias))
    }
}

#[derive(Clone, Copy)]
struct Gate {
    from_input: Weights,
    from_state: Weights,
    from_cell: Option<Weights>,
    bias: usize,
}

impl Gate {
    fn new(
        node: &Node,
        gate: usize,
        direction: Direction,
        [state, cell]: [Scaling; 2],
    ) -> Result<Self> {
        let operands = GateOperands::new(node, gate, direction)?;
        let fits = node.shape(operands.input_weights) == [direction.units, depth(node)];
        ensure!(
            fits,
            Operator,
            "the weights of gate {gate} do not fit its input"
        );

        let weights =
            |operand, from| Weights::new(node, operand, from, 1.0 / (1 << GATE_POINT) as f32);
        Ok(Self {
            from_input: weights(operands.input_weights, node.scaling(0)?)?,
            from_state: weights(operands.state_weights, state)?,
            from_cell: node
                .operand(operands.peephole)
                .map(|_| weights(operands.peephole, cell))
                .transpose()?,
            bias: operands.bias,
        })
    }

    /// Each term is rounded, and each partial sum saturates.
    #[inline(always)]
    fn sum(&self, x: Args, unit: usize, [input, state]: [&[i8]; 2], cell: i16) -> i16 {
        let add = |sum: i16, term: i32| saturate(term.saturating_add(sum.into()));
        let sum = saturate(self.from_input.times(x, unit, input, self.bias));
        let sum = add(sum, self.from_state.times(x, unit, state, usize::MAX));
        let Some(Weights {
            operand, factor, ..
        }) = self.from_cell
        else {
            return sum;
        };

        let peephole = x.get::<i16>(operand)[unit];
        add(sum, factor.apply(i32::from(peephole) * i32::from(cell)))
    }
}

/// The range of stored values for a clip option, where 0 means none.
fn clip(limit: f32, scaling: Scaling, [least, greatest]: [i32; 2]) -> [i32; 2] {
    let steps = ((limit / scaling.scale) as i32).min(greatest);
    if steps > 0 {
        [-steps, steps]
    } else {
        [least, greatest]
    }
}

fn depth(node: &Node) -> usize {
    node.shape(0)[node.shape(0).len() - 1]
}

pub fn lstm(node: &Node) -> Result<Kernel> {
    let layer @ Layer {
        cell_clip,
        projection_clip,
        time_major,
        steps,
        batch,
        ..
    } = Layer::new(node);
    let direction @ Direction { units, width, .. } = Direction::new(node, layer, 0)?;
    let depth = depth(node);

    // After the two states come an intermediate tensor for each gate, which is not needed, and one
    // for the hidden values.
    let &[state, cell, _, _, _, _, hidden] = &node.internals[..] else {
        return Err(crate::error::error!(
            Unsupported,
            "it needs five intermediate tensors"
        ));
    };
    let state = Scaling::per_tensor(state)?;
    let cell = Scaling::per_tensor(cell)?;
    let hidden = Scaling::per_tensor(hidden)?;

    // The cell is a fixed-point number with so many binary places.
    let point = -libm::log2f(cell.scale).round() as u32;
    let is_power =
        (9..=15).contains(&point) && (cell.scale * (1 << point) as f32 - 1.0).abs() < 1e-3;
    ensure!(
        is_power,
        Unsupported,
        "the scale of its cell is no power of two from 2^-15 to 2^-9"
    );

    let gate = |gate| Gate::new(node, gate, direction, [state, cell]);
    let input_gate = node.operand(1).map(|_| gate(0)).transpose()?;
    let [forget_gate, candidate, output_gate] = [gate(1)?, gate(2)?, gate(3)?];
    let projection = node
        .operand(PROJECTION)
        .map(|_| Weights::new(node, PROJECTION, hidden, state.scale));
    let projection = projection.transpose()?;
    let simd = node.resources.simd;

    // It takes a product of two 15-bit fractions. LiteRT rounds the factor to `f32`.
    let to_hidden = Factor::new((2f64.powi(-30) / f64::from(hidden.scale)) as f32 as f64);
    let [low, high] = clip(cell_clip, cell, [i16::MIN.into(), ONE]);
    let projected = clip(
        projection_clip,
        Scaling::per_tensor(node.quantization)?,
        BYTES,
    );
    let mut scratch = node.scratch::<i8>(units)?;

    Kernel::of_many(move |x, y| {
        let [results, states, cells] = y else {
            unreachable!("there are two states")
        };
        for (row, result) in cast_mut::<i8>(results).chunks_exact_mut(width).enumerate() {
            let entry = if time_major { row % batch } else { row / steps };
            let last = &mut cast_mut::<i8>(states)[entry * width..][..width];
            let vectors = [&x.get(0)[row * depth..][..depth], &*last];
            let cells = &mut cast_mut::<i16>(cells)[entry * units..];
            let outputs = cast_mut(&mut scratch);

            widened(
                simd,
                #[inline(always)]
                || {
                    for (unit, (cell, output)) in cells.iter_mut().zip(&mut *outputs).enumerate() {
                        let kept = i32::from(logistic(forget_gate.sum(x, unit, vectors, *cell)));
                        let admitted = match &input_gate {
                            Some(gate) => logistic(gate.sum(x, unit, vectors, *cell)).into(),
                            None => ONE - kept,
                        };
                        let new = i32::from(tanh(candidate.sum(x, unit, vectors, 0), GATE_POINT));

                        let sum = shift_down(kept * i32::from(*cell), 15)
                            + shift_down(admitted * new, 30 - point);
                        *cell = sum.clamp(low, high) as i16;

                        let shown = i32::from(logistic(output_gate.sum(x, unit, vectors, *cell)));
                        let steps = to_hidden.apply(shown * i32::from(tanh(*cell, point)));
                        *output = steps.saturating_add(hidden.zero).clamp(BYTES[0], BYTES[1]) as i8;
                    }
                },
            );

            for (at, result) in result.iter_mut().enumerate() {
                *result = match projection {
                    Some(weights) => {
                        let steps = weights.times(x, at, outputs, PROJECTION_BIAS);
                        steps
                            .saturating_add(state.zero)
                            .clamp(projected[0], projected[1]) as i8
                    }
                    None => outputs[at],
                };
            }
            last.copy_from_slice(result);
            x.workers.poll_seldom(row)?;
        }
        Ok(())
    })
}
