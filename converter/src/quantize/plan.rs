//! Decides which operators run on integers, in how many bits, and over which spans.
//!
//! Two groupings of the tensors serve for that:
//! - A *region* is joined by moves and arithmetic, and ends at products. One that holds state is 16 bits wide.
//! - A *flow* is joined by moves alone, which are all in floats or all in integers.

use std::collections::BTreeMap;

use tflconv_schema::model::Model;
use tflconv_schema::{DType, Op};

use super::calibrate::Spans;
use super::edit::Store;
use super::families::family_spans;
use super::grid::Span;
use super::kernels::{Kernel, fixed_grid};
use super::steps::{Id, Sets, Step, Steps};
use super::weights::floats;
use crate::{EndType, Options};

/// A constant of this many elements that is gathered from holds activations, not indices.
const MIN_TABLE: usize = 256;
/// Broadcasting integer kernels abort beyond this rank.
const MAX_RANK: usize = 5;
/// The most that the largest operand of a steep function may be, as a multiple of the smallest.
const MAX_STEEPNESS: f32 = 16.0;
/// So many products of two activations in one region are the gates of a cell, even if no loop is left of it.
const MIN_GATES: usize = 3;

/// Beyond so many terms, a sum of 16-bit activations may overflow.
const MAX_WIDE_DEPTH: usize = 1024;

/// The end of the grid that LOG_SOFTMAX demands.
const MIN_LOG_SOFTMAX: f32 = -16.0;
/// A function whose fixed 8-bit grid would cost more than this relative error gets 16 bits.
const MAX_FIXED_ERROR: f64 = 0.05;

/// What is decided for one tensor.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Choice {
    /// The type that its operator, or its loop, branch or variable, works in; `None` for floats.
    pub dtype: Option<DType>,
    /// What its grid must hold.
    pub span: Span,
    pub is_constant: bool,
    pub is_in_wide_region: bool,
}

/// Why an operator on activations stays in floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Obstacle {
    NoKernel,
    NoSpan,
    Values,
    SteersLoop,
}

pub(super) struct Plan {
    /// For each tensor of each subgraph.
    pub choices: Vec<Vec<Choice>>,
    pub variables: BTreeMap<String, Choice>,
    /// The layers that stay in floats, by reason and builtin.
    pub floats: BTreeMap<(Obstacle, &'static str), Vec<String>>,
}

struct Planner<'a> {
    steps: Steps<'a>,
    inputs: Vec<Id>,
    outputs: Vec<Id>,
    is_constant: Vec<bool>,
    spans: Vec<Option<Span>>,
}

/// `cell_products` is the type for the dense layers that feed a wide region.
pub(super) fn plan(
    model: &Model,
    store: &Store,
    spans: &Spans,
    cell_products: DType,
    options: &Options,
) -> Plan {
    let mut planner = Planner::new(model, store, spans, options);
    planner.complete_spans();
    let floats = planner.leave_floats();
    let flows = planner.flows();
    let is_wide = planner.wide_regions(flows.clone());
    let dtypes = planner.dtypes(flows, &is_wide, cell_products, options);
    let spans = family_spans(&planner.steps.all, &planner.spans, &planner.is_constant);
    let choice = |id: Id| Choice {
        dtype: dtypes[id],
        span: spans[id],
        is_constant: planner.is_constant[id],
        is_in_wide_region: is_wide[id],
    };
    let graphs = model.subgraphs.iter().zip(&planner.steps.starts);
    let variables = planner.steps.variables.iter();
    Plan {
        choices: graphs
            .map(|(graph, &start)| (start..start + graph.tensors.len()).map(choice).collect())
            .collect(),
        variables: variables
            .filter_map(|(&name, (_, reads))| Some((name.into(), choice(*reads.first()?))))
            .collect(),
        floats,
    }
}

/// Marks `pending`, and all that `edges` lead to from there.
fn reach(mut pending: Vec<Id>, edges: &[Vec<Id>]) -> Vec<bool> {
    let mut marks = vec![false; edges.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut marks[id], true) {
            pending.extend(&edges[id]);
        }
    }
    marks
}

