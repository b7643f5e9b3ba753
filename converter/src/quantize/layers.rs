//! The layers that get more bits than their mode gives. A *layer* is all that comes of one node of the source.

use std::collections::{BTreeMap, BTreeSet};

use super::policy::Obstacle;
use super::report::some_names;
use crate::error::{Result, ensure};
use crate::ir::{Module, OpData};

/// What messages and `--keep-float` call an op: its node in the source, or else its builtin.
pub(super) fn layer_name(op: &OpData) -> &str {
    match (&op.origin.node, op.kind.as_operator()) {
        (Some(node), _) => node,
        (None, Some(builtin)) => builtin.name(),
        (None, None) => "a loop or branch",
    }
}

/// From the fewest bits to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precision {
    #[default]
    Usual,
    /// The next larger type, for activations if those are integers, and else for weights.
    Wide,
    Float,
    /// Floats, as the runtime would not take the integers.
    Unfit(Obstacle),
}

/// The precision of each layer, by its name.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Precisions(BTreeMap<String, Precision>);

impl Precisions {
    /// Floats for the layers that match any of `patterns`. One that matches none is most likely mistyped.
    pub fn kept_float(module: &Module, patterns: &[String]) -> Result<Self> {
        let mut names = BTreeSet::new();
        for func in module.functions.values() {
            names.extend(
                func.ops_in(func.body)
                    .into_iter()
                    .map(|op| layer_name(&func[op])),
            );
        }
        let names = Vec::from_iter(names);

        let mut precisions = Self::default();
        for pattern in patterns {
            let matching: Vec<_> = names.iter().filter(|name| matches(pattern, name)).collect();
            ensure!(
                !matching.is_empty(),
                "--keep-float {pattern:?} matches no layer; there are {}, and `--print-after kernels` shows them all",
                some_names(&names)
            );
            for name in matching {
                precisions.set(name, Precision::Float);
            }
        }
        Ok(precisions)
    }

    pub fn of(&self, op: &OpData) -> Precision {
        self.of_layer(layer_name(op))
    }

    pub fn of_layer(&self, layer: &str) -> Precision {
        self.0.get(layer).copied().unwrap_or_default()
    }

    pub fn set(&mut self, layer: &str, precision: Precision) {
        self.0.insert(layer.into(), precision);
    }

    /// A copy in which `layers` have `precision`.
    pub fn with(&self, layers: &[&str], precision: Precision) -> Self {
        let mut copy = self.clone();
        for layer in layers {
            copy.set(layer, precision);
        }
        copy
    }
}

/// Whether `pattern`, in which `*` stands for any text, is the whole of `name`.
fn matches(pattern: &str, name: &str) -> bool {
    let parts: Vec<&str> = pattern.split('*').collect();
    let [first, middle @ .., last] = &parts[..] else {
        return pattern == name;
    };
    let Some(mut rest) = name.strip_prefix(first) else {
        return false;
    };

    // The earliest place of each part leaves the most room for the others.
    for part in middle {
        let Some((_, after)) = rest.split_once(part) else {
            return false;
        };
        rest = after;
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_pattern_is_the_whole_name() {
        assert!(matches("a/b", "a/b") && matches("*", "") && matches("a*b*c", "a/b/b/c"));
        assert!(!matches("a", "a/b") && !matches("ab*bc", "abc") && !matches("*x*", "a/b"));
    }
}
