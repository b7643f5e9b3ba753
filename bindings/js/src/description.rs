//! The signatures of a model as JSON, in the form of `Signature` in `lib/types.ts`.

use tflconv_runtime::{Signature, TensorInfo};

pub fn json(signatures: &[Signature]) -> String {
    list(signatures, |signature| {
        let key = string(&signature.key);
        let inputs = list(&signature.inputs, tensor);
        let outputs = list(&signature.outputs, tensor);
        format!(r#"{{"key":{key},"inputs":{inputs},"outputs":{outputs}}}"#)
    })
}

fn tensor(info: &TensorInfo) -> String {
    let size = |size: &Option<usize>| match size {
        Some(size) => size.to_string(),
        None => "null".into(),
    };
    let shape = match &info.shape {
        Some(sizes) => list(sizes, size),
        None => "null".into(),
    };
    let quantization = match info.quantization {
        Some((scale, zero)) => format!(r#"{{"scale":{},"zeroPoint":{zero}}}"#, f64::from(scale)),
        None => "null".into(),
    };

    let name = string(&info.name);
    let dtype = info.dtype;
    format!(r#"{{"name":{name},"type":"{dtype}","shape":{shape},"quantization":{quantization}}}"#)
}

fn list<T>(items: &[T], item: impl Fn(&T) -> String) -> String {
    format!("[{}]", items.iter().map(item).collect::<Vec<_>>().join(","))
}

fn string(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | ..' ' => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