impl<'a> Planner<'a> {
    fn new(model: &'a Model, store: &Store, spans: &Spans, options: &Options) -> Self {
        let steps = Steps::of(model, options.target);
        let mut is_constant = vec![true; steps.tensors.len()];
        for (graph, start) in model.subgraphs.iter().zip(&steps.starts) {
            let results = graph
                .operators
                .iter()
                .flat_map(|operator| &operator.outputs);
            graph
                .inputs
                .iter()
                .chain(results)
                .for_each(|tensor| is_constant[start + tensor] = false);
        }
        let mut spans = spans.concat();
        for id in (0..spans.len()).filter(|&id| is_constant[id]) {
            spans[id] = Some(
                store
                    .data(steps.tensors[id])
                    .map_or_else(Span::default, |data| Span::of(floats(&data))),
            );
        }
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for signature in &model.signatures {
            let id = |end: &(String, usize)| steps.starts[signature.subgraph] + end.1;
            let is_float = |&id: &Id| steps.tensors[id].dtype == DType::F32;
            inputs.extend(signature.inputs.iter().map(id).filter(is_float));
            outputs.extend(signature.outputs.iter().map(id).filter(is_float));
        }
        Self {
            steps,
            inputs,
            outputs,
            is_constant,
            spans,
        }
    }

    /// The tensors of a step but its constants, which take whatever grid each reader wants.
    fn computed(&self, step: &Step) -> impl Iterator<Item = Id> {
        step.tensors().filter(|&id| !self.is_constant[id])
    }

    /// Takes spans from FAKE_QUANT, and hands them on through moves to tensors that calibration does not see.
    fn complete_spans(&mut self) {
        let mut readers = vec![0; self.spans.len()];
        self.steps
            .all
            .iter()
            .flat_map(|step| &step.operands)
            .chain(&self.outputs)
            .for_each(|&id| readers[id] += 1);
        for step in &self.steps.all {
            if let Some(Op::FakeQuant { min, max, .. }) = step.op() {
                let pinned = step
                    .tensors()
                    .filter(|&id| id == step.results[0] || readers[id] == 1);
                pinned.for_each(|id| self.spans[id] = Some(Span::between(*min, *max)));
            } else if step.is_move() {
                let mut spans = step.operands.iter().map(|&id| self.spans[id]);
                let union = spans.try_fold(Span::default(), |union, span| Some(union.union(span?)));
                for &id in &step.results {
                    // The result of a loop shows only the last of the values that it carries.
                    self.spans[id] = if step.operator.is_none() {
                        union
                    } else {
                        self.spans[id].or(union)
                    };
                }
            }
        }
    }

    fn is_lookup(&self, step: &Step) -> bool {
        let is_table = |id: Id| {
            self.is_constant[id]
                && self.steps.tensors[id].shape.iter().product::<usize>() >= MIN_TABLE
        };
        matches!(step.op(), Some(Op::Gather { .. })) && is_table(step.operands[0])
    }

    /// Marks what follows from float inputs, products and tables. Other floats are counters, positions and masks.
    fn activations(&self) -> Vec<bool> {
        let mut readers = vec![Vec::new(); self.spans.len()];
        let mut pending = self.inputs.clone();
        for step in &self.steps.all {
            step.operands
                .iter()
                .for_each(|&id| readers[id].extend(&step.results));
            if matches!(step.kernel, Kernel::Product(_) | Kernel::Rounding) || self.is_lookup(step)
            {
                pending.extend(&step.results);
            }
        }
        reach(pending, &readers)
    }

    /// Marks what an exit test depends on, back to the nearest product. Rounding it might keep the loop from ending.
    fn steering(&self) -> Vec<bool> {
        let mut sources = vec![Vec::new(); self.spans.len()];
        for step in self
            .steps
            .all
            .iter()
            .filter(|step| !matches!(step.kernel, Kernel::Product(_)))
        {
            step.results
                .iter()
                .for_each(|&id| sources[id].extend(&step.operands));
        }
        reach(self.steps.tested.clone(), &sources)
    }

