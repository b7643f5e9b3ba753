//! Runs a quantized operator on its float kernel.
//!
//! ```text
//! c: i8 = ADD(a: i8, b: i8)   =>   c = convert(ADD(convert(a), convert(b)))
//! ```

use smallvec::smallvec;
use tflconv_schema::DType;
use tflconv_schema::model::Model;

use super::{Kind, Method, Origin, Statement, Storage, ValueId, ValueInfo};

/// Replaces the quantized values of `statement` with floats. Returns the conversions before it and
/// after it.
pub(super) fn surround(
    statement: &mut Statement,
    model: &Model,
    values: &mut Vec<ValueInfo>,
) -> [Vec<Statement>; 2] {
    let mut twin = |value: &mut ValueId| {
        let info = values[*value as usize];
        info.declared(model).quantization?;

        let storage = if info.is_constant() {
            Storage::Derived
        } else {
            Storage::Temporary
        };
        values.push(ValueInfo {
            dtype: DType::F32,
            storage,
            ..info
        });

        let stored = std::mem::replace(value, values.len() as ValueId - 1);
        Some((stored, *value))
    };

    let origin = statement.origin;
    let before = statement.operands.iter_mut().filter_map(&mut twin);
    let before = before
        .map(|(stored, real)| conversion(stored, real, origin))
        .collect();
    let after = statement.results.iter_mut().filter_map(&mut twin);
    [
        before,
        after
            .map(|(stored, real)| conversion(real, stored, origin))
            .collect(),
    ]
}

fn conversion(from: ValueId, to: ValueId, origin: Origin) -> Statement {
    let kind = Kind::Apply {
        method: Method::Convert,
        states: 0,
    };
    Statement {
        kind,
        operands: smallvec![from],
        results: smallvec![to],
        origin,
    }
}
