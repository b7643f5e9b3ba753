//! The fused LSTMs on floats, with their variants: coupled gates, peepholes, projection, layer
//! normalization.

use bytemuck::{cast_slice, cast_slice_mut};
use tflconv_schema::{DType, Op};

use super::activation_function;
use super::layer::{Inflow, Layer, Outflow};
use crate::buffer::{Buffer, cast, cast_mut};
use crate::error::{Result, ensure};
use crate::kernels::elementwise::{self, Function};
use crate::kernels::number::Number;
use crate::kernels::product::{Finish, Multiplier, Product};
use crate::kernels::{Args, Kernel, Node};

/// Operands of the forward direction.
pub(super) const PROJECTION: usize = 16;
pub(super) const PROJECTION_BIAS: usize = 17;
/// Those of the backward direction come this much later.
const BACKWARD: usize = 17;
const AUXILIARY: usize = 39;
/// No operand has this position.
const NONE: usize = usize::MAX;

/// One direction of a layer.
#[derive(Clone, Copy)]
pub(super) struct Direction {
    pub layer: Layer,
    /// 0 runs forward, and 1 backward.
    index: usize,
    pub units: usize,
    /// The size of the hidden state.
    pub width: usize,
}

impl Direction {
    pub fn new(node: &Node, layer: Layer, index: usize) -> Result<Self> {
        let shift = index * BACKWARD;
        let [units, width] = node.dims(8 + shift);
        layer.check_state(node, 2 * index, width)?;
        layer.check_state(node, 2 * index + 1, units)?;

        let projects = match node.operand(PROJECTION + shift) {
            Some(weights) => {
                weights.shape == [width, units]
                    && [0, width].contains(&node.count(PROJECTION_BIAS + shift))
            }
            None => width == units,
        };
        ensure!(
            projects,
            Operator,
            "its projection does not map {units} units to {width}"
        );
        Ok(Self {
            layer,
            index,
            units,
            width,
        })
    }

    /// The position of this direction's counterpart of a forward operand.
    fn operand(self, forward: usize) -> usize {
        forward + self.index * BACKWARD
    }
}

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
    pub fn new(node: &Node, gate: usize, direction: Direction) -> Result<Self> {
        let Direction {
            layer,
            units,
            width,
            ..
        } = direction;

        // The operands come in groups with one for each gate.
        let [input_weights, state_weights, bias] =
            [1, 5, 12].map(|first| direction.operand(first + gate));
        let peephole = match gate {
            0 | 1 => direction.operand(9 + gate),
            2 => NONE,
            _ => direction.operand(11),
        };
        let norm = if layer.is_bidirectional {
            NONE
        } else {
            20 + gate
        };

        let is_vector = |index| node.operand(index).is_none() || node.count(index) == units;
        let fits = node.shape(state_weights) == [units, width]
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
    inflow: Inflow,
    from_state: Multiplier,
    activation: Box<dyn Function>,
    sums: Buffer,
    values: Buffer,
}

impl Gate {
    fn new(
        node: &Node,
        gate: usize,
        activation: Box<dyn Function>,
        direction: Direction,
    ) -> Result<Self> {
        let Direction {
            layer,
            index,
            units,
            width,
        } = direction;
        let operands = GateOperands::new(node, gate, direction)?;

        let auxiliary = [AUXILIARY, AUXILIARY + 1 + 4 * index + gate];
        let product = Product::dense(layer.side_by_side, [units, width]);
        Ok(Self {
            operands,
            inflow: Inflow::new(node, operands.input_weights, auxiliary, index == 1, units)?,
            from_state: Multiplier::new(node, product, Some(operands.state_weights))?,
            activation,
            sums: node.scratch::<f32>(layer.side_by_side * units)?,
            values: node.scratch::<f32>(layer.side_by_side * units)?,
        })
    }

    fn project_inputs(&mut self, x: Args) -> Result {
        // With layer normalization, the bias comes after it.
        let bias = if x.bytes(self.operands.norm).is_empty() {
            x.get(self.operands.bias)
        } else {
            &[]
        };
        self.inflow.run(x, bias)
    }

