//! Which steps stay in floats, and why.

use std::collections::BTreeMap;

use tflconv_schema::{Activation, DType, Op};

use super::Request;
use super::graph::{Graph, Step};
use super::layouts::channel_axis;
use crate::quantize::ids::Id;
use crate::quantize::layers::{Precision, layer_name};
use crate::quantize::params::QuantParams;
use crate::quantize::range::{Range, Ranges};
use crate::quantize::weights::{Layout, has_levels, with_params};
use crate::target::OpClass;

/// Broadcasting integer kernels abort beyond this rank.
const MAX_RANK: usize = 5;
/// The most that the largest operand of a steep function may be, as a multiple of the smallest.
const MAX_STEEPNESS: f32 = 16.0;
/// The least value of the parameters that LOG_SOFTMAX demands.
const MIN_LOG_SOFTMAX: f32 = -16.0;
/// A constant that loses no more than this, as a squared relative error, lay on its levels already.
const MAX_EXACT_LOSS: f64 = 1e-10;

/// Why an operator on activations stays in floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::quantize) enum Obstacle {
    NoKernel,
    NoRange,
    Values,
    SteersLoop,
    Checked,
    Divisor,
    Scales,
    Release,
    SourceLevels,
}

impl Obstacle {
    pub fn reason(self) -> &'static str {
        match self {
            Self::NoKernel => "there is no integer kernel",
            Self::NoRange => "no sample or FakeQuant node gave a range",
            Self::Values => "integers cannot hold the range",
            Self::SteersLoop => "the end of a loop depends on them",
            Self::Checked => "a check of the model's depends on them",
            Self::Divisor => "a divisor could round to zero",
            Self::Scales => "the integer kernel does not take their scales",
            Self::Release => "the oldest runtime lacks their integer kernel",
            Self::SourceLevels => "the integer kernel would round otherwise than the source",
        }
    }
}

/// Gives the class `Float` to each step that cannot or should not have another. Returns the layers that cannot.
pub(super) fn leave_floats(
    graph: &mut Graph,
    ranges: &Ranges,
    request: &Request,
) -> BTreeMap<(Obstacle, &'static str), Vec<String>> {
    let is_activation = activations(graph);
    let is_steering = since_last_product(graph, &graph.tested);
    let is_checked = since_last_product(graph, &graph.checked);
    let is_divisor = divisors(graph, ranges, request);

    let mut layers = BTreeMap::<_, Vec<_>>::new();
    for index in 0..graph.steps.len() {
        let step = &graph.steps[index];
        let is_on_activations = step.tensors().any(|id| is_activation[id]);
        let gives = |marked: &[bool]| step.results.iter().any(|&id| marked[id]);
        let precision = step.precision(request);
        let obstacle = match precision {
            Precision::Unfit(obstacle) => Some(obstacle),
            _ if gives(&is_steering) && !gives_activations(step) => Some(Obstacle::SteersLoop),
            _ if gives(&is_checked) && !gives_activations(step) => Some(Obstacle::Checked),
            _ => match obstacle(graph, step, ranges, request) {
                None if gives(&is_divisor) && step.class != OpClass::Rounding => {
                    Some(Obstacle::Divisor)
                }
                obstacle => obstacle,
            },
        };

        if is_on_activations
            && let (Some(obstacle), Some(op), Some(builtin)) = (obstacle, step.op, step.builtin())
        {
            let alike = layers.entry((obstacle, builtin.name())).or_default();
            alike.push(layer_name(op).into());
        }

        // Whether a move of other floats is in integers depends on what reads them.
        let computes = !matches!(step.class, OpClass::Move | OpClass::Shape);
        if obstacle.is_some()
            || (computes && !is_on_activations)
            || is_chosen_for_floats(graph, step, request)
        {
            graph.steps[index].class = OpClass::Float;
        }
    }
    layers
}

