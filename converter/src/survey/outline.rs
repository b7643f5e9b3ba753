//! A graph reduced to what a person wants to know of it, whether it comes from the IR or from a file.

use tflconv_schema::{DType, TensorType};

/// Values are numbered in the order of their definition. A region may read those of the regions around it.
#[derive(Default)]
pub struct Outline {
    pub signatures: Vec<Signature>,
    /// What the signatures run. Several may share one.
    pub bodies: Vec<Region>,
    pub values: Vec<Value>,
}

pub struct Signature {
    pub key: String,
    pub body: usize,
    pub inputs: Vec<(String, usize)>,
    pub outputs: Vec<(String, usize)>,
}

#[derive(Default)]
pub struct Region {
    pub args: Vec<usize>,
    pub nodes: Vec<Node>,
    pub yields: Vec<usize>,
}

#[derive(Default)]
pub struct Node {
    pub op: String,
    pub name: String,
    /// The fused activation.
    pub activation: Option<String>,
    pub operands: Vec<usize>,
    pub results: Vec<usize>,
    /// A condition and a body if `is_loop`; else two branches, or an initialiser.
    pub regions: Vec<Region>,
    pub is_loop: bool,
    /// Why it cannot be converted.
    pub refusal: Option<String>,
    /// Why LiteRT allocates its results during the run.
    pub dynamic: Option<String>,
}

pub struct Value {
    pub name: String,
    /// Empty if it is not known.
    pub ty: String,
    pub stored: Option<Stored>,
}

/// A constant, or a variable or table with its first contents.
pub struct Stored {
    /// Equal for values that share their bytes.
    pub storage: usize,
    pub bytes: u64,
    /// The elements, if they are few.
    pub text: Option<String>,
    /// The same, if they are integers.
    pub integers: Vec<i64>,
}

impl Stored {
    /// `contents` is called only for a small tensor.
    pub fn new(
        storage: usize,
        ty: &TensorType,
        bytes: usize,
        contents: impl FnOnce() -> Vec<u8>,
    ) -> Self {
        // Several integers are a shape or the like, but several floats are just weights.
        let max_shown = if ty.dtype.is_float() { 1 } else { 6 };
        let is_small = ty
            .dtype
            .size()
            .is_some_and(|size| bytes <= max_shown * size);
        let elements = is_small.then(|| elements(ty.dtype, &contents())).flatten();
        let integers = elements
            .iter()
            .flatten()
            .filter_map(|text| text.parse().ok())
            .collect();
        let text = elements.map(|all| match ty.rank() {
            Some(0) => all.concat(),
            _ => format!("[{}]", all.join(",")),
        });
        Self {
            storage,
            bytes: bytes as u64,
            text,
            integers,
        }
    }
}

fn elements(dtype: DType, bytes: &[u8]) -> Option<Vec<String>> {
    let words = bytes.as_chunks().0.iter();
    let long_words = bytes.as_chunks().0.iter();
    Some(match dtype {
        DType::F32 => words
            .map(|&word| format!("{:?}", f32::from_le_bytes(word)))
            .collect(),
        DType::I32 => words
            .map(|&word| i32::from_le_bytes(word).to_string())
            .collect(),
        DType::I64 => long_words
            .map(|&word| i64::from_le_bytes(word).to_string())
            .collect(),
        DType::Bool => bytes.iter().map(|&byte| (byte != 0).to_string()).collect(),
        _ => return None,
    })
}

impl Outline {
    pub fn add(&mut self, name: impl Into<String>, ty: String, stored: Option<Stored>) -> usize {
        self.values.push(Value {
            name: name.into(),
            ty,
            stored,
        });
        self.values.len() - 1
    }

    /// All nodes, each before those of its regions.
    pub fn nodes(&self) -> Vec<&Node> {
        nodes_in(&self.bodies)
    }
}

/// The nodes of some regions at any depth.
pub fn nodes_in(regions: &[Region]) -> Vec<&Node> {
    let nodes = regions.iter().flat_map(|region| &region.nodes);
    nodes
        .flat_map(|node| [node].into_iter().chain(nodes_in(&node.regions)))
        .collect()
}

/// The name of an operator's fused activation, if it has one.
pub fn activation_of(op: &tflconv_schema::Op) -> Option<String> {
    op.options_text()
        .into_iter()
        .find(|(key, _)| *key == "activation")
        .map(|(_, name)| name)
}
