//! Carries out what the policy has decided, on a copy of the float module.
//!
//! The copy is edited in place, past the builder: shapes stay as they are, and every value keeps its id, by which
//! the plan knows it.

mod control;
mod convert;
mod integers;
mod lstm;
mod products;
mod signature;
mod weights_only;

use tflconv_schema::Op;

use crate::ir::{Function, OpId, Origin, RegionId, Type, Value};

pub(super) use integers::to_integers;
pub(super) use weights_only::shrink_weights;

/// Appends a conversion to `region`. It stands for no node, and so spends no bytes on a name.
fn append(func: &mut Function, region: RegionId, op: Op, operands: &[Value], ty: Type) -> Value {
    let kind = func.builtin_kind(op, operands, [&ty].into_iter());
    let op = func.append(region, kind, operands, [ty], Origin::default());
    func[op].results[0]
}

/// Gives a builtin the kind that its new types call for.
fn update_kind(func: &mut Function, op: OpId) {
    let data = &func[op];
    if let Some(builtin) = data.kind.as_tfl() {
        let results = data.results.iter().map(|&result| &func[result].ty);
        func[op].kind = func.builtin_kind(builtin.clone(), &data.operands, results);
    }
}
