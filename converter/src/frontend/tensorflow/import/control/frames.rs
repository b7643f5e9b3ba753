//! Which loop frame each node runs in: that of its inputs, one deeper after Enter and one less after Exit.

use std::collections::hash_map::Entry;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::error::{Result, bail, ensure};
use crate::frontend::tensorflow::import::graph::{Graph, NodeId, Op};
use crate::ir::{MAX_NESTING, Name};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FrameId(u32);
entity_impl!(FrameId, "frame");

pub(crate) struct Frame {
    pub name: Name,
    parent: Option<FrameId>,
    pub outermost: FrameId,
    depth: usize,
}

#[derive(Default)]
pub(crate) struct Frames {
    pub frames: PrimaryMap<FrameId, Frame>,
    /// An Enter or Exit belongs to the frame that it enters or leaves.
    pub of: SecondaryMap<NodeId, Option<FrameId>>,
}

impl Frames {
    /// `order` has each node after its sources.
    pub fn find(graph: &Graph, order: impl IntoIterator<Item = NodeId>) -> Result<Self> {
        let mut found = Self::default();
        // One name may serve different frames inside different parents.
        let mut by_name = FxHashMap::default();

        for id in order {
            let around = found.of_inputs(graph, id)?;
            found.of[id] = match &graph[id].op {
                Op::Enter { frame: name, .. } => match by_name.entry((around, name)) {
                    Entry::Occupied(known) => Some(*known.get()),
                    Entry::Vacant(place) => Some(*place.insert(found.add(name, around)?)),
                },
                Op::Exit | Op::NextIteration | Op::LoopCond if around.is_none() => {
                    let origin = graph.origin(id);
                    bail!("{origin} is part of a loop, but no Enter leads to it")
                }
                _ => around,
            };
        }
        Ok(found)
    }

    fn add(&mut self, name: &Name, parent: Option<FrameId>) -> Result<FrameId> {
        let mut frame = Frame {
            name: name.clone(),
            parent,
            outermost: self.frames.next_key(),
            depth: 1,
        };
        if let Some(parent) = parent {
            frame.outermost = self.frames[parent].outermost;
            frame.depth += self.frames[parent].depth;
        }

        ensure!(
            frame.depth <= MAX_NESTING,
            "the loop {name:?} is nested more than {MAX_NESTING} deep"
        );
        Ok(self.frames.push(frame))
    }

    /// The frame in which the outputs of a node can be used.
    pub fn of_outputs(&self, graph: &Graph, node: NodeId) -> Option<FrameId> {
        let frame = self.of[node]?;
        if let Op::Exit = graph[node].op {
            self.frames[frame].parent
        } else {
            Some(frame)
        }
    }

    /// The frame itself, and those around it.
    pub fn enclosing(&self, frame: FrameId) -> impl Iterator<Item = FrameId> {
        std::iter::successors(Some(frame), |&frame| self.frames[frame].parent)
    }

    /// Inputs from further out are accepted without an Enter: tools that fold constants leave such graphs.
    fn of_inputs(&self, graph: &Graph, node: NodeId) -> Result<Option<FrameId>> {
        let frames = || {
            graph[node]
                .sources()
                .filter_map(|source| self.of_outputs(graph, source))
        };
        let Some(innermost) = frames().max_by_key(|&frame| self.frames[frame].depth) else {
            return Ok(None);
        };

        if let Some(stranger) =
            frames().find(|&frame| !self.enclosing(innermost).any(|outer| outer == frame))
        {
            let [first, second] = [stranger, innermost].map(|frame| &self.frames[frame].name);
            bail!(
                "{} has inputs from inside two loops, {first:?} and {second:?}",
                graph.origin(node)
            );
        }
        Ok(Some(innermost))
    }
}
