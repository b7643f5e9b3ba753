//! Turns the outermost frames of a graph into `While` nodes.
//!
//! ```text
//! m = Merge(Enter(start), NextIteration(next))        cond(m, k): more
//! more = LoopCond(f(m, Enter[constant](k)))     =>    body(m, k): g(m), k
//! done, going = Switch(m, more)                       end, _ = While(start, k)
//! next = g(going);  end = Exit(done)
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::frames::{FrameId, Frames};
use super::guards::{Choice, Guards, choice};
use super::outline::{Boundary, Edge, Outlined, Outliner};
use crate::error::{Result, bail, ensure};
use crate::frontend::tensorflow::import::graph::{
    Aliases, Graph, Node, NodeId, Op, Port, Selector,
};

pub(super) fn outline(mut graph: Graph, outlined: &mut Outlined) -> Result<Graph> {
    let frames = Frames::find(&graph, graph.ids())?;
    let aliases = graph.aliases();
    for end in graph
        .results
        .iter()
        .map(|port| port.node)
        .chain(graph.targets.iter().copied())
    {
        if let Some(frame) = frames.of_outputs(&graph, end) {
            let origin = graph.origin(end);
            let name = &frames.frames[frame].name;
            bail!(
                "{origin} is inside the loop {name:?}, so it has no single value; use the loop's Exit"
            );
        }
    }
    fix_decided_switches(&mut graph, &frames, &aliases)?;
    let mut members = SecondaryMap::<FrameId, Vec<NodeId>>::new();
    for id in graph.ids() {
        frames.of[id].inspect(|&frame| members[frames.frames[frame].outermost].push(id));
    }
    let mut edits = Vec::new();
    for (frame, members) in members.iter().filter(|(_, members)| !members.is_empty()) {
        let within = |error: crate::Error| {
            error.within(format_args!(
                "the loop {:?} is malformed",
                frames.frames[frame].name
            ))
        };
        let found = Loop::find(&graph, &frames, &aliases, frame, members).map_err(within)?;
        let node = found.outline(outlined)?;
        let exits = found.exits().map_err(within)?;
        edits.push((node, found.enters, exits));
    }
    for (node, enters, exits) in edits {
        let node = graph.nodes.push(node);
        enters
            .into_iter()
            .for_each(|enter| graph[enter].op = Op::Forward);
        for (exit, value) in exits {
            let input = match value {
                Final::Slot(slot) => node.port(slot),
                Final::Invariant(port) => port,
            };
            graph[exit] = Node {
                controls: [node][..].into(),
                ..Node::new(&graph[exit].name, Op::Forward, [input])
            };
        }
    }
    graph.sorted()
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
    test: NodeId,
    /// The position of each Merge among the loop's values.
    slots: FxHashMap<NodeId, usize>,
    starts: Vec<Port>,
    nexts: Vec<NodeId>,
    phases: FxHashMap<NodeId, Phase>,
}

