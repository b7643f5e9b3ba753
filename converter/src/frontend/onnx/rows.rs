//! Finds the element types of scan outputs, which a loop's body need not declare.
//!
//! A list has its type before anything is pushed to it, so the importer takes `f32` for a missing one.
//! Where lowering then refuses a row of another type, that is the right one.

use super::lower::lower;
use crate::error::Result;
use crate::ir::{Kind, ListOp, Module};

/// Lowers `source`, whose lists get the types of their rows.
pub(super) fn lower_settling_rows(source: &mut Module) -> Result<Module> {
    // Each round settles a list, and its origin is its own.
    let mut settled = Vec::new();
    loop {
        let mut module = source.clone();
        lower(&mut module)?;

        let known = settled.len();
        for (func, lowered) in source.functions.values_mut().zip(module.functions.values()) {
            for refused in lowered
                .ops_in(lowered.body)
                .into_iter()
                .map(|op| &lowered[op])
            {
                let (Kind::Refused(Some(_)), &[_, row]) = (&refused.kind, &refused.operands[..])
                else {
                    continue;
                };
                let Some(row) = lowered[row]
                    .ty
                    .tensor()
                    .filter(|_| !settled.contains(&refused.origin))
                else {
                    continue;
                };

                for op in func.ops_in(func.body) {
                    if matches!(func[op].kind, Kind::List(ListOp::New(_)))
                        && func[op].origin == refused.origin
                    {
                        func[op].kind = Kind::List(ListOp::New(row.dtype));
                        settled.push(refused.origin.clone());
                    }
                }
            }
        }
        if settled.len() == known {
            return Ok(module);
        }
    }
}
