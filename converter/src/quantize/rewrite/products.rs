//! Dense layers and convolutions, with their weights and biases.

use tflconv_schema::{DType, Op, Role};

use super::integers::Rewriter;
use crate::ir::{Constant, OpId, Type, Value};
use crate::quantize::params::{QuantParams, least_scale};
use crate::quantize::policy::{channel_axis, sums_in_32_bits, weights_position};
use crate::quantize::weights::{as_bias, as_bytes, floats, with_params};

/// Half of what an `i32` holds, which leaves the other half to the sum.
pub(super) const MAX_BIAS: f32 = (1 << 30) as f32;
/// Kernels rescale no more than 48 bits of an `i64`.
const MAX_LONG_BIAS: f32 = (1u64 << 46) as f32;

impl Rewriter<'_> {
    pub fn rewrite_product(&mut self, id: OpId, dtype: DType) {
        let op = &self.float[id];
        let builtin = op.kind.as_tfl().expect("a product is a builtin");
        let input_at = builtin.position_of(Role::Data).expect("a product has data");
        let weights_at = weights_position(builtin).expect("a product has two factors");

        let input = op.operands[input_at];
        let input_params = self.params_in(input, dtype);
        if self.params(input) != Some(input_params) {
            self.losses
                .add(op, self.choice(input).range.loss(input_params.scale));
        }
        self.func[id].operands[input_at] = self.read(input, Some(input_params));

        let has_long_sums = dtype == DType::I16
            && !sums_in_32_bits(builtin, self.float.constant(op.operands[weights_at]));
        let (bias_type, max_bias) = if has_long_sums {
            (DType::I64, MAX_LONG_BIAS)
        } else {
            (DType::I32, MAX_BIAS)
        };
        let mut bias = self.bias(id, builtin);
        if has_long_sums && bias.is_none() {
            // It is the type of the bias that picks the kernel with 64-bit sums.
            bias = Some(self.zero_bias(builtin, op.operands[weights_at]));
        }

        // A bias is stored in steps of the product of both scales, which must be coarse enough to hold it.
        let mut least_scales = Vec::new();
        if let Some(data) = &bias {
            least_scales.extend(
                floats(data)
                    .iter()
                    .map(|bias| bias.abs() / max_bias / input_params.scale),
            );
        }

        let weights = self.read_weights(id, op.operands[weights_at], &least_scales);
        self.func[id].operands[weights_at] = weights;
        let scales = scales_of(&self.func[weights].ty).to_vec();
        if let (Some(data), Some(position)) = (&bias, builtin.position_of(Role::Bias)) {
            let stored =
                self.func
                    .add_constant(as_bias(data, bias_type, input_params.scale, &scales));
            self.func[id].operands.truncate(position);
            self.func[id].operands.push(stored);
        }

        let coarsest = QuantParams {
            scale: scales.into_iter().fold(0.0, f32::max),
            ..input_params
        };
        let least = least_scale(builtin, &[input_params, coarsest]);
        self.round_result(id, self.finest_result(op.results[0], dtype).at_least(least));
    }

    fn bias(&self, id: OpId, builtin: &Op) -> Option<Constant> {
        let operands = &self.float[id].operands;
        let position = builtin.position_of(Role::Bias)?;
        if position >= operands.len() || self.float.is_absent(builtin, operands, position) {
            return None;
        }

        let data = self.float.constant(operands[position]);
        Some(
            data.expect("a product with a computed bias stays float")
                .clone(),
        )
    }

    fn zero_bias(&self, builtin: &Op, weights: Value) -> Constant {
        let weights = self
            .float
            .constant(weights)
            .expect("a 16-bit product has constant weights");
        let axis = channel_axis(builtin).expect("a product with a bias has channels");
        let channels = weights.shape()[axis];
        Constant::from_floats(DType::F32, &[channels], vec![0.0; channels])
    }

    fn finest_result(&self, result: Value, dtype: DType) -> QuantParams {
        let choice = self.choice(result);
        // It will be widened, which without a zero point is a mere CAST.
        if dtype == DType::I8 && choice.is_in_int16_cluster && choice.range.min < 0.0 {
            QuantParams::symmetric(choice.range)
        } else {
            QuantParams::covering(choice.range, dtype)
        }
    }

    /// The second factor of the product `reader`, in 8 bits.
    fn read_weights(&mut self, reader: OpId, weights: Value, least_scales: &[f32]) -> Value {
        if self.float.constant(weights).is_some() {
            return self.constant_weights(reader, weights, least_scales);
        }

        let params = match self.float[reader].kind.as_tfl() {
            // Only this kernel takes a zero point on both sides.
            Some(Op::BatchMatMul { .. }) => self.params_in(weights, DType::I8),
            _ => {
                let finest = QuantParams::symmetric(self.choice(weights).range);
                least_scales
                    .iter()
                    .copied()
                    .fold(finest, QuantParams::at_least)
            }
        };
        self.read(weights, Some(params))
    }

    /// Bytes for constant weights, which all readers share unless a bias needs coarser ones.
    pub fn constant_weights(
        &mut self,
        reader: OpId,
        weights: Value,
        least_scales: &[f32],
    ) -> Value {
        let reader = &self.float[reader];
        let builtin = reader.kind.as_tfl().expect("only builtins have weights");
        let data = self
            .float
            .constant(weights)
            .expect("the weights are constant");
        let layout = self.plan.layouts.for_reader(builtin, data);

        let key = (data.clone(), layout);
        if let Some(known) = self.weights.get(&key) {
            let ty = known.data.ty();
            let mut pairs = least_scales.iter().zip(scales_of(&ty).iter().cycle());
            if pairs.all(|(least, scale)| least <= scale) {
                self.losses.add(reader, known.loss);
                return self.func.add_constant(known.data.clone());
            }
        }

        // The policy has ruled out values that are not finite, so only empty weights have no bytes.
        let stored = as_bytes(data, layout, least_scales).unwrap_or_else(|| {
            with_params(data, QuantParams::symmetric(self.choice(weights).range))
        });
        self.losses.add(reader, stored.loss);
        self.weights.insert(key, stored.clone());
        self.func.add_constant(stored.data)
    }
}

fn scales_of(weights: &Type) -> &[f32] {
    &weights
        .quant_params()
        .expect("the weights are quantized")
        .scales
}
