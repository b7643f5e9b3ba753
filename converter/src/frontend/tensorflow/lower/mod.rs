//! Lowers TensorFlow ops to builtins and list ops, inferring types and folding constants on the way.
//!
//! An op that cannot be lowered is not an error yet: it becomes `refused`, as does all that depends on it,
//! and `refusals` reports those that are still needed after pruning.

#[macro_use]
mod rows;

mod activations;
mod audio;
mod by_id;
mod catalog;
mod cells;
mod checks;
mod convolutions;
mod decoding;
mod einsum;
mod fourier;
mod gather;
mod gradients;
mod histogram;
mod images;
mod layout;
mod logic;
mod math;
mod matrices;
mod node;
mod normalization;
pub(crate) mod philox;
mod pooling;
mod quantization;
mod random;
mod reductions;
mod resampling;
mod scatter;
mod segments;
mod slices;
mod solvers;
pub(crate) mod special;
mod tables;
mod tensor_lists;
mod window;

#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use crate::build::{Builder, Rebuilder, rebuild};
use crate::error::{Error, Result, ensure};
use crate::ir::{
    FoldBudget, Function, Kind, Module, OpId, Resource, ResourceId, StateOp, TfOp, Type, Value,
    Values,
};
use node::Node;

pub use catalog::supported_ops;
pub(crate) use quantization::fake_quantized;
pub(crate) use special::erf;
pub(crate) use tables::stored_entries;

/// Emits what computes the node's results. It may return more of them than the node has.
type Lowering = fn(&Node, &mut Builder) -> Result<Values>;

/// The lowerings of some related ops, each under the names that it serves.
type Family = &'static [(&'static [&'static str], Lowering)];

const FAMILIES: &[(&str, Family)] = &[
    ("Arithmetic", math::LOWERINGS),
    ("Special functions", special::LOWERINGS),
    ("Comparisons, logic and casts", logic::LOWERINGS),
    ("Reductions and scans", reductions::LOWERINGS),
    ("Shapes and layout", layout::LOWERINGS),
    ("Slices", slices::LOWERINGS),
    ("Gathering and searching", gather::LOWERINGS),
    ("Scattering", scatter::LOWERINGS),
    ("Segments", segments::LOWERINGS),
    ("Matrices", matrices::LOWERINGS),
    ("Linear systems", solvers::LOWERINGS),
    ("Activations and losses", activations::LOWERINGS),
    ("Convolutions", convolutions::LOWERINGS),
    ("Pooling and patches", pooling::LOWERINGS),
    ("Normalization", normalization::LOWERINGS),
    ("Recurrent cells", cells::LOWERINGS),
    ("Decoding", decoding::LOWERINGS),
    ("Resizing", resampling::LOWERINGS),
    ("Images", images::LOWERINGS),
    ("Quantization", quantization::LOWERINGS),
    ("Complex numbers and Fourier transforms", fourier::LOWERINGS),
    ("Audio", audio::LOWERINGS),
    ("Random numbers", random::LOWERINGS),
    ("Stateless random numbers", philox::LOWERINGS),
    ("Gradients", gradients::LOWERINGS),
    ("Tensor lists", tensor_lists::LOWERINGS),
    ("Checks", checks::LOWERINGS),
];

static LOWERINGS: LazyLock<FxHashMap<&str, Lowering>> = LazyLock::new(|| {
    let rows = FAMILIES.iter().flat_map(|(_, family)| *family);
    rows.flat_map(|(names, lowering)| names.iter().map(move |name| (*name, *lowering)))
        .collect()
});

type Resources = cranelift_entity::PrimaryMap<ResourceId, Resource>;

pub(crate) fn lower(module: &mut Module) -> Result<()> {
    let function_count = module.functions.len();
    for func in module.functions.values_mut() {
        func.fold_budget = FoldBudget::of(func, function_count);
        *func = lower_function(func, &module.resources)?;
    }
    Ok(())
}

fn lower_function(func: &Function, resources: &Resources) -> Result<Function> {
    // In a loop, an op's refusal comes back to it through its operands when the body is built again.
    let own_errors = RefCell::new(FxHashMap::default());
    rebuild(func, |r, b, id| {
        let op = &r.old[id];
        let earlier = own_errors.borrow_mut().remove(&id);
        let operands = r.values(b, &op.operands);
        let depends_on_refused = operands
            .iter()
            .any(|&operand| b[operand].ty == Type::Refused);
        let lowered = match &op.kind {
            Kind::While | Kind::If => return lower_control_flow(r, b, id),
            Kind::Tf(tf) if !LOWERINGS.contains_key(&*tf.name) => {
                Err(Some(Error::new(format!("{} is not supported", tf.name))))
            }
            Kind::Refused(error) => Err(error.as_deref().cloned()),
            _ if depends_on_refused && (op.kind.as_tf().is_some() || !op.results.is_empty()) => {
                Err(earlier)
            }
            Kind::Tf(tf) => lower_node(b, tf, &operands, op.results.len())
                .map_err(|error| Some(error.within(&tf.name))),
            Kind::State(StateOp::Lookup, table) => {
                tables::lookup(b, *table, &resources[*table], &operands).map_err(Some)
            }
            _ => return r.copy(b, id),
        };
        let results = lowered.unwrap_or_else(|mut error| {
            own_errors
                .borrow_mut()
                .extend(error.clone().map(|error| (id, error)));
            if op.kind.has_effect() {
                refuse(b, error.take(), &operands, 0);
            }
            refuse(b, error, &operands, op.results.len())
        });
        r.define(&op.results, &results);
        Ok(())
    })
}

fn lower_node(
    b: &mut Builder,
    op: &TfOp,
    operands: &[Value],
    result_count: usize,
) -> Result<Values> {
    let node = Node::new(op, operands);
    let results = LOWERINGS[&*op.name](&node, b)?;
    node.check_all_attributes_read()?;
    ensure!(
        results.len() >= result_count,
        "output {} is not supported",
        result_count - 1
    );
    Ok(results)
}

fn lower_control_flow(r: &mut Rebuilder, b: &mut Builder, id: OpId) -> Result<()> {
    let as_bool = |b: &mut Builder, x: Value| match b.truth(x) {
        Ok(truth) => Ok(truth),
        Err(_) if b[x].ty == Type::Refused => Ok(x),
        Err(error) => Ok(refuse(b, Some(error.within("the condition")), &[x], 1)[0]),
    };
    r.copy_control_flow(b, id, as_bool)
        .map_err(|error| error.within(&r.old[id].origin))
}

fn refuse(
    b: &mut Builder,
    error: Option<Error>,
    operands: &[Value],
    result_count: usize,
) -> Values {
    if error.as_ref().is_some_and(|error| error.is_about_shapes) {
        b.note_shape_error();
    }
    b.append(
        Kind::Refused(error.map(Arc::new)),
        operands,
        vec![Type::Refused; result_count],
    )
}

/// The result of a lowering that has only one.
fn one(value: Result<Value>) -> Result<Values> {
    Ok([value?].into_iter().collect())
}
