//! What quantizing has cost, in words.

use std::collections::BTreeMap;

use super::layers::layer_name;
use super::policy::{Obstacle, Plan};
use crate::ir::OpData;

const LAYERS_SHOWN: usize = 3;

/// The first few of `names`, and how many more there are.
pub(super) fn some_names(names: &[&str]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> = names
        .iter()
        .take(SHOWN)
        .map(|name| format!("{name:?}"))
        .collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The squared relative error that rounding adds in each layer.
#[derive(Default)]
pub(super) struct Losses(BTreeMap<String, f64>);

impl Losses {
    pub fn add(&mut self, layer: &OpData, loss: f64) {
        *self.0.entry(layer_name(layer).into()).or_default() += loss;
    }

    /// All layers that round anything.
    pub fn worst_first(&self) -> Vec<&str> {
        let mut layers: Vec<&str> = self.0.keys().map(String::as_str).collect();
        layers.sort_by(|a, b| self.0[*b].total_cmp(&self.0[*a]));
        layers
    }

    pub fn worst_layers(&self) -> Option<String> {
        let mut shown = Vec::new();
        for name in self.worst_first().into_iter().take(LAYERS_SHOWN) {
            if self.0[name] > 0.0 {
                shown.push(format!("{name:?} ({:.4})", self.0[name].sqrt()));
            }
        }
        if shown.is_empty() {
            return None;
        }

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
        let reason = obstacle.reason();
        lines.push(format!(
            "these stay float, as {reason}: {}",
            builtins.join(", ")
        ));
    }
    lines
}
