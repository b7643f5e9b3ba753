//! Groups the tensors that moves join and whose spans are alike. A family shares a grid, which saves requantizing.

use super::grid::Span;
use super::steps::{Sets, Step};

/// The span of each tensor's family. Joining one costs no member more than a bit.
pub(super) fn family_spans(
    steps: &[Step],
    own: &[Option<Span>],
    is_constant: &[bool],
) -> Vec<Span> {
    let mut families = Sets::new(own.len());
    let mut spans: Vec<Span> = own.iter().map(|span| span.unwrap_or_default()).collect();
    // The longest span that each family accepts.
    let mut limits: Vec<f32> = spans.iter().map(|span| 2.0 * span.length()).collect();
    let moves = || {
        steps
            .iter()
            .filter(|step| step.is_move() && !step.results.is_empty())
    };
    for step in moves() {
        let sole_operand = step
            .operands
            .iter()
            .filter(|&&id| step.operands.len() == 1 && !is_constant[id]);
        for &id in step.results.iter().chain(sole_operand) {
            let a = families.find(id);
            let b = families.find(step.results[0]);
            let both = families.join(a, b);
            spans[both] = spans[a].union(spans[b]);
            limits[both] = limits[a].max(limits[b]);
        }
    }
    for step in moves() {
        for id in step.tensors().filter(|&id| !is_constant[id]) {
            let a = families.find(id);
            let b = families.find(step.results[0]);
            let span = spans[a].union(spans[b]);
            // Zeros lie on every grid.
            let limit = [limits[a], limits[b]]
                .into_iter()
                .filter(|&limit| limit > 0.0)
                .fold(f32::MAX, f32::min);
            if a != b && span.length() <= limit {
                let both = families.join(a, b);
                (spans[both], limits[both]) = (span, limit);
            }
        }
    }
    (0..spans.len())
        .map(|id| spans[families.find(id)])
        .collect()
}
