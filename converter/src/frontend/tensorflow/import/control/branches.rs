//! Turns the outermost Switch and Merge nodes of a graph without frames into `If` and `Case` nodes.
//!
//! ```text
//! off, on = Switch(x, p)                    then(x): f(x)
//! y = Merge(g(off), f(on))         =>       else(x): g(x)
//!                                           y = If(p, x)
//! ```
//!
//! A *join* always runs but waits for nodes that may not: a Merge, or a trigger. Each branch is a copy of some
//! joins and the conditional nodes behind them, with the Switches on one predicate fixed. Whatever other
//! predicates those nodes depend on are left for when the branch is treated in its turn.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use tflconv_schema::DType;

use super::batches::{self, Batch};
use super::guards::{Choice, Guard, Guards, Predicate, choice};
use super::outline::{Boundary, Edge, Outlined, Outliner};
use crate::error::{Result, ensure};
use crate::frontend::tensorflow::import::graph::{
    Aliases, Graph, Node, NodeId, Op, Port, Selector,
};
use crate::ir::{Attr, Constant};

/// The predicate that each join asks first.
type Joins = FxHashMap<NodeId, Predicate>;

pub(super) fn outline(mut graph: Graph, outlined: &mut Outlined) -> Result<Graph> {
    let aliases = graph.aliases();
    let guards = Guards::find(&graph, &aliases)?;
    for &result in &graph.results {
        let origin = graph.origin(result.node);
        ensure!(
            guards.of_port(result) != Guard::NEVER,
            "{origin} is in a branch that is never taken"
        );
        ensure!(
            guards.of_port(result) == Guard::ALWAYS,
            "{origin} has a value in only one branch of a Switch; a Merge must join the branches first"
        );
    }

    let joins = find_joins(&mut graph, &guards);
    if !joins.is_empty() {
        // Every batch is copied from the graph as it is now, so the edits come afterwards.
        let mut branches = Branches::new(&graph, &aliases, &guards);
        let mut edits = Vec::new();
        for batch in batches::schedule(&graph, &guards, &joins) {
            edits.push(branches.outline(batch, outlined)?);
        }
        for edit in edits {
            edit.apply(&mut graph);
        }
    }

    bypass_switches(&mut graph);
    graph.sorted()
}

/// An `If` or `Case` node, and the joins that it replaces, each with its number of results.
struct Edit {
    node: Node,
    joins: Vec<(NodeId, usize)>,
}

impl Edit {
    fn apply(self, graph: &mut Graph) {
        let node = graph.nodes.push(self.node);
        let mut results = (0..).map(|index| node.port(index));
        for (join, width) in self.joins {
            graph[join] = Node::new(&graph[join].name, Op::Forward, results.by_ref().take(width));
            graph[join].controls.push(node);
        }
    }
}

/// Gives each conditional control input of a node that always runs a trigger of its own, and resolves each
/// Merge of an input that is always alive. Returns the joins that remain.
fn find_joins(graph: &mut Graph, guards: &Guards) -> Joins {
    let mut candidates: Vec<NodeId> = graph.ids().collect();
    candidates.retain(|&id| {
        matches!(graph[id].op, Op::Merge | Op::Trigger) && guards.of_node(id) == Guard::ALWAYS
    });

    let mut joins = Joins::default();
    for &id in &candidates {
        let controls = std::mem::take(&mut graph[id].controls);
        graph[id].controls = awaited(graph, guards, &controls, &mut joins).into();
    }
    let targets = std::mem::take(&mut graph.targets);
    graph.targets = awaited(graph, guards, &targets, &mut joins);

    for id in candidates {
        let input_guards = || graph[id].inputs.iter().map(|&port| guards.of_port(port));
        if let Some(index) = input_guards().position(|guard| guard == Guard::ALWAYS) {
            resolve_merge(graph, id, index);
        } else if let Some(predicate) = input_guards()
            .filter_map(|guard| guards.first_predicate(guard))
            .min()
        {
            joins.insert(id, predicate);
        }
    }
    joins
}

/// Nodes that always run, to wait for in place of `sources`. A source that never runs is left out.
fn awaited(
    graph: &mut Graph,
    guards: &Guards,
    sources: &[NodeId],
    joins: &mut Joins,
) -> Vec<NodeId> {
    let mut awaited = Vec::new();
    for &source in sources {
        let guard = guards.of_node(source);
        if let Some(predicate) = guards.first_predicate(guard) {
            let trigger = graph.add(&graph[source].name.clone(), Op::Trigger, []);
            graph[trigger].controls.push(source);
            joins.insert(trigger, predicate);
            awaited.push(trigger);
        } else if guard == Guard::ALWAYS {
            awaited.push(source);
        }
    }
    awaited
}

/// Makes a Merge pass on its input `index`, and that index.
fn resolve_merge(graph: &mut Graph, merge: NodeId, index: usize) {
    let constant = Op::constant(Constant::from_integers(DType::I32, &[], [index as i64]));
    let constant = graph.add(&graph[merge].name.clone(), constant, []);
    graph[merge].op = Op::Forward;
    graph[merge].inputs = [graph[merge].inputs[index], constant.port(0)].into();
}

