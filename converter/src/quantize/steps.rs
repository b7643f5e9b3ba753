//! The flow of floats through a whole model, as one flat list in which control flow is just more moves.

use std::collections::BTreeMap;

use tflconv_schema::model::{Model, Operator, Tensor};
use tflconv_schema::{DType, Op};

use super::kernels::Kernel;
use crate::Target;

/// A tensor of any subgraph.
pub(super) type Id = usize;

pub(super) struct Step<'a> {
    /// `None` for a link: a loop value, an argument or result of a branch, or a variable.
    pub operator: Option<&'a Operator>,
    pub kernel: Kernel,
    /// The `f32` operands and results.
    pub operands: Vec<Id>,
    pub results: Vec<Id>,
    /// Whether it hands a value from one iteration or call to the next.
    pub is_state: bool,
}

pub(super) struct Steps<'a> {
    /// The first id of each subgraph.
    pub starts: Vec<Id>,
    pub tensors: Vec<&'a Tensor>,
    pub all: Vec<Step<'a>>,
    /// What the conditions of loops read.
    pub tested: Vec<Id>,
    /// The assigned values and the reads of each variable.
    pub variables: BTreeMap<&'a str, (Vec<Id>, Vec<Id>)>,
}

impl<'a> Steps<'a> {
    pub fn of(model: &'a Model, target: Target) -> Self {
        let mut steps = Self {
            starts: Vec::new(),
            tensors: Vec::new(),
            all: Vec::new(),
            tested: Vec::new(),
            variables: BTreeMap::new(),
        };
        for graph in &model.subgraphs {
            steps.starts.push(steps.tensors.len());
            steps.tensors.extend(&graph.tensors);
        }
        for (index, graph) in model.subgraphs.iter().enumerate() {
            let mut handles = BTreeMap::new();
            for operator in &graph.operators {
                if let Op::VarHandle { name, .. } = &operator.op {
                    handles.insert(steps.starts[index] + operator.outputs[0], name.as_str());
                }
                steps.add_operator(model, steps.starts[index], operator, &handles, target);
            }
        }
        for (assigned, reads) in steps.variables.clone().into_values() {
            steps.link(&assigned, &reads, true);
        }
        steps
    }

    fn add_operator(
        &mut self,
        model: &Model,
        start: Id,
        operator: &'a Operator,
        handles: &BTreeMap<Id, &'a str>,
        target: Target,
    ) {
        let ids = |start: Id, tensors: &[usize]| {
            tensors
                .iter()
                .map(|tensor| start + tensor)
                .collect::<Vec<_>>()
        };
        let ends = |index: i32| {
            let start = self.starts[index as usize];
            let graph = &model.subgraphs[index as usize];
            (ids(start, &graph.inputs), ids(start, &graph.outputs))
        };
        let operands: Vec<Id> = operator
            .inputs
            .iter()
            .flatten()
            .map(|tensor| start + tensor)
            .collect();
        let results = ids(start, &operator.outputs);
        match operator.op {
            Op::While {
                cond_subgraph,
                body_subgraph,
            } => {
                let ((tested, _), (args, yields)) = (ends(cond_subgraph), ends(body_subgraph));
                let tests = model.subgraphs[cond_subgraph as usize].operators.iter();
                let read = tests
                    .filter(|test| Kernel::of(&test.op, target) != Kernel::Shape)
                    .flat_map(|test| test.inputs.iter().flatten());
                self.tested
                    .extend(read.map(|tensor| self.starts[cond_subgraph as usize] + tensor));
                for slot in 0..operands.len() {
                    let is_state = yields[slot] != args[slot];
                    let sources = &[operands[slot], yields[slot]][..1 + usize::from(is_state)];
                    self.link(
                        sources,
                        &[args[slot], tested[slot], results[slot]],
                        is_state,
                    );
                }
            }
            Op::If {
                then_subgraph,
                else_subgraph,
            } => {
                let first = ends(then_subgraph);
                let second = ends(else_subgraph);
                for (at, &operand) in operands[1..].iter().enumerate() {
                    self.link(&[operand], &[first.0[at], second.0[at]], false);
                }
                for (at, &result) in results.iter().enumerate() {
                    self.link(&[first.1[at], second.1[at]], &[result], false);
                }
            }
            Op::AssignVariable => self
                .variables
                .entry(handles[&operands[0]])
                .or_default()
                .0
                .push(operands[1]),
            Op::ReadVariable => self
                .variables
                .entry(handles[&operands[0]])
                .or_default()
                .1
                .push(results[0]),
            _ => self.add(
                Some(operator),
                Kernel::of(&operator.op, target),
                &operands,
                &results,
                false,
            ),
        }
    }

    fn link(&mut self, sources: &[Id], sinks: &[Id], is_state: bool) {
        self.add(None, Kernel::WIDE_MOVE, sources, sinks, is_state);
    }

    fn add(
        &mut self,
        operator: Option<&'a Operator>,
        kernel: Kernel,
        operands: &[Id],
        results: &[Id],
        is_state: bool,
    ) {
        let floats = |ids: &[Id]| {
            ids.iter()
                .copied()
                .filter(|&id| self.tensors[id].dtype == DType::F32)
                .collect()
        };
        let step = Step {
            operator,
            kernel,
            operands: floats(operands),
            results: floats(results),
            is_state,
        };
        if step.tensors().next().is_some() {
            self.all.push(step);
        }
    }
}

impl Step<'_> {
    pub fn tensors(&self) -> impl Iterator<Item = Id> + Clone {
        self.operands.iter().chain(&self.results).copied()
    }

    pub fn op(&self) -> Option<&Op> {
        self.operator.map(|operator| &operator.op)
    }

    pub fn is_move(&self) -> bool {
        matches!(self.kernel, Kernel::Move { .. })
    }
}

/// Disjoint sets of tensors.
#[derive(Clone)]
pub(super) struct Sets(Vec<Id>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// The member that stands for the set of `id`.
    pub fn find(&mut self, mut id: Id) -> Id {
        while self.0[id] != id {
            self.0[id] = self.0[self.0[id]];
            id = self.0[id];
        }
        id
    }

    /// Returns the member that stands for the joined set.
    pub fn join(&mut self, a: Id, b: Id) -> Id {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
        a.min(b)
    }

    pub fn join_all(&mut self, ids: impl Iterator<Item = Id>) {
        ids.reduce(|a, b| self.join(a, b));
    }

    /// For each tensor, how many of `marked` are in its set.
    pub fn count(&mut self, marked: impl IntoIterator<Item = Id>) -> Vec<usize> {
        let mut counts = vec![0; self.0.len()];
        marked.into_iter().for_each(|id| counts[self.find(id)] += 1);
        (0..counts.len()).map(|id| counts[self.find(id)]).collect()
    }
}
