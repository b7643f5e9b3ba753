//! Lets a user cut one step out of a TF1 loop, such as the cell of a recurrent layer.

use cranelift_entity::EntitySet;

use crate::error::Error;
use crate::frontend::tensorflow::import::control::Frames;
use crate::frontend::tensorflow::import::graph::{Graph, Node, NodeId, Op, Port, Selector};

/// Makes the frames around `outputs` straight-line code, whose loop values have to be fed.
pub(super) fn open_frames(graph: &mut Graph, outputs: &[Port]) {
    if !graph.contains(|op| matches!(op, Op::Enter { .. })) {
        return;
    }

    // A fault here may be in a part that the inputs cut off. If not, it is found again later.
    let order = graph.order_of(outputs.iter().map(|port| port.node));
    let Ok(frames) = order.and_then(|order| Frames::find(graph, order)) else {
        return;
    };
    let mut open = EntitySet::new();
    for output in outputs {
        if let Some(frame) = frames.of_outputs(graph, output.node) {
            open.extend(frames.enclosing(frame));
        }
    }

    for id in graph.ids() {
        if let Some(frame) = frames.of[id]
            && open.contains(frame)
        {
            graph[id] = outside_loop(graph, &frames, id, &frames.frames[frame].name);
        }
    }
}

/// What a node of the loop `loop_name` becomes once the loop is gone.
fn outside_loop(graph: &Graph, frames: &Frames, id: NodeId, loop_name: &str) -> Node {
    let mut node = graph[id].clone();
    // The other edges only tie nodes to the iterations of the loop. A NoOp may group assignments.
    node.controls.retain(|&mut source| {
        frames.of[source] != frames.of[id] || matches!(graph[source].op, Op::Tf(_) | Op::Inert)
    });

    match node.op {
        Op::Enter { .. } => Node {
            op: Op::Forward,
            ..node
        },
        Op::Switch(Selector::Bool) if matches!(graph[node.inputs[1].node].op, Op::LoopCond) => {
            Node::new(&node.name, Op::Switch(Selector::Fixed(1)), [node.inputs[0]])
        }
        Op::Merge if node.sources().any(|source| graph.is_back_edge(source, id)) => {
            let message = format!(
                "an output is inside the loop {loop_name:?}, so this loop value must be in --inputs"
            );
            Node::new(&node.name, Op::refused(Error::new(message)), [])
        }
        _ => node,
    }
}
