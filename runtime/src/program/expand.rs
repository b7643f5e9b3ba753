//! Copies each subgraph into the place that calls it, and turns tensors into values.

use std::collections::HashMap;

use smallvec::smallvec;
use tflconv_schema::model::{Model, Operator, Subgraph};
use tflconv_schema::{DType, Op};

use super::check::Kernels;
use super::{ABSENT, Block, Kind, Method, Node, Origin, Role, ValueId, ValueIds, ValueInfo};
use crate::error::{Result, ensure, error};
use crate::kernels::Choice;

/// How deep subgraphs may call one another: as deep as the converter nests them.
const MAX_DEPTH: usize = 200;
/// Subgraphs that are called from several places may grow a model by this factor, or else to this size.
const MAX_GROWTH: (usize, usize) = (16, 1 << 20);

/// The values, and a block for each signature.
pub(super) fn expand(
    model: &Model,
    kernels: &Kernels,
    is_observed: bool,
) -> Result<(Vec<ValueInfo>, Vec<Block>)> {
    let size: usize = model.subgraphs.iter().map(weight).sum();
    let budget = size
        .saturating_mul(MAX_GROWTH.0)
        .clamp(MAX_GROWTH.1, ValueId::MAX as usize / 8);
    let mut expander = Expander {
        model,
        kernels,
        values: Vec::new(),
        shared: HashMap::new(),
        callers: Vec::new(),
        budget,
        is_observed,
    };
    expander.value(DType::U8, Role::Stored(None), None);
    let blocks = model.signatures.iter().map(|signature| {
        let [inputs, outputs] = [&signature.inputs, &signature.outputs]
            .map(|ends| ends.iter().map(|end| end.1).collect::<Vec<_>>());
        let arguments: ValueIds = inputs
            .iter()
            .map(|&index| expander.tensor(signature.subgraph, index, Role::Boundary))
            .collect();
        for dtype in inputs
            .iter()
            .chain(&outputs)
            .map(|&index| model.subgraphs[signature.subgraph].tensors[index].dtype)
        {
            ensure!(
                dtype.size().is_some() || dtype == DType::String,
                Unsupported,
                "an input or output holds {dtype}"
            );
        }
        Ok(Block {
            arguments: arguments.clone(),
            ..expander.instance(signature.subgraph, &inputs, &arguments, &outputs)?
        })
    });
    let blocks = blocks.collect::<Result<_>>()?;
    Ok((expander.values, blocks))
}

fn weight(graph: &Subgraph) -> usize {
    let operators = graph
        .operators
        .iter()
        .map(|operator| 1 + operator.inputs.len());
    1 + graph.tensors.len() + graph.inputs.len() + graph.outputs.len() + operators.sum::<usize>()
}

/// The shape of a RESHAPE that has it as an option, because its operand is absent or is no vector.
pub(crate) fn legacy_shape<'a>(graph: &Subgraph, operator: &'a Operator) -> Option<&'a [i32]> {
    let operand = operator
        .inputs
        .get(1)
        .copied()
        .flatten()
        .map(|tensor| &graph.tensors[tensor]);
    if operator.op != Op::Reshape
        || operand.is_some_and(|shape| shape.shape.len() == 1 || shape.buffer.is_none())
    {
        return None;
    }
    // The oldest files write a scalar's shape as `[0]`.
    operator
        .legacy_shape
        .as_deref()
        .map(|shape| if shape == [0] { &[] } else { shape })
}

/// What all copies of all subgraphs have in common.
#[derive(PartialEq, Eq, Hash)]
enum Shared<'a> {
    Tensor(Origin),
    Variable(&'a str, &'a str),
    Table(i32),
    /// Whether a subgraph that runs once has run.
    HasRun(i32),
}

struct Expander<'a> {
    model: &'a Model,
    kernels: &'a Kernels,
    values: Vec<ValueInfo>,
    shared: HashMap<Shared<'a>, ValueId>,
    callers: Vec<usize>,
    budget: usize,
    is_observed: bool,
}

/// One copy of a subgraph, while it is made.
struct Scope {
    subgraph: usize,
    /// The value of each tensor that has been written.
    bound: Vec<ValueId>,
    nodes: Vec<Node>,
}

