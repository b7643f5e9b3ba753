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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frontend::Format;
    use crate::{Options, ir, pipeline};

    /// The builtins that `body` comes to, with the types of their operands.
    fn operators(body: &str) -> Vec<String> {
        let levels: Vec<String> = (0..512)
            .map(|index| (index * 37 % 255 - 127).to_string())
            .collect();
        let weights = format!("i8[32,16]({})", levels.join(", "));
        let text = format!(
            "signature \"s\" = @f(\"x\") -> (\"y\")\nfunc @f(%x: f32[1,32]) {{ %w = {weights}\n{body}\nyield %y }}"
        );

        let options = Options::default();
        let mut cx = Context::new(&options);
        let mut module = ir::text::parse(&text).unwrap();
        recognize(&mut module, &mut cx);
        cx.sweep(&mut module);
        Format::Onnx.lower_or_refuse(&mut module, &mut cx).unwrap();
        pipeline::compile(&mut module, &mut cx).unwrap();

        let func = &module.functions["f"];
        let mut operators = Vec::new();
        for op in func.ops_in(func.body) {
            let dtypes: Vec<_> = func[op]
                .operands
                .iter()
                .map(|&x| func[x].ty.tensor().unwrap().dtype.to_string())
                .collect();
            operators.push(format!(
                "{} {}",
                func[op].kind.as_operator().unwrap().name(),
                dtypes.join(" ")
            ));
        }
        operators
    }

    #[test]
    fn pairs_become_integer_operators() {
        let body = "%a = onnx.QuantizeLinear(%x, f32(0.1), u8(9)); %b = onnx.DequantizeLinear(%a, f32(0.1), u8(9))
            %v = onnx.DequantizeLinear(%w, f32(0.01)); %c = onnx.MatMul(%b, %v)
            %d = onnx.QuantizeLinear(%c, f32(0.3), i8(0)); %y = onnx.DequantizeLinear(%d, f32(0.3), i8(0))";
        assert_eq!(
            operators(body),
            ["QUANTIZE f32", "FULLY_CONNECTED i8 i8", "DEQUANTIZE i8"]
        );
    }

    #[test]
    fn weights_alone_stay_small_and_exact() {
        let body = "%v = onnx.DequantizeLinear(%w, f32(0.01)); %y = onnx.MatMul(%x, %v)";
        assert_eq!(
            operators(body),
            ["DEQUANTIZE i8", "FULLY_CONNECTED f32 f32"]
        );
    }

    #[test]
    fn a_dynamic_product_becomes_one_operator() {
        let body = "%q, %s, %z = onnx.DynamicQuantizeLinear(%x); %sums = onnx.MatMulInteger(%q, %w, %z, i8(0))
            %f = onnx.Cast(%sums) {to = 1}; %t = onnx.Mul(%s, f32(0.01)); %y = onnx.Mul(%f, %t)";
        assert_eq!(operators(body), ["FULLY_CONNECTED f32 i8"]);
    }
}