    /// The gate at the step whose inputs start at element `first`.
    fn open(&mut self, x: Args, first: usize, state: &[f32], cell: &[f32]) -> Result<&[f32]> {
        let sums = cast_mut::<f32>(&mut self.sums);
        let inputs = &self.inflow.sums()[first..][..cell.len()];
        self.from_state.run(
            state,
            x.get(self.operands.state_weights),
            Finish::onto(inputs),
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
    Finish {
        bias,
        ..Finish::NOTHING
    }
    .apply(row);
}

/// The bounds of a clip option, where 0 means none.
fn clip(limit: f32) -> [f32; 2] {
    if limit > 0.0 {
        [-limit, limit]
    } else {
        [f32::NEG_INFINITY, f32::INFINITY]
    }
}

struct Cell {
    direction: Direction,
    /// Without an input gate, a cell admits as much as it forgets.
    input: Option<Gate>,
    /// Forget, candidate and output.
    gates: [Gate; 3],
    squash: Box<dyn Function>,
    hidden: Buffer,
    projection: Option<Multiplier>,
    outflow: Outflow,
}

impl Cell {
    fn new(node: &Node, direction: Direction) -> Result<Self> {
        let Direction {
            layer,
            index,
            units,
            width,
        } = direction;
        let gate = |gate| {
            let logistic = elementwise::function(&Op::Logistic, DType::F32, node.resources.simd)?;
            Gate::new(node, gate, logistic, direction)
        };
        let candidate = Gate::new(
            node,
            2,
            activation_function(node, layer.activation)?,
            direction,
        )?;

        let weights = direction.operand(PROJECTION);
        let product = Product::dense(layer.side_by_side, [width, units]);
        let projection = match node.operand(weights) {
            Some(_) => Some(Multiplier::new(node, product, Some(weights))?),
            None => None,
        };

        Ok(Self {
            direction,
            input: node
                .operand(direction.operand(1))
                .map(|_| gate(0))
                .transpose()?,
            gates: [gate(1)?, candidate, gate(3)?],
            squash: activation_function(node, layer.activation)?,
            hidden: node.scratch::<f32>(layer.side_by_side * units)?,
            projection,
            outflow: Outflow::new(node, index == 1, width),
        })
    }

    fn run(
        &mut self,
        x: Args,
        results: &mut [&mut [u8]],
        states: &mut [f32],
        cells: &mut [f32],
    ) -> Result {
        for gate in self.input.iter_mut().chain(&mut self.gates) {
            gate.project_inputs(x)?;
        }

        let Direction {
            layer,
            index,
            units,
            width,
        } = self.direction;
        for (round, (row, entry)) in layer.rounds(index == 1).enumerate() {
            let state = &mut states[entry * width..][..layer.side_by_side * width];
            let cell = &mut cells[entry * units..][..layer.side_by_side * units];
            self.step(x, row * units, state, cell)?;

            self.outflow.write(results, row, state);
            x.workers.poll_seldom(round)?;
        }
        Ok(())
    }

    /// The step whose inputs start at element `first`.
    fn step(&mut self, x: Args, first: usize, state: &mut [f32], cell: &mut [f32]) -> Result {
        let direction = self.direction;
        let [forget, candidate, output] = &mut self.gates;
        let admitted = match &mut self.input {
            Some(gate) => Some(gate.open(x, first, state, cell)?),
            None => None,
        };
        let kept = forget.open(x, first, state, cell)?;
        let new = candidate.open(x, first, state, cell)?;

        let [low, high] = clip(direction.layer.cell_clip);
        for (at, cell) in cell.iter_mut().enumerate() {
            let admitted = match admitted {
                Some(gate) => gate[at],
                None => 1.0 - kept[at],
            };
            *cell = Number::clamp(*cell * kept[at] + admitted * new[at], low, high);
        }

        let hidden = cast_mut::<f32>(&mut self.hidden);
        self.squash
            .apply([cast_slice(cell), &[], &[]], cast_slice_mut(hidden))?;
        for (hidden, gate) in hidden.iter_mut().zip(output.open(x, first, state, cell)?) {
            *hidden *= gate;
        }

        let Some(projection) = &mut self.projection else {
            state.copy_from_slice(hidden);
            return Ok(());
        };
        let finish = Finish::new(
            x.get(direction.operand(PROJECTION_BIAS)),
            clip(direction.layer.projection_clip),
        );
        projection.run(
            hidden,
            x.get(direction.operand(PROJECTION)),
            finish,
            state,
            x.workers,
        )
    }
}

pub fn lstm(node: &Node) -> Result<Kernel> {
    let layer = Layer::new(node);
    let mut cells = Vec::new();
    for index in 0..=usize::from(layer.is_bidirectional) {
        cells.push(Cell::new(node, Direction::new(node, layer, index)?)?);
    }

    Kernel::of_many(move |x, y| {
        let (results, states) = y.split_at_mut(y.len() - 2 * cells.len());
        for (cell, [hidden, memory]) in cells.iter_mut().zip(states.as_chunks_mut().0) {
            cell.run(x, results, cast_mut(hidden), cast_mut(memory))?;
        }
        Ok(())
    })
}
