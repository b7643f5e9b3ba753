//! The names of outputs, by which nodes in a function refer to one another: `node:name:index`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::graph::{Op, Selector};
use crate::ir::Attr;

/// Each line is an op with several named outputs, and their names. `name*attr` is a list of `attr` tensors.
static NAMES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    include_str!("output_names.txt").lines().filter_map(|line| line.split_once(' ')).collect()
});

/// The name and the length of each group of outputs, if the op is known to have several.
fn groups(op: &Op) -> Option<impl Iterator<Item = (&'static str, usize)>> {
    let name = match op {
        Op::Switch(Selector::Bool) => "Switch",
        Op::Merge => "Merge",
        _ => &op.as_tf()?.name,
    };
    Some(NAMES.get(name)?.split(' ').map(move |group| match group.split_once('*') {
        Some((name, attr)) => (name, length_attr(op, attr).unwrap_or(0)),
        None => (group, 1),
    }))
}

fn length_attr(op: &Op, name: &str) -> Option<usize> {
    match op.as_tf()?.attr(name)? {
        Attr::Int(length) => u16::try_from(*length).ok().map(usize::from),
        Attr::List(items) => Some(items.len()),
        _ => None,
    }
}

/// The position among all outputs of the first that is called `name`.
///
/// Any other op is taken to have one group. That is true of all that can be lowered.
pub(super) fn offset(op: &Op, name: &str) -> Option<usize> {
    let Some(groups) = groups(op) else { return Some(0) };
    let mut offset = 0;
    for (group, length) in groups {
        if group == name {
            return Some(offset);
        }
        offset += length;
    }
    None
}

/// How many outputs of a TensorFlow op are worth having when nothing says which are wanted.
pub(super) fn useful_count(op: &Op) -> usize {
    let length = match op.as_tf().map(|op| &*op.name) {
        Some("Split" | "SplitV") => "num_split",
        Some("Unpack") => "num",
        Some("DynamicPartition") => "num_partitions",
        Some("ShapeN") => "N",
        Some("While" | "StatelessWhile") => "T",
        // The others are statistics for training.
        Some(name) if name.starts_with("FusedBatchNorm") => return 1,
        _ => "Tout",
    };
    let named = groups(op).map(|groups| groups.map(|(_, length)| length).sum());
    named.or_else(|| length_attr(op, length)).unwrap_or(1)
}
