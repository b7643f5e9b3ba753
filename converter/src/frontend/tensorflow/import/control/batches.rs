//! Decides which joins share one `If`.
//!
//! Joins that have conditional nodes in common should, so that those nodes run once. They cannot if one join
//! needs another's result, as in the gradient of a branch, which reads the inside of the forward branch. So
//! the graph is run in the abstract, with joins put off for as long as anything else can run.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::guards::{Guards, Predicate};
use crate::frontend::tensorflow::import::graph::{Graph, NodeId};

/// Joins on one predicate, none of which needs another.
pub(super) type Batch = (Predicate, Vec<NodeId>);

pub(super) fn schedule(
    graph: &Graph,
    guards: &Guards,
    joins: &FxHashMap<NodeId, Predicate>,
) -> Vec<Batch> {
    let mut components = Components::default();
    let mut users = SecondaryMap::<NodeId, Vec<NodeId>>::new();
    let mut waiting_for = SecondaryMap::<NodeId, u32>::new();
    for (id, node) in &graph.nodes {
        for source in node.sources() {
            users[source].push(id);
            waiting_for[id] += 1;
            if guards.of_node(source).is_conditional() {
                components.unite(source, id);
            }
        }
    }
    let mut unready = FxHashMap::<_, usize>::default();
    for (&join, &predicate) in joins {
        *unready
            .entry((predicate, components.root(join)))
            .or_default() += 1;
    }

    let mut runnable: Vec<NodeId> = graph.ids().filter(|&id| waiting_for[id] == 0).collect();
    let mut partly_ready = BTreeMap::<_, Vec<NodeId>>::new();
    let mut wholly_ready = BTreeMap::<Predicate, Vec<NodeId>>::new();
    let mut batches = Vec::new();
    loop {
        while let Some(done) = runnable.pop() {
            for &user in &users[done] {
                waiting_for[user] -= 1;
                match joins.get(&user) {
                    _ if waiting_for[user] > 0 => {}
                    None => runnable.push(user),
                    Some(&predicate) => {
                        let group = (predicate, components.root(user));
                        partly_ready.entry(group).or_default().push(user);
                        if *unready
                            .entry(group)
                            .and_modify(|count| *count -= 1)
                            .or_default()
                            == 0
                        {
                            let ready = partly_ready.remove(&group).into_iter().flatten();
                            wholly_ready.entry(predicate).or_default().extend(ready);
                        }
                    }
                }
            }
        }
        let fallback = || {
            partly_ready
                .pop_first()
                .map(|((predicate, _), joins)| (predicate, joins))
        };
        let Some((predicate, mut batch)) = wholly_ready.pop_first().or_else(fallback) else {
            return batches;
        };
        batch.sort_unstable();
        runnable.extend(&batch);
        batches.push((predicate, batch));
    }
}

/// Disjoint sets of nodes, each as a tree of links to parents.
#[derive(Default)]
struct Components(SecondaryMap<NodeId, Option<NodeId>>);

impl Components {
    fn root(&mut self, mut node: NodeId) -> NodeId {
        while let Some(parent) = self.0[node] {
            self.0[node] = self.0[parent].or(Some(parent));
            node = parent;
        }
        node
    }

    fn unite(&mut self, a: NodeId, b: NodeId) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.0[a.max(b)] = Some(a.min(b));
        }
    }
}
