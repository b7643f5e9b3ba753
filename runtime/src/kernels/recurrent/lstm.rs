//! The fused LSTM on floats, with its variants: coupled gates, peepholes, projection, layer
//! normalization.

use bytemuck::{cast_slice, cast_slice_mut};
use tflconv_schema::{DType, Op};

use super::activation_function;
use crate::buffer::{Buffer, cast, cast_mut};
use crate::error::{Result, ensure};
use crate::kernels::elementwise::{self, Function};
use crate::kernels::number::Number;
use crate::kernels::product::{Finish, Multiplier, Product};
use crate::kernels::{Args, Kernel, Node};

pub(super) const PROJECTION: usize = 16;
pub(super) const PROJECTION_BIAS: usize = 17;

/// The operands of one gate.
#[derive(Clone, Copy)]
pub(super) struct GateOperands {
    pub input_weights: usize,
    pub state_weights: usize,
    pub peephole: usize,
    pub bias: usize,
    pub norm: usize,
}

impl GateOperands {
    /// The gates come in the order input, forget, candidate, output. The candidate has no peephole.
    pub fn new(node: &Node, gate: usize, sizes: Sizes) -> Result<Self> {
        let Sizes {
            depth,
            units,
            width,
            ..
        } = sizes;
        // The operands come in groups with one for each gate. No operand has the position
        // `usize::MAX`.
        let peephole = [9, 10, usize::MAX, 11][gate];
        let [input_weights, state_weights, bias, norm] = [1, 5, 12, 20].map(|first| first + gate);

        let is_vector = |index| node.operand(index).is_none() || node.count(index) == units;
        let fits = node.shape(input_weights) == [units, depth]
            && node.shape(state_weights) == [units, width]
            && [peephole, bias, norm].into_iter().all(is_vector);
        ensure!(
            fits,
            Operator,
            "the weights of gate {gate} do not fit {units} units"
        );

        Ok(Self {
            input_weights,
            state_weights,
            peephole,
            bias,
            norm,
        })
    }
}

struct Gate {
    operands: GateOperands,
    from_input: Multiplier,
    from_state: Multiplier,
    activation: Box<dyn Function>,
    /// The input's share for all steps, which is one large product.
    inputs: Buffer,
    sums: Buffer,
    values: Buffer,
}

/// The sizes of a layer. Batch-major sequences run one by one, and time-major ones side by side.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub steps: usize,
    pub batch: usize,
    pub side_by_side: usize,
    pub depth: usize,
    pub units: usize,
    pub width: usize,
}

impl Gate {
    fn new(node: &Node, gate: usize, activation: Box<dyn Function>, sizes: Sizes) -> Result<Self> {
        let Sizes {
            steps,
            batch,
            side_by_side,
            units,
            ..
        } = sizes;
        let operands = GateOperands::new(node, gate, sizes)?;

        let multiplier = |rows, index| {
            Multiplier::new(node, Product::dense(rows, node.dims(index)), Some(index))
        };
        Ok(Self {
            operands,
            from_input: multiplier(steps * batch, operands.input_weights)?,
            from_state: multiplier(side_by_side, operands.state_weights)?,
            activation,
            inputs: node.scratch::<f32>(units.saturating_mul(steps * batch))?,
            sums: node.scratch::<f32>(side_by_side * units)?,
            values: node.scratch::<f32>(side_by_side * units)?,
        })
    }

    fn project_inputs(&mut self, x: Args) -> Result {
        // With layer normalization, the bias comes after it.
        let bias = if x.bytes(self.operands.norm).is_empty() {
            x.get(self.operands.bias)
        } else {
            &[]
        };
        let weights = x.get(self.operands.input_weights);
        let inputs = cast_mut(&mut self.inputs);
        self.from_input
            .run(x.get(0), weights, Finish::adding(bias), inputs, x.workers)
    }

    /// The gate at the step whose inputs start at element `first`.
    fn open(&mut self, x: Args, first: usize, state: &[f32], cell: &[f32]) -> Result<&[f32]> {
        let sums = cast_mut::<f32>(&mut self.sums);
        let inputs = &cast(&self.inputs)[first..][..cell.len()];
        self.from_state.run(
            state,
            x.get(self.operands.state_weights),
            Finish::adding(inputs),
            sums,
            x.workers,
        )?;

        let peephole = x.get::<f32>(self.operands.peephole);
        let norm = x.get::<f32>(self.operands.norm);
        for ((sum, cell), weight) in sums.iter_mut().zip(cell).zip(peephole.iter().cycle()) {
            *sum += cell * weight;
        }
        if !norm.is_empty() {
            for row in sums.chunks_exact_mut(norm.len()) {
                normalize(row, norm, x.get(self.operands.bias));
            }
        }

        self.activation
            .apply([&self.sums, &[], &[]], &mut self.values)?;
        Ok(cast(&self.values))
    }
}

