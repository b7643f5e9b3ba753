//! Turns the outermost frames of a graph into `While` nodes.
//!
//! ```text
//! m = Merge(Enter(start), NextIteration(next))        cond(m, k): more
//! more = LoopCond(f(m, Enter[constant](k)))     =>    body(m, k): g(m), k
//! done, going = Switch(m, more)                       end, _ = While(start, k)
//! next = g(going);  end = Exit(done)
//! ```

use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

use super::frames::{FrameId, Frames};
use super::guards::{Choice, Guards, choice};
use super::outline::{Boundary, Edge, Outlined, Outliner};
use crate::error::{Error, Result, bail, ensure};
use crate::frontend::tensorflow::import::graph::{
    Aliases, Graph, Node, NodeId, Op, Port, Selector,
};

pub(super) fn outline(mut graph: Graph, outlined: &mut Outlined) -> Result<Graph> {
    let frames = Frames::find(&graph, graph.ids())?;
    let aliases = graph.aliases();
    for root in graph.roots() {
        if let Some(frame) = frames.of_outputs(&graph, root) {
            let origin = graph.origin(root);
            let name = &frames.frames[frame].name;
            bail!(
                "{origin} is inside the loop {name:?}, so it has no single value; use the loop's Exit"
            );
        }
    }
    fix_decided_switches(&mut graph, &frames, &aliases)?;

    // Inner loops travel with the loop around them.
    let mut members = BTreeMap::<FrameId, Vec<NodeId>>::new();
    for id in graph.ids() {
        if let Some(frame) = frames.of[id] {
            let outermost = frames.frames[frame].outermost;
            members.entry(outermost).or_default().push(id);
        }
    }

    // Every loop is copied from the graph as it is now, so the edits come afterwards.
    let mut edits = Vec::new();
    for (frame, members) in members {
        let name = &frames.frames[frame].name;
        let malformed = |error: Error| error.within(format_args!("the loop {name:?} is malformed"));
        let found = Loop::find(&graph, &frames, &aliases, frame, &members).map_err(malformed)?;
        edits.push(Edit {
            node: found.outline(outlined)?,
            exits: found.exits().map_err(malformed)?,
            enters: found.enters,
        });
    }
    for edit in edits {
        edit.apply(&mut graph);
    }
    graph.sorted()
}

/// A `While` node, and the nodes at the edge of the frame that it replaces.
struct Edit {
    node: Node,
    enters: Vec<NodeId>,
    exits: Vec<(NodeId, Final)>,
}

impl Edit {
    fn apply(self, graph: &mut Graph) {
        let node = graph.nodes.push(self.node);
        for enter in self.enters {
            graph[enter].op = Op::Forward;
        }

        for (exit, value) in self.exits {
            let input = match value {
                Final::Slot(slot) => node.port(slot),
                Final::Invariant(port) => port,
            };
            graph[exit] = Node::new(&graph[exit].name, Op::Forward, [input]);
            graph[exit].controls.push(node);
        }
    }
}

/// A loop in a branch may ask the branch's predicate again, with no Merge to follow: gradients do. The answer
/// has to be filled in now, as the loop's functions will not know where they are called.
fn fix_decided_switches(graph: &mut Graph, frames: &Frames, aliases: &Aliases) -> Result<()> {
    let asks_outside = |id: NodeId| match choice(graph, aliases, id) {
        Choice::By(asked) if frames.of[id] != frames.of_outputs(graph, asked.value.node) => {
            Some((id, asked.selector.ways()))
        }
        _ => None,
    };
    let switches: Vec<_> = graph.ids().filter_map(asks_outside).collect();
    if switches.is_empty() {
        return Ok(());
    }

    let mut guards = Guards::find(graph, aliases)?;
    for (switch, ways) in switches {
        if let Some(taken) = guards.forced_outcome(graph, aliases, switch, ways)? {
            graph[switch].op = Op::Switch(Selector::Fixed(taken));
        }
    }
    Ok(())
}

/// When, in an iteration, a node is alive.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Always, even in the iteration whose test fails.
    Test,
    Body,
    /// Once the test has failed.
    End,
}

/// What an Exit yields.
enum Final {
    Slot(usize),
    Invariant(Port),
}

struct Loop<'a> {
    graph: &'a Graph,
    frames: &'a Frames,
    aliases: &'a Aliases,
    frame: FrameId,
    /// The nodes of this frame, without those of the frames within it.
    own: Vec<NodeId>,
    enters: Vec<NodeId>,
    /// The LoopCond.
    test: NodeId,
    /// The position of each Merge among the loop's values.
    slots: FxHashMap<NodeId, usize>,
    /// For each loop value, what enters it, and its NextIteration.
    starts: Vec<Port>,
    nexts: Vec<NodeId>,
    phases: FxHashMap<NodeId, Phase>,
}

