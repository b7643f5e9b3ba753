//! The outline of a `.tflite` file. Subgraphs become regions again, and what a loop or a branch only passes in
//! is read from outside, so that a loop's values are those that it changes.

use std::collections::BTreeMap;
use std::ops::Range;

use tflconv_converter::survey::outline::{Node, Outline, Region, Signature, Stored, activation_of};
use tflconv_runtime::compat::{Cause, Forecast, declared_type};
use tflconv_schema::model::{self, Model, Operator, Subgraph};
use tflconv_schema::{Op, TensorType};

use super::Result;

const MAX_DEPTH: usize = 100;
/// A subgraph is repeated for each of its callers, up to this many times the file's size in all.
const MAX_GROWTH: usize = 16;

struct Reader<'a> {
    model: &'a Model,
    buffers: &'a [Range<usize>],
    file: &'a [u8],
    dynamic: BTreeMap<(usize, usize), Cause>,
    outline: Outline,
    room: usize,
    /// Old files do not tell an unknown rank from a scalar, and scalars are by far the more common.
    declares_ranks: bool,
}

/// One use of a subgraph, with the value that each of its tensors has become.
struct Scope<'a> {
    index: usize,
    graph: &'a Subgraph,
    depth: usize,
    values: Vec<Option<usize>>,
}

fn weight(graph: &Subgraph) -> usize {
    1 + graph.tensors.len() + graph.operators.len()
}

pub fn outline(file: &[u8]) -> Result<Outline> {
    let (model, buffers) = tflconv_schema::read(file)?;
    let signatures = signatures(&model)?;
    let mut entries: Vec<usize> = signatures
        .iter()
        .map(|signature| signature.subgraph)
        .collect();
    entries.sort_unstable();
    entries.dedup();
    let mut forecast = Forecast::new(&model, &buffers, file);
    for &entry in &entries {
        let Subgraph {
            inputs, tensors, ..
        } = &model.subgraphs[entry];
        let declared =
            |&input: &usize| TensorType::fixed(tensors[input].dtype, &tensors[input].shape);
        forecast.enter(entry, inputs.iter().map(declared).collect());
    }
    let dynamic = forecast.dynamic;
    let room = MAX_GROWTH * model.subgraphs.iter().map(weight).sum::<usize>();
    let declares_ranks = model
        .subgraphs
        .iter()
        .flat_map(|graph| &graph.tensors)
        .any(|tensor| tensor.has_rank);
    let mut reader = Reader {
        model: &model,
        buffers: &buffers,
        file,
        dynamic,
        outline: Outline::default(),
        room,
        declares_ranks,
    };
    let mut scopes = Vec::new();
    for &entry in &entries {
        let mut scope = reader.scope(entry as i32, 0)?;
        let body = reader.region(&mut scope, &[], |_| true)?;
        reader.outline.bodies.push(body);
        scopes.push(scope);
    }
    for signature in signatures {
        let body = entries.partition_point(|&entry| entry < signature.subgraph);
        let [inputs, outputs] = [signature.inputs, signature.outputs].map(|ends| {
            ends.into_iter()
                .map(|(key, tensor)| (key, reader.value(&mut scopes[body], tensor)))
                .collect()
        });
        reader.outline.signatures.push(Signature {
            key: signature.key,
            body,
            inputs,
            outputs,
        });
    }
    Ok(reader.outline)
}

/// As in the interpreter, a file without signatures has `serving_default`.
fn signatures(model: &Model) -> Result<Vec<model::Signature>> {
    if !model.signatures.is_empty() {
        return Ok(model.signatures.clone());
    }
    let main = model.subgraphs.first().ok_or("the file has no subgraph")?;
    let [inputs, outputs] = [&main.inputs, &main.outputs].map(|ends| {
        ends.iter()
            .map(|&end| (main.tensors[end].name.clone(), end))
            .collect()
    });
    Ok(vec![model::Signature {
        key: "serving_default".into(),
        subgraph: 0,
        inputs,
        outputs,
    }])
}

