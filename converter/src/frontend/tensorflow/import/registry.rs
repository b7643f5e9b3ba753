//! What TensorFlow's registry says about an op, and files leave out.
//!
//! A line of `registry.txt` is an op and the names of its outputs, by which nodes in a function refer to one
//! another. `!` marks an op that may do more than compute those. `name*attr` is a list, whose length the
//! attribute gives.
//!
//! ```text
//! TopKV2 values indices
//! SparseSplit output_indices*num_split output_values*num_split output_shape*num_split
//! Save!
//! ```

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::graph::Op;
use crate::ir::Attr;

#[derive(Clone, Copy)]
pub(super) struct Definition {
    pub may_have_effect: bool,
    outputs: &'static str,
}

static DEFINITIONS: LazyLock<FxHashMap<&str, Definition>> = LazyLock::new(|| {
    let mut definitions = FxHashMap::default();
    for line in include_str!("registry.txt").lines() {
        if line.starts_with('#') {
            continue;
        }
        let (name, outputs) = line.split_once(' ').unwrap_or((line, ""));
        let definition = Definition {
            may_have_effect: name.ends_with('!'),
            outputs,
        };
        definitions.insert(name.trim_end_matches('!'), definition);
    }
    definitions
});

/// `None` for a custom op, or one of a later release.
pub(super) fn find(name: &str) -> Option<Definition> {
    DEFINITIONS.get(name).copied()
}

impl Definition {
    /// The name of each group of outputs, and its length if `op` tells it.
    fn groups(self, op: &Op) -> impl Iterator<Item = (&'static str, Option<usize>)> {
        self.outputs
            .split_whitespace()
            .map(move |group| match group.split_once('*') {
                Some((name, attr)) => (name, length_attr(op, attr)),
                None => (group, Some(1)),
            })
    }

    /// The position of `name:index` among all outputs of `op`, if there is such an output.
    pub fn position(self, op: &Op, name: &str, index: usize) -> Option<usize> {
        let mut offset = 0;
        for (group, length) in self.groups(op) {
            if group != name {
                offset += length?;
                continue;
            }
            // An index past the end of its group would land in the next one.
            if length.is_some_and(|length| index >= length) {
                return None;
            }
            return Some(offset + index);
        }
        None
    }
}

fn length_attr(op: &Op, name: &str) -> Option<usize> {
    match op.as_tf()?.attr(name)? {
        Attr::Int(length) => u16::try_from(*length).ok().map(usize::from),
        Attr::List(items) => Some(items.len()),
        _ => None,
    }
}

/// How many outputs of a node are worth having when nothing says which are wanted.
pub(super) fn useful_count(op: &Op) -> usize {
    let Some(tf) = op.as_tf() else { return 1 };

    // The others are statistics for training.
    if tf.name.starts_with("FusedBatchNorm") {
        return 1;
    }

    // An op that is unknown or lacks an attribute gets one output, so that it is needed, and its lowering says why not.
    match find(&tf.name) {
        Some(definition) => definition
            .groups(op)
            .map(|(_, length)| length.unwrap_or(1))
            .sum(),
        None => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The reader cannot tell apart the outputs of an op without a definition.
    #[test]
    fn every_op_that_converts_has_a_definition() {
        let supported = crate::supported_ops().flat_map(|(_, names)| names);
        let undefined: Vec<&str> = supported.filter(|name| find(name).is_none()).collect();

        assert_eq!(undefined, [""; 0]);
    }

    #[test]
    fn a_position_counts_the_lists_before_it() {
        let definition = find("SparseSplit").unwrap();
        let op = Op::tf("SparseSplit", [("num_split", Attr::Int(3))]);
        assert_eq!(definition.position(&op, "output_shape", 1), Some(7));
        assert_eq!(definition.position(&op, "output_values", 3), None);
        assert_eq!(definition.position(&op, "output", 0), None);
        assert_eq!(
            definition.position(&Op::tf("SparseSplit", []), "output_values", 0),
            None
        );
    }
}