impl<'a> Expander<'a> {
    fn value(&mut self, dtype: DType, role: Role, origin: Option<Origin>) -> ValueId {
        self.values.push(ValueInfo {
            dtype,
            role,
            origin,
        });
        self.values.len() as ValueId - 1
    }

    fn tensor(&mut self, subgraph: usize, index: usize, role: Role) -> ValueId {
        self.value(
            self.model.subgraphs[subgraph].tensors[index].dtype,
            role,
            Some(Origin { subgraph, index }),
        )
    }

    fn like(&mut self, value: ValueId) -> ValueId {
        let ValueInfo { dtype, origin, .. } = self.values[value as usize];
        self.value(dtype, Role::Temporary, origin)
    }

    fn share(&mut self, key: Shared<'a>, make: impl FnOnce(&mut Self) -> ValueId) -> ValueId {
        self.shared.get(&key).copied().unwrap_or_else(|| {
            let value = make(self);
            *self.shared.entry(key).or_insert(value)
        })
    }

    fn call(&mut self, subgraph: i32, arguments: &[ValueId]) -> Result<Block> {
        let graph = &self.model.subgraphs[subgraph as usize];
        self.instance(subgraph as usize, &graph.inputs, arguments, &graph.outputs)
    }

    fn instance(
        &mut self,
        subgraph: usize,
        inputs: &[usize],
        arguments: &[ValueId],
        outputs: &[usize],
    ) -> Result<Block> {
        let graph = &self.model.subgraphs[subgraph];
        ensure!(
            !self.callers.contains(&subgraph),
            InvalidModel,
            "subgraph {subgraph} calls itself"
        );
        ensure!(
            self.callers.len() <= MAX_DEPTH,
            Unsupported,
            "subgraphs are nested more than {MAX_DEPTH} deep"
        );
        let budget = self.budget.checked_sub(weight(graph));
        self.budget = budget.ok_or_else(|| {
            error!(
                Unsupported,
                "shared subgraphs grow the model beyond the limit"
            )
        })?;

        let mut scope = Scope {
            subgraph,
            bound: vec![ABSENT; graph.tensors.len()],
            nodes: Vec::new(),
        };
        inputs
            .iter()
            .zip(arguments)
            .for_each(|(&input, &argument)| scope.bound[input] = argument);
        self.observe(&mut scope, inputs)?;
        self.callers.push(subgraph);
        for (index, operator) in graph.operators.iter().enumerate() {
            self.operator(&mut scope, Origin { subgraph, index })?;
            self.observe(&mut scope, &operator.outputs)?;
        }
        self.callers.pop();
        let yields = outputs
            .iter()
            .map(|&output| self.read(&scope, output))
            .collect::<Result<_>>()?;
        Ok(Block {
            arguments: ValueIds::new(),
            nodes: scope.nodes,
            yields,
        })
    }

    fn observe(&mut self, scope: &mut Scope, tensors: &[usize]) -> Result {
        for &index in if self.is_observed { tensors } else { &[] } {
            let value = self.read(scope, index)?;
            let origin = Origin {
                subgraph: scope.subgraph,
                index,
            };
            if self.values[value as usize].dtype.size().is_some() {
                let (operands, results) = (smallvec![value], ValueIds::new());
                scope.nodes.push(Node {
                    kind: Kind::Observe,
                    operands,
                    results,
                    origin,
                });
            }
        }
        Ok(())
    }

    fn read(&mut self, scope: &Scope, index: usize) -> Result<ValueId> {
        let subgraph = scope.subgraph;
        let tensor = &self.model.subgraphs[scope.subgraph].tensors[index];
        let role = match scope.bound[index] {
            ABSENT if tensor.is_variable => Role::State,
            ABSENT if tensor.buffer.is_some() || tensor.shape.contains(&0) => {
                Role::Stored(tensor.buffer)
            }
            ABSENT => {
                return Err(error!(
                    InvalidModel,
                    "subgraph {subgraph} reads tensor {index}, which nothing wrote"
                ));
            }
            value => return Ok(value),
        };
        Ok(
            self.share(Shared::Tensor(Origin { subgraph, index }), |this| {
                this.tensor(subgraph, index, role)
            }),
        )
    }

