//! The condition under which each node is alive: its *guard*. A loop is as alive as what enters it.
//!
//! A node is alive if all of its inputs are, a Merge if any is, and an output of a Switch if it is selected.
//! Guards are reduced decision diagrams over the predicates, so equal conditions are equal guards. In
//! particular a Merge of all the outcomes of a predicate has the guard from before the Switch.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use tflconv_schema::DType;

use crate::error::{Result, ensure};
use crate::frontend::tensorflow::import::graph::{Aliases, Graph, NodeId, Op, Port, Selector};
use crate::ir::MAX_NESTING;

/// Bounds the size of all diagrams, which only contrived graphs make large.
const MAX_STEPS: usize = 20_000_000;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Guard(u32);
entity_impl!(Guard, "guard");

impl Guard {
    pub const ALWAYS: Self = Self(0);
    pub const NEVER: Self = Self(1);

    pub fn is_conditional(self) -> bool {
        self != Self::ALWAYS && self != Self::NEVER
    }
}

/// Ordered as the graph is. A predicate's own guard is thus decided before the predicate is asked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Predicate {
    pub value: Port,
    pub selector: Selector,
}

/// A guard for each outcome of a predicate.
type Decision = (Predicate, Vec<Guard>);

#[derive(Default)]
pub(super) struct Guards {
    decisions: PrimaryMap<Guard, Option<Decision>>,
    /// The inverse of `decisions`.
    known: FxHashMap<Decision, Guard>,
    /// What `combine` gave for its arguments.
    combined: FxHashMap<(Guard, Guard, Guard), Guard>,
    steps: usize,
    nodes: SecondaryMap<NodeId, Guard>,
    switch_outputs: FxHashMap<Port, Guard>,
}

/// Which outputs of a node are alive when the node is.
#[derive(PartialEq)]
pub(super) enum Choice {
    All,
    Only(u32),
    By(Predicate),
}

pub(super) fn choice(graph: &Graph, aliases: &Aliases, switch: NodeId) -> Choice {
    let selector = match graph[switch].op {
        Op::Switch(Selector::Fixed(taken)) => return Choice::Only(taken),
        Op::Switch(selector) => selector,
        _ => return Choice::All,
    };
    let value = aliases.source(graph[switch].inputs[1]);
    if let Op::LoopCond = graph[value.node].op {
        return Choice::All;
    }

    // A constant selector decides now, so that its other branches need not even be valid.
    let expected = if selector == Selector::Bool {
        DType::Bool
    } else {
        DType::I32
    };
    if let Op::Constant(constant) = &graph[value.node].op
        && (constant.dtype(), constant.count()) == (expected, 1)
        && let Some(&[index]) = constant.integers().as_deref()
    {
        let last = selector.ways() as i64 - 1;
        let taken = if (0..last).contains(&index) {
            index
        } else {
            last
        };
        return Choice::Only(taken as u32);
    }
    Choice::By(Predicate { value, selector })
}

impl Guards {
    /// The graph is sorted.
    pub fn find(graph: &Graph, aliases: &Aliases) -> Result<Self> {
        // The first two guards are ALWAYS and NEVER, which ask nothing.
        let mut guards = Self::default();
        guards.decisions.push(None);
        guards.decisions.push(None);

        for id in graph.ids() {
            let guard = guards.derive(graph, aliases, id);
            guards.nodes[id] = guard.map_err(|error| error.within(graph.origin(id)))?;
        }
        for &port in &graph.results {
            guards.derive_port(graph, aliases, port)?;
        }
        Ok(guards)
    }

    pub fn of_node(&self, node: NodeId) -> Guard {
        self.nodes[node]
    }

    pub fn of_port(&self, port: Port) -> Guard {
        match self.switch_outputs.get(&port) {
            Some(&guard) => guard,
            None => self.nodes[port.node],
        }
    }

    /// The predicate to ask first, if the guard is conditional.
    pub fn first_predicate(&self, guard: Guard) -> Option<Predicate> {
        self.decisions[guard].as_ref().map(|decision| decision.0)
    }

    /// What is left of a guard once `predicate` has an outcome, if that is the first it asks.
    pub fn given(&self, guard: Guard, predicate: Predicate, outcome: usize) -> Guard {
        match &self.decisions[guard] {
            Some((first, outcomes)) if *first == predicate => outcomes[outcome],
            _ => guard,
        }
    }

