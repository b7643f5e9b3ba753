//! Cuts the part between some tensors out of the top-level graph.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::frontend::tensorflow::import::effects::{callees, is_harmless};
use crate::frontend::tensorflow::import::graph::{Graph, NodeId, Op, Port};

/// Tensors that are given from outside, and what stands for each.
pub(crate) type Feeds = Vec<(Port, Op)>;

/// Feeds `ports` with the arguments of a function, in order.
pub(crate) fn arguments(ports: &[Port]) -> Feeds {
    let numbered = ports.iter().enumerate();
    numbered
        .map(|(index, &port)| (port, Op::argument(index)))
        .collect()
}

/// The nodes that `results` and `targets` need when the tensors that `is_fed` accepts are given.
pub(super) fn needed(
    graph: &Graph,
    results: &[Port],
    targets: &[NodeId],
    is_fed: impl Fn(Port) -> bool,
) -> EntitySet<NodeId> {
    let roots = results
        .iter()
        .filter(|&&port| !is_fed(port))
        .map(|port| port.node);
    graph.ancestors(roots.chain(targets.iter().copied()), &is_fed)
}

/// Silences what only control edges need of the part that `fed` cuts off, such as the checks of a tokenizer on its
/// text. A write to a variable stays, and then asks for its placeholder.
pub(super) fn silence_cut_off(
    graph: &mut Graph,
    fed: &[Port],
    results: &[Port],
    is_variable: impl Fn(&Op) -> bool,
) {
    let is_fed = |port: &Port| fed.contains(port);
    let before = data_ancestors(graph, fed, |_| false);
    let read = data_ancestors(graph, results, is_fed);

    let mut users = SecondaryMap::<NodeId, Vec<NodeId>>::new();
    for (id, node) in &graph.nodes {
        for port in node.inputs.iter().filter(|port| !is_fed(port)) {
            users[port.node].push(id);
        }
    }

    // A variable's handle may have come through the arguments of inlined calls.
    let mut handles = EntitySet::new();
    let mut pending: Vec<NodeId> = graph
        .ids()
        .filter(|&id| is_variable(&graph[id].op))
        .collect();
    while let Some(id) = pending.pop() {
        if handles.insert(id) {
            pending.extend(
                users[id]
                    .iter()
                    .filter(|&&user| matches!(graph[user].op, Op::Forward)),
            );
        }
    }

    let mut cut_off = EntitySet::new();
    pending.extend(
        before
            .iter()
            .filter(|&id| matches!(graph[id].op, Op::Placeholder) && !is_fed(&id.port(0))),
    );
    while let Some(id) = pending.pop() {
        if cut_off.insert(id) {
            pending.extend(&users[id]);
        }
    }

    let may_write = |id: &NodeId| {
        let is_reader = graph[*id]
            .op
            .as_tf()
            .is_none_or(|op| is_harmless(op) && callees(op).next().is_none());
        !is_reader
            && graph[*id]
                .inputs
                .iter()
                .any(|port| handles.contains(port.node))
    };
    let writers: Vec<Port> = cut_off
        .iter()
        .filter(may_write)
        .map(|id| id.port(0))
        .collect();
    let written = data_ancestors(graph, &writers, is_fed);

    // Its order among the effects that stay is kept.
    for id in cut_off
        .iter()
        .filter(|&id| !read.contains(id) && !written.contains(id))
    {
        let node = &mut graph[id];
        let sources = node.inputs.drain(..).map(|port| port.node);
        node.controls
            .extend(sources.filter(|&source| cut_off.contains(source)));
        node.op = Op::Inert;
    }
}

/// The nodes that compute `ports`, without those behind the tensors that `is_fed` accepts.
fn data_ancestors(
    graph: &Graph,
    ports: &[Port],
    is_fed: impl Fn(&Port) -> bool,
) -> EntitySet<NodeId> {
    let mut found = EntitySet::new();
    let mut pending = ports.to_vec();
    while let Some(port) = pending.pop() {
        if !is_fed(&port) && found.insert(port.node) {
            pending.extend(&graph[port.node].inputs);
        }
    }
    found
}

pub(crate) fn cut(whole: &Graph, feeds: Feeds, results: &[Port], targets: &[NodeId]) -> Graph {
    let mut graph = Graph::default();
    let mut fed = FxHashMap::default();
    for (port, op) in feeds {
        if let Op::Argument { .. } = op {
            graph.argument_count += 1;
        }
        fed.insert(port, graph.add(&whole[port.node].name, op, []).port(0));
    }

    // An edge may lead to a later node, so all nodes are copied before any is linked.
    let needed = needed(whole, results, targets, |port| fed.contains_key(&port));
    let mut copies = SecondaryMap::<NodeId, NodeId>::new();
    for id in needed.iter() {
        copies[id] = graph.add(&whole[id].name, whole[id].op.clone(), []);
    }

    let link = |port: Port| match fed.get(&port) {
        Some(&feed) => feed,
        None => copies[port.node].port(port.index as usize),
    };
    for id in needed.iter() {
        let copy = &mut graph[copies[id]];
        for &port in &whole[id].inputs {
            copy.inputs.push(link(port));
        }
        for source in &whole[id].controls {
            copy.controls.push(link(source.port(0)).node);
        }
    }

    graph.results = results.iter().map(|&port| link(port)).collect();
    graph.targets = targets.iter().map(|&target| copies[target]).collect();
    graph
}