    /// A caller may declare another quantization for what it passes, but the reader's own counts.
    fn operand(&mut self, scope: &mut Scope, index: usize, origin: Origin) -> Result<ValueId> {
        let value = self.read(scope, index)?;
        let tensor = &self.model.subgraphs[scope.subgraph].tensors[index];
        if self.values[value as usize]
            .declared(self.model)
            .quantization
            == super::declared(tensor).quantization
        {
            return Ok(value);
        }
        let copy = self.tensor(scope.subgraph, index, Role::Temporary);
        scope.nodes.push(Node {
            kind: Kind::Copy,
            operands: smallvec![value],
            results: smallvec![copy],
            origin,
        });
        Ok(copy)
    }

    fn operator(&mut self, scope: &mut Scope, origin: Origin) -> Result {
        let graph = &self.model.subgraphs[origin.subgraph];
        let operator = &graph.operators[origin.index];
        let mut operand = |input| self.operand(scope, input, origin);
        let operands = operator
            .inputs
            .iter()
            .map(|input| input.map_or(Ok(ABSENT), &mut operand));
        let operands = operands.collect::<Result<ValueIds>>()?;
        let fresh = |&output: &usize| self.tensor(origin.subgraph, output, Role::Temporary);
        let mut results: ValueIds = operator.outputs.iter().map(fresh).collect();
        let node = Node {
            kind: Kind::Access,
            operands,
            results: results.clone(),
            origin,
        };
        match (&operator.op, self.kernels[origin.subgraph][origin.index]) {
            (_, Some(Choice::Kernel(prepare))) => scope
                .nodes
                .push(self.application(node, Method::Builtin(prepare))?),
            #[cfg(feature = "quantized")]
            (_, Some(Choice::Conversion)) => {
                scope.nodes.push(self.application(node, Method::Convert)?)
            }
            #[cfg(feature = "quantized")]
            (_, Some(Choice::InFloats(prepare))) => {
                let mut node = self.application(node, Method::Builtin(prepare))?;
                let [before, after] =
                    super::floats::surround(&mut node, self.model, &mut self.values);
                scope
                    .nodes
                    .extend(before.into_iter().chain([node]).chain(after));
            }
            (Op::While { .. }, _) => scope.nodes.push(self.repetition(node, &mut results)?),
            (Op::If { .. }, _) => scope.nodes.push(self.choice(node)?),
            (&Op::CallOnce { subgraph }, _) => scope.nodes.push(self.call_once(subgraph, origin)?),
            (Op::VarHandle { container, name }, _) => {
                let variable = self.share(Shared::Variable(container, name), |this| {
                    this.value(DType::F32, Role::Variable, None)
                });
                self.values[results[0] as usize].role = Role::Word(variable);
            }
            (&Op::Hashtable { id, .. }, _) => {
                let table = self.share(Shared::Table(id), |this| {
                    [Role::Table, Role::Variable].map(|role| this.value(DType::I64, role, None))[0]
                });
                self.values[results[0] as usize].role = Role::Word(table);
            }
            _ => scope.nodes.push(node),
        }
        for (&output, result) in operator.outputs.iter().zip(results) {
            let is_free = scope.bound[output] == ABSENT && graph.tensors[output].buffer.is_none();
            ensure!(
                is_free,
                InvalidModel,
                "{}: its result is written elsewhere too",
                origin.describe(self.model)
            );
            if graph.tensors[output].is_variable {
                let results = smallvec![self.read(scope, output)?];
                scope.nodes.push(Node {
                    kind: Kind::Copy,
                    operands: smallvec![result],
                    results,
                    origin,
                });
            } else {
                scope.bound[output] = result;
            }
        }
        Ok(())
    }

