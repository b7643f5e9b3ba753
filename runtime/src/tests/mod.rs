//! Whole models, written as text.
//!
//! `graph a b -> c` starts a subgraph. `name: f32[2]` declares a tensor, which is a constant if
//! elements follow, and the state of an operator if `state` does. `c = ADD activation=relu (a b)`
//! is an operator, whose results have the type of its last operand unless they are declared. Loop
//! arguments default to `i32`. `i8[2]@0.5,-3` has a scale and a zero point.

mod allocation;
mod control_flow;
mod malformed;
mod patterns;
mod quantized;
mod rewrites;
mod state;
mod stopping;

use std::io::{self, Write};

use tflconv_schema::model::{self as graph, Operator, Subgraph};
use tflconv_schema::{BufferSource, DType};

use crate::testing::{assert_close, layout, op, tensor};
use crate::{Error, Interpreter, Model, Tensor};

#[derive(Default)]
struct Source {
    graph: graph::Model,
    constants: Vec<Tensor>,
}

impl BufferSource for Source {
    fn sizes(&self) -> Vec<u64> {
        self.constants
            .iter()
            .map(|constant| constant.bytes().len() as u64)
            .collect()
    }

    fn write(&self, index: usize, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(self.constants[index].bytes())
    }
}

fn tensor_index(graph: &mut Subgraph, name: &str) -> usize {
    if let Some(index) = graph.tensors.iter().position(|tensor| tensor.name == name) {
        return index;
    }

    graph.tensors.push(graph::Tensor {
        name: name.into(),
        dtype: DType::I32,
        shape: Vec::new(),
        open: Vec::new(),
        has_rank: false,
        buffer: None,
        quantization: None,
        is_variable: false,
        encoding: graph::Encoding::Dense,
    });
    graph.tensors.len() - 1
}

fn tensor_indices(graph: &mut Subgraph, names: &str) -> Vec<usize> {
    names
        .split_whitespace()
        .map(|name| tensor_index(graph, name))
        .collect()
}

impl Source {
    fn parse(text: &str) -> Self {
        let mut source = Self::default();
        for line in text
            .split(['\n', ';'])
            .map(str::trim)
            .filter(|line| !line.is_empty())
        {
            if let Some((inputs, outputs)) = line
                .strip_prefix("graph")
                .and_then(|ends| ends.split_once("->"))
            {
                let mut graph = Subgraph::default();
                (graph.inputs, graph.outputs) = (
                    tensor_indices(&mut graph, inputs),
                    tensor_indices(&mut graph, outputs),
                );
                source.graph.subgraphs.push(graph);
            } else if let Some((names, declaration)) = line.split_once(": ") {
                source.declare(names, declaration);
            } else {
                source.apply(line);
            }
        }
        source
    }

    fn declare(&mut self, names: &str, declaration: &str) {
        let graph = self.graph.subgraphs.last_mut().unwrap();
        let (head, rest) = declaration.split_once(' ').unwrap_or((declaration, ""));
        let (head, grid) = head
            .split_once('@')
            .map_or((head, None), |(head, grid)| (head, grid.split_once(',')));
        for index in tensor_indices(graph, names) {
            let declared = &mut graph.tensors[index];
            declared.quantization = grid.map(|(scale, zero)| graph::QuantParams {
                scales: vec![scale.parse().unwrap()],
                zero_points: vec![zero.parse().unwrap()],
                axis: 0,
                block: None,
            });
            (
                (declared.dtype, declared.shape),
                declared.has_rank,
                declared.is_variable,
            ) = (layout(head), true, rest == "state");
            if !rest.is_empty() && rest != "state" {
                declared.buffer = Some(self.constants.len());
                self.constants.push(if rest == "noise" {
                    crate::testing::noise(&declared.shape, index)
                } else {
                    tensor(&format!("{head} {rest}"))
                });
            }
        }
    }

    fn apply(&mut self, line: &str) {
        let graph = self.graph.subgraphs.last_mut().unwrap();
        let (results, call) = line.split_once(" = ").unwrap_or(("", line));
        let (name, operands) = call.trim_end_matches(')').split_once('(').unwrap();
        let inputs: Vec<_> = operands
            .split_whitespace()
            .map(|name| (name != "-").then(|| tensor_index(graph, name)))
            .collect();
        let outputs = tensor_indices(graph, results);
        let is_loop = name.starts_with("WHILE");
        for (slot, &output) in outputs.iter().enumerate() {
            let like = if is_loop {
                inputs.get(slot)
            } else {
                inputs.last()
            };
            if let Some(&Some(like)) = like.filter(|_| !graph.tensors[output].has_rank) {
                let graph::Tensor { dtype, shape, .. } = graph.tensors[like].clone();
                (graph.tensors[output].dtype, graph.tensors[output].shape) = (dtype, shape);
            }
        }
        graph
            .operators
            .push(Operator::new(op(name), inputs, outputs));
    }

    fn file(&self) -> Vec<u8> {
        let mut file = Vec::new();
        tflconv_schema::write(&self.graph, self, &mut file).unwrap();
        file
    }
}

fn load(text: &str) -> Result<Model, Error> {
    Model::from_bytes(&Source::parse(text).file())
}

fn start(text: &str) -> Interpreter {
    Interpreter::new(&load(text).unwrap()).unwrap()
}

/// Sets the inputs, which are separated by `;`, and invokes.
fn invoke(interpreter: &mut Interpreter, inputs: &str) -> Result<(), Error> {
    for (info, text) in interpreter
        .signature()
        .inputs
        .clone()
        .iter()
        .zip(inputs.split(';'))
    {
        interpreter.set_input(&info.name, tensor(text).view())?;
    }
    interpreter.invoke()
}

#[track_caller]
fn check(interpreter: &mut Interpreter, inputs: &str, outputs: &str) {
    invoke(interpreter, inputs).unwrap();
    assert_eq!(
        interpreter.signature().outputs.len(),
        outputs.split(';').count()
    );
    for (info, wanted) in interpreter
        .signature()
        .outputs
        .iter()
        .zip(outputs.split(';'))
    {
        assert_close(
            interpreter.output(&info.name).unwrap(),
            tensor(wanted).view(),
            &info.name,
        );
    }
}

/// A recurrent cell that writes each state into a list, as a converted `scan` does.
const SCAN: &str = "
    graph xs n -> ys
        xs: f32[3,4]; zero: i32 0; h: f32[1,4] 0 0 0 0; nothing: f32 0; shape: i32[2]; list: f32[3,4]
        shape = SHAPE index_type=i32 (xs); list = FILL(shape nothing)
        i2 h2 ys xs2 n2 = WHILE cond_subgraph=1 body_subgraph=2 (zero h list xs n)
    graph i h list xs n -> go
        h: f32[1,4]; list xs: f32[3,4]; go: bool; go = LESS(i n)
    graph i h list xs n -> next h2 list2 xs n
        h z: f32[1,4]; list xs list2: f32[3,4]; x: f32[4]; one: i32 1; zero: i32 0; at: i32[2]
        w: f32[4,4] 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1; half: f32 0.5
        x = GATHER(xs i); z = FULLY_CONNECTED(h w -); sum = ADD(x z); h2 = MUL(half sum)
        at = PACK count=2 (i zero); list2 = DYNAMIC_UPDATE_SLICE(list h2 at); next = ADD(i one)";
