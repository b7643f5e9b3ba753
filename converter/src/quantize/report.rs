//! What quantizing has cost, in words.

use std::collections::BTreeMap;

use super::policy::{Obstacle, Plan};
use crate::ir::OpData;

const LAYERS_SHOWN: usize = 3;

/// What messages call an op: its node in the source, or else its builtin.
pub(super) fn layer_name(op: &OpData) -> &str {
    match (&op.origin.node, op.kind.as_operator()) {
        (Some(node), _) => node,
        (None, Some(builtin)) => builtin.name(),
        (None, None) => "a loop or branch",
    }
}

/// The squared relative error that rounding adds in each layer.
#[derive(Default)]
pub(super) struct Losses(BTreeMap<String, f64>);

impl Losses {
    pub fn add(&mut self, layer: &OpData, loss: f64) {
        if loss > 0.0 {
            *self.0.entry(layer_name(layer).into()).or_default() += loss;
        }
    }

    pub fn worst_layers(&self) -> Option<String> {
        if self.0.is_empty() {
            return None;
        }

        let mut layers: Vec<_> = self.0.iter().collect();
        layers.sort_by(|a, b| b.1.total_cmp(a.1));
        layers.truncate(LAYERS_SHOWN);
        let shown: Vec<_> = layers
            .iter()
            .map(|(name, loss)| format!("{name:?} ({:.4})", loss.sqrt()))
            .collect();
        Some(format!(
            "rounding adds the most relative error in {}",
            shown.join(", ")
        ))
    }
}

/// A line for each reason why operators stay in floats.
pub(super) fn float_layers(plan: &Plan) -> Vec<String> {
    let mut by_reason = BTreeMap::<Obstacle, Vec<String>>::new();
    for (&(obstacle, builtin), layers) in &plan.float_layers {
        let entry = match layers.len() {
            1 => format!("{builtin} ({:?})", layers[0]),
            count => format!("{builtin} ({:?} and {} more)", layers[0], count - 1),
        };
        by_reason.entry(obstacle).or_default().push(entry);
    }

    let mut lines = Vec::new();
    for (obstacle, builtins) in by_reason {
        let reason = match obstacle {
            Obstacle::NoKernel => "there is no integer kernel",
            Obstacle::NoRange => "no sample or FakeQuant node gave a range",
            Obstacle::Values => "integers cannot hold the range",
            Obstacle::SteersLoop => "the end of a loop depends on them",
        };
        lines.push(format!(
            "these stay float, as {reason}: {}",
            builtins.join(", ")
        ));
    }
    lines
}
