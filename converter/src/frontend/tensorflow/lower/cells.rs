//! The fused recurrent cells of TensorFlow 1.

use smallvec::smallvec;
use tflconv_schema::DType;

use super::{Family, Node};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, ensure};
use crate::ir::{ListOp, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["LSTMBlockCell"], |node, b| {
        let [
            x,
            cell,
            hidden,
            weights,
            peep_input,
            peep_forget,
            peep_output,
            bias,
        ] = node.inputs()?;
        let gates = joint_layer(b, [x, hidden], weights, bias)?;
        Lstm::new(node, [peep_input, peep_forget, peep_output])?.step(b, gates, cell)
    }),
    (&["BlockLSTM", "BlockLSTMV2"], lstm_sequence),
    (&["GRUBlockCell"], |node, b| {
        let [
            x,
            hidden,
            gate_weights,
            candidate_weights,
            gate_bias,
            candidate_bias,
        ] = node.inputs()?;
        let gates = joint_layer(b, [x, hidden], gate_weights, gate_bias)?;
        let gates = b.compute(logistic(gates))?;
        let [reset, update] = b.split(gates, 1)?;
        let recalled = b.mul(hidden, reset)?;
        let candidate = joint_layer(b, [x, recalled], candidate_weights, candidate_bias)?;
        let candidate = b.compute(tanh(candidate))?;
        Ok(smallvec![
            reset,
            update,
            candidate,
            b.compute(update * (hidden - candidate) + candidate)?
        ])
    }),
];

fn joint_layer(b: &mut Builder, inputs: [Value; 2], weights: Value, bias: Value) -> Result<Value> {
    let joint = b.concat(&inputs, 1)?;
    let product = b.mat_mul(joint, weights, [false; 2])?;
    b.add(product, bias)
}

struct Lstm {
    /// Whether the forget gate comes before the candidate in the weights.
    forgets_first: bool,
    forget_bias: f32,
    clip: f32,
    /// For the input, forget and output gates.
    peepholes: Option<[Value; 3]>,
}

impl Lstm {
    /// The positions of the cell state and of the output among the results of a step.
    const CELL: usize = 1;
    const HIDDEN: usize = 6;

    fn new(node: &Node, peepholes: [Value; 3]) -> Result<Self> {
        let is_v2 = node.op().ends_with("V2");
        Ok(Self {
            forgets_first: is_v2,
            forget_bias: if is_v2 {
                0.0
            } else {
                node.attr_or("forget_bias", 1.0)?
            },
            clip: node.attr_or("cell_clip", if is_v2 { 0.0 } else { 3.0 })?,
            peepholes: node.attr_or("use_peephole", false)?.then_some(peepholes),
        })
    }

    fn step(&self, b: &mut Builder, gates: Value, previous: Value) -> Result<Values> {
        let [input, second, third, output] = b.split(gates, 1)?;
        let (forget, candidate) = if self.forgets_first {
            (second, third)
        } else {
            (third, second)
        };
        let gate = |sum: Formula, index: usize, cell: Value| match self.peepholes {
            Some(peepholes) => logistic(sum + cell * peepholes[index]),
            None => logistic(sum),
        };
        let forget = if self.forget_bias == 0.0 {
            forget.into()
        } else {
            forget + self.forget_bias
        };
        let input = gate(input.into(), 0, previous);
        let forget = gate(forget, 1, previous);
        let cell = tanh(candidate) * &input + previous * &forget;
        let cell = b.compute(if self.clip > 0.0 {
            clamp(cell, -self.clip, self.clip)
        } else {
            cell
        })?;
        let output = gate(output.into(), 2, cell);
        let hidden = tanh(cell) * &output;
        let results = [
            input,
            cell.into(),
            forget,
            output,
            tanh(candidate),
            tanh(cell),
            hidden,
        ];
        results
            .into_iter()
            .map(|result| b.compute(result))
            .collect()
    }
}

/// Every result gets a list, and `prune` drops those that nobody reads. Steps past the length stay zero.
fn lstm_sequence(node: &Node, b: &mut Builder) -> Result<Values> {
    let [
        length,
        x,
        cell,
        hidden,
        weights,
        peep_input,
        peep_forget,
        peep_output,
        bias,
    ] = node.inputs()?;
    let lstm = Lstm::new(node, [peep_input, peep_forget, peep_output])?;
    let length = b.cast(length, DType::I32)?;
    let steps = b.size_on(x, 0)?;
    let depth = b.size_on(x, 2)?;
    ensure!(b.rank(weights)? == 2, "the weights must be a matrix");
    let input_weights = b.slice_axis(weights, 0, 0, depth)?;
    let recurrent_weights = b.slice_axis(weights, 0, depth, -1)?;
    let projected = b.mat_mul(x, input_weights, [false; 2])?;
    let projected = b.add(projected, bias)?;
    let shape = b.shape(cell)?;
    let list = b.list(ListOp::New(b.dtype(x)?), &[steps, shape])?;
    let inits = [&[b.int(0), cell, hidden][..], &[list; Lstm::HIDDEN + 1]].concat();
    let step = |b: &mut Builder, state: &[Value]| {
        let (time, cell, hidden) = (state[0], state[1], state[2]);
        let own = b.gather(projected, time, 0)?;
        let recalled = b.mat_mul(hidden, recurrent_weights, [false; 2])?;
        let gates = b.add(own, recalled)?;
        let results = lstm.step(b, gates, cell)?;
        let mut next: Values =
            smallvec![b.add(time, 1)?, results[Lstm::CELL], results[Lstm::HIDDEN]];
        for (&list, result) in state[3..].iter().zip(results) {
            next.push(b.list(ListOp::Set, &[list, time, result])?);
        }
        Ok(next)
    };
    let last = b.while_loop(&inits, |b, state| b.less(state[0], length), step)?;
    last[3..]
        .iter()
        .map(|&list| b.list(ListOp::Stack, &[list]))
        .collect()
}