    /// The output of a Switch that is selected whenever the Switch runs at all.
    pub fn forced_outcome(
        &mut self,
        graph: &Graph,
        aliases: &Aliases,
        switch: NodeId,
        ways: usize,
    ) -> Result<Option<u32>> {
        for way in 0..ways {
            if self.derive_port(graph, aliases, switch.port(way))? == self.nodes[switch] {
                return Ok(Some(way as u32));
            }
        }
        Ok(None)
    }

    fn derive(&mut self, graph: &Graph, aliases: &Aliases, id: NodeId) -> Result<Guard> {
        let node = &graph[id];
        let (mut guard, decisive) = match node.op {
            Op::Dead => return Ok(Guard::NEVER),
            Op::Trigger => return Ok(Guard::ALWAYS),
            Op::Merge => (Guard::NEVER, Guard::ALWAYS),
            _ => (Guard::ALWAYS, Guard::NEVER),
        };

        for &port in &node.inputs {
            if !graph.is_back_edge(port.node, id) {
                let input = self.derive_port(graph, aliases, port)?;
                guard = self.combine(guard, input, decisive, 0)?;
            }
        }

        // A Merge waits for its control inputs, but does not die with them.
        if !matches!(node.op, Op::Merge) {
            for &control in &node.controls {
                guard = self.combine(guard, self.nodes[control], decisive, 0)?;
            }
        }
        Ok(guard)
    }

    fn derive_port(&mut self, graph: &Graph, aliases: &Aliases, port: Port) -> Result<Guard> {
        let selected = match choice(graph, aliases, port.node) {
            Choice::All => return Ok(self.nodes[port.node]),
            Choice::Only(taken) => Self::constant(taken == port.index),
            Choice::By(_) if self.switch_outputs.contains_key(&port) => {
                return Ok(self.of_port(port));
            }
            Choice::By(predicate) => {
                let outcomes = (0..predicate.selector.ways())
                    .map(|way| Self::constant(way == port.index as usize));
                self.decide(predicate, outcomes.collect())?
            }
        };

        let guard = self.combine(self.nodes[port.node], selected, Guard::NEVER, 0)?;
        self.switch_outputs.insert(port, guard);
        Ok(guard)
    }

    fn constant(holds: bool) -> Guard {
        if holds { Guard::ALWAYS } else { Guard::NEVER }
    }

    /// "And" if `decisive` is NEVER, and "or" if it is ALWAYS.
    fn combine(&mut self, a: Guard, b: Guard, decisive: Guard, depth: usize) -> Result<Guard> {
        let predicate = match (self.first_predicate(a), self.first_predicate(b)) {
            _ if a == decisive || b == decisive => return Ok(decisive),
            (Some(first), Some(second)) if a != b => first.min(second),
            (None, _) => return Ok(b),
            _ => return Ok(a),
        };

        if let Some(&guard) = self.combined.get(&(a, b, decisive)) {
            return Ok(guard);
        }
        ensure!(
            depth < MAX_NESTING,
            "branches nest more than {MAX_NESTING} deep"
        );

        // Both guards are split on the earlier of their first predicates, and combined for each outcome.
        let mut outcomes = Vec::new();
        for way in 0..predicate.selector.ways() {
            let a = self.given(a, predicate, way);
            let b = self.given(b, predicate, way);
            outcomes.push(self.combine(a, b, decisive, depth + 1)?);
        }

        let guard = self.decide(predicate, outcomes)?;
        self.combined.insert((a, b, decisive), guard);
        Ok(guard)
    }

    fn decide(&mut self, predicate: Predicate, outcomes: Vec<Guard>) -> Result<Guard> {
        self.steps += outcomes.len();
        ensure!(
            self.steps <= MAX_STEPS,
            "the conditions of Switch and Merge nodes exceed the limit of {MAX_STEPS} cases"
        );

        // A predicate that makes no difference is not asked, and equal decisions are one guard.
        if outcomes.iter().all(|&outcome| outcome == outcomes[0]) {
            return Ok(outcomes[0]);
        }
        let entry = self.known.entry((predicate, outcomes));
        Ok(*entry.or_insert_with_key(|decision| self.decisions.push(Some(decision.clone()))))
    }
}
