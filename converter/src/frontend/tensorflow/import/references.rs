//! Puts TF1's reference variables into resource form.
//!
//! ```text
//! v = VariableV2()                    h = handle @v
//! w = AssignAdd(v, x)         =>      AssignAddVariableOp(h, x)
//! y = Neg(Identity(w))                y = Neg(ReadVariableOp(h))
//! ```
//!
//! Identity, Enter and Switch pass on the variable's own buffer, so the op that computes with it sees every
//! assignment before it. The read is therefore placed at that op. Which variable an edge refers to is known
//! here, so each access gets a handle of its own, and the old edges carry a dummy to keep the order.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use tflconv_schema::DType;

use super::graph::{Graph, Node, NodeId, Op, Port};
use crate::error::{Result, ensure};
use crate::frontend::tensorflow::lower::updated_variables;
use crate::ir::{Constant, ResourceId, SourceOp};

pub(super) fn to_resources(mut graph: Graph) -> Result<Graph> {
    if !graph.contains(|op| matches!(op, Op::Reference(_))) {
        return Ok(graph);
    }

    let variables = Variables::of(&graph);
    let dummy = Op::constant(Constant::zero(DType::Bool)?);
    let mut predicates = Predicates::default();
    for id in graph.ids() {
        let access = graph[id].op.as_tf().and_then(resource_form);
        let accessed = access.as_ref().map_or(0, accessed_variables);
        variables.read_inputs(&mut graph, id, accessed, &mut predicates);

        if let Op::Reference(_) = graph[id].op {
            graph[id].op = dummy.clone();
        } else if let Some(access) = access {
            variables.rewrite_access(&mut graph, id, access, &dummy)?;
        }
    }

    for index in 0..graph.results.len() {
        let port = graph.results[index];
        graph.results[index] = variables.read(&mut graph, port, &[]);
    }
    graph.sorted()
}

/// The reads that Switches ask, by their [`predicate_source`].
type Predicates = FxHashMap<(Port, Vec<NodeId>), Port>;

/// The op that does to a handle what `op` does to the reference that is its first input.
fn resource_form(op: &SourceOp) -> Option<SourceOp> {
    let name = match &*op.name {
        name @ ("Assign" | "AssignAdd" | "AssignSub") => format!("{name}VariableOp"),
        "IsVariableInitialized" => "VarIsInitializedOp".into(),
        name if writes_in_place(name) => format!("Resource{name}"),
        _ => return None,
    };

    // Most resource ops call the variable's type `dtype`, where their older forms have `T`.
    let keeps_type = ["ResourceScatterNd", "ResourceStrided", "ResourceCount"]
        .iter()
        .any(|start| name.starts_with(start));
    let mut attrs = Vec::new();
    for (key, attr) in &op.attrs {
        match &**key {
            "use_locking" | "validate_shape" => {}
            "T" if !keeps_type => attrs.push(("dtype", attr.clone())),
            key => attrs.push((key, attr.clone())),
        }
    }

    Some(SourceOp {
        has_effect: name != "VarIsInitializedOp",
        ..SourceOp::new(&name, attrs)
    })
}

/// How many of its first inputs an access takes as variables.
fn accessed_variables(access: &SourceOp) -> usize {
    updated_variables(&access.name).unwrap_or(1)
}

fn writes_in_place(name: &str) -> bool {
    match name {
        "StridedSliceAssign" | "CountUpTo" => true,
        "ScatterNd" | "ScatterNdNonAliasingAdd" => false,
        _ => ["Scatter", "Apply", "SparseApply"]
            .iter()
            .any(|prefix| name.starts_with(prefix)),
    }
}

/// Whether the op's output is the reference that it wrote to.
fn yields_reference(op: &SourceOp) -> bool {
    &*op.name != "CountUpTo" && resource_form(op).is_some_and(|op| op.has_effect)
}

/// The reference that a Switch asks, and what that waits for. Switches that agree in both must share one
/// read, or they would not be seen to belong to one branch.
fn predicate_source(graph: &Graph, switch: NodeId) -> (Port, Vec<NodeId>) {
    let mut port = graph[switch].inputs[1];
    let mut after = graph[switch].controls.to_vec();
    while let (Op::Forward, &[input]) = (&graph[port.node].op, &graph[port.node].inputs[..]) {
        after.extend(&graph[port.node].controls);
        port = input;
    }

    after.sort_unstable();
    after.dedup();
    (port, after)
}

/// A handle that is alive when and where `reference` is.
fn handle(graph: &mut Graph, variable: ResourceId, reference: Port) -> Port {
    let name = graph[reference.node].name.clone();
    let arrival = graph.add(&name, Op::Forward, [reference]);
    let handle = graph.add(&name, Op::Handle(variable), []);
    graph[handle].controls.push(arrival);
    handle.port(0)
}

/// The variable that each output of a node refers to. Empty if none does.
struct Variables(SecondaryMap<NodeId, Vec<Option<ResourceId>>>);

