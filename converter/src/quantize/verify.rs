//! The verifier of scales: what the integer kernels of LiteRT, XNNPACK and Micro take without aborting or
//! overflowing. `tflrun` computes most of them in floats, so no trial on the samples would show such a fault.

use tflconv_schema::{Class, DType, Op, Role};

use super::Draft;
use super::layers::layer_name;
use super::params::{MAX_INT16_MULTIPLIER, QuantParams};
use super::policy::{Obstacle, weights_position};
use super::report::some_names;
use crate::error::{Result, bail};
use crate::ir::{Def, Function, Kind, Module, OpData, Value};
use crate::{Options, export, target};

/// A layer whose integers the runtime would not take.
pub(super) struct Fault {
    pub layer: String,
    pub obstacle: Obstacle,
}

/// Looks at the ops that the quantizer has changed or added, and not at those that were quantized in `float`.
pub(super) fn faults(float: &Module, quantized: &Module, options: &Options) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (name, func) in &quantized.functions {
        let float = &float.functions[name];
        let mut foreign = float.ops_in(float.body);
        foreign.retain(|&op| matches!(float[op].kind, Kind::Quantized(_)));
        foreign.sort();

        for id in func.ops_in(func.body) {
            let op = &func[id];
            let (Kind::Quantized(builtin), Err(_)) = (&op.kind, foreign.binary_search(&id)) else {
                continue;
            };
            let obstacle = if !takes_scales(func, builtin, op) {
                Obstacle::Scales
            } else if is_too_new(func, builtin, op, options) {
                Obstacle::Release
            } else {
                continue;
            };
            faults.push(Fault {
                layer: layer_name(op).into(),
                obstacle,
            });
        }
    }
    faults
}

fn is_too_new(func: &Function, builtin: &Op, op: &OpData, options: &Options) -> bool {
    let Some(oldest) = options.oldest_runtime else {
        return false;
    };
    let tensors: Vec<_> = op
        .operands
        .iter()
        .map(|&operand| export::tensor(func, operand, None))
        .collect();
    let operands: Vec<_> = tensors.iter().map(Some).collect();
    target::first_release(builtin, &operands) > oldest
}

fn takes_scales(func: &Function, builtin: &Op, op: &OpData) -> bool {
    let params = |value: Value| QuantParams::of(&func[value].ty);
    let Some(result) = op.results.first().and_then(|&result| params(result)) else {
        return true;
    };
    let data = builtin.positions_of(Role::Data, op.operands.len());
    let operands: Vec<_> = data
        .filter_map(|position| params(op.operands[position]))
        .collect();

    // XNNPACK fails on a subnormal scale, and no 16-bit kernel has a zero point.
    let is_plain = |params: &QuantParams| {
        params.scale.is_normal() && (params.dtype != DType::I16 || params.zero_point == 0)
    };
    if !is_plain(&result) || !operands.iter().all(is_plain) {
        return false;
    }

    if builtin.is(Class::Product) {
        return takes_product(func, builtin, op, operands[0], result);
    }
    operands.is_empty() || takes_rescaling(builtin, &operands, result)
}

/// Each channel is rescaled by a multiplier of its own.
fn takes_product(
    func: &Function,
    builtin: &Op,
    op: &OpData,
    input: QuantParams,
    result: QuantParams,
) -> bool {
    let weights = weights_position(builtin)
        .and_then(|position| func[op.operands[position]].ty.quant_params());
    let weights = weights.expect("an integer product has quantized weights");

    // XNNPACK refuses more than the first limit, and a 64-bit sum can be shifted only within the second.
    let limits = if input.dtype == DType::I8 {
        0.0..256.0
    } else {
        2f32.powi(-32)..128.0
    };
    weights.scales.iter().all(|scale| {
        let product = input.scale * scale;
        product.is_normal() && limits.contains(&(product / result.scale))
    })
}