    fn obstacle(&self, step: &Step) -> Option<Obstacle> {
        let has_odd_rank = |id: Id| {
            !self.steps.tensors[id].has_rank || self.steps.tensors[id].shape.len() > MAX_RANK
        };
        let has_computed_bias = || {
            step.operands
                .get(2)
                .is_some_and(|&bias| !self.is_constant[bias])
        };
        let open_count = |id: Id| {
            self.steps.tensors[id]
                .open
                .iter()
                .filter(|&&open| open)
                .count()
        };
        match step.kernel {
            Kernel::Shape | Kernel::Search | Kernel::Rounding => return None,
            // The integer SUM of no elements is whatever its memory held.
            _ if matches!(step.op(), Some(Op::Sum { .. }))
                && open_count(step.operands[0]) > open_count(step.results[0]) =>
            {
                return Some(Obstacle::NoKernel);
            }
            Kernel::Float => return Some(Obstacle::NoKernel),
            Kernel::Product(_) if has_computed_bias() => return Some(Obstacle::NoKernel),
            Kernel::Arithmetic { .. } if step.tensors().any(has_odd_rank) => {
                return Some(Obstacle::NoKernel);
            }
            _ => {}
        }
        let Some(spans) = step
            .tensors()
            .map(|id| self.spans[id])
            .collect::<Option<Vec<_>>>()
        else {
            return Some(Obstacle::NoSpan);
        };
        let is_too_steep =
            step.kernel == Kernel::Steep && spans[0].max >= spans[0].min * MAX_STEEPNESS;
        let is_clipped = step.op() == Some(&Op::LogSoftmax) && spans[1].min < MIN_LOG_SOFTMAX;
        (is_too_steep || is_clipped || !spans.iter().all(|span| span.fits_integers()))
            .then_some(Obstacle::Values)
    }

    /// Gives the float kernel to each step that cannot or should not have another, and returns the former.
    fn leave_floats(&mut self) -> BTreeMap<(Obstacle, &'static str), Vec<String>> {
        let activations = self.activations();
        let steering = self.steering();
        let mut floats = BTreeMap::<_, Vec<_>>::new();
        for index in 0..self.steps.all.len() {
            let step = &self.steps.all[index];
            let is_on_activations = step.tensors().any(|id| activations[id]);
            let steers = !matches!(step.kernel, Kernel::Product(_) | Kernel::Rounding)
                && step.results.iter().any(|&id| steering[id]);
            let obstacle = if steers {
                Some(Obstacle::SteersLoop)
            } else {
                self.obstacle(step)
            };
            if let (Some(obstacle), Some(operator), true) =
                (obstacle, step.operator, is_on_activations)
            {
                let tensor = step.results.first().unwrap_or_else(|| &step.operands[0]);
                floats
                    .entry((obstacle, operator.op.name()))
                    .or_default()
                    .push(self.steps.tensors[*tensor].name.clone());
            }
            if obstacle.is_some()
                || !is_on_activations && !step.is_move() && step.kernel != Kernel::Shape
            {
                self.steps.all[index].kernel = Kernel::Float;
            }
        }
        floats
    }

    fn flows(&self) -> Sets {
        let mut flows = Sets::new(self.spans.len());
        self.steps
            .all
            .iter()
            .filter(|step| step.is_move())
            .for_each(|step| flows.join_all(self.computed(step)));
        flows
    }

