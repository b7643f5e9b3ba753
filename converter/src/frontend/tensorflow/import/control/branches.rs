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
        let mut indexed = EntitySet::new();
        let ports = graph
            .nodes
            .values()
            .flat_map(|node| &node.inputs)
            .chain(&graph.results);
        indexed.extend(ports.filter(|port| port.index > 0).map(|port| port.node));
        let mut branches = Branches {
            graph: &graph,
            aliases: &aliases,
            guards: &guards,
            indexed,
            copied: EntitySet::new(),
        };
        let batches = batches::schedule(&graph, &guards, &joins);
        let nodes = batches
            .iter()
            .map(|batch| branches.outline(batch, outlined))
            .collect::<Result<Vec<_>>>()?;
        let widths: Vec<Vec<usize>> = batches
            .iter()
            .map(|batch| batch.1.iter().map(|&join| branches.width(join)).collect())
            .collect();
        for (((_, batch), node), widths) in batches.into_iter().zip(nodes).zip(widths) {
            let node = graph.nodes.push(node);
            let mut results = (0..).map(|index| node.port(index));
            for (join, width) in batch.into_iter().zip(widths) {
                graph[join] =
                    Node::new(&graph[join].name, Op::Forward, results.by_ref().take(width));
                graph[join].controls.push(node);
            }
        }
    }
    bypass_switches(&mut graph);
    graph.sorted()
}

/// Gives each conditional control input of a node that always runs a trigger of its own, and resolves each
/// Merge of an input that is always alive. Returns the joins, with the predicate that each asks first.
fn find_joins(graph: &mut Graph, guards: &Guards) -> FxHashMap<NodeId, Predicate> {
    let mut joins = FxHashMap::default();
    let mut awaited = |graph: &mut Graph, source: NodeId| {
        let guard = guards.of_node(source);
        let Some(predicate) = guards.first_predicate(guard) else {
            return (guard == Guard::ALWAYS).then_some(source);
        };
        let trigger = graph.add(&graph[source].name.clone(), Op::Trigger, []);
        graph[trigger].controls.push(source);
        joins.insert(trigger, predicate);
        Some(trigger)
    };
    let is_candidate = |id: &NodeId| {
        matches!(graph[*id].op, Op::Merge | Op::Trigger) && guards.of_node(*id) == Guard::ALWAYS
    };
    let candidates: Vec<NodeId> = graph.ids().filter(is_candidate).collect();
    for &id in &candidates {
        let controls = std::mem::take(&mut graph[id].controls);
        graph[id].controls = controls
            .into_iter()
            .filter_map(|source| awaited(graph, source))
            .collect();
    }
    let targets = std::mem::take(&mut graph.targets);
    graph.targets = targets
        .into_iter()
        .filter_map(|target| awaited(graph, target))
        .collect();

    for id in candidates {
        let input_guards = || graph[id].inputs.iter().map(|&port| guards.of_port(port));
        if let Some(index) = input_guards().position(|guard| guard == Guard::ALWAYS) {
            let constant = Op::constant(Constant::from_integers(DType::I32, &[], [index as i64]));
            let inputs = [
                graph[id].inputs[index],
                graph.add(&graph[id].name.clone(), constant, []).port(0),
            ];
            (graph[id].op, graph[id].inputs) = (Op::Forward, inputs.into());
        } else if let Some(predicate) = input_guards()
            .filter_map(|guard| guards.first_predicate(guard))
            .min()
        {
            joins.insert(id, predicate);
        }
    }
    joins
}

/// The only outputs of Switches that are still needed are those that are always selected.
fn bypass_switches(graph: &mut Graph) {
    let mut switches = EntitySet::new();
    for (id, node) in graph
        .nodes
        .iter_mut()
        .filter(|(_, node)| matches!(node.op, Op::Switch(_)))
    {
        switches.insert(id);
        node.op = Op::Forward;
    }
    let ports = graph
        .nodes
        .values_mut()
        .flat_map(|node| &mut node.inputs)
        .chain(&mut graph.results);
    ports
        .filter(|port| switches.contains(port.node))
        .for_each(|port| port.index = 0);
}

struct Branches<'a> {
    graph: &'a Graph,
    aliases: &'a Aliases,
    guards: &'a Guards,
    /// The nodes of which an output other than the first is used.
    indexed: EntitySet<NodeId>,
    copied: EntitySet<NodeId>,
}

impl Branches<'_> {
    /// How many results a join needs.
    fn width(&self, join: NodeId) -> usize {
        if let Op::Merge = self.graph[join].op {
            1 + usize::from(self.indexed.contains(join))
        } else {
            0
        }
    }

    fn outline(&mut self, (predicate, joins): &Batch, outlined: &mut Outlined) -> Result<Node> {
        let mut outliner = Outliner::new(self.graph, self.aliases, Vec::new());
        let branch = |outcome| Branch {
            of: self,
            predicate: *predicate,
            outcome,
        };
        let parts: Vec<_> = (0..predicate.selector.ways())
            .map(|way| outliner.copy(joins.iter().copied(), &branch(way)))
            .collect();

        let members = || parts.iter().flat_map(|part| part.copies.keys().copied());
        members()
            .filter(|&id| self.copied.contains(id))
            .for_each(|id| outlined.note_repeated(self.graph, id));
        self.copied.extend(members());

        let name = &self.graph[joins[0]].name;
        let mut functions = Vec::new();
        for (way, mut part) in parts.into_iter().enumerate() {
            part.graph.argument_count = outliner.operands.len();
            for join in joins {
                let copy = part.copies[join];
                part.graph.targets.push(copy);
                part.graph
                    .results
                    .extend((0..self.width(*join)).map(|index| copy.port(index)));
            }
            let name = match predicate.selector {
                Selector::Bool => format!("{name}_{}", ["else", "then"][way]),
                _ => format!("{name}_case_{way}"),
            };
            functions.push(outlined.define(&name, part.graph)?);
        }
        let op = match predicate.selector {
            Selector::Bool => Op::tf(
                "If",
                ["else_branch", "then_branch"].into_iter().zip(functions),
            ),
            _ => Op::tf("Case", [("branches", Attr::List(functions))]),
        };
        Ok(outliner.into_node(name, op, Some(predicate.value)))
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