impl<'a> Loop<'a> {
    /// `members` are the nodes of `frame` and of the frames within it, each after its sources.
    fn find(
        graph: &'a Graph,
        frames: &'a Frames,
        aliases: &'a Aliases,
        frame: FrameId,
        members: &[NodeId],
    ) -> Result<Self> {
        let mut own = members.to_vec();
        own.retain(|&id| frames.of[id] == Some(frame));

        let mut tests = Vec::new();
        let mut enters = Vec::new();
        for &id in &own {
            match graph[id].op {
                Op::LoopCond => tests.push(id),
                Op::Enter { .. } => enters.push(id),
                _ => {}
            }
        }
        let [test] = tests[..] else {
            bail!("it has {} LoopCond nodes, not one", tests.len())
        };

        let mut found = Self {
            graph,
            frames,
            aliases,
            frame,
            own,
            enters,
            test,
            slots: FxHashMap::default(),
            starts: Vec::new(),
            nexts: Vec::new(),
            phases: FxHashMap::default(),
        };
        for &id in members {
            found.add_slot(id)?;
            found.add_phase(id)?;
        }
        ensure!(
            found.phases[&test] == Phase::Test,
            "its condition depends on its body"
        );
        Ok(found)
    }

    fn is_own(&self, id: NodeId) -> bool {
        self.frames.of[id] == Some(self.frame)
    }

    fn is_inside(&self, id: NodeId) -> bool {
        self.frames.of[id].is_some_and(|frame| self.frames.frames[frame].outermost == self.frame)
    }

    fn is_loop_switch(&self, id: NodeId) -> bool {
        let node = &self.graph[id];
        matches!(node.op, Op::Switch(Selector::Bool))
            && self.is_own(id)
            && self.aliases.source(node.inputs[1]).node == self.test
    }

    /// A value of one iteration only, from Enter or NextIteration, must go to the Merge of a loop value.
    fn add_slot(&mut self, id: NodeId) -> Result<()> {
        let graph = self.graph;
        let inputs = &graph[id].inputs;
        let mut start = None;
        let mut next = None;
        let mut has_back_edge = false;
        for port in inputs {
            match graph[port.node].op {
                Op::Enter {
                    is_constant: false, ..
                } if self.is_own(port.node) => start = Some(port.node),
                Op::NextIteration if self.is_own(port.node) => next = Some(port.node),
                _ => has_back_edge |= self.is_own(id) && graph.is_back_edge(port.node, id),
            }
        }

        match (start, next) {
            (None, None) if !has_back_edge => {}
            (Some(start), Some(next)) if matches!(graph[id].op, Op::Merge) && inputs.len() == 2 => {
                self.slots.insert(id, self.starts.len());
                self.starts.push(graph[start].inputs[0]);
                self.nexts.push(next);
            }
            _ => bail!(
                "{} should be a Merge of one Enter and one NextIteration",
                graph.origin(id)
            ),
        }
        Ok(())
    }

    /// A node has the phase of its inputs. The Merge of a loop value starts each iteration, whatever it waits for.
    fn add_phase(&mut self, id: NodeId) -> Result<()> {
        let node = &self.graph[id];
        let is_index = |port: &Port| port.index > 0 && self.slots.contains_key(&port.node);
        ensure!(
            !node.inputs.iter().any(is_index),
            "{} uses the index output of a loop value's Merge",
            self.graph.origin(id)
        );

        let mut phase = Phase::Test;
        if !self.slots.contains_key(&id) {
            let inputs = node.inputs.iter().map(|&port| self.phase_of_port(port));
            let controls = node
                .controls
                .iter()
                .map(|&source| self.phase_of_node(source));
            for later in inputs.chain(controls).filter(|&other| other != Phase::Test) {
                ensure!(
                    phase == Phase::Test || phase == later,
                    "{} needs both outputs of the loop's Switch",
                    self.graph.origin(id)
                );
                phase = later;
            }
        }

        self.phases.insert(id, phase);
        Ok(())
    }

    /// What lies outside the loop is there in every phase.
    fn phase_of_node(&self, id: NodeId) -> Phase {
        self.phases.get(&id).copied().unwrap_or(Phase::Test)
    }

    fn phase_of_port(&self, port: Port) -> Phase {
        match (self.is_loop_switch(port.node), port.index) {
            (true, 0) => Phase::End,
            (true, _) => Phase::Body,
            (false, _) => self.phase_of_node(port.node),
        }
    }

