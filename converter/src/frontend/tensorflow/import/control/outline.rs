//! Copies part of a graph into a function.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::error::{Result, ensure};
use crate::frontend::tensorflow::import::graph::{Aliases, Graph, Node, NodeId, Op, Port};
use crate::frontend::tensorflow::import::names::UniqueNames;
use crate::ir::{Attr, Name, Origin, SourceOp};

/// Nodes are copied once for each loop or branch around them.
const MAX_COPIES: usize = 30_000_000;

/// The functions that were made from loops and branches.
pub(crate) struct Outlined {
    pub names: UniqueNames,
    /// Those that the importer has yet to take.
    pub functions: Vec<(Name, Graph)>,
    /// Ops that now run twice where the source ran them once, which is right only if they are pure.
    pub repeated: Vec<(Arc<SourceOp>, Origin)>,
    copies: usize,
}

impl Outlined {
    pub fn new(names: UniqueNames) -> Self {
        Self {
            names,
            functions: Vec::new(),
            repeated: Vec::new(),
            copies: 0,
        }
    }

    pub(super) fn define(&mut self, name: &str, graph: Graph) -> Result<Attr> {
        self.copies += graph.nodes.len();
        ensure!(
            self.copies <= MAX_COPIES,
            "the loops and branches exceed the limit of {MAX_COPIES} nodes"
        );
        let name = self.names.claim(name);
        self.functions.push((name.clone(), graph.sorted()?));
        Ok(Attr::Function(name))
    }

    pub(super) fn note_repeated(&mut self, graph: &Graph, node: NodeId) {
        if let Op::Tf(op) = &graph[node].op {
            self.repeated.push((op.clone(), graph.origin(node)));
        }
    }
}

/// What an edge of the outer graph becomes in a function.
pub(super) enum Edge {
    /// Its source is copied too.
    Inside,
    /// It comes from this tensor of the outer graph.
    Outside(Port),
    Argument(usize),
    Dead,
    /// A control edge that is met by the time the function runs.
    Satisfied,
}

/// Where a function ends.
pub(super) trait Boundary {
    fn data(&self, source: Port) -> Edge;
    fn control(&self, source: NodeId) -> Edge;
    /// The node as the function has it, with the edges of the outer graph.
    fn copy(&self, node: NodeId) -> Node;
}

/// Makes the functions of one loop or branch, which all take the same arguments.
pub(super) struct Outliner<'a> {
    outer: &'a Graph,
    aliases: &'a Aliases,
    /// The value of each argument. Captured tensors are added at the end.
    pub operands: Vec<Port>,
    /// What else must have run before.
    pub controls: Vec<NodeId>,
    captures: FxHashMap<Port, usize>,
}

/// A function in the making.
#[derive(Default)]
pub(super) struct Part {
    pub graph: Graph,
    /// From nodes of the outer graph to their copies.
    pub copies: FxHashMap<NodeId, NodeId>,
    arguments: FxHashMap<usize, NodeId>,
}

impl Part {
    pub fn argument(&mut self, name: &Name, index: usize) -> Port {
        let add = || self.graph.add(name, Op::argument(index), []);
        self.arguments.entry(index).or_insert_with(add).port(0)
    }
}

impl<'a> Outliner<'a> {
    pub fn new(outer: &'a Graph, aliases: &'a Aliases, operands: Vec<Port>) -> Self {
        Self {
            outer,
            aliases,
            operands,
            controls: Vec::new(),
            captures: FxHashMap::default(),
        }
    }

    /// Copies `roots` and all that they need within the boundary. The caller sets results and targets.
    pub fn copy(
        &mut self,
        roots: impl IntoIterator<Item = NodeId>,
        boundary: &impl Boundary,
    ) -> Part {
        let mut part = Part::default();
        part.graph.scope = self.outer.scope.clone();
        for (id, node) in members(roots, boundary) {
            part.copies.insert(id, part.graph.nodes.push(node));
        }

        // The copies still have the edges of the outer graph.
        for id in part.graph.ids() {
            for port in std::mem::take(&mut part.graph[id].inputs) {
                let input = self.link(&mut part, port, boundary.data(port));
                part.graph[id].inputs.extend(input);
            }

            for source in std::mem::take(&mut part.graph[id].controls) {
                let edge = boundary.control(source);
                if let Edge::Outside(_) = edge {
                    self.controls.push(source);
                } else if let Some(port) = self.link(&mut part, source.port(0), edge) {
                    part.graph[id].controls.push(port.node);
                }
            }
        }
        part
    }

    fn link(&mut self, part: &mut Part, port: Port, edge: Edge) -> Option<Port> {
        let name = &self.outer[port.node].name;
        Some(match edge {
            Edge::Inside => Port {
                node: part.copies[&port.node],
                ..port
            },
            Edge::Outside(port) => self.capture(part, port),
            Edge::Argument(index) => part.argument(name, index),
            Edge::Dead => part.graph.add(name, Op::Dead, []).port(0),
            Edge::Satisfied => return None,
        })
    }

    /// Aliases of one tensor become one argument, so that a predicate is still seen to be the same inside.
    fn capture(&mut self, part: &mut Part, port: Port) -> Port {
        let source = self.aliases.source(port);
        let Node { name, op, .. } = &self.outer[source.node];
        self.controls.push(port.node);

        // Later steps must see what these are, which an argument would hide.
        if matches!(op, Op::Constant(_) | Op::Handle(_)) {
            let copy = part.graph.add(name, op.clone(), []);
            return copy.port(source.index as usize);
        }

        let index = *self.captures.entry(source).or_insert_with(|| {
            self.operands.push(source);
            self.operands.len() - 1
        });
        part.argument(name, index)
    }

    /// The node that runs the functions, with `leading` before their arguments.
    pub fn into_node(self, name: &Name, op: Op, leading: Option<Port>) -> Node {
        Node {
            controls: self.controls.into(),
            ..Node::new(name, op, leading.into_iter().chain(self.operands))
        }
    }
}

/// `roots` and what they need within the boundary, as the function has them, in the order of the outer graph.
fn members(
    roots: impl IntoIterator<Item = NodeId>,
    boundary: &impl Boundary,
) -> BTreeMap<NodeId, Node> {
    let mut members = BTreeMap::new();
    let mut pending: Vec<NodeId> = roots.into_iter().collect();
    while let Some(id) = pending.pop() {
        if members.contains_key(&id) {
            continue;
        }

        let node = boundary.copy(id);
        for &port in &node.inputs {
            if let Edge::Inside = boundary.data(port) {
                pending.push(port.node);
            }
        }
        for &source in &node.controls {
            if let Edge::Inside = boundary.control(source) {
                pending.push(source);
            }
        }
        members.insert(id, node);
    }
    members
}
