//! Groups the tensors that moves join and whose ranges are alike. A family shares its parameters, which saves
//! requantizing.

use rustc_hash::FxHashMap;

use super::graph::Graph;
use super::sets::Sets;
use crate::quantize::ids::Id;
use crate::quantize::range::{Range, Ranges};
use crate::target::OpClass;

struct Families {
    sets: Sets,
    /// For each family, under the member that stands for it.
    ranges: Vec<Range>,
    /// Likewise, the longest range that it accepts.
    limits: Vec<f32>,
}

/// The range of each tensor's family. Joining one costs no member more than a bit.
pub(super) fn shared_ranges(graph: &Graph, own: &Ranges) -> Vec<Range> {
    let ranges: Vec<Range> = own.iter().map(|range| range.unwrap_or_default()).collect();
    let limits = ranges.iter().map(|range| 2.0 * range.length()).collect();
    let mut families = Families {
        sets: Sets::new(graph.count()),
        ranges,
        limits,
    };
    let moves = || {
        graph
            .steps_of(OpClass::Move)
            .filter(|step| !step.results.is_empty())
    };

    // The results of a move have the same parameters, and take those of an only operand.
    for step in moves() {
        for &id in &step.results {
            families.join(id, step.results[0]);
        }
        if let [operand] = step.operands[..]
            && !graph.is_constant(operand)
        {
            families.join(operand, step.results[0]);
        }
    }

    // One of several operands can be requantized instead.
    for step in moves() {
        for id in graph.computed(step) {
            families.join_if_alike(id, step.results[0]);
        }
    }

    // A bias is stored in steps of its input's scale. The steps of an unrolled cell share it only if they share that.
    let mut last_inputs = FxHashMap::default();
    for step in graph.steps_of(OpClass::Product) {
        if let [input, weights, bias] = step.operands[..]
            && !graph.is_constant(input)
            && let Some(last) = last_inputs.insert([weights, bias], input)
        {
            families.join_if_alike(input, last);
        }
    }

    (0..graph.count())
        .map(|id| families.ranges[families.sets.find(id)])
        .collect()
}

impl Families {
    fn join(&mut self, a: Id, b: Id) {
        let [a, b] = [a, b].map(|id| self.sets.find(id));
        let both = self.sets.join(a, b);
        self.ranges[both] = self.ranges[a].union(self.ranges[b]);
        self.limits[both] = self.limits[a].max(self.limits[b]);
    }

    fn join_if_alike(&mut self, a: Id, b: Id) {
        let [a, b] = [a, b].map(|id| self.sets.find(id));
        let range = self.ranges[a].union(self.ranges[b]);

        // A family of zeros is exact under any parameters.
        let limit_of = |id: Id| {
            if self.limits[id] > 0.0 {
                self.limits[id]
            } else {
                f32::MAX
            }
        };
        let limit = limit_of(a).min(limit_of(b)).min(f32::MAX);
        if a != b && range.length() <= limit {
            let both = self.sets.join(a, b);
            self.ranges[both] = range;
            self.limits[both] = limit;
        }
    }
}
