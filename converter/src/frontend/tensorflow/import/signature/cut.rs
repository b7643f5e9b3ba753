//! Cuts the part between some tensors out of the top-level graph.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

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
