//! The type that each step works in: int8, int16 where errors would add up, or floats for moves between floats.

use tflconv_schema::{DType, Op};

use super::Request;
use super::graph::{Graph, Step};
use super::sets::Sets;
use crate::EndType;
use crate::ir::Constant;
use crate::quantize::ids::Id;
use crate::quantize::layers::Precision;
use crate::quantize::params::QuantParams;
use crate::quantize::range::Ranges;
use crate::target::OpClass;

/// So many products of two activations in one cluster are the gates of a cell, even if no loop is left of it.
const MIN_GATES: usize = 3;
/// Beyond so many terms, a sum of 16-bit activations may overflow.
const MAX_INT16_DEPTH: usize = 1024;
/// A function whose fixed 8-bit parameters would cost more than this relative error gets 16 bits.
const MAX_FIXED_ERROR: f64 = 0.05;

/// For each tensor, by its id.
pub(super) struct Widths {
    /// The type of the step that makes it; `None` for floats.
    pub dtypes: Vec<Option<DType>>,
    pub is_in_int16_cluster: Vec<bool>,
}

/// The types in which the tensors of a flow are made, or those in which they are read.
#[derive(Clone, Copy, Default)]
struct TypeSet {
    float: bool,
    int8: bool,
    int16: bool,
}

impl TypeSet {
    fn insert(&mut self, dtype: Option<DType>) {
        match dtype {
            None => self.float = true,
            Some(DType::I16) => self.int16 = true,
            Some(_) => self.int8 = true,
        }
    }

    fn has_integers(self) -> bool {
        self.int8 || self.int16
    }
}

pub(super) fn choose(graph: &Graph, ranges: &Ranges, request: &Request) -> Widths {
    let options = request.options;
    let mut flows = Sets::new(graph.count());
    for step in graph.steps_of(OpClass::Move) {
        flows.join_all(graph.computed(step));
    }
    let is_in_int16_cluster = if options.integer_only || request.follows_source() {
        vec![false; graph.count()]
    } else {
        int16_clusters(graph, flows.clone())
    };

    // For each flow, under the member that stands for it.
    let mut sources = vec![TypeSet::default(); graph.count()];
    let mut readers = sources.clone();
    for &id in &graph.inputs {
        sources[flows.find(id)].insert(signature_type(options.input_type));
    }
    for &id in &graph.outputs {
        readers[flows.find(id)].insert(signature_type(options.output_type));
    }

    // The steps that compute choose first.
    let mut dtypes = vec![None; graph.count()];
    let mut moves = Vec::new();
    for step in &graph.steps {
        let is_in_int16_cluster = step.results.iter().any(|&id| is_in_int16_cluster[id]);
        let is_wide = request.is_int16() || step.precision(request) == Precision::Wide;
        let dtype = match step.class {
            OpClass::Shape | OpClass::Search => continue,
            OpClass::Move if !graph.is_lookup(step) => {
                moves.push(step);
                continue;
            }
            OpClass::Float => None,
            OpClass::Arithmetic | OpClass::Product | OpClass::Move if is_wide => Some(DType::I16),
            OpClass::Arithmetic
                if step.has_int16 && (is_in_int16_cluster || has_coarse_result(step, ranges)) =>
            {
                Some(DType::I16)
            }
            OpClass::Product if is_in_int16_cluster && has_int16_product(graph, step) => {
                Some(request.cell_products)
            }
            OpClass::Arithmetic
            | OpClass::Product
            | OpClass::Recurrent
            | OpClass::Steep
            | OpClass::Rounding
            | OpClass::Move => Some(DType::I8),
        };
        for &id in &step.operands {
            readers[flows.find(id)].insert(dtype);
        }
        for &id in &step.results {
            sources[flows.find(id)].insert(dtype);
            dtypes[id] = dtype;
        }
    }

    // The moves between them follow.
    for step in moves {
        for &id in &step.results {
            let flow = flows.find(id);
            dtypes[id] = type_of_move(step, sources[flow], readers[flow]);
        }
    }
    Widths {
        dtypes,
        is_in_int16_cluster,
    }
}

/// Unsigned bytes are converted at the edge, so the flows see only signed ones.
fn signature_type(end: EndType) -> Option<DType> {
    match end {
        EndType::Float32 => None,
        EndType::Int8 | EndType::Uint8 => Some(DType::I8),
    }
}

fn type_of_move(step: &Step, sources: TypeSet, readers: TypeSet) -> Option<DType> {
    let is_only_read_as_integers = readers.has_integers() && !readers.float;
    if !sources.has_integers() && !is_only_read_as_integers {
        return None;
    }

    let has_more_than_8_bits = sources.int16 || sources.float;
    let needs_more = (readers.int16 && has_more_than_8_bits) || (readers.float && sources.int16);
    match (needs_more, step.has_int16) {
        (false, _) => Some(DType::I8),
        (true, true) => Some(DType::I16),
        (true, false) => None,
    }
}

/// Marks the tensors of the clusters in which errors would add up. `clusters` starts as the flows.
fn int16_clusters(graph: &Graph, mut clusters: Sets) -> Vec<bool> {
    for step in graph.steps_of(OpClass::Arithmetic) {
        clusters.join_all(graph.computed(step));
    }

    let is_gate = |step: &&Step| {
        matches!(step.builtin(), Some(Op::Mul { .. })) && graph.computed(step).count() == 3
    };
    let gates = graph.steps_of(OpClass::Arithmetic).filter(is_gate);
    let gates = clusters.count(gates.map(|step| step.results[0]));
    let links = graph.steps.iter().filter(|step| step.is_state);
    let state = clusters.count(links.flat_map(|step| &step.results).copied());
    let inputs = clusters.count(graph.inputs.iter().copied());
    let outputs = clusters.count(graph.outputs.iter().copied());

    let needs_16_bits = |id: Id| {
        let carries_state = state[id] > 0;
        // The caller of a streaming model feeds the output back, so one gate is enough to accumulate error.
        let is_streaming_cell = inputs[id] > 0 && outputs[id] > 0 && gates[id] > 0;
        let is_unrolled_cell = gates[id] >= MIN_GATES;
        carries_state || is_streaming_cell || is_unrolled_cell
    };
    (0..graph.count()).map(needs_16_bits).collect()
}

/// Such as a LOGISTIC whose results are all small.
fn has_coarse_result(step: &Step, ranges: &Ranges) -> bool {
    let fixed = step
        .builtin()
        .and_then(|op| QuantParams::fixed_for(op, DType::I8));
    match (fixed, ranges[step.results[0]]) {
        (Some(fixed), Some(range)) => range.loss(fixed.scale).sqrt() > MAX_FIXED_ERROR,
        _ => false,
    }
}

fn has_int16_product(graph: &Graph, step: &Step) -> bool {
    let weights = graph.constant(step.operands[1]);
    step.has_int16
        && step
            .builtin()
            .is_some_and(|builtin| sums_in_32_bits(builtin, weights))
}

/// Whether a product of 16-bit activations can do without the slower kernel that sums in 64 bits.
pub(in crate::quantize) fn sums_in_32_bits(product: &Op, weights: Option<&Constant>) -> bool {
    matches!(product, Op::FullyConnected { .. })
        && weights.is_some_and(|weights| weights.shape()[1] <= MAX_INT16_DEPTH)
}
