//! Inlines calls into the top-level graph, so that a user can cut at the nodes of their functions.
//!
//! ```text
//! y = PartitionedCall(x) {f = g}       start = NoOp()             the call's control inputs lead here
//! g(a) { t = Tanh(a); return t }   =>  a = Identity(x, ^start)
//!                                      t = Tanh(a)
//!                                      done = NoOp(^start)        waits for the function's effects
//!                                      y = Identity(t, ^done)
//! ```

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::error::{Result, ensure};
use crate::frontend::tensorflow::import::Importer;
use crate::frontend::tensorflow::import::effects::callees;
use crate::frontend::tensorflow::import::graph::{Graph, Node, NodeId, Op, Port};
use crate::frontend::tensorflow::import::reader::InnerNode;
use crate::ir::{MAX_NESTING, Name};

const MAX_NODES: usize = 1 << 21;

/// A call that is yet to be inlined.
struct Call {
    node: NodeId,
    path: String,
    depth: usize,
}

/// What stands for an inlined call, where only one of its results is needed, or only its effects.
struct Outcome {
    results: Vec<NodeId>,
    done: NodeId,
}

impl Importer<'_> {
    /// Inlines the calls that `roots` need, at any depth. Those in loops and branches stay.
    pub(super) fn inline_calls(&mut self, roots: impl IntoIterator<Item = NodeId>) -> Result<()> {
        // Among frames and dead tensors, a constant would have to be tied to its call's place.
        let graph = &self.file.graph;
        if graph.contains(|op| matches!(op, Op::Enter { .. } | Op::Switch(_))) {
            return Ok(());
        }

        let mut pending = Vec::new();
        for node in graph.ancestors(roots, |_| false).iter() {
            let path = graph[node].name.to_string();
            pending.push(Call {
                node,
                path,
                depth: 0,
            });
        }

        let mut outcomes = FxHashMap::default();
        while let Some(call) = pending.pop() {
            if let Some(callee) = callee(&self.file.graph[call.node].op) {
                outcomes.insert(call.node, self.inline_call(&call, &callee, &mut pending)?);
            }
        }

        // The calls' own nodes stay, for those who name them, but each needs all of its results.
        for node in self.file.graph.nodes.values_mut() {
            for port in &mut node.inputs {
                if let Some(outcome) = outcomes.get(&port.node)
                    && let Some(result) = outcome.results.get(port.index as usize)
                {
                    *port = result.port(0);
                }
            }
            for control in &mut node.controls {
                if let Some(outcome) = outcomes.get(control) {
                    *control = outcome.done;
                }
            }
        }
        Ok(())
    }

    fn inline_call(
        &mut self,
        call: &Call,
        callee: &Name,
        pending: &mut Vec<Call>,
    ) -> Result<Outcome> {
        let function = self.reader.function(callee)?;
        let definitions = self.reader.definitions_in(callee)?;
        let graph = &mut self.file.graph;
        let caller = graph[call.node].clone();
        ensure!(
            call.depth < MAX_NESTING && graph.nodes.len() + function.nodes.len() <= MAX_NODES,
            "the calls around {callee:?} are too many or too deep to cut inside them"
        );
        ensure!(
            function.argument_count == caller.inputs.len(),
            "{}: {callee:?} takes {} arguments, not {}",
            graph.origin(call.node),
            function.argument_count,
            caller.inputs.len()
        );

        let start = graph.add(&caller.name, Op::Inert, []);
        graph[start].controls = caller.controls.clone();
        let copies = copy_nodes(graph, &function, &caller.inputs, start);

        let done = graph.add(&caller.name, Op::Inert, []);
        graph[done].controls = function
            .targets
            .iter()
            .map(|&target| copies[target])
            .collect();
        graph[done].controls.push(start);

        let mut results = Vec::new();
        for port in &function.results {
            let result = graph.add(
                &caller.name,
                Op::Forward,
                [copies[port.node].port(port.index as usize)],
            );
            graph[result].controls.push(done);
            results.push(result);
        }
        graph[call.node] = Node::new(
            &caller.name,
            Op::Forward,
            results.iter().map(|result| result.port(0)),
        );
        graph[call.node].controls.push(done);

        for (index, definition) in definitions.into_iter().enumerate() {
            let original = NodeId::new(function.argument_count + index);
            let (id, name) = (copies[original], &function[original].name);
            let path = format!("{}/{name}", call.path);
            pending.push(Call {
                node: id,
                path: path.clone(),
                depth: call.depth + 1,
            });
            self.file.inner.push(InnerNode {
                id,
                path,
                in_function: format!("{callee}/{name}"),
            });
            self.file.set_definition(id, definition);
        }
        Ok(Outcome { results, done })
    }
}

fn callee(op: &Op) -> Option<Name> {
    if op.tf_name() != "PartitionedCall" {
        return None;
    }
    callees(op.as_tf()?).next().cloned()
}

/// Adds the nodes of `function` to `graph`, none of which runs before `start`. Returns the copy of each.
fn copy_nodes(
    graph: &mut Graph,
    function: &Graph,
    arguments: &[Port],
    start: NodeId,
) -> SecondaryMap<NodeId, NodeId> {
    let mut copies = SecondaryMap::new();
    for (id, node) in &function.nodes {
        copies[id] = match node.op {
            Op::Argument { index, .. } => graph.add(&node.name, Op::Forward, [arguments[index]]),
            _ => graph.add(&node.name, node.op.clone(), []),
        };
    }

    for (id, node) in &function.nodes {
        let copy = &mut graph[copies[id]];
        copy.inputs.extend(
            node.inputs
                .iter()
                .map(|port| copies[port.node].port(port.index as usize)),
        );
        copy.controls
            .extend(node.controls.iter().map(|&source| copies[source]));
        if node.sources().next().is_none() {
            copy.controls.push(start);
        }
    }
    copies
}