/// Whether the user, or the search for a smaller error, wants floats. Those are reported on their own.
fn is_chosen_for_floats(graph: &Graph, step: &Step, request: &Request) -> bool {
    match step.precision(request) {
        Precision::Usual => false,
        Precision::Float | Precision::Unfit(_) => true,
        Precision::Wide => {
            // Floats by 8-bit weights are more exact than 16-bit products, and many times as fast.
            let has_hybrid = request.options.target.info().has_weights_only_kernels;
            match step.class {
                OpClass::Product => {
                    has_hybrid || request.is_int16() || !has_int16_product(graph, step)
                }
                OpClass::Arithmetic => request.is_int16() || !step.has_int16,
                OpClass::Recurrent | OpClass::Steep => true,
                OpClass::Move => graph.is_lookup(step),
                OpClass::Rounding | OpClass::Search | OpClass::Shape | OpClass::Float => false,
            }
        }
    }
}

fn has_int16_product(graph: &Graph, step: &Step) -> bool {
    step.has_int16 && graph.is_constant(step.operands[1])
}

fn gives_activations(step: &Step) -> bool {
    matches!(
        step.class,
        OpClass::Product | OpClass::Recurrent | OpClass::Rounding
    )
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

/// Marks what `tested` depend on, back to the nearest product. Rounding it might keep a loop from ending, or hide
/// an infinity from a check.
fn since_last_product(graph: &Graph, tested: &[Id]) -> Vec<bool> {
    let mut predecessors = vec![Vec::new(); graph.count()];
    for step in &graph.steps {
        if step.class != OpClass::Product {
            for &id in &step.results {
                predecessors[id].extend(&step.operands);
            }
        }
    }
    reach(tested.to_vec(), &predecessors)
}

/// Marks the operands at whose zero a float operator has a pole, and the magnitudes that they are made of, such as
/// the squares in a variance. On other inputs than the samples, any of these may be smaller than a step.
fn divisors(graph: &Graph, ranges: &Ranges, request: &Request) -> Vec<bool> {
    // There the pole is refused, or the source has rounded as it saw fit.
    if request.options.integer_only || request.follows_source() {
        return vec![false; graph.count()];
    }

    let mut poles = Vec::new();
    let mut predecessors = vec![Vec::new(); graph.count()];
    for step in &graph.steps {
        match (step.builtin(), &step.operands[..]) {
            (Some(Op::Div { .. } | Op::FloorDiv | Op::FloorMod), &[_, divisor]) => {
                poles.push(divisor)
            }
            (Some(Op::Pow), &[base, exponent])
                if ranges[exponent].is_none_or(|range| range.min < 0.0) =>
            {
                poles.push(base)
            }
            (Some(Op::Rsqrt | Op::Log), &[x])
                if obstacle(graph, step, ranges, request).is_some() =>
            {
                poles.push(x)
            }
            _ => {}
        }

        if step.class != OpClass::Product {
            let is_magnitude = |id: Id| ranges[id].is_some_and(|range| range.min >= 0.0);
            for &id in &step.results {
                predecessors[id].extend(
                    step.operands
                        .iter()
                        .filter(|&&operand| step.is_move() || is_magnitude(operand)),
                );
            }
        }
    }

    // A product's weights would be four times as large in floats, so it counts only if it is the divisor itself.
    let mut is_divisor = reach(poles.clone(), &predecessors);
    for step in graph.steps_of(OpClass::Product) {
        is_divisor[step.results[0]] = poles.contains(&step.results[0]);
    }
    is_divisor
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

fn obstacle(graph: &Graph, step: &Step, ranges: &Ranges, request: &Request) -> Option<Obstacle> {
    let has_kernel = match step.class {
        // These take their operand as it comes.
        OpClass::Shape | OpClass::Search | OpClass::Rounding => return None,
        OpClass::Float => false,
        // The bias comes after both factors, and is scaled ahead.
        OpClass::Product => step
            .operands
            .get(2)
            .is_none_or(|&bias| graph.is_constant(bias)),
        OpClass::Recurrent => is_plain_lstm(graph, step) && !request.follows_source(),
        OpClass::Arithmetic => {
            let has_low_rank =
                |id: Id| graph.tensor(id).rank().is_some_and(|rank| rank <= MAX_RANK);
            step.tensors().all(has_low_rank) && !may_sum_nothing(graph, step)
        }
        OpClass::Steep | OpClass::Move => true,
    };
    let has_int16 = match step.class {
        OpClass::Product => has_int16_product(graph, step),
        OpClass::Recurrent => false,
        _ => step.has_int16 || step.is_move(),
    };
    if !has_kernel || (request.is_int16() && !has_int16) {
        return Some(Obstacle::NoKernel);
    }

    let ranges: Option<Vec<Range>> = step.tensors().map(|id| ranges[id]).collect();
    let Some(ranges) = ranges else {
        return Some(Obstacle::NoRange);
    };

    // Where floats are no way out, the error on the samples decides.
    let is_too_steep = step.class == OpClass::Steep
        && !request.options.integer_only
        && ranges[0].max >= ranges[0].min * MAX_STEEPNESS;
    let is_clipped = step.builtin() == Some(&Op::LogSoftmax) && ranges[1].min < MIN_LOG_SOFTMAX;
    let is_too_large = !ranges.iter().all(|range| range.fits_integers());
    if is_too_steep || is_clipped || is_too_large {
        return Some(Obstacle::Values);
    }
    if request.follows_source() && !keeps_source_levels(graph, step, &ranges) {
        return Some(Obstacle::SourceLevels);
    }
    None
}

/// Whether the integer kernel gives what the source does, but for a step. `ranges` are those of the step's tensors.
fn keeps_source_levels(graph: &Graph, step: &Step, ranges: &[Range]) -> bool {
    let (Some(builtin), Some(&result)) = (step.builtin(), ranges.last()) else {
        return true;
    };
    let wanted = QuantParams::covering(result, DType::I8).scale;

    if let Some(fixed) = QuantParams::fixed_for(builtin, DType::I8) {
        return fixed.scale <= 2.0 * wanted;
    }
    match builtin {
        // These round what they compute to the steps of their operand.
        Op::AveragePool2d { .. } | Op::ResizeBilinear { .. } => {
            ranges[0].length() <= 2.0 * result.length()
        }
        _ if step.class == OpClass::Arithmetic => {
            step.operands.iter().zip(ranges).all(|(&id, &range)| {
                let params = QuantParams::covering(range, DType::I8);
                graph
                    .constant(id)
                    .is_none_or(|data| with_params(data, params).loss < MAX_EXACT_LOSS)
            })
        }
        Op::Gather { .. } => graph
            .constant(step.operands[0])
            .is_none_or(|table| has_levels(table, Layout::default(), 127)),
        _ if step.class == OpClass::Product => {
            let layout = Layout {
                axis: channel_axis(builtin),
                recurs: false,
            };
            match graph.constant(step.operands[1]) {
                Some(weights) => has_levels(weights, layout, 127),
                // Only this kernel takes a zero point on both sides.
                None => matches!(builtin, Op::BatchMatMul { .. }),
            }
        }
        _ => true,
    }
}

impl Step<'_> {
    pub fn precision(&self, request: &Request) -> Precision {
        match self.op {
            Some(op) => request.precisions.of(op),
            None => Precision::Usual,
        }
    }
}

/// Whether it has four gates with constant weights, and no peepholes, projection or norms.
fn is_plain_lstm(graph: &Graph, step: &Step) -> bool {
    // The matrices of the input and of the hidden state, the biases, and the two states.
    const RANKS: [usize; 14] = [2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 2, 2];

    let ranks = step.operands[1..].iter().map(|&id| {
        let data = graph.constant(id).filter(|data| data.count() > 0)?;
        Some(data.shape().len())
    });
    let has_tanh = matches!(
        step.builtin(),
        Some(Op::UnidirectionalSequenceLstm {
            activation: Activation::Tanh,
            ..
        })
    );
    has_tanh && ranks.eq(RANKS.map(Some))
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
