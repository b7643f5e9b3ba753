//! The fused LSTM, on 8-bit weights and activations with a 16-bit cell.

use std::ops::Range;

use tflconv_schema::DType;

use super::integers::Rewriter;
use super::products::MAX_BIAS;
use crate::ir::{Constant, OpId};
use crate::quantize::params::QuantParams;
use crate::quantize::weights::{Layout, as_bias, as_bytes, floats};

// The positions of the operands. Weights and biases have one for each gate.
const GATES: Range<usize> = 0..4;
const INPUT_WEIGHTS: usize = 1;
const STATE_WEIGHTS: usize = 5;
const BIASES: usize = 12;
const HIDDEN: usize = 18;
const CELL: usize = 19;

/// A cell saturates here, far beyond where its TANH does. More room would cost it precision.
const MAX_CELL: usize = 32;

impl Rewriter<'_> {
    pub fn rewrite_lstm(&mut self, id: OpId) {
        let op = &self.float[id];
        let input = self.params_in(op.operands[0], DType::I8);
        self.func[id].operands[0] = self.read(op.operands[0], Some(input));

        for gate in GATES {
            // A bias is stored in steps of the product of both scales, which must be coarse enough to hold it.
            let bias = self.operand_data(id, BIASES + gate);
            let least_scales: Vec<f32> = floats(&bias)
                .iter()
                .map(|bias| bias.abs() / MAX_BIAS / input.scale)
                .collect();

            let scale = self.round_gate(id, INPUT_WEIGHTS + gate, &least_scales);
            self.round_gate(id, STATE_WEIGHTS + gate, &[]);
            let bias = as_bias(&bias, DType::I32, input.scale, &[scale]);
            self.func[id].operands[BIASES + gate] = self.func.add_constant(bias);
        }

        // Each result is the next step's hidden state.
        let hidden = self.params_in(op.results[0], DType::I8);
        let cell = self.cell_params(id);
        self.func[id].operands[HIDDEN] = self.read(op.operands[HIDDEN], Some(hidden));
        self.func[id].operands[CELL] = self.read(op.operands[CELL], Some(cell));
        self.round_result(id, hidden);
    }

    fn operand_data(&self, id: OpId, position: usize) -> Constant {
        let data = self.float.constant(self.float[id].operands[position]);
        data.expect("an LSTM with computed weights stays float")
            .clone()
    }

    /// Makes bytes of the matrix at `position`, and returns their scale. The kernel takes only one.
    fn round_gate(&mut self, id: OpId, position: usize, least_scales: &[f32]) -> f32 {
        let layout = Layout {
            axis: None,
            recurs: true,
        };
        let stored = as_bytes(&self.operand_data(id, position), layout, least_scales)
            .expect("the policy has ruled out weights that are empty or not finite");
        self.losses.add(&self.float[id], stored.loss);

        let params = QuantParams::of(&stored.data.ty()).expect("they have one scale");
        self.func[id].operands[position] = self.func.add_constant(stored.data);
        params.scale
    }

    /// No sample shows the cell, but it grows by at most 1 in a step. Its scale must be a power of two.
    fn cell_params(&self, id: OpId) -> QuantParams {
        let sequence = self.float[self.float[id].operands[0]].ty.tensor();
        let sizes = sequence.and_then(|tensor| tensor.sizes());
        let steps = sizes.map_or(MAX_CELL, |sizes| sizes[0].max(sizes[1]));
        QuantParams {
            dtype: DType::I16,
            scale: steps.clamp(1, MAX_CELL).next_power_of_two() as f32 / 32768.0,
            zero_point: 0,
        }
    }
}