impl<'a> Reader<'a> {
    fn scope(&mut self, index: i32, depth: usize) -> Result<Scope<'a>> {
        let graph = self
            .model
            .subgraphs
            .get(index as usize)
            .ok_or("an operator calls a subgraph that is missing")?;
        let room = self
            .room
            .checked_sub(weight(graph))
            .filter(|_| depth <= MAX_DEPTH);
        self.room = room.ok_or("its subgraphs call each other too often or too deeply")?;
        Ok(Scope {
            index: index as usize,
            graph,
            depth,
            values: vec![None; graph.tensors.len()],
        })
    }

    fn value(&mut self, scope: &mut Scope, index: usize) -> usize {
        *scope.values[index].get_or_insert_with(|| {
            let tensor = &scope.graph.tensors[index];
            let ty = match declared_type(tensor) {
                TensorType { dtype, shape: None } if !self.declares_ranks => {
                    TensorType::fixed(dtype, &[])
                }
                ty => ty,
            };
            let stored = tensor.buffer.map(|buffer| {
                let bytes = &self.file[self.buffers[buffer].clone()];
                Stored::new(buffer, &ty, bytes.len(), || bytes.to_vec())
            });
            self.outline.add(&tensor.name, ty.to_string(), stored)
        })
    }

    /// A tensor that is read, though nothing gave it a value, is an empty constant or an operator's state.
    fn operand(&mut self, scope: &mut Scope, index: usize) -> usize {
        let is_new = scope.values[index].is_none();
        let value = self.value(scope, index);
        if is_new {
            let nothing = Stored {
                storage: 0,
                bytes: 0,
                text: None,
                integers: Vec::new(),
            };
            self.outline.values[value].stored.get_or_insert(nothing);
        }
        value
    }

    /// The inputs and outputs at the positions that are not `kept` stand for the `outer` values.
    fn region(
        &mut self,
        scope: &mut Scope<'a>,
        outer: &[usize],
        kept: impl Fn(usize) -> bool,
    ) -> Result<Region> {
        let (graph, mut region) = (scope.graph, Region::default());
        for (position, &input) in graph.inputs.iter().enumerate() {
            match outer.get(position).filter(|_| !kept(position)) {
                Some(&value) => scope.values[input] = Some(value),
                None => region.args.push(self.value(scope, input)),
            }
        }
        for (position, operator) in graph.operators.iter().enumerate() {
            let mut node = self.node(scope, operator)?;
            node.dynamic = self
                .dynamic
                .get(&(scope.index, position))
                .map(|&cause| explain(cause, graph, operator));
            region.nodes.push(node);
        }
        region.yields = graph
            .outputs
            .iter()
            .map(|&output| self.operand(scope, output))
            .collect();
        Ok(region)
    }

    fn node(&mut self, scope: &mut Scope<'a>, operator: &Operator) -> Result<Node> {
        let operands = operator
            .inputs
            .iter()
            .flatten()
            .map(|&input| self.operand(scope, input))
            .collect();
        let name = operator
            .outputs
            .first()
            .map(|&output| scope.graph.tensors[output].name.clone());
        let op = operator.op.name().into();
        let activation = activation_of(&operator.op);
        let mut node = Node {
            op,
            name: name.unwrap_or_default(),
            activation,
            operands,
            ..Node::default()
        };
        let mut outputs = operator.outputs.clone();
        let depth = scope.depth + 1;
        match operator.op {
            Op::While {
                cond_subgraph,
                body_subgraph,
            } => {
                let mut cond = self.scope(cond_subgraph, depth)?;
                let mut body = self.scope(body_subgraph, depth)?;
                let Subgraph {
                    inputs,
                    outputs: yields,
                    name,
                    ..
                } = body.graph;
                let changes = |slot: usize| inputs.get(slot) != yields.get(slot);
                node.regions
                    .push(self.region(&mut cond, &node.operands, changes)?);
                node.regions
                    .push(self.region(&mut body, &node.operands, changes)?);
                let unchanged = outputs
                    .iter()
                    .zip(&node.operands)
                    .enumerate()
                    .filter(|(slot, _)| !changes(*slot));
                unchanged.for_each(|(_, (&output, &operand))| scope.values[output] = Some(operand));
                for slots in [
                    &mut node.operands,
                    &mut node.regions[1].yields,
                    &mut outputs,
                ] {
                    *slots = (0..slots.len())
                        .filter(|&slot| changes(slot))
                        .map(|slot| slots[slot])
                        .collect();
                }
                (node.name, node.is_loop) = (loop_name(name).into(), true);
            }
            Op::If {
                then_subgraph,
                else_subgraph,
            } => {
                let passed = node.operands.split_off(node.operands.len().min(1));
                for branch in [then_subgraph, else_subgraph] {
                    let mut branch = self.scope(branch, depth)?;
                    node.regions
                        .push(self.region(&mut branch, &passed, |_| false)?);
                }
            }
            Op::CallOnce { subgraph } => {
                let mut initialiser = self.scope(subgraph, depth)?;
                node.regions
                    .push(self.region(&mut initialiser, &[], |_| true)?);
            }
            _ => {}
        }
        node.results = outputs
            .iter()
            .map(|&output| self.value(scope, output))
            .collect();
        Ok(node)
    }
}

/// A loop has no name of its own, but converters name the body after it.
fn loop_name(body: &str) -> &str {
    body.strip_suffix("/body")
        .or(body.strip_suffix("_body"))
        .unwrap_or(body)
}

fn explain(cause: Cause, graph: &Subgraph, operator: &Operator) -> String {
    let is_loop = matches!(operator.op, Op::While { .. });
    let text = match cause {
        Cause::Operand(position) => {
            let operand = operator.inputs[position];
            let makes =
                |other: &&Operator| operand.is_some_and(|operand| other.outputs.contains(&operand));
            let source = graph
                .operators
                .iter()
                .find(makes)
                .map_or("outside its subgraph", |source| source.op.name());
            return format!("LiteRT sizes it by operand {position}, which comes from {source}");
        }
        Cause::Data => "its size depends on the data",
        Cause::Strings => "strings have no fixed size",
        Cause::Variable => "the variable is declared without a shape",
        Cause::OpenSizes => "its operand has open sizes",
        Cause::Subgraph if is_loop => "its body has a dynamic tensor",
        Cause::Subgraph => "a branch has a dynamic tensor",
        Cause::ShapesDiffer if is_loop => "a loop value changes its shape",
        Cause::ShapesDiffer => "its branches give different shapes",
    };
    text.into()
}
