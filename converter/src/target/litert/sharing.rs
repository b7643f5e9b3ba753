//! Keeps LiteRT from overwriting a tensor that is still to be read. Runs after `close`.
//!
//! Its planner lets a *view* (RESHAPE, SQUEEZE, EXPAND_DIMS, BITCAST) lie in its operand's buffer, and lets some
//! arithmetic work *in place*. Before it allows the latter, it counts the readers of the operand and those of the
//! first tensor in the buffer, but not of any tensor between the two:
//!
//! ```text
//! %b = tfl.add(%a, 1)      in the buffer of %a
//! %c = tfl.reshape(%b)     likewise
//! %d = tfl.sub(%c, 1)      likewise, since %c and %a each have one reader
//! use(%b)                  reads %d
//! ```
//!
//! So `%c` gets a second reader. A SHAPE costs nothing, as LiteRT evaluates it while it plans.

use rustc_hash::{FxHashMap, FxHashSet};
use tflconv_schema::Op;

use super::append_shape;

use crate::ir::{Function, OpData, RegionId, Value};

/// The planner does not work in place on this many bytes or fewer.
const SCALAR_BYTES: i64 = 4;

pub(super) fn protect_shared_buffers(func: &mut Function, region: RegionId) {
    let mut readers = FxHashMap::<Value, usize>::default();
    let operands = func[region].ops.iter().flat_map(|&op| &func[op].operands);
    for &value in operands.chain(&func[region].yields) {
        *readers.entry(value).or_default() += 1;
    }

    // The views of a tensor whose other readers the planner may overlook.
    let mut exposed = FxHashSet::default();
    for op in std::mem::take(&mut func[region].ops) {
        if let Some(source) = viewed(&func[op]) {
            let is_overlooked = readers[&source] > 1 && may_share_a_buffer(func, source);
            if is_overlooked || exposed.contains(&source) {
                exposed.insert(func[op].results[0]);
            }
        }

        for operand in overwritten(&func[op]).to_vec() {
            if exposed.contains(&operand) && readers[&operand] == 1 && !is_tiny(func, operand) {
                append_shape(func, region, operand, func[op].origin.clone());
            }
        }
        func[region].ops.push(op);
    }
}

/// The operand whose buffer the result may lie in, unchanged.
fn viewed(op: &OpData) -> Option<Value> {
    match op.kind.as_operator()? {
        Op::Bitcast { .. } => Some(op.operands[0]),
        builtin if builtin.is_reshape() => Some(op.operands[0]),
        _ => None,
    }
}

/// The operands that the result may be written over.
fn overwritten(op: &OpData) -> &[Value] {
    match op.kind.as_operator() {
        Some(Op::Add { .. } | Op::Sub { .. } | Op::Mul { .. } | Op::Div { .. }) => &op.operands,
        Some(Op::Softmax { .. } | Op::DynamicUpdateSlice) => &op.operands[..1],
        _ => &[],
    }
}

/// Nothing shares the buffer of a constant or of a subgraph's input.
fn may_share_a_buffer(func: &Function, value: Value) -> bool {
    let Some(op) = func.producer(value) else {
        return false;
    };
    let mut sources = viewed(&func[op])
        .into_iter()
        .chain(overwritten(&func[op]).iter().copied());
    sources.any(|source| func.producer(source).is_some())
}

fn is_tiny(func: &Function, value: Value) -> bool {
    let Some(ty) = func[value].ty.tensor() else {
        return false;
    };
    match (ty.element_count().known(), ty.dtype.size()) {
        (Some(count), Some(size)) => count.saturating_mul(size as i64) <= SCALAR_BYTES,
        _ => false,
    }
}
