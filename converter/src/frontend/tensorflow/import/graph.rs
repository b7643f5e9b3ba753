//! A dataflow graph as TensorFlow runs it: with control edges, frames and dead tensors.
//!
//! The importer rewrites it until it is a plain sequence of ops. A rewrite changes nodes in place and adds
//! new ones at the end; [`Graph::sorted`] then restores the order and drops what was left behind.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use crate::error::{Error, Result, bail};
use crate::ir::{Attr, Constant, Name, Origin, ResourceId, SourceOp};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodeId(u32);
entity_impl!(NodeId, "node");

impl NodeId {
    pub fn port(self, index: usize) -> Port {
        Port {
            node: self,
            index: index as u32,
        }
    }
}

/// One output of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Port {
    pub node: NodeId,
    pub index: u32,
}

#[derive(Clone, Debug)]
pub(super) enum Op {
    /// Any op that the importer need not understand.
    Tf(Arc<SourceOp>),
    Argument {
        index: usize,
        is_handle: bool,
    },
    Placeholder,
    Constant(Arc<Constant>),
    Handle(ResourceId),
    /// A TF1 variable, whose output is both its value and a place to assign to.
    Reference(ResourceId),
    /// An error, if its result is needed.
    Refused(Arc<Error>),
    /// Stands for a name that the file uses and does not define.
    Missing,
    /// Each output is the input of the same index.
    Forward,
    /// Has no outputs, and does nothing that a converted model keeps.
    Inert,
    Enter {
        frame: Name,
        is_constant: bool,
    },
    Exit,
    NextIteration,
    LoopCond,
    /// `(data, selector)`: only the selected output is alive.
    Switch(Selector),
    /// The input that is alive, and its index.
    Merge,
    /// Runs after its control inputs, even if they are dead.
    Trigger,
    /// Never alive.
    Dead,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Selector {
    /// False selects output 0.
    Bool,
    /// One of so many outputs. An index out of range selects the last.
    Index(u32),
    /// This output, whatever any further input is.
    Fixed(u32),
}

impl Selector {
    /// How many outputs the Switch has.
    pub fn ways(self) -> usize {
        match self {
            Self::Index(ways) => ways as usize,
            Self::Bool | Self::Fixed(_) => 2,
        }
    }
}

impl Op {
    pub fn tf<'a>(name: &str, attrs: impl IntoIterator<Item = (&'a str, Attr)>) -> Self {
        Self::Tf(Arc::new(SourceOp::new(name, attrs)))
    }

    pub fn constant(constant: Constant) -> Self {
        Self::Constant(Arc::new(constant))
    }

    pub fn refused(error: Error) -> Self {
        Self::Refused(Arc::new(error))
    }

    pub fn as_tf(&self) -> Option<&SourceOp> {
        match self {
            Self::Tf(op) => Some(op),
            _ => None,
        }
    }

    /// The name of a TensorFlow op. Empty for the ops that the importer understands.
    pub fn tf_name(&self) -> &str {
        match self {
            Self::Tf(op) => &op.name,
            _ => "",
        }
    }

    /// The argument of a function that takes a tensor.
    pub fn argument(index: usize) -> Self {
        Self::Argument {
            index,
            is_handle: false,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub name: Name,
    pub op: Op,
    pub inputs: SmallVec<[Port; 2]>,
    pub controls: SmallVec<[NodeId; 4]>,
}

impl Node {
    pub fn new(name: &Name, op: Op, inputs: impl IntoIterator<Item = Port>) -> Self {
        Self {
            name: name.clone(),
            op,
            inputs: inputs.into_iter().collect(),
            controls: SmallVec::new(),
        }
    }

    /// The nodes that this one waits for.
    pub fn sources(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.inputs
            .iter()
            .map(|port| port.node)
            .chain(self.controls.iter().copied())
    }

    fn renumber(&mut self, new: &SecondaryMap<NodeId, NodeId>) {
        for port in &mut self.inputs {
            port.node = new[port.node];
        }
        for control in &mut self.controls {
            *control = new[*control];
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Graph {
    pub nodes: PrimaryMap<NodeId, Node>,
    pub argument_count: usize,
    pub results: Vec<Port>,
    /// Nodes that must run although no result needs them.
    pub targets: Vec<NodeId>,
    /// The function or frame that the nodes are in, for messages.
    pub scope: Option<Name>,
}

impl Graph {
    pub fn add(&mut self, name: &Name, op: Op, inputs: impl IntoIterator<Item = Port>) -> NodeId {
        self.nodes.push(Node::new(name, op, inputs))
    }

    /// The nodes that exist now, so that a rewrite can add more on its way.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        self.nodes.keys()
    }

    pub fn origin(&self, node: NodeId) -> Origin {
        Origin {
            node: Some(self[node].name.clone()),
            function: self.scope.clone(),
        }
    }

    pub fn contains(&self, wanted: impl Fn(&Op) -> bool) -> bool {
        self.nodes.values().any(|node| wanted(&node.op))
    }

    /// The nodes that must run: those of the results, and the targets.
    pub fn roots(&self) -> impl Iterator<Item = NodeId> {
        let results = self.results.iter().map(|port| port.node);
        results.chain(self.targets.iter().copied())
    }

    /// Each use of a tensor, as an input or as a result.
    pub fn used_ports(&self) -> impl Iterator<Item = Port> {
        let inputs = self.nodes.values().flat_map(|node| &node.inputs);
        inputs.chain(&self.results).copied()
    }

    /// What `roots` wait for, directly or not, without looking behind the inputs that `is_cut` accepts.
    pub fn ancestors(
        &self,
        roots: impl IntoIterator<Item = NodeId>,
        is_cut: impl Fn(Port) -> bool,
    ) -> EntitySet<NodeId> {
        let mut found = EntitySet::new();
        let mut pending: Vec<NodeId> = roots.into_iter().collect();
        while let Some(id) = pending.pop() {
            if !found.insert(id) {
                continue;
            }

            // Feeding a node's first output also meets the control edges from it.
            let controls = self[id].controls.iter().map(|source| source.port(0));
            for port in self[id].inputs.iter().copied().chain(controls) {
                if !is_cut(port) {
                    pending.push(port.node);
                }
            }
        }
        found
    }

    pub fn is_back_edge(&self, source: NodeId, user: NodeId) -> bool {
        matches!(
            (&self[source].op, &self[user].op),
            (Op::NextIteration, Op::Merge)
        )
    }

    /// Only the needed nodes, each after its sources (back edges aside) and otherwise in their present order.
    pub fn sorted(mut self) -> Result<Self> {
        let order = self.order_of(self.roots())?;
        let mut new = SecondaryMap::<NodeId, NodeId>::new();
        for (index, &id) in order.iter().enumerate() {
            new[id] = NodeId(index as u32);
        }

        let vacant = Node::new(&"".into(), Op::Dead, []);
        let mut nodes = PrimaryMap::with_capacity(order.len());
        for id in order {
            let mut node = std::mem::replace(&mut self[id], vacant.clone());
            node.renumber(&new);
            nodes.push(node);
        }

        for port in &mut self.results {
            port.node = new[port.node];
        }
        for target in &mut self.targets {
            *target = new[*target];
        }
        Ok(Self { nodes, ..self })
    }

    /// `roots` and all that they need, in the order of [`Graph::sorted`].
    pub fn order_of(&self, roots: impl IntoIterator<Item = NodeId>) -> Result<Vec<NodeId>> {
        let needed = self.ancestors(roots, |_| false);
        let mut started = EntitySet::new();
        let mut placed = EntitySet::new();
        let mut order = Vec::new();

        // A depth-first walk without recursion: a node stays on the stack until all above it are placed.
        let mut pending: Vec<NodeId> = self.ids().rev().filter(|&id| needed.contains(id)).collect();
        while let Some(&id) = pending.last() {
            if !started.insert(id) {
                pending.pop();
                if placed.insert(id) {
                    order.push(id);
                }
                continue;
            }

            for source in self[id].sources().rev() {
                if placed.contains(source) || self.is_back_edge(source, id) {
                    continue;
                }
                if started.contains(source) {
                    bail!("{} is on a cycle that is not a loop", self.origin(source));
                }
                pending.push(source);
            }
        }
        Ok(order)
    }

    /// For a sorted graph, where each tensor was computed before it was passed on unchanged.
    pub fn aliases(&self) -> Aliases {
        let mut aliases = Aliases::default();
        for (id, node) in &self.nodes {
            let passed = match node.op {
                Op::Forward => &node.inputs[..],
                Op::Switch(_)
                | Op::Enter {
                    is_constant: true, ..
                } => &node.inputs[..1],
                _ => continue,
            };
            aliases.0[id] = passed.iter().map(|&port| aliases.source(port)).collect();
        }
        aliases
    }
}

/// For each node that passes tensors on, their sources. A single one stands for all of its outputs.
#[derive(Default)]
pub(super) struct Aliases(SecondaryMap<NodeId, SmallVec<[Port; 1]>>);

impl Aliases {
    pub fn source(&self, port: Port) -> Port {
        match &self.0[port.node][..] {
            [only] => *only,
            sources => sources.get(port.index as usize).copied().unwrap_or(port),
        }
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl IndexMut<NodeId> for Graph {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id]
    }
}