fn normalize(row: &mut [f32], scales: &[f32], bias: &[f32]) {
    let mean = row.iter().sum::<f32>() / row.len() as f32;
    let variance = row.iter().map(|x| (x - mean) * (x - mean)).sum::<f32>() / row.len() as f32;
    let deviation = (variance + 1e-8).sqrt();
    for (x, scale) in row.iter_mut().zip(scales) {
        *x = (*x - mean) / deviation * scale;
    }
    Finish::adding(bias).apply(row);
}

/// The bounds of a clip option, where 0 means none.
fn clip(limit: f32) -> [f32; 2] {
    if limit > 0.0 {
        [-limit, limit]
    } else {
        [f32::NEG_INFINITY, f32::INFINITY]
    }
}

impl Sizes {
    pub fn new(node: &Node, time_major: bool) -> Result<Self> {
        let [outer, inner, depth] = node.dims(0);
        let [units, width] = node.dims(8);
        let (steps, batch) = if time_major {
            (outer, inner)
        } else {
            (inner, outer)
        };

        let counts = node.states.iter().map(|state| state.count());
        let holds_batch = counts.eq([width, units].map(|size| batch.saturating_mul(size)));
        ensure!(
            holds_batch && units > 0,
            Operator,
            "its state does not fit a batch of {batch}"
        );

        let projects = match node.operand(PROJECTION) {
            Some(weights) => {
                weights.shape == [width, units] && [0, width].contains(&node.count(PROJECTION_BIAS))
            }
            None => width == units,
        };
        ensure!(
            projects,
            Operator,
            "its projection does not map {units} units to {width}"
        );

        Ok(Self {
            steps,
            batch,
            side_by_side: if time_major { batch } else { 1 },
            depth,
            units,
            width,
        })
    }
}

pub fn lstm(node: &Node) -> Result<Kernel> {
    let &Op::UnidirectionalSequenceLstm {
        activation: squash,
        cell_clip,
        projection_clip,
        time_major,
        ..
    } = node.op
    else {
        unreachable!()
    };
    let sizes @ Sizes {
        steps,
        side_by_side,
        units,
        width,
        ..
    } = Sizes::new(node, time_major)?;

    let gate = |gate| {
        let logistic = elementwise::function(&Op::Logistic, DType::F32, node.resources.simd)?;
        Gate::new(node, gate, logistic, sizes)
    };
    // Without an input gate, a cell admits as much as it forgets.
    let mut input = node.operand(1).map(|_| gate(0)).transpose()?;
    let candidate = Gate::new(node, 2, activation_function(node, squash)?, sizes)?;
    let mut gates = [gate(1)?, candidate, gate(3)?];
    let product = Product::dense(side_by_side, [width, units]);
    let mut projection = match node.operand(PROJECTION) {
        Some(_) => Some(Multiplier::new(node, product, Some(PROJECTION))?),
        None => None,
    };
    let squash = activation_function(node, squash)?;
    let mut scratch = node.scratch::<f32>(side_by_side * units)?;
    let [low, high] = clip(cell_clip);

    Kernel::of_many(move |x, y| {
        let [results, states, cells] = y else {
            unreachable!("there are two states")
        };
        for gate in input.iter_mut().chain(&mut gates) {
            gate.project_inputs(x)?;
        }
        let [forget, candidate, output] = &mut gates;
        let hidden = cast_mut::<f32>(&mut scratch);
        for (step, result) in cast_mut::<f32>(results)
            .chunks_exact_mut(side_by_side * width)
            .enumerate()
        {
            // Side by side, `step` stays below `steps`, and all of the state is used at once.
            let state = &mut cast_mut::<f32>(states)[step / steps * width..][..result.len()];
            let cell = &mut cast_mut::<f32>(cells)[step / steps * units..][..hidden.len()];
            let first = step * hidden.len();

            let admitted = match &mut input {
                Some(gate) => Some(gate.open(x, first, state, cell)?),
                None => None,
            };
            let kept = forget.open(x, first, state, cell)?;
            let new = candidate.open(x, first, state, cell)?;

            for (at, cell) in cell.iter_mut().enumerate() {
                let admitted = match admitted {
                    Some(gate) => gate[at],
                    None => 1.0 - kept[at],
                };
                *cell = Number::clamp(*cell * kept[at] + admitted * new[at], low, high);
            }

            squash.apply([cast_slice(cell), &[], &[]], cast_slice_mut(hidden))?;
            for (hidden, gate) in hidden.iter_mut().zip(output.open(x, first, state, cell)?) {
                *hidden *= gate;
            }

            let finish = Finish {
                bias: x.get(PROJECTION_BIAS),
                bounds: clip(projection_clip),
            };
            match &mut projection {
                Some(projection) => {
                    projection.run(hidden, x.get(PROJECTION), finish, result, x.workers)?
                }
                None => result.copy_from_slice(hidden),
            }
            state.copy_from_slice(result);
            x.workers.poll_seldom(step)?;
        }
        Ok(())
    })
}