    fn exits(&self) -> Result<Vec<(NodeId, Final)>> {
        let mut exits = Vec::new();
        for &id in &self.own {
            if !matches!(self.graph[id].op, Op::Exit) {
                continue;
            }

            let source = self.aliases.source(self.graph[id].inputs[0]);
            let value = match (self.phases[&id], self.slots.get(&source.node)) {
                (Phase::End, Some(&slot)) => Final::Slot(slot),
                (Phase::End, None) if !self.is_inside(source.node) => Final::Invariant(source),
                _ => bail!(
                    "{} should take a loop value from output 0 of its Switch",
                    self.graph.origin(id)
                ),
            };
            exits.push((id, value));
        }
        Ok(exits)
    }

    /// What runs with every test, although the condition may not need it.
    fn test_targets(&self) -> Vec<NodeId> {
        // The nodes that make up the loop itself are not copied, so what they wait for must be kept otherwise.
        let is_scaffold = |id: NodeId| {
            self.slots.contains_key(&id)
                || self.is_loop_switch(id)
                || self.phases[&id] == Phase::End
        };
        let mut targets = Vec::new();
        for &id in &self.own {
            if is_scaffold(id) {
                let controls = self.graph[id].controls.iter().copied();
                targets.extend(controls.filter(|&id| self.is_inside(id) && !is_scaffold(id)));
            }
        }

        for &id in &self.own {
            if self.graph[id].op.as_tf().is_some_and(|op| op.has_effect) {
                targets.push(id);
            }
        }

        targets.retain(|id| {
            self.phases[id] == Phase::Test && !matches!(self.graph[*id].op, Op::Enter { .. })
        });
        targets
    }

    fn outline(&self, outlined: &mut Outlined) -> Result<Node> {
        let name = &self.frames.frames[self.frame].name;
        let mut outliner = Outliner::new(self.graph, self.aliases, self.starts.clone());
        outliner.controls.extend(&self.enters);

        let targets = self.test_targets();
        let boundary = Iteration {
            of: self,
            done: &FxHashMap::default(),
        };
        let mut cond = outliner.copy(targets.iter().copied().chain([self.test]), &boundary);
        cond.graph.results.push(cond.copies[&self.test].port(0));
        cond.graph.targets = targets.iter().map(|target| cond.copies[target]).collect();

        let boundary = Iteration {
            of: self,
            done: &cond.copies,
        };
        let mut body = outliner.copy(self.nexts.iter().copied(), &boundary);
        for next in &self.nexts {
            body.graph.results.push(body.copies[next].port(0));
        }

        // What the two functions read from outside becomes loop values that pass through.
        for index in self.starts.len()..outliner.operands.len() {
            let invariant = body.argument(name, index);
            body.graph.results.push(invariant);
        }

        // The condition yields only its verdict, so the body computes again whatever else it needs of it.
        for id in body.copies.keys() {
            if cond.copies.contains_key(id) {
                outlined.note_repeated(self.graph, *id);
            }
        }

        let mut attrs = Vec::new();
        for (key, mut part) in [("cond", cond), ("body", body)] {
            part.graph.argument_count = outliner.operands.len();
            part.graph.scope = Some(name.clone());
            attrs.push((key, outlined.define(&format!("{name}_{key}"), part.graph)?));
        }
        Ok(outliner.into_node(name, Op::tf("While", attrs), None))
    }
}

/// The condition or the body of a loop, which runs after the nodes in `done`.
struct Iteration<'a> {
    of: &'a Loop<'a>,
    done: &'a FxHashMap<NodeId, NodeId>,
}

impl Boundary for Iteration<'_> {
    fn data(&self, source: Port) -> Edge {
        let node = &self.of.graph[source.node];
        match self.of.slots.get(&source.node) {
            Some(&slot) => Edge::Argument(slot),
            None if !self.of.is_inside(source.node) => Edge::Outside(source),
            None if self.of.is_own(source.node) && matches!(node.op, Op::Enter { .. }) => {
                Edge::Outside(node.inputs[0])
            }
            None => Edge::Inside,
        }
    }

    fn control(&self, source: NodeId) -> Edge {
        match self.data(source.port(0)) {
            Edge::Inside if !self.done.contains_key(&source) => Edge::Inside,
            outside if !self.of.is_inside(source) => outside,
            _ => Edge::Satisfied,
        }
    }

    fn copy(&self, id: NodeId) -> Node {
        let node = &self.of.graph[id];
        match node.op {
            Op::LoopCond | Op::NextIteration if self.of.is_own(id) => Node {
                op: Op::Forward,
                ..node.clone()
            },
            _ if self.of.is_loop_switch(id) => {
                Node::new(&node.name, Op::Switch(Selector::Fixed(1)), [node.inputs[0]])
            }
            _ => node.clone(),
        }
    }
}
