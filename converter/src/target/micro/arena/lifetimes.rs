//! Gathers tensors into buffers, and finds from when until when each buffer is needed.
//!
//! Left to itself, Micro gives every tensor bytes of its own, and so a loop holds each of its values
//! up to five times. But its kernels copy nothing from an address to the same, so here
//!
//! - a RESHAPE stays where its operand is, and a DYNAMIC_UPDATE_SLICE too if that is needed no more;
//! - a loop's result, and the inputs of its condition and its body, are one buffer;
//! - what a loop only passes through, or a branch is given, stays where the caller has it.

use tflconv_schema::model::{Model, Operator, Subgraph};
use tflconv_schema::{DType, MAX_NESTING, Op};

use super::overhead::scratch_size;
use super::size_of;

pub(super) type BufferId = usize;

pub(super) struct Buffer {
    pub size: u64,
    /// The steps at which it is written first, and read last.
    pub first: usize,
    pub last: usize,
}

pub(super) struct Lifetimes {
    pub buffers: Vec<Buffer>,
    /// For each tensor of each subgraph. Constants, states and handles have none.
    pub homes: Vec<Vec<Option<BufferId>>>,
    /// For each step, the working space that Micro places itself.
    pub scratch: Vec<u64>,
}

impl Lifetimes {
    /// `None` if the subgraphs do not nest as the converter's do.
    pub fn of(model: &Model) -> Option<Self> {
        let mut walker = Walker {
            model,
            found: Self {
                buffers: Vec::new(),
                homes: model
                    .subgraphs
                    .iter()
                    .map(|graph| vec![None; graph.tensors.len()])
                    .collect(),
                scratch: vec![0],
            },
            is_walked: vec![false; model.subgraphs.len()],
        };

        // The later ones that are left are other signatures, which never run during the first.
        for index in 0..model.subgraphs.len() {
            if !walker.is_walked[index] {
                walker.walk(index, &Call::default())?;
            }
        }
        Some(walker.found)
    }
}

/// What a subgraph is given.
#[derive(Default)]
struct Call {
    /// The buffer of each input, unless that needs one of its own.
    inputs: Vec<Option<BufferId>>,
    /// In a loop's body, the buffer that each output is copied to, if the body may overwrite that.
    carried: Vec<Option<BufferId>>,
    depth: usize,
}

struct Walker<'a> {
    model: &'a Model,
    found: Lifetimes,
    is_walked: Vec<bool>,
}

/// One subgraph, while it is walked.
struct Scope<'a> {
    index: usize,
    graph: &'a Subgraph,
    call: &'a Call,
    /// Buffers from this one on are the subgraph's own.
    first_own: BufferId,
    /// For each tensor, the last operator that reads it or anything in its buffer so far.
    last_reads: Vec<usize>,
    /// For each tensor, the first in its buffer, under which `last_reads` keeps count.
    roots: Vec<usize>,
}

