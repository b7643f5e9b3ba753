//! Which steps stay in floats, and why.

use std::collections::BTreeMap;

use tflconv_schema::Op;

use super::graph::{Graph, Step};
use crate::quantize::ids::Id;
use crate::quantize::range::{Range, Ranges};
use crate::quantize::report::layer_name;
use crate::target::OpClass;

/// Broadcasting integer kernels abort beyond this rank.
const MAX_RANK: usize = 5;
/// The most that the largest operand of a steep function may be, as a multiple of the smallest.
const MAX_STEEPNESS: f32 = 16.0;
/// The least value of the parameters that LOG_SOFTMAX demands.
const MIN_LOG_SOFTMAX: f32 = -16.0;

/// Why an operator on activations stays in floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::quantize) enum Obstacle {
    NoKernel,
    NoRange,
    Values,
    SteersLoop,
}

/// Gives the class `Float` to each step that cannot or should not have another. Returns the layers that cannot.
pub(super) fn leave_floats(
    graph: &mut Graph,
    ranges: &Ranges,
) -> BTreeMap<(Obstacle, &'static str), Vec<String>> {
    let is_activation = activations(graph);
    let is_steering = steering(graph);

    let mut layers = BTreeMap::<_, Vec<_>>::new();
    for index in 0..graph.steps.len() {
        let step = &graph.steps[index];
        let is_on_activations = step.tensors().any(|id| is_activation[id]);
        let steers = !gives_activations(step) && step.results.iter().any(|&id| is_steering[id]);
        let obstacle = if steers {
            Some(Obstacle::SteersLoop)
        } else {
            obstacle(graph, step, ranges)
        };

        if is_on_activations
            && let (Some(obstacle), Some(op), Some(builtin)) = (obstacle, step.op, step.builtin())
        {
            let alike = layers.entry((obstacle, builtin.name())).or_default();
            alike.push(layer_name(op).into());
        }

        // Whether a move of other floats is in integers depends on what reads them.
        let computes = !matches!(step.class, OpClass::Move | OpClass::Shape);
        if obstacle.is_some() || (computes && !is_on_activations) {
            graph.steps[index].class = OpClass::Float;
        }
    }
    layers
}

fn gives_activations(step: &Step) -> bool {
    matches!(step.class, OpClass::Product | OpClass::Rounding)
}

/// Marks what follows from float inputs, products and tables. Other floats are counters, positions and masks.
fn activations(graph: &Graph) -> Vec<bool> {
    let mut sources = graph.inputs.clone();
    let mut successors = vec![Vec::new(); graph.count()];
    for step in &graph.steps {
        for &id in &step.operands {
            successors[id].extend(&step.results);
        }
        if gives_activations(step) || graph.is_lookup(step) {
            sources.extend(&step.results);
        }
    }
    reach(sources, &successors)
}

/// Marks what an exit test depends on, back to the nearest product. Rounding it might keep the loop from ending.
fn steering(graph: &Graph) -> Vec<bool> {
    let mut predecessors = vec![Vec::new(); graph.count()];
    for step in &graph.steps {
        if step.class != OpClass::Product {
            for &id in &step.results {
                predecessors[id].extend(&step.operands);
            }
        }
    }
    reach(graph.tested.clone(), &predecessors)
}

/// Marks `pending`, and all that `edges` lead to from there.
fn reach(mut pending: Vec<Id>, edges: &[Vec<Id>]) -> Vec<bool> {
    let mut is_reached = vec![false; edges.len()];
    while let Some(id) = pending.pop() {
        if !is_reached[id] {
            is_reached[id] = true;
            pending.extend(&edges[id]);
        }
    }
    is_reached
}

fn obstacle(graph: &Graph, step: &Step, ranges: &Ranges) -> Option<Obstacle> {
    let has_kernel = match step.class {
        // These take their operand as it comes.
        OpClass::Shape | OpClass::Search | OpClass::Rounding => return None,
        OpClass::Float => false,
        // The bias comes after both factors, and is scaled ahead.
        OpClass::Product => step
            .operands
            .get(2)
            .is_none_or(|&bias| graph.is_constant(bias)),
        OpClass::Arithmetic => {
            let has_low_rank =
                |id: Id| graph.tensor(id).rank().is_some_and(|rank| rank <= MAX_RANK);
            step.tensors().all(has_low_rank) && !may_sum_nothing(graph, step)
        }
        OpClass::Steep | OpClass::Move => true,
    };
    if !has_kernel {
        return Some(Obstacle::NoKernel);
    }

    let ranges: Option<Vec<Range>> = step.tensors().map(|id| ranges[id]).collect();
    let Some(ranges) = ranges else {
        return Some(Obstacle::NoRange);
    };

    let is_too_steep =
        step.class == OpClass::Steep && ranges[0].max >= ranges[0].min * MAX_STEEPNESS;
    let is_clipped = step.builtin() == Some(&Op::LogSoftmax) && ranges[1].min < MIN_LOG_SOFTMAX;
    let is_too_large = !ranges.iter().all(|range| range.fits_integers());
    if is_too_steep || is_clipped || is_too_large {
        return Some(Obstacle::Values);
    }
    None
}

/// The integer SUM of no elements is whatever its memory held.
fn may_sum_nothing(graph: &Graph, step: &Step) -> bool {
    let open_axes = |id: Id| {
        let dims = graph.tensor(id).shape.iter().flatten();
        dims.filter(|dim| dim.known().is_none()).count()
    };
    matches!(step.builtin(), Some(Op::Sum { .. }))
        && open_axes(step.operands[0]) > open_axes(step.results[0])
}