    fn application(&mut self, mut node: Node, method: Method) -> Result<Node> {
        let graph = &self.model.subgraphs[node.origin.subgraph];
        let operator = &graph.operators[node.origin.index];
        let results = node.results.len();
        // The kernel writes its state, so that moves from the operands to the results.
        for operand in operator
            .op
            .positions_of(tflconv_schema::Role::State, node.operands.len())
        {
            let state = std::mem::replace(&mut node.operands[operand], ABSENT);
            let is_own =
                self.values[state as usize].role == Role::State && !node.operands.contains(&state);
            ensure!(
                is_own,
                InvalidModel,
                "{}: its state is no variable of its own",
                node.origin.describe(self.model)
            );
            node.results.push(state);
        }
        if operator.op.is_random() {
            node.results.push(self.value(DType::U64, Role::State, None));
        }
        if legacy_shape(graph, operator).is_some() {
            node.operands.truncate(1);
            node.operands
                .push(self.value(DType::I32, Role::LegacyShape(node.origin), None));
        }
        let states = node.results.len() - results;
        // A filled tensor is usually about to be written, and filling it is faster than copying it.
        let is_constant = |&operand: &ValueId| self.values[operand as usize].is_constant();
        if states == 0 && operator.op != Op::Fill && node.operands.iter().all(is_constant) {
            node.results
                .iter()
                .for_each(|&result| self.values[result as usize].role = Role::Derived);
        }
        Ok(Node {
            kind: Kind::Apply { method, states },
            ..node
        })
    }

    /// Replaces each of `results` that the body passes through with its operand.
    fn repetition(&mut self, node: Node, results: &mut ValueIds) -> Result<Node> {
        let &Op::While {
            cond_subgraph,
            body_subgraph,
        } = node.origin.op(self.model)
        else {
            unreachable!()
        };
        let graph = &self.model.subgraphs[body_subgraph as usize];
        let (invariant, carried): (Vec<_>, Vec<_>) =
            (0..results.len()).partition(|&slot| graph.inputs[slot] == graph.outputs[slot]);
        invariant
            .iter()
            .for_each(|&slot| results[slot] = node.operands[slot]);
        let condition = self.call(cond_subgraph, results)?;
        let mut body = self.call(body_subgraph, results)?;
        body.arguments = carried.iter().map(|&slot| results[slot]).collect();
        body.yields = carried.iter().map(|&slot| body.yields[slot]).collect();
        // Carried values are replaced one by one, so none may be the source of another.
        for yielded in body
            .yields
            .iter_mut()
            .filter(|yielded| body.arguments.binary_search(yielded).is_ok())
        {
            let copy = self.like(*yielded);
            let operands = smallvec![std::mem::replace(yielded, copy)];
            body.nodes.push(Node {
                kind: Kind::Copy,
                operands,
                results: smallvec![copy],
                origin: node.origin,
            });
        }
        let operands = carried
            .iter()
            .chain(&invariant)
            .map(|&slot| node.operands[slot])
            .collect();
        Ok(Node {
            operands,
            results: body.arguments.clone(),
            kind: Kind::While { condition, body },
            ..node
        })
    }

    fn choice(&mut self, mut node: Node) -> Result<Node> {
        let &Op::If {
            then_subgraph,
            else_subgraph,
        } = node.origin.op(self.model)
        else {
            unreachable!()
        };
        // Constants are not passed but captured, so that kernels still know them for constants.
        let mut branch = |subgraph| {
            let mut inputs = ValueIds::from_slice(&node.operands[1..]);
            let mut arguments = ValueIds::new();
            for input in &mut inputs {
                if !self.values[*input as usize].is_constant() {
                    *input = self.like(*input);
                    arguments.push(*input);
                }
            }
            self.call(subgraph, &inputs)
                .map(|block| Block { arguments, ..block })
        };
        node.kind = Kind::If([branch(then_subgraph)?, branch(else_subgraph)?]);
        let passed = node.operands[1..]
            .iter()
            .filter(|&&operand| !self.values[operand as usize].is_constant());
        Ok(Node {
            operands: node.operands[..1].iter().chain(passed).copied().collect(),
            ..node
        })
    }

    /// `has_run = if has_run { true } else { call; true }`
    fn call_once(&mut self, subgraph: i32, origin: Origin) -> Result<Node> {
        let has_run = self.share(Shared::HasRun(subgraph), |this| {
            this.value(DType::Bool, Role::State, None)
        });
        let yields: ValueIds = smallvec![self.value(DType::Bool, Role::Word(1), None)];
        let branches = [Block::default(), self.call(subgraph, &[])?].map(|block| Block {
            yields: yields.clone(),
            ..block
        });
        Ok(Node {
            kind: Kind::If(branches),
            operands: smallvec![has_run],
            results: smallvec![has_run],
            origin,
        })
    }
}