impl Walker<'_> {
    fn now(&self) -> usize {
        self.found.scratch.len() - 1
    }

    fn new_buffer(&mut self, size: u64) -> BufferId {
        let now = self.now();
        self.found.buffers.push(Buffer {
            size,
            first: now,
            last: now,
        });
        self.found.buffers.len() - 1
    }

    fn home(&self, subgraph: usize, tensor: usize) -> Option<BufferId> {
        self.found.homes[subgraph][tensor]
    }

    /// Puts a tensor in `shared`, or else in a new buffer.
    fn settle(&mut self, subgraph: usize, index: usize, shared: Option<BufferId>) {
        let tensor = &self.model.subgraphs[subgraph].tensors[index];
        let size = size_of(tensor);
        if tensor.buffer.is_some()
            || tensor.is_variable
            || tensor.dtype == DType::Resource
            || size == 0
        {
            return;
        }

        let shared = shared.filter(|&buffer| self.found.buffers[buffer].size == size);
        self.found.homes[subgraph][index] = Some(shared.unwrap_or_else(|| self.new_buffer(size)));
    }

    fn keep_alive<'t>(&mut self, subgraph: usize, tensors: impl IntoIterator<Item = &'t usize>) {
        for &tensor in tensors {
            if let Some(buffer) = self.home(subgraph, tensor) {
                self.found.buffers[buffer].last = self.now();
            }
        }
    }

    fn walk(&mut self, index: usize, call: &Call) -> Option<()> {
        let graph = self.model.subgraphs.get(index)?;
        if std::mem::replace(&mut self.is_walked[index], true) || call.depth > MAX_NESTING {
            return None;
        }

        let mut scope = Scope {
            index,
            graph,
            call,
            first_own: self.found.buffers.len(),
            last_reads: last_reads(graph),
            roots: (0..graph.tensors.len()).collect(),
        };
        self.found.scratch.push(0);
        for (position, &input) in graph.inputs.iter().enumerate() {
            self.settle(index, input, call.inputs.get(position).copied().flatten());
        }

        for (position, operator) in graph.operators.iter().enumerate() {
            self.found.scratch.push(scratch_size(graph, operator));
            self.operator(&mut scope, position, operator)?;
            self.keep_alive(
                index,
                operator.inputs.iter().flatten().chain(&operator.outputs),
            );
        }
        self.keep_alive(index, &graph.outputs);
        Some(())
    }

    fn operator(&mut self, scope: &mut Scope, position: usize, operator: &Operator) -> Option<()> {
        if let Op::While {
            cond_subgraph,
            body_subgraph,
        } = operator.op
        {
            return self.repetition(
                scope,
                operator,
                [cond_subgraph, body_subgraph].map(|index| index as usize),
            );
        }

        let shared = self.in_place(scope, position, operator);
        for &output in &operator.outputs {
            self.settle(scope.index, output, shared);
        }

        let mut call = Call {
            depth: scope.call.depth + 1,
            ..Call::default()
        };
        match operator.op {
            Op::If {
                then_subgraph,
                else_subgraph,
            } => {
                let arguments = operator.inputs.iter().skip(1);
                call.inputs = arguments
                    .map(|&input| self.home(scope.index, input?))
                    .collect();
                self.walk(then_subgraph as usize, &call)?;
                self.walk(else_subgraph as usize, &call)
            }
            // Each signature calls the one initialiser, but Micro runs only the first.
            Op::CallOnce { subgraph } if self.is_walked.get(subgraph as usize) != Some(&true) => {
                self.walk(subgraph as usize, &call)
            }
            _ => Some(()),
        }
    }

    /// The buffer of operand 0, if the result can stay there.
    fn in_place(
        &self,
        scope: &mut Scope,
        position: usize,
        operator: &Operator,
    ) -> Option<BufferId> {
        let (&[Some(operand), ref others @ ..], &[result]) =
            (&operator.inputs[..], &operator.outputs[..])
        else {
            return None;
        };
        let buffer = self.home(scope.index, operand)?;
        let root = scope.roots[operand];
        let is_own = buffer >= scope.first_own;

        match operator.op {
            Op::Reshape => {}
            Op::DynamicUpdateSlice => {
                let is_writable = is_own || scope.call.carried.contains(&Some(buffer));
                let is_also_read = others
                    .iter()
                    .flatten()
                    .any(|&other| scope.roots[other] == root);
                if !is_writable || is_also_read || scope.last_reads[root] > position {
                    return None;
                }
            }
            _ => return None,
        }

        // A body's outputs are copied one by one, so none may lie where another is copied to.
        if !is_own && scope.last_reads[result] == usize::MAX {
            let mut outputs = scope.graph.outputs.iter().zip(&scope.call.carried);
            if outputs.any(|(&output, &target)| output == result && target != Some(buffer)) {
                return None;
            }
        }

        scope.roots[result] = root;
        scope.last_reads[root] = scope.last_reads[root].max(scope.last_reads[result]);
        Some(buffer)
    }

    fn repetition(
        &mut self,
        scope: &mut Scope,
        operator: &Operator,
        [cond, body]: [usize; 2],
    ) -> Option<()> {
        let graph = self.model.subgraphs.get(body)?;
        let count = operator.outputs.len();
        if [
            operator.inputs.len(),
            graph.inputs.len(),
            graph.outputs.len(),
        ] != [count; 3]
        {
            return None;
        }

        let depth = scope.call.depth + 1;
        let mut test = Call {
            depth,
            ..Call::default()
        };
        let mut step = Call {
            depth,
            ..Call::default()
        };
        for (slot, &result) in operator.outputs.iter().enumerate() {
            let operand = operator.inputs[slot]?;
            let is_invariant = graph.inputs[slot] == graph.outputs[slot];

            // If the loop's own result is an output, the caller's caller may overwrite the operand's buffer first.
            let mut shared = None;
            if is_invariant && scope.last_reads[result] != usize::MAX {
                shared = self.home(scope.index, operand);
                let root = scope.roots[operand];
                scope.roots[result] = root;
                scope.last_reads[root] = scope.last_reads[root].max(scope.last_reads[result]);
            }
            self.settle(scope.index, result, shared);

            // An input that the body hands on to another slot must outlast the copy into its own.
            let buffer = self.home(scope.index, result);
            let is_handed_on = !is_invariant && graph.outputs.contains(&graph.inputs[slot]);
            test.inputs.push(buffer);
            step.inputs.push(buffer.filter(|_| !is_handed_on));
            step.carried.push(buffer.filter(|_| !is_invariant));
        }

        self.walk(cond, &test)?;
        self.walk(body, &step)
    }
}

/// For each tensor, the last operator that reads it. An output is read after all of them.
fn last_reads(graph: &Subgraph) -> Vec<usize> {
    let mut last = vec![0; graph.tensors.len()];
    for (position, operator) in graph.operators.iter().enumerate() {
        for &input in operator.inputs.iter().flatten() {
            last[input] = position;
        }
    }
    for &output in &graph.outputs {
        last[output] = usize::MAX;
    }
    last
}
