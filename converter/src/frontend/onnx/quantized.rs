//! Finds what a model has quantized, and joins the nodes that ONNX Runtime writes for a dynamic product.
//!
//! ```text
//! %q, %s, %z = DynamicQuantizeLinear(%x)
//! %y = Mul(Cast(MatMulInteger(%q, %w, %z, %wz)), Mul(%s, %ws))      %y = DynamicQuantizeMatMul(%x, %w, %ws, %wz)
//! ```

use std::sync::Arc;

use smallvec::smallvec;

use crate::context::Context;
use crate::frontend::node::ABSENT;
use crate::ir::{
    Attr, Function, Kind, Module, OpData, SourceOp, SourceQuantization, Value, Values,
};

/// `(x, weights, scale, zero point)`, with the attributes of a convolution.
pub(super) const DYNAMIC_CONV: &str = "DynamicQuantizeLinear and ConvInteger";
const DYNAMIC_MAT_MUL: &str = "com.microsoft.DynamicQuantizeMatMul";

/// ONNX's code for `f32`.
const FLOAT: Attr = Attr::Int(1);

pub(super) fn recognize(module: &mut Module, cx: &mut Context) {
    let mut is_static = false;
    let mut is_dynamic = false;
    for func in module.functions.values_mut() {
        for op in func.ops_in(func.body) {
            if let Some((fused, operands)) = dynamic_product(func, &func[op]) {
                func[op].kind = Kind::Onnx(Arc::new(fused));
                func[op].operands = operands;
            }

            let Some(source) = func[op].kind.as_source() else {
                continue;
            };
            match &*source.name {
                "DequantizeLinear" | "QLinearConv" | "QLinearMatMul" => is_static = true,
                DYNAMIC_CONV | DYNAMIC_MAT_MUL | "com.microsoft.DynamicQuantizeLSTM" => {
                    is_dynamic = true
                }
                _ => {}
            }
        }
    }

    if is_dynamic {
        module.source_quantization = SourceQuantization::Dynamic;
        cx.notes.push("the dynamically quantized layers become LiteRT's, which round otherwise than ONNX Runtime's".into());
    } else if is_static {
        module.source_quantization = SourceQuantization::Static;
    }
}

/// The op that gives `value` and its inputs, if it leaves none of them out.
fn node(func: &Function, value: Value) -> Option<(&SourceOp, &[Value])> {
    let op = &func[func.producer(value)?];
    let source = op.kind.as_source()?;
    match source.attr(ABSENT) {
        Some(_) => None,
        None => Some((source, &op.operands)),
    }
}

/// The floats that one DynamicQuantizeLinear has made these three of.
fn dynamically_quantized(func: &Function, results: [Value; 3]) -> Option<Value> {
    let (source, &[x]) = node(func, results[0])? else {
        return None;
    };
    let is_whole = func[func.producer(results[0])?].results[..] == results;
    if &*source.name == "DynamicQuantizeLinear" && is_whole {
        Some(x)
    } else {
        None
    }
}

/// The one op that can stand for `last` and the nodes before it, with its operands.
fn dynamic_product(func: &Function, last: &OpData) -> Option<(SourceOp, Values)> {
    let (source, operands) = node(func, *last.results.first()?)?;
    match (&*source.name, operands) {
        ("Mul", &[left, right]) => {
            scaled_sums(func, left, right).or_else(|| scaled_sums(func, right, left))
        }
        (
            "com.microsoft.MatMulIntegerToFloat",
            &[stored, weights, x_scale, scale, x_zero, zero, ref bias @ ..],
        ) => {
            let x = dynamically_quantized(func, [stored, x_scale, x_zero])?;
            let operands = [x, weights, scale, zero]
                .into_iter()
                .chain(bias.iter().copied());
            Some((renamed(source, DYNAMIC_MAT_MUL), operands.collect()))
        }
        _ => None,
    }
}

/// The same for the product of `sums` and `scales`.
fn scaled_sums(func: &Function, sums: Value, scales: Value) -> Option<(SourceOp, Values)> {
    let (cast, &[sums]) = node(func, sums)? else {
        return None;
    };
    let (product, &[stored, weights, x_zero, zero]) = node(func, sums)? else {
        return None;
    };
    let (mul, &[left, right]) = node(func, scales)? else {
        return None;
    };
    if &*cast.name != "Cast" || cast.attr("to") != Some(&FLOAT) || &*mul.name != "Mul" {
        return None;
    }

    let (x_scale, scale) = if func.constant(left).is_some() {
        (right, left)
    } else {
        (left, right)
    };
    let x = dynamically_quantized(func, [stored, x_scale, x_zero])?;

    // The scales multiply the last axis of the result, so only in a matrix can several belong to the weights.
    let name = match (
        &*product.name,
        func.constant(scale)?.shape(),
        func.constant(weights)?.shape(),
    ) {
        ("ConvInteger", [] | [1], _) => DYNAMIC_CONV,
        ("MatMulInteger", [] | [1], [.., _, _]) => DYNAMIC_MAT_MUL,
        ("MatMulInteger", [count], [.., _, columns]) if count == columns => DYNAMIC_MAT_MUL,
        _ => return None,
    };
    Some((renamed(product, name), smallvec![x, weights, scale, zero]))
}

fn renamed(source: &SourceOp, name: &str) -> SourceOp {
    SourceOp {
        name: name.into(),
        ..source.clone()
    }
}
