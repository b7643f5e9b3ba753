//! Reads the recorded cases. `scripts/operator_cases/table.py` says what their fields mean.

use std::fs::File;
use std::io::{BufRead, BufReader};

use flate2::read::GzDecoder;
use serde_json::Value;
use tflconv::runtime::Tensor;

pub struct Case {
    pub name: String,
    pub ops: Vec<String>,
    /// GraphDefs as text or ONNX models, each under the name of its form.
    pub graphs: Vec<(String, Vec<u8>)>,
    pub files: Vec<(String, String)>,
    pub inputs: Vec<(String, Tensor)>,
    pub output_names: Vec<String>,
    /// Empty if the case fails.
    pub outputs: Vec<Tensor>,
    pub tolerance: f64,
    pub fails: bool,
    pub refusal: Option<String>,
}

pub fn read(family: &str) -> Vec<Case> {
    let path = format!(
        "{}/tests/operators/{family}.jsonl.gz",
        env!("CARGO_MANIFEST_DIR")
    );
    let lines = BufReader::new(GzDecoder::new(File::open(path).unwrap())).lines();
    lines
        .map(|line| case(&line.unwrap().parse().unwrap()))
        .collect()
}

fn case(json: &Value) -> Case {
    Case {
        name: text(&json["name"]),
        ops: list(&json["ops"], text),
        graphs: named(
            &json["graphs"],
            if json["format"] == "onnx" {
                hex
            } else {
                |json| text(json).into()
            },
        ),
        files: named(&json["files"], text),
        inputs: named(&json["inputs"], tensor),
        output_names: list(&json["output_names"], text),
        outputs: list(&json["outputs"], tensor),
        tolerance: json["tolerance"].as_f64().unwrap(),
        fails: json["fails"].as_bool().unwrap(),
        refusal: json["refusal"].as_str().map(String::from),
    }
}

fn text(json: &Value) -> String {
    json.as_str().unwrap().into()
}

pub fn list<T>(json: &Value, item: fn(&Value) -> T) -> Vec<T> {
    json.as_array().unwrap().iter().map(item).collect()
}

fn named<T>(json: &Value, item: fn(&Value) -> T) -> Vec<(String, T)> {
    json.as_object()
        .unwrap()
        .iter()
        .map(|(name, value)| (name.clone(), item(value)))
        .collect()
}

pub fn tensor(json: &Value) -> Tensor {
    let shape = list(&json["shape"], |size| size.as_u64().unwrap() as usize);
    let numpy_type = text(&json["type"]);
    if numpy_type == "string" {
        return Tensor::from_strings(&shape, &list(&json["strings"], text)).unwrap();
    }

    let dtype = numpy_type
        .replace("float", "f")
        .replace("complex", "c")
        .replace("uint", "u")
        .replace("int", "i");
    Tensor::from_bytes(dtype.parse().unwrap(), &shape, &hex(&json["hex"])).unwrap()
}

pub fn hex(json: &Value) -> Vec<u8> {
    let digits = text(json);
    let byte = |at: usize| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
    (0..digits.len()).step_by(2).map(byte).collect()
}