impl<'a> Loop<'a> {
    fn find(
        graph: &'a Graph,
        frames: &'a Frames,
        aliases: &'a Aliases,
        frame: FrameId,
        members: &[NodeId],
    ) -> Result<Self> {
        let own: Vec<NodeId> = members
            .iter()
            .copied()
            .filter(|&id| frames.of[id] == Some(frame))
            .collect();
        let with_op = |wanted: fn(&Op) -> bool| -> Vec<NodeId> {
            own.iter()
                .copied()
                .filter(|&id| wanted(&graph[id].op))
                .collect()
        };
        let test = match with_op(|op| matches!(op, Op::LoopCond))[..] {
            [test] => test,
            ref tests => bail!("it has {} LoopCond nodes, not one", tests.len()),
        };
        let enters = with_op(|op| matches!(op, Op::Enter { .. }));
        let (slots, starts, nexts, phases) = Default::default();
        let mut found = Self {
            graph,
            frames,
            aliases,
            frame,
            own,
            enters,
            test,
            slots,
            starts,
            nexts,
            phases,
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
        let is_start = |port: &Port| {
            self.is_own(port.node)
                && matches!(
                    graph[port.node].op,
                    Op::Enter {
                        is_constant: false,
                        ..
                    }
                )
        };
        let is_next = |port: &Port| {
            self.is_own(port.node) && matches!(graph[port.node].op, Op::NextIteration)
        };
        let inputs = &graph[id].inputs;
        let is_merge = matches!(graph[id].op, Op::Merge);
        if !inputs.iter().any(|port| {
            is_start(port)
                || is_next(port)
                || (self.is_own(id) && graph.is_back_edge(port.node, id))
        }) {
            return Ok(());
        }
        let (true, 2, Some(start), Some(next)) = (
            is_merge,
            inputs.len(),
            inputs.iter().copied().find(is_start),
            inputs.iter().copied().find(is_next),
        ) else {
            bail!(
                "{} should be a Merge of one Enter and one NextIteration",
                graph.origin(id)
            )
        };
        self.slots.insert(id, self.starts.len());
        self.starts.push(graph[start.node].inputs[0]);
        self.nexts.push(next.node);
        Ok(())
    }

    fn add_phase(&mut self, id: NodeId) -> Result<()> {
        let of_node = |source: &NodeId| self.phases.get(source).copied().unwrap_or(Phase::Test);
        let of_port = |port: &Port| match (self.is_loop_switch(port.node), port.index) {
            (true, 0) => Phase::End,
            (true, _) => Phase::Body,
            (false, _) => of_node(&port.node),
        };
        let node = &self.graph[id];
        let uses_index = node
            .inputs
            .iter()
            .any(|port| port.index > 0 && self.slots.contains_key(&port.node));
        ensure!(
            !uses_index,
            "{} uses the index output of a loop value's Merge",
            self.graph.origin(id)
        );
        let sources = node
            .inputs
            .iter()
            .map(of_port)
            .chain(node.controls.iter().map(of_node));
        let mut later =
            sources.filter(|&phase| phase != Phase::Test && !self.slots.contains_key(&id));
        let phase = later.next().unwrap_or(Phase::Test);
        ensure!(
            later.all(|other| other == phase),
            "{} needs both outputs of the loop's Switch",
            self.graph.origin(id)
        );
        self.phases.insert(id, phase);
        Ok(())
    }

    fn exits(&self) -> Result<Vec<(NodeId, Final)>> {
        let exits = self
            .own
            .iter()
            .filter(|&&id| matches!(self.graph[id].op, Op::Exit));
        exits
            .map(|&exit| {
                let source = self.aliases.source(self.graph[exit].inputs[0]);
                match (self.phases[&exit], self.slots.get(&source.node)) {
                    (Phase::End, Some(&slot)) => Ok((exit, Final::Slot(slot))),
                    (Phase::End, None) if !self.is_inside(source.node) => {
                        Ok((exit, Final::Invariant(source)))
                    }
                    _ => bail!(
                        "{} should take a loop value from output 0 of its Switch",
                        self.graph.origin(exit)
                    ),
                }
            })
            .collect()
    }

    /// What runs with every test, although the condition may not need it.
    fn test_targets(&self) -> Vec<NodeId> {
        let is_fixture = |id: NodeId| {
            self.slots.contains_key(&id)
                || self.is_loop_switch(id)
                || self.phases[&id] == Phase::End
        };
        let fixtures = self.own.iter().filter(|&&id| is_fixture(id));
        let awaited = fixtures
            .flat_map(|&id| &self.graph[id].controls)
            .filter(|&&id| self.is_inside(id) && !is_fixture(id));
        let writers = self
            .own
            .iter()
            .filter(|&&id| self.graph[id].op.as_tf().is_some_and(|op| op.has_effect));
        let targets = awaited.chain(writers).copied();
        targets
            .filter(|id| {
                self.phases[id] == Phase::Test && !matches!(self.graph[*id].op, Op::Enter { .. })
            })
            .collect()
    }

    fn outline(&self, outlined: &mut Outlined) -> Result<Node> {
        let name = &self.frames.frames[self.frame].name;
        let mut outliner = Outliner::new(self.graph, self.aliases, self.starts.clone());
        outliner.controls.extend(&self.enters);

        let targets = self.test_targets();
        let roots = targets.iter().copied().chain([self.test]);
        let mut cond = outliner.copy(
            roots,
            &Iteration {
                of: self,
                done: &FxHashMap::default(),
            },
        );
        cond.graph.results.push(cond.copies[&self.test].port(0));
        cond.graph
            .targets
            .extend(targets.iter().map(|target| cond.copies[target]));

        let mut body = outliner.copy(
            self.nexts.iter().copied(),
            &Iteration {
                of: self,
                done: &cond.copies,
            },
        );
        body.graph
            .results
            .extend(self.nexts.iter().map(|next| body.copies[next].port(0)));
        for index in self.starts.len()..outliner.operands.len() {
            let invariant = body.argument(name, index);
            body.graph.results.push(invariant);
        }
        for id in body.copies.keys().filter(|id| cond.copies.contains_key(id)) {
            outlined.note_repeated(self.graph, *id);
        }

        let mut attrs = Vec::new();
        for (key, part) in [("cond", cond), ("body", body)] {
            let graph = Graph {
                argument_count: outliner.operands.len(),
                scope: Some(name.clone()),
                ..part.graph
            };
            attrs.push((key, outlined.define(&format!("{name}_{key}"), graph)?));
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
