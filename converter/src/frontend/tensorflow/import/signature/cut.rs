//! Cuts the part between some tensors out of the top-level graph.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::frontend::tensorflow::import::graph::{Graph, Node, NodeId, Op, Port};

/// Tensors that are given from outside, and what stands for each.
pub(crate) type Feeds = Vec<(Port, Op)>;

pub(crate) fn arguments(ports: impl IntoIterator<Item = Port>) -> Feeds {
    ports
        .into_iter()
        .enumerate()
        .map(|(index, port)| {
            (
                port,
                Op::Argument {
                    index,
                    is_handle: false,
                },
            )
        })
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
        graph.argument_count += usize::from(matches!(op, Op::Argument { .. }));
        fed.insert(port, graph.add(&whole[port.node].name, op, []).port(0));
    }
    let needed = needed(whole, results, targets, |port| fed.contains_key(&port));
    let mut copies = SecondaryMap::<NodeId, NodeId>::new();
    for id in needed.iter() {
        copies[id] = graph.add(&whole[id].name, whole[id].op.clone(), []);
    }
    let link = |port: Port| {
        fed.get(&port).copied().unwrap_or(Port {
            node: copies[port.node],
            ..port
        })
    };
    for id in needed.iter() {
        let Node {
            inputs, controls, ..
        } = &mut graph[copies[id]];
        inputs.extend(whole[id].inputs.iter().map(|&port| link(port)));
        controls.extend(
            whole[id]
                .controls
                .iter()
                .map(|source| link(source.port(0)).node),
        );
    }
    graph.results = results.iter().map(|&port| link(port)).collect();
    graph.targets = targets.iter().map(|&target| copies[target]).collect();
    graph
}
