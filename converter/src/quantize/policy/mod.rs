//! Decides which tensors become integers, in how many bits, and over which ranges.
//!
//! Three groupings of the tensors serve for that:
//!
//! - A *cluster* is joined by moves and arithmetic, and ends at products. One that holds state is int16.
//! - A *flow* is joined by moves alone, which are all in floats or all in integers.
//! - A *family* is a part of a flow whose ranges are alike, and which shares its parameters.

mod families;
mod floats;
mod graph;
mod layouts;
mod ranges;
mod sets;
pub(super) mod weights_only;
mod widths;

use std::collections::BTreeMap;

use tflconv_schema::DType;

use super::layers::Precisions;
use super::params::QuantParams;
use super::range::{Range, Ranges};
use crate::ir::Module;
use crate::{Options, Quantization};
use graph::Graph;

pub(super) use floats::Obstacle;
pub(super) use graph::{Variable, class_of, is_real, variable_of};
pub(super) use layouts::{Layouts, channel_axis, weights_position};
pub(super) use ranges::check_ranges;
pub(super) use widths::sums_in_32_bits;

/// What is decided for one tensor.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Choice {
    /// The type that its operator, or its loop, branch or variable, works in; `None` for floats.
    pub dtype: Option<DType>,
    /// What its parameters must hold.
    pub range: Range,
    pub is_in_int16_cluster: bool,
}

/// All that `--quantize int8` decides.
pub(super) struct Plan {
    /// For each value, by its id.
    pub choices: Vec<Choice>,
    /// One that is not here stays as it is.
    pub variables: BTreeMap<Variable, Choice>,
    pub layouts: Layouts,
    /// The layers that stay in floats, by reason and builtin.
    pub float_layers: BTreeMap<(Obstacle, &'static str), Vec<String>>,
}

impl Choice {
    /// The finest parameters that serve it; `None` for floats.
    pub fn params(&self) -> Option<QuantParams> {
        Some(QuantParams::covering(self.range, self.dtype?))
    }
}

/// What a plan is made for.
pub(super) struct Request<'a> {
    pub options: &'a Options,
    pub precisions: &'a Precisions,
    /// The type that the dense layers read which feed an int16 cluster.
    pub cell_products: DType,
}

impl Request<'_> {
    /// Whether nobody has asked for integers, so that they may only stand where the source has them.
    fn follows_source(&self) -> bool {
        self.options.quantization == Quantization::None
    }

    fn is_int16(&self) -> bool {
        self.options.quantization == Quantization::Int16
    }
}

pub(super) fn plan(module: &Module, observed: &Ranges, request: &Request) -> Plan {
    let mut graph = Graph::of(module, request.options.target.info());
    if request.options.integer_only || request.follows_source() {
        for step in &mut graph.steps {
            step.has_int16 = false;
        }
    }

    let ranges = ranges::complete(&graph, observed);
    let float_layers = floats::leave_floats(&mut graph, &ranges, request);

    let widths = widths::choose(&graph, &ranges, request);
    let ranges = families::shared_ranges(&graph, &ranges);
    let choices: Vec<Choice> = (0..graph.count())
        .map(|id| Choice {
            dtype: widths.dtypes[id],
            range: ranges[id],
            is_in_int16_cluster: widths.is_in_int16_cluster[id],
        })
        .collect();

    // All reads of a variable are the results of one link, and so have one choice.
    let mut variables = BTreeMap::new();
    for (variable, accesses) in &graph.variables {
        if let Some(&read) = accesses.reads.first() {
            variables.insert(variable.clone(), choices[read]);
        }
    }

    Plan {
        choices,
        variables,
        layouts: Layouts::of(module),
        float_layers,
    }
}
