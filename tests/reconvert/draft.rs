//! Builds `.tflite` files by hand, as other converters write them.

use tflconv_schema::model::{Foreign, Model, Operator, QuantParams, Subgraph, Tensor};
use tflconv_schema::{DType, Op};

/// A file without signatures. Tensors and operators go to the subgraph that was begun last.
#[derive(Default)]
pub struct Draft {
    pub model: Model,
    buffers: Vec<Vec<u8>>,
}

impl Draft {
    pub fn new() -> Self {
        let mut draft = Self::default();
        draft.begin("main");
        draft
    }

    pub fn begin(&mut self, name: &str) {
        self.model.subgraphs.push(Subgraph {
            name: name.into(),
            ..Subgraph::default()
        });
    }

    pub fn graph(&mut self) -> &mut Subgraph {
        self.model.subgraphs.last_mut().unwrap()
    }

    pub fn tensor(&mut self, name: &str, dtype: DType, shape: &[usize]) -> usize {
        let tensors = &mut self.graph().tensors;
        tensors.push(Tensor {
            name: name.into(),
            dtype,
            shape: shape.into(),
            open: Vec::new(),
            has_rank: true,
            buffer: None,
            quantization: None,
            is_variable: false,
            encoding: Default::default(),
        });
        tensors.len() - 1
    }

    pub fn input(&mut self, name: &str, dtype: DType, shape: &[usize]) -> usize {
        let tensor = self.tensor(name, dtype, shape);
        self.graph().inputs.push(tensor);
        tensor
    }

    pub fn outputs(&mut self, tensors: &[usize]) {
        self.graph().outputs = tensors.into();
    }

    fn buffer(&mut self, data: Vec<u8>) -> Option<usize> {
        self.buffers.push(data);
        Some(self.buffers.len() - 1)
    }

    pub fn constant(&mut self, dtype: DType, shape: &[usize], data: Vec<u8>) -> usize {
        let tensor = self.tensor("", dtype, shape);
        self.graph().tensors[tensor].buffer = self.buffer(data);
        tensor
    }

    pub fn integers(&mut self, shape: &[usize], values: &[i32]) -> usize {
        self.constant(
            DType::I32,
            shape,
            values.iter().flat_map(|x| x.to_le_bytes()).collect(),
        )
    }

    pub fn floats(&mut self, shape: &[usize], values: &[f32]) -> usize {
        self.constant(
            DType::F32,
            shape,
            values.iter().flat_map(|x| x.to_le_bytes()).collect(),
        )
    }

    pub fn quantize(&mut self, tensor: usize, scale: f32, zero_point: i64) {
        self.graph().tensors[tensor].quantization = Some(QuantParams {
            scales: vec![scale],
            zero_points: vec![zero_point],
            block: None,
            axis: 0,
        });
    }

    pub fn metadata(&mut self, name: &str, data: &[u8]) {
        let buffer = self.buffer(data.into());
        self.model.metadata.push((name.into(), buffer));
    }

    pub fn operator(&mut self, op: Op, inputs: &[usize], outputs: &[usize]) -> &mut Operator {
        let inputs = inputs.iter().copied().map(Some).collect();
        let operators = &mut self.graph().operators;
        operators.push(Operator::new(op, inputs, outputs.into()));
        operators.last_mut().unwrap()
    }

    /// Adds an operator with one result, and returns that.
    pub fn apply(
        &mut self,
        op: Op,
        inputs: &[usize],
        name: &str,
        dtype: DType,
        shape: &[usize],
    ) -> usize {
        let result = self.tensor(name, dtype, shape);
        self.operator(op, inputs, &[result]);
        result
    }

    /// Adds a custom operator whose result has the type of its first operand.
    pub fn custom(&mut self, op: &str, options: &[u8], inputs: &[usize], name: &str) -> usize {
        let Tensor { dtype, shape, .. } = self.graph().tensors[inputs[0]].clone();
        let result = self.tensor(name, dtype, &shape);
        let custom = Foreign::Custom {
            name: op.into(),
            version: 1,
            options: options.into(),
        };
        self.operator(Op::Foreign, inputs, &[result]).foreign = Some(Box::new(custom));
        result
    }

    /// As [`Draft::custom`], for an op of TensorFlow without attributes.
    pub fn flex(&mut self, op: &str, inputs: &[usize], name: &str) -> usize {
        // Field 2 of a NodeDef is its op.
        let node = [&[0x12, op.len() as u8], op.as_bytes()].concat();
        self.custom(
            &format!("Flex{op}"),
            &flexbuffer([op.as_bytes(), &node]),
            inputs,
            name,
        )
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut file = Vec::new();
        tflconv_schema::write(&self.model, &self.buffers, &mut file).unwrap();
        file
    }
}

/// A FlexBuffer with a vector of two short strings.
fn flexbuffer(strings: [&[u8]; 2]) -> Vec<u8> {
    const STRING: u8 = 0x14;
    const VECTOR: u8 = 0x28;

    let mut buffer = Vec::new();
    let mut starts = Vec::new();
    for string in strings {
        buffer.push(string.len() as u8);
        starts.push(buffer.len());
        buffer.extend(string);
        buffer.push(0);
    }

    // The length, an offset back to each string, their types, and then the root.
    buffer.push(2);
    for start in starts {
        buffer.push((buffer.len() - start) as u8);
    }
    buffer.extend([STRING, STRING, 4, VECTOR, 1]);
    buffer
}