    /// Marks the tensors of the regions that need 16 bits, because errors would add up in them.
    fn wide_regions(&self, mut regions: Sets) -> Vec<bool> {
        let arithmetic = || {
            self.steps
                .all
                .iter()
                .filter(|step| matches!(step.kernel, Kernel::Arithmetic { .. }))
        };
        arithmetic().for_each(|step| regions.join_all(self.computed(step)));
        let is_gate = |step: &&Step| {
            matches!(step.op(), Some(Op::Mul { .. })) && self.computed(step).count() == 3
        };
        let gates = regions.count(arithmetic().filter(is_gate).map(|step| step.results[0]));
        let state = regions.count(
            self.steps
                .all
                .iter()
                .filter(|step| step.is_state)
                .flat_map(|step| step.results.clone()),
        );
        // A streaming model's caller feeds such an output back as an input.
        let inputs = regions.count(self.inputs.iter().copied());
        let outputs = regions.count(self.outputs.iter().copied());
        (0..gates.len())
            .map(|id| {
                state[id] > 0
                    || gates[id]
                        >= if inputs[id] > 0 && outputs[id] > 0 {
                            1
                        } else {
                            MIN_GATES
                        }
            })
            .collect()
    }

    /// Such as a LOGISTIC whose results are all small.
    fn has_coarse_grid(&self, step: &Step) -> bool {
        let grid = step.op().and_then(|op| fixed_grid(op, DType::I8));
        grid.zip(self.spans[step.results[0]])
            .is_some_and(|(grid, span)| grid.loss(span).sqrt() > MAX_FIXED_ERROR)
    }

    fn has_wide_product(&self, step: &Step) -> bool {
        let is_dense = matches!(step.op(), Some(Op::FullyConnected { .. }));
        is_dense
            && self.is_constant[step.operands[1]]
            && self.steps.tensors[step.operands[1]].shape[1] <= MAX_WIDE_DEPTH
    }

    /// The type of the step that makes each tensor.
    fn dtypes(
        &self,
        mut flows: Sets,
        is_wide: &[bool],
        cell_products: DType,
        options: &Options,
    ) -> Vec<Option<DType>> {
        let mut dtypes = vec![None; self.spans.len()];
        let end_type = |end| (end != EndType::Float32).then_some(DType::I8);
        let mut sources: Vec<_> = self
            .inputs
            .iter()
            .map(|&id| (id, end_type(options.input_type)))
            .collect();
        let mut readers: Vec<_> = self
            .outputs
            .iter()
            .map(|&id| (id, end_type(options.output_type)))
            .collect();
        for step in &self.steps.all {
            let dtype = match step.kernel {
                Kernel::Move { .. } if self.is_lookup(step) => Some(DType::I8),
                Kernel::Move { .. } | Kernel::Shape | Kernel::Search => continue,
                Kernel::Float => None,
                Kernel::Arithmetic { has_wide: true }
                    if is_wide[step.results[0]] || self.has_coarse_grid(step) =>
                {
                    Some(DType::I16)
                }
                Kernel::Product(_) if is_wide[step.results[0]] && self.has_wide_product(step) => {
                    Some(cell_products)
                }
                _ => Some(DType::I8),
            };
            step.results.iter().for_each(|&id| dtypes[id] = dtype);
            sources.extend(step.results.iter().map(|&id| (id, dtype)));
            readers.extend(step.operands.iter().map(|&id| (id, dtype)));
        }
        let mut by_type = |ends: &[(Id, Option<DType>)]| {
            [None, Some(DType::I8), Some(DType::I16)]
                .map(|dtype| flows.count(ends.iter().filter(|end| end.1 == dtype).map(|end| end.0)))
        };
        let [float_sources, narrow_sources, wide_sources] = by_type(&sources);
        let [float_readers, narrow_readers, wide_readers] = by_type(&readers);
        for step in self
            .steps
            .all
            .iter()
            .filter(|step| step.is_move() && !self.is_lookup(step))
        {
            for &id in &step.results {
                let is_made_integer = narrow_sources[id] + wide_sources[id] > 0;
                let is_only_read_so =
                    float_readers[id] == 0 && narrow_readers[id] + wide_readers[id] > 0;
                let has_more_bits = wide_sources[id] + float_sources[id] > 0;
                let is_wide =
                    step.kernel == Kernel::WIDE_MOVE && wide_readers[id] > 0 && has_more_bits;
                dtypes[id] = (is_made_integer || is_only_read_so).then_some(if is_wide {
                    DType::I16
                } else {
                    DType::I8
                });
            }
        }
        dtypes
    }
}
