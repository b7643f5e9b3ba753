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

/// Joins on one predicate that share conditional nodes, by the root of their component.
type Group = (Predicate, NodeId);

/// The joins that are put off.
#[derive(Default)]
struct Postponed {
    /// How many joins of each group still wait for an input.
    unready: FxHashMap<Group, usize>,
    partly_ready: BTreeMap<Group, Vec<NodeId>>,
    wholly_ready: BTreeMap<Predicate, Vec<NodeId>>,
}

impl Postponed {
    fn add_ready(&mut self, group: Group, join: NodeId) {
        let ready = self.partly_ready.entry(group).or_default();
        ready.push(join);

        let unready = self.unready.get_mut(&group).expect("all joins are counted");
        *unready -= 1;
        if *unready == 0 {
            let (predicate, _) = group;
            self.wholly_ready
                .entry(predicate)
                .or_default()
                .append(ready);
            self.partly_ready.remove(&group);
        }
    }

    /// A group is split only if nothing else can run.
    fn next_batch(&mut self) -> Option<Batch> {
        if let Some(batch) = self.wholly_ready.pop_first() {
            return Some(batch);
        }
        let ((predicate, _), joins) = self.partly_ready.pop_first()?;
        Some((predicate, joins))
    }
}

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

    let mut postponed = Postponed::default();
    for (&join, &predicate) in joins {
        let group = (predicate, components.root(join));
        *postponed.unready.entry(group).or_default() += 1;
    }

    let mut runnable: Vec<NodeId> = graph.ids().filter(|&id| waiting_for[id] == 0).collect();
    let mut batches = Vec::new();
    loop {
        while let Some(done) = runnable.pop() {
            for &user in &users[done] {
                waiting_for[user] -= 1;
                if waiting_for[user] > 0 {
                    continue;
                }
                match joins.get(&user) {
                    Some(&predicate) => {
                        postponed.add_ready((predicate, components.root(user)), user)
                    }
                    None => runnable.push(user),
                }
            }
        }

        let Some((predicate, mut batch)) = postponed.next_batch() else {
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
            // Linking each node to its grandparent keeps the trees flat.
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
