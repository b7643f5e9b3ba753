//! Looks ahead: in which frame would a value be best for those that read it?
//!
//! That decides where operands come in different frames, and for the values that a loop carries.

use rustc_hash::FxHashMap;
use tflconv_schema::{Op, Role};

use super::frame::{Frame, moved_axes};
use super::ops::keeps_axes;
use crate::ir::{Function, Value};

pub(super) struct Demands(FxHashMap<Value, Frame>);

impl Demands {
    /// Goes backwards, so that of several readers the first has the say.
    pub fn of(func: &Function) -> Self {
        let rank = |value: Value| func[value].ty.tensor()?.rank();
        let mut frames: FxHashMap<Value, Frame> = FxHashMap::default();

        for op in func.ops_in(func.body).into_iter().rev().map(|op| &func[op]) {
            let (Some(builtin), Some(&result)) = (op.kind.as_tfl(), op.results.first()) else {
                continue;
            };

            if let Some((operand, axes)) = moved_axes(func, result)
                && let Some(operand_rank) = rank(operand)
            {
                // The result is wanted as it is, unless some reader wants it otherwise.
                let stored = match frames.get(&result) {
                    Some(frame) => frame
                        .stored_axes()
                        .iter()
                        .map(|&axis| axes[axis?])
                        .collect(),
                    None if *builtin == Op::Transpose => axes,
                    None => continue,
                };
                frames.insert(operand, Frame::new(stored, operand_rank));
            } else if keeps_axes(builtin)
                && let Some(frame) = frames.get(&result).cloned()
            {
                for position in builtin.positions_of(Role::Data, op.operands.len()) {
                    if rank(op.operands[position]) == Some(frame.rank()) {
                        frames.insert(op.operands[position], frame.clone());
                    }
                }
            }
        }
        Self(frames)
    }

    pub fn frame(&self, value: Value) -> Option<&Frame> {
        self.0.get(&value)
    }
}
