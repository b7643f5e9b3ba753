//! Dense layers and convolutions, with their weights and biases.

use tflconv_schema::model::Operator;
use tflconv_schema::{DType, Op};

use super::Rewriter;
use crate::quantize::edit::layer_name;
use crate::quantize::grid::Grid;
use crate::quantize::kernels::{Product, least_scale};
use crate::quantize::weights::{as_bias, as_bytes, floats, on_grid};

/// Half of what an `i32` holds, which leaves the other half to the sum.
const MAX_BIAS: f32 = (1 << 30) as f32;

impl Rewriter<'_> {
    pub(super) fn multiply(&mut self, operator: &mut Operator, product: Product, dtype: DType) {
        let operand = |position: usize| operator.inputs.get(position).copied().flatten();
        let (Some(input), Some(weights), bias) = (
            operand(product.input),
            operand(product.weights),
            operand(product.bias),
        ) else {
            unreachable!("a product has two factors")
        };
        let grid = self.grid_in(input, dtype);
        if self.form(input) != Some(grid) {
            self.store.lose(
                layer_name(&self.graph, operator),
                grid.loss(self.choice(input).span),
            );
        }
        let biases = bias.map_or_else(Vec::new, |bias| floats(&self.data(bias)));
        let least_scales: Vec<f32> = biases
            .iter()
            .map(|bias| bias.abs() / MAX_BIAS / grid.scale)
            .collect();
        let weights = if self.choice(weights).is_constant {
            self.constant_weights(operator, weights, product.channel_axis, &least_scales)
        } else if matches!(operator.op, Op::BatchMatMul { .. }) {
            self.read(weights, Some(self.grid_in(weights, DType::I8)))
        } else {
            let symmetric = least_scales
                .into_iter()
                .fold(Grid::symmetric(self.choice(weights).span), Grid::at_least);
            self.read(weights, Some(symmetric))
        };
        let scales = self.graph.tensors[weights]
            .quantization
            .as_ref()
            .map_or_else(Vec::new, |q| q.scales.clone());
        operator.inputs[product.input] = Some(self.read(input, Some(grid)));
        operator.inputs[product.weights] = Some(weights);
        if let Some(bias) = bias {
            let stored = as_bias(&self.data(bias), grid, &scales);
            operator.inputs[product.bias] = Some(self.store.add(&mut self.graph, bias, stored));
        }
        let coarsest = Grid {
            scale: scales.into_iter().fold(0.0, f32::max),
            ..grid
        };
        let least = least_scale(&Op::MUL, &[grid, coarsest]);
        let result = self.choice(operator.outputs[0]);
        // Widening a symmetric grid is a mere CAST.
        let is_symmetric = dtype == DType::I8 && result.is_in_wide_region && result.span.min < 0.0;
        let finest = if is_symmetric {
            Grid::symmetric(result.span)
        } else {
            Grid::covering(result.span, dtype)
        };
        self.give_result(operator, finest.at_least(least));
    }

    pub(super) fn constant_weights(
        &mut self,
        reader: &Operator,
        weights: usize,
        axis: Option<usize>,
        least_scales: &[f32],
    ) -> usize {
        let layout = self.store.layout(&self.graph.tensors[weights], axis);
        if let Some(&known) = self.weights.get(&(weights, layout))
            && let Some(quantization) = &self.graph.tensors[known].quantization
            && least_scales
                .iter()
                .zip(quantization.scales.iter().cycle())
                .all(|(least, scale)| least <= scale)
        {
            return known;
        }
        let data = self.data(weights);
        let stored = as_bytes(&data, layout, least_scales)
            .unwrap_or_else(|| on_grid(&data, Grid::symmetric(self.choice(weights).span)));
        self.store
            .lose(layer_name(&self.graph, reader), stored.loss);
        let bytes = self.store.add(&mut self.graph, weights, stored);
        self.weights.insert((weights, layout), bytes);
        bytes
    }
}