impl Variables {
    fn of(graph: &Graph) -> Self {
        // A loop value is taken for a reference until its next value turns out to be something else.
        let mut is_value = SecondaryMap::<NodeId, bool>::new();
        loop {
            let found = Self::propagate(graph, &is_value);
            let mut is_settled = true;

            for (id, node) in &graph.nodes {
                if !matches!(node.op, Op::Merge) || is_value[id] {
                    continue;
                }
                let variable = found.at(graph, node.inputs[0]);
                if node
                    .inputs
                    .iter()
                    .all(|&port| found.at(graph, port) == variable)
                {
                    continue;
                }

                // The variable is then read where it enters the loop, or the next iteration.
                is_settled = false;
                is_value[id] = true;
                for port in &node.inputs {
                    if matches!(graph[port.node].op, Op::Enter { .. } | Op::NextIteration) {
                        is_value[port.node] = true;
                    }
                }
            }

            if is_settled {
                return found;
            }
        }
    }

    fn propagate(graph: &Graph, is_value: &SecondaryMap<NodeId, bool>) -> Self {
        let mut found = Self(SecondaryMap::new());
        for (id, node) in &graph.nodes {
            if is_value[id] {
                continue;
            }

            let forward = node
                .inputs
                .iter()
                .filter(|port| !graph.is_back_edge(port.node, id));
            let mut inputs = forward.map(|&port| found.at(graph, port));
            let outputs = match &node.op {
                Op::Reference(variable) => vec![Some(*variable)],
                Op::Forward => inputs.collect(),
                Op::Merge | Op::Switch(_) | Op::Enter { .. } | Op::Exit | Op::NextIteration => {
                    vec![inputs.next().flatten()]
                }
                Op::Tf(op) if yields_reference(op) => vec![inputs.next().flatten()],
                _ => continue,
            };

            if outputs.iter().any(Option::is_some) {
                found.0[id] = outputs;
            }
        }
        found
    }

    fn at(&self, graph: &Graph, port: Port) -> Option<ResourceId> {
        // All outputs of a Switch are its one input.
        let index = match graph[port.node].op {
            Op::Switch(_) => 0,
            _ => port.index as usize,
        };
        *self.0[port.node].get(index)?
    }

    /// Puts a read before each input that is a reference and that the node computes with.
    fn read_inputs(
        &self,
        graph: &mut Graph,
        id: NodeId,
        accessed: usize,
        predicates: &mut Predicates,
    ) {
        // The references that a node passes on or accesses come first, and are not read.
        let passes_on = !self.0[id].is_empty();
        let first_read = match graph[id].op {
            Op::Forward | Op::Merge if passes_on => return,
            _ => accessed.max(passes_on.into()),
        };

        for index in first_read..graph[id].inputs.len() {
            let port = graph[id].inputs[index];
            if self.at(graph, port).is_none() {
                continue;
            }

            graph[id].inputs[index] = match graph[id].op {
                Op::Switch(_) if index == 1 => *predicates
                    .entry(predicate_source(graph, id))
                    .or_insert_with_key(|(port, after)| self.read(graph, *port, after)),
                // The other inputs of a Merge are dead, so the read must not wait for them.
                Op::Merge => self.read(graph, port, &[]),
                _ => {
                    let after: Vec<NodeId> = graph[id].sources().collect();
                    self.read(graph, port, &after)
                }
            };
        }
    }

    /// Turns the node `id`, which takes a reference, into `access` on a handle.
    fn rewrite_access(
        &self,
        graph: &mut Graph,
        id: NodeId,
        access: SourceOp,
        dummy: &Op,
    ) -> Result<()> {
        for index in 0..accessed_variables(&access) {
            let input = graph[id].inputs.get(index);
            let Some(variable) = input.and_then(|&port| self.at(graph, port)) else {
                ensure!(
                    !access.has_effect,
                    "{} assigns to something that is not a variable",
                    graph.origin(id)
                );
                return Ok(());
            };

            let reference = graph[id].inputs[index];
            graph[id].inputs[index] = handle(graph, variable, reference);
        }
        graph[id].op = Op::Tf(access.into());

        // The new op has no output, so those who took the reference get a dummy that waits for the write.
        if !self.0[id].is_empty() {
            let write = graph.nodes.push(graph[id].clone());
            graph[id] = Node::new(&graph[id].name, dummy.clone(), []);
            graph[id].controls.push(write);
        }
        Ok(())
    }

    /// `port` as a value, read when the nodes in `after` are done.
    fn read(&self, graph: &mut Graph, port: Port, after: &[NodeId]) -> Port {
        let Some(variable) = self.at(graph, port) else {
            return port;
        };

        let handle = handle(graph, variable, port);
        let name = graph[port.node].name.clone();
        let read = graph.add(&name, Op::tf("ReadVariableOp", []), [handle]);
        graph[read].controls = after.into();
        read.port(0)
    }
}
