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

use super::graph::{Graph, NodeId, Op, Port};
use crate::error::{Result, ensure};
use crate::ir::{Constant, ResourceId, SourceOp};

pub(super) fn to_resources(mut graph: Graph) -> Result<Graph> {
    if !graph.contains(|op| matches!(op, Op::Reference(_))) {
        return Ok(graph);
    }
    let variables = Variables::of(&graph);
    let dummy = Op::constant(Constant::zero(DType::Bool)?);
    let mut predicates = FxHashMap::default();
    for id in graph.ids() {
        let access = graph[id].op.as_tf().and_then(resource_form);
        let target = graph[id]
            .inputs
            .first()
            .and_then(|&port| variables.at(&graph, port));
        let passed = if variables.0[id].is_empty() {
            0
        } else {
            passed_count(&graph, id)
        };
        for index in passed.max(usize::from(access.is_some()))..graph[id].inputs.len() {
            let port = graph[id].inputs[index];
            if variables.at(&graph, port).is_none() {
                continue;
            }
            graph[id].inputs[index] = match graph[id].op {
                Op::Switch(_) if index == 1 => *predicates
                    .entry(predicate_source(&graph, id))
                    .or_insert_with_key(|(port, after)| variables.read(&mut graph, *port, after)),
                Op::Merge => variables.read(&mut graph, port, &[]),
                _ => {
                    let after: Vec<NodeId> = graph[id].sources().collect();
                    variables.read(&mut graph, port, &after)
                }
            };
        }
        if let Op::Reference(_) = graph[id].op {
            graph[id].op = dummy.clone();
        } else if let Some(access) = access {
            let Some(variable) = target else {
                ensure!(
                    !access.has_effect,
                    "{} assigns to something that is not a variable",
                    graph.origin(id)
                );
                continue;
            };
            let has_effect = access.has_effect;
            let reference = graph[id].inputs[0];
            graph[id].inputs[0] = handle(&mut graph, variable, reference);
            graph[id].op = Op::Tf(access.into());
            if has_effect && !variables.0[id].is_empty() {
                let write = graph.nodes.push(graph[id].clone());
                let node = &mut graph[id];
                (node.op, node.inputs, node.controls) =
                    (dummy.clone(), Default::default(), [write][..].into());
            }
        }
    }
    for index in 0..graph.results.len() {
        let port = graph.results[index];
        graph.results[index] = variables.read(&mut graph, port, &[]);
    }
    graph.sorted()
}

/// The op that does to a handle what `op` does to the reference that is its first input.
fn resource_form(op: &SourceOp) -> Option<SourceOp> {
    let name = match &*op.name {
        name @ ("Assign" | "AssignAdd" | "AssignSub") => format!("{name}VariableOp"),
        "IsVariableInitialized" => "VarIsInitializedOp".into(),
        name @ ("StridedSliceAssign" | "CountUpTo") => format!("Resource{name}"),
        name if name != "ScatterNd" && !name.contains("NonAliasing") && writes_in_place(name) => {
            format!("Resource{name}")
        }
        _ => return None,
    };
    let keeps_type = ["ResourceScatterNd", "ResourceStrided", "ResourceCount"]
        .iter()
        .any(|start| name.starts_with(start));
    let attrs = op
        .attrs
        .iter()
        .filter(|(key, _)| !matches!(&**key, "use_locking" | "validate_shape"));
    let attrs = attrs.map(|(key, attr)| {
        (
            if &**key == "T" && !keeps_type {
                "dtype"
            } else {
                &**key
            },
            attr.clone(),
        )
    });
    Some(SourceOp {
        has_effect: name != "VarIsInitializedOp",
        ..SourceOp::new(&name, attrs)
    })
}

fn writes_in_place(name: &str) -> bool {
    ["Scatter", "Apply", "SparseApply"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

/// How many inputs a node that yields a reference passes on, and so does not read.
fn passed_count(graph: &Graph, id: NodeId) -> usize {
    if matches!(graph[id].op, Op::Forward | Op::Merge) {
        graph[id].inputs.len()
    } else {
        1
    }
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
        let mut values = SecondaryMap::<NodeId, bool>::new();
        loop {
            let found = Self::propagate(graph, &values);
            let mut is_settled = true;
            for (id, node) in graph
                .nodes
                .iter()
                .filter(|(_, node)| matches!(node.op, Op::Merge))
            {
                let variable = found.at(graph, node.inputs[0]);
                if !values[id]
                    && node
                        .inputs
                        .iter()
                        .any(|&port| found.at(graph, port) != variable)
                {
                    (values[id], is_settled) = (true, false);
                    for port in &node.inputs {
                        values[port.node] |=
                            matches!(graph[port.node].op, Op::Enter { .. } | Op::NextIteration);
                    }
                }
            }
            if is_settled {
                return found;
            }
        }
    }

    fn propagate(graph: &Graph, values: &SecondaryMap<NodeId, bool>) -> Self {
        let mut found = Self(SecondaryMap::new());
        for (id, node) in &graph.nodes {
            let forward = node
                .inputs
                .iter()
                .filter(|port| !graph.is_back_edge(port.node, id));
            let mut inputs = forward.map(|&port| found.at(graph, port));
            let outputs = match &node.op {
                _ if values[id] => continue,
                Op::Reference(variable) => vec![Some(*variable)],
                Op::Forward => inputs.collect(),
                Op::Merge | Op::Switch(_) | Op::Enter { .. } | Op::Exit | Op::NextIteration => {
                    vec![inputs.next().flatten()]
                }
                Op::Tf(op)
                    if &*op.name != "CountUpTo"
                        && resource_form(op).is_some_and(|op| op.has_effect) =>
                {
                    vec![inputs.next().flatten()]
                }
                _ => continue,
            };
            if outputs.iter().any(Option::is_some) {
                found.0[id] = outputs;
            }
        }
        found
    }

    fn at(&self, graph: &Graph, port: Port) -> Option<ResourceId> {
        let index = if let Op::Switch(_) = graph[port.node].op {
            0
        } else {
            port.index as usize
        };
        *self.0[port.node].get(index)?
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
