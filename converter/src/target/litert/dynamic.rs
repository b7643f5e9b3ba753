//! Puts a dynamic tensor first in the regions that LiteRT must not plan ahead. Runs after `close`.
//!
//! - It checks shapes in a body or branch that never runs, up to the first dynamic tensor. A write to a list of
//!   length zero would fail a loop of zero trips.
//! - It takes two shapes for equal if their first sizes add up to 1, as those of `[0,3]` and `[1,3]` do, and
//!   then plans a growing loop as static.

use tflconv_schema::{DType, Op};

use crate::analysis::speculation::may_refuse_shapes;
use crate::ir::{Constant, ControlFlow, Function, Kind, OpData, OpId, Value};
use crate::target::close::pass_in;

pub(super) fn defer_planning(func: &mut Function, op: OpId) {
    let mut regions = match func.control_flow(op).expect("the op has regions") {
        // A condition always runs.
        ControlFlow::While { body, .. } => vec![body],
        ControlFlow::If { then, otherwise } => vec![then, otherwise],
    };
    if !may_grow(func, op) {
        let may_fail = |&inner: &OpId| may_fail_when_planned(func, &func[inner]);
        regions.retain(|&region| func[region].ops.iter().any(may_fail));
    }
    if regions.is_empty() {
        return;
    }
    // As an argument it is no constant, so the shape of `reshape(one, one)` is not known ahead.
    let one = func.add_constant(Constant::from_integers(DType::I32, &[1], [1]));
    let position = pass_in(func, op, &[one])[0];
    for region in regions {
        let operands = [func[region].args[position]; 2];
        let origin = func[op].origin.clone();
        let reshape = func.new_op(
            Kind::Tfl(Op::Reshape),
            &operands,
            [func[one].ty.clone()],
            origin,
        );
        func[region].ops.insert(0, reshape);
    }
}

/// LiteRT also evaluates a GATHER of constants while it plans. The builder has left only those that fail.
fn may_fail_when_planned(func: &Function, op: &OpData) -> bool {
    let is_gather = matches!(op.kind.as_operator(), Some(Op::Gather { .. }));
    may_refuse_shapes(func, op)
        || (is_gather && op.operands.iter().all(|&x| func.constant(x).is_some()))
}

/// Whether `op` is a loop in which the first size of some value may change.
fn may_grow(func: &Function, op: OpId) -> bool {
    let Some(parts) = func.as_loop(op) else {
        return false;
    };
    let dims = |value: Value| func[value].ty.tensor()?.shape.as_ref();

    let mut slots = parts.body.args.iter().zip(&parts.body.yields);
    slots.any(|(&before, &after)| match (dims(before), dims(after)) {
        _ if before == after => false,
        (Some(before), Some(after)) => before.first() != after.first(),
        _ => true,
    })
}