fn takes_rescaling(builtin: &Op, operands: &[QuantParams], result: QuantParams) -> bool {
    let input = operands[0];
    let is_int16 = input.dtype == DType::I16;
    let coarsest = operands
        .iter()
        .map(|params| params.scale)
        .fold(0.0, f32::max);
    let multiplier = coarsest / result.scale;
    if QuantParams::fixed_for(builtin, result.dtype).is_some_and(|fixed| fixed != result) {
        return false;
    }

    match *builtin {
        // The operands are shifted left by 15 or 20 bits, and it aborts unless what undoes that is below 1.
        Op::Add { .. } | Op::Sub { .. } if is_int16 => {
            let has_other_kernel =
                result.is_power_of_two() && operands.iter().all(|params| params.is_power_of_two());
            multiplier < 16384.0 && !has_other_kernel
        }
        Op::Add { .. } | Op::Sub { .. } => multiplier < 524_288.0,

        // The product of two integers is shifted left in 32 bits.
        Op::Mul { .. } | Op::Prelu => {
            let product: f32 = operands.iter().map(|params| params.scale).product();
            product.is_normal() && product / result.scale < 256.0
        }
        Op::Quantize { .. } => multiplier <= MAX_INT16_MULTIPLIER,
        Op::HardSwish => multiplier < 128.0,

        // Differences of logits get 26 bits of fraction, by a multiplier that must be above 1.
        Op::Softmax { beta } if !is_int16 => beta * input.scale > 2f32.powi(-26),
        Op::LogSoftmax => input.scale > 2f32.powi(-26),

        // The operand is multiplied into steps of 1/12288, in 32 bits.
        Op::Logistic | Op::Tanh if is_int16 => input.scale * 12288.0 < 65536.0,

        // The run fails on a negative operand, which rounding before it could make.
        Op::Rsqrt | Op::Sqrt | Op::Log => input.zero_point == -128,

        // The others move their elements, look them up, or rescale within what `least_scale` allows.
        _ => true,
    }
}

/// Refuses all that an NPU for the 8-bit specification would not run. Floats may only enter and leave.
pub(super) fn require_only_bytes(draft: &Draft) -> Result<()> {
    let mut layers = Vec::new();
    for func in draft.module.functions.values() {
        for id in func.ops_in(func.body) {
            let op = &func[id];
            if !is_at_signature(func, op)
                && !has_only_bytes(func, op)
                && !layers.contains(&layer_name(op))
            {
                layers.push(layer_name(op));
            }
        }
    }
    if layers.is_empty() {
        return Ok(());
    }

    // The conversions between integers and floats only follow from the others.
    let is_conversion = |layer: &&str| ["QUANTIZE", "DEQUANTIZE"].contains(layer);
    if !layers.iter().all(is_conversion) {
        layers.retain(|layer| !is_conversion(layer));
    }
    let mut lines = vec![format!(
        "--integer-only cannot be met, as these need more than 8-bit integers: {}",
        some_names(&layers)
    )];
    lines.extend(draft.notes.iter().cloned());
    bail!("{}", lines.join("\n"))
}

fn is_at_signature(func: &Function, op: &OpData) -> bool {
    match op.kind {
        Kind::Quantized(Op::Quantize { .. }) => {
            matches!(func[op.operands[0]].def, Def::Argument(region) if region == func.body)
        }
        Kind::Quantized(Op::Dequantize) => func[func.body].yields.contains(&op.results[0]),
        _ => false,
    }
}

fn has_only_bytes(func: &Function, op: &OpData) -> bool {
    if matches!(op.kind, Kind::Quantized(Op::Cast { .. })) {
        return false;
    }

    op.operands.iter().chain(&op.results).all(|&value| {
        let ty = &func[value].ty;
        let dtype = ty.tensor().expect("only tensors are left").dtype;
        let is_absent = func.constant(value).is_some_and(|data| data.count() == 0);
        let is_int16 = dtype == DType::I16 && ty.quant_params().is_some();
        is_absent || !(dtype.is_float() || dtype.is_complex() || is_int16)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn params(dtype: DType, scale: f32) -> QuantParams {
        QuantParams {
            dtype,
            scale,
            zero_point: 0,
        }
    }

    #[test]
    fn multipliers_must_fit_their_kernels() {
        let shorts = [params(DType::I16, 3.0); 2];
        assert!(takes_rescaling(&Op::ADD, &shorts, params(DType::I16, 3e-3)));
        assert!(!takes_rescaling(
            &Op::ADD,
            &shorts,
            params(DType::I16, 3e-5)
        ));
        assert!(!takes_rescaling(
            &Op::ADD,
            &[params(DType::I16, 0.5); 2],
            params(DType::I16, 2.0)
        ));
        assert!(!takes_rescaling(
            &Op::HardSwish,
            &[params(DType::I8, 1.0)],
            params(DType::I8, 0.005)
        ));
        assert!(!takes_rescaling(
            &Op::Rsqrt,
            &[params(DType::I8, 1.0)],
            params(DType::I8, 1.0)
        ));
    }
}