/// The only outputs of Switches that are still needed are those that are always selected.
fn bypass_switches(graph: &mut Graph) {
    let mut switches = EntitySet::new();
    for (id, node) in &mut graph.nodes {
        if let Op::Switch(_) = node.op {
            switches.insert(id);
            node.op = Op::Forward;
        }
    }

    let inputs = graph.nodes.values_mut().flat_map(|node| &mut node.inputs);
    for port in inputs.chain(&mut graph.results) {
        if switches.contains(port.node) {
            port.index = 0;
        }
    }
}

struct Branches<'a> {
    graph: &'a Graph,
    aliases: &'a Aliases,
    guards: &'a Guards,
    /// The nodes of which an output other than the first is used.
    indexed: EntitySet<NodeId>,
    /// The nodes that some batch has in its branches.
    copied: EntitySet<NodeId>,
}

impl<'a> Branches<'a> {
    fn new(graph: &'a Graph, aliases: &'a Aliases, guards: &'a Guards) -> Self {
        let mut indexed = EntitySet::new();
        for port in graph.used_ports() {
            if port.index > 0 {
                indexed.insert(port.node);
            }
        }
        Self {
            graph,
            aliases,
            guards,
            indexed,
            copied: EntitySet::new(),
        }
    }

    /// How many results a join needs: none for a trigger, and for a Merge its value and perhaps its index.
    fn width(&self, join: NodeId) -> usize {
        match self.graph[join].op {
            Op::Merge if self.indexed.contains(join) => 2,
            Op::Merge => 1,
            _ => 0,
        }
    }

    fn outline(&mut self, (predicate, joins): Batch, outlined: &mut Outlined) -> Result<Edit> {
        let mut outliner = Outliner::new(self.graph, self.aliases, Vec::new());
        let mut parts = Vec::new();
        for outcome in 0..predicate.selector.ways() {
            let branch = Branch {
                of: self,
                predicate,
                outcome,
            };
            parts.push(outliner.copy(joins.iter().copied(), &branch));
        }

        // Only one of these parts runs, but a node that an earlier batch has too now runs twice.
        let members = parts.iter().flat_map(|part| part.copies.keys().copied());
        for id in members.clone() {
            if self.copied.contains(id) {
                outlined.note_repeated(self.graph, id);
            }
        }
        self.copied.extend(members);

        let name = &self.graph[joins[0]].name;
        let joins: Vec<_> = joins.iter().map(|&join| (join, self.width(join))).collect();
        let is_if = predicate.selector == Selector::Bool;
        let mut functions = Vec::new();
        for (way, mut part) in parts.into_iter().enumerate() {
            part.graph.argument_count = outliner.operands.len();
            for (join, width) in &joins {
                let copy = part.copies[join];
                part.graph.targets.push(copy);
                part.graph
                    .results
                    .extend((0..*width).map(|index| copy.port(index)));
            }

            let name = if is_if {
                format!("{name}_{}", ["else", "then"][way])
            } else {
                format!("{name}_case_{way}")
            };
            functions.push(outlined.define(&name, part.graph)?);
        }

        let op = if is_if {
            let keys = ["else_branch", "then_branch"];
            Op::tf("If", keys.into_iter().zip(functions))
        } else {
            Op::tf("Case", [("branches", Attr::List(functions))])
        };
        let node = outliner.into_node(name, op, Some(predicate.value));
        Ok(Edit { node, joins })
    }
}

/// The graph under one outcome of a predicate.
struct Branch<'a> {
    of: &'a Branches<'a>,
    predicate: Predicate,
    outcome: usize,
}

impl Branch<'_> {
    fn edge(&self, guard: Guard, source: Port) -> Edge {
        match self.of.guards.given(guard, self.predicate, self.outcome) {
            _ if guard == Guard::ALWAYS => Edge::Outside(source),
            Guard::NEVER => Edge::Dead,
            _ => Edge::Inside,
        }
    }
}

impl Boundary for Branch<'_> {
    fn data(&self, source: Port) -> Edge {
        self.edge(self.of.guards.of_port(source), source)
    }

    fn control(&self, source: NodeId) -> Edge {
        self.edge(self.of.guards.of_node(source), source.port(0))
    }

    fn copy(&self, id: NodeId) -> Node {
        let mut node = self.of.graph[id].clone();
        if choice(self.of.graph, self.of.aliases, id) == Choice::By(self.predicate) {
            node.op = Op::Switch(Selector::Fixed(self.outcome as u32));
            // The value of the predicate is no longer needed, but it may still bring a guard.
            if self.of.guards.of_port(node.inputs[1]) == Guard::ALWAYS {
                let selector = node.inputs.remove(1);
                node.controls.push(selector.node);
            }
        }
        node
    }
}
