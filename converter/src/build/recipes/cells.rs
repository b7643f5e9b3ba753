//! One step of a recurrent cell, and the loop over time around it, in the forms that the loop optimiser knows.

use smallvec::smallvec;

use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{ListOp, Value, Values};

/// What the gates of an LSTM are given: the sums of their products and biases.
pub(crate) struct LstmSums {
    pub input: Value,
    pub forget: Value,
    pub candidate: Value,
    pub output: Value,
}

pub(crate) struct Lstm {
    /// Added to the sum of the forget gate.
    pub forget_bias: f32,
    /// The largest magnitude of the cell state.
    pub cell_clip: Option<f32>,
    /// The weights by which the input, forget and output gates see the cell state.
    pub peepholes: Option<[Value; 3]>,
}

/// All that a step computes. What nobody reads is pruned.
pub(crate) struct LstmStep {
    pub input_gate: Value,
    pub forget_gate: Value,
    pub output_gate: Value,
    pub candidate: Value,
    pub cell: Value,
    /// The cell state after its activation.
    pub squashed_cell: Value,
    pub hidden: Value,
}

impl Lstm {
    pub fn step(&self, b: &mut Builder, sums: &LstmSums, previous_cell: Value) -> Result<LstmStep> {
        let gate = |sum: Formula, index: usize, cell: Value| match self.peepholes {
            Some(peepholes) => logistic(sum + cell * peepholes[index]),
            None => logistic(sum),
        };
        let mut forget_sum = Formula::from(sums.forget);
        if self.forget_bias != 0.0 {
            forget_sum = forget_sum + self.forget_bias;
        }

        let input_gate = gate(sums.input.into(), 0, previous_cell);
        let forget_gate = gate(forget_sum, 1, previous_cell);
        let mut cell = tanh(sums.candidate) * &input_gate + previous_cell * &forget_gate;
        if let Some(clip) = self.cell_clip {
            cell = clamp(cell, -clip, clip);
        }
        let cell = b.compute(cell)?;

        // Unlike the other two, the output gate peeps at the new state.
        let output_gate = b.compute(gate(sums.output.into(), 2, cell))?;
        let squashed_cell = b.compute(tanh(cell))?;
        Ok(LstmStep {
            input_gate: b.compute(input_gate)?,
            forget_gate: b.compute(forget_gate)?,
            output_gate,
            candidate: b.compute(tanh(sums.candidate))?,
            cell,
            squashed_cell,
            hidden: b.mul(squashed_cell, output_gate)?,
        })
    }
}

/// A layer on the input and the hidden state side by side.
pub(crate) struct JointLayer {
    /// `[inputs + hidden units, outputs]`
    pub weights: Value,
    pub bias: Value,
}

impl JointLayer {
    pub fn apply(&self, b: &mut Builder, x: Value, hidden: Value) -> Result<Value> {
        let joint = b.concat(&[x, hidden], 1)?;
        let product = b.mat_mul(joint, self.weights, [false; 2])?;
        b.add(product, self.bias)
    }
}

/// A GRU that resets the hidden state before its product with the weights.
pub(crate) struct Gru {
    /// For the reset gate, and then the update gate.
    pub gates: JointLayer,
    pub candidate: JointLayer,
}

pub(crate) struct GruStep {
    pub reset_gate: Value,
    pub update_gate: Value,
    pub candidate: Value,
    pub hidden: Value,
}

impl Gru {
    pub fn step(&self, b: &mut Builder, x: Value, hidden: Value) -> Result<GruStep> {
        let gates = self.gates.apply(b, x, hidden)?;
        let gates = b.compute(logistic(gates))?;
        let [reset_gate, update_gate] = b.split(gates, 1)?;

        let recalled = b.mul(hidden, reset_gate)?;
        let candidate = self.candidate.apply(b, x, recalled)?;
        let candidate = b.compute(tanh(candidate))?;

        let hidden = b.compute(update_gate * (hidden - candidate) + candidate)?;
        Ok(GruStep {
            reset_gate,
            update_gate,
            candidate,
            hidden,
        })
    }
}

/// The states of a recurrence and its outputs: those of one step, or the last states and the stacked outputs.
pub(crate) struct Recurrence {
    pub states: Values,
    pub outputs: Values,
}

/// Runs `step` on the time and the states, for the times below the `i32` scalar `length`.
///
/// Each output is written to its own of `lists`, which give the length and the shape of what is not written.
pub(crate) fn recur(
    b: &mut Builder,
    length: Value,
    states: &[Value],
    lists: &[Value],
    step: impl Fn(&mut Builder, Value, &[Value]) -> Result<Recurrence>,
) -> Result<Recurrence> {
    let body = |b: &mut Builder, values: &[Value]| {
        let time = values[0];
        let (states, lists) = values[1..].split_at(states.len());
        let stepped = step(b, time, states)?;

        let mut next: Values = smallvec![b.add(time, 1)?];
        next.extend(stepped.states);
        for (&list, output) in lists.iter().zip(stepped.outputs) {
            next.push(b.list(ListOp::Set, &[list, time, output])?);
        }
        Ok(next)
    };
    let inits = [&[b.int(0)], states, lists].concat();
    let last = b.while_loop(&inits, |b, values| b.less(values[0], length), body)?;

    let (states, lists) = last[1..].split_at(states.len());
    let mut outputs = Values::new();
    for &list in lists {
        outputs.push(b.list(ListOp::Stack, &[list])?);
    }
    Ok(Recurrence {
        states: states.into(),
        outputs,
    })
}
