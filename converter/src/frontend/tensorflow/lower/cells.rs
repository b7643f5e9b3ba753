//! The fused recurrent cells of TensorFlow 1.

use smallvec::smallvec;
use tflconv_schema::DType;

use super::{Family, Node};
use crate::build::Builder;
use crate::build::recipes::cells::{Gru, JointLayer, Lstm, LstmStep, LstmSums, Recurrence, recur};
use crate::error::{Result, ensure};
use crate::ir::{ListOp, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["LSTMBlockCell"], lstm_cell),
    (&["BlockLSTM", "BlockLSTMV2"], lstm_sequence),
    (&["GRUBlockCell"], gru_cell),
];

const LSTM_OUTPUTS: usize = 7;

/// The parameters that all LSTM ops have.
struct BlockLstm {
    lstm: Lstm,
    layer: JointLayer,
    /// Whether the forget gate comes before the candidate in the weights.
    forgets_first: bool,
}

impl BlockLstm {
    /// From the operands that follow the states.
    fn new(node: &Node, operands: [Value; 5]) -> Result<Self> {
        let [weights, peepholes @ .., bias] = operands;
        let is_v2 = node.op().ends_with("V2");
        let mut lstm = Lstm {
            forget_bias: 0.0,
            cell_clip: None,
            peepholes: None,
        };

        if !is_v2 {
            lstm.forget_bias = node.attr_or("forget_bias", 1.0)?;
        }
        let clip = node.attr_or("cell_clip", if is_v2 { 0.0 } else { 3.0 })?;
        if clip > 0.0 {
            lstm.cell_clip = Some(clip);
        }
        if node.attr_or("use_peephole", false)? {
            lstm.peepholes = Some(peepholes);
        }

        Ok(Self {
            lstm,
            layer: JointLayer { weights, bias },
            forgets_first: is_v2,
        })
    }

    fn step(&self, b: &mut Builder, sums: Value, cell: Value) -> Result<LstmStep> {
        let [input, second, third, output] = b.split(sums, 1)?;
        let (forget, candidate) = if self.forgets_first {
            (second, third)
        } else {
            (third, second)
        };
        let sums = LstmSums {
            input,
            forget,
            candidate,
            output,
        };
        self.lstm.step(b, &sums, cell)
    }
}

fn lstm_outputs(step: &LstmStep) -> [Value; LSTM_OUTPUTS] {
    [
        step.input_gate,
        step.cell,
        step.forget_gate,
        step.output_gate,
        step.candidate,
        step.squashed_cell,
        step.hidden,
    ]
}

fn lstm_cell(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, cell, hidden, parameters @ ..] = node.inputs::<8>()?;
    let block = BlockLstm::new(node, parameters)?;

    let sums = block.layer.apply(b, x, hidden)?;
    let step = block.step(b, sums, cell)?;
    Ok(Values::from_slice(&lstm_outputs(&step)))
}

/// Every output gets a list, and `prune` drops those that nobody reads. Steps past the length stay zero.
fn lstm_sequence(node: &Node, b: &mut Builder) -> Result<Values> {
    let [length, x, cell, hidden, parameters @ ..] = node.inputs::<9>()?;
    let block = BlockLstm::new(node, parameters)?;
    let JointLayer { weights, bias } = block.layer;
    ensure!(b.rank(weights)? == 2, "the weights must be a matrix");
    let length = b.cast(length, DType::I32)?;
    let steps = b.size_on(x, 0)?;
    let depth = b.size_on(x, 2)?;

    // The input's share of the gates does not depend on the state, so one product serves all steps.
    let input_weights = b.slice_axis(weights, 0, 0, depth)?;
    let recurrent_weights = b.slice_axis(weights, 0, depth, -1)?;
    let projected = b.mat_mul(x, input_weights, [false; 2])?;
    let projected = b.add(projected, bias)?;

    let shape = b.shape(cell)?;
    let list = b.list(ListOp::New(b.dtype(x)?), &[steps, shape])?;
    let all = recur(
        b,
        length,
        &[cell, hidden],
        &[list; LSTM_OUTPUTS],
        |b, time, states| {
            let (cell, hidden) = (states[0], states[1]);
            let own = b.gather(projected, time, 0)?;
            let recalled = b.mat_mul(hidden, recurrent_weights, [false; 2])?;
            let sums = b.add(own, recalled)?;

            let step = block.step(b, sums, cell)?;
            Ok(Recurrence {
                states: smallvec![step.cell, step.hidden],
                outputs: Values::from_slice(&lstm_outputs(&step)),
            })
        },
    )?;
    Ok(all.outputs)
}

fn gru_cell(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, hidden, gate_weights, weights, gate_bias, bias] = node.inputs()?;
    let gru = Gru {
        gates: JointLayer {
            weights: gate_weights,
            bias: gate_bias,
        },
        candidate: JointLayer { weights, bias },
    };

    let step = gru.step(b, x, hidden)?;
    Ok(smallvec![
        step.reset_gate,
        step.update_gate,
        step.candidate,
        step.hidden
    ])
}
