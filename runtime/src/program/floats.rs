//! Runs a quantized operator on its float kernel.
//!
//! ```text
//! c: i8 = ADD(a: i8, b: i8)   =>   c = convert(ADD(convert(a), convert(b)))
//! ```

use smallvec::smallvec;
use tflconv_schema::DType;
use tflconv_schema::model::Model;

use super::{Kind, Method, Node, Origin, Role, ValueId, ValueInfo};

/// Replaces the quantized values of `node` with floats. Returns the conversions before it and after it.
pub(super) fn surround(
    node: &mut Node,
    model: &Model,
    values: &mut Vec<ValueInfo>,
) -> [Vec<Node>; 2] {
    let mut twin = |value: &mut ValueId| {
        let info = values[*value as usize];
        info.declared(model).quantization?;
        let role = if info.is_constant() {
            Role::Derived
        } else {
            Role::Temporary
        };
        values.push(ValueInfo {
            dtype: DType::F32,
            role,
            ..info
        });
        Some((
            std::mem::replace(value, values.len() as ValueId - 1),
            *value,
        ))
    };
    let origin = node.origin;
    let before = node.operands.iter_mut().filter_map(&mut twin);
    let before = before
        .map(|(stored, real)| conversion(stored, real, origin))
        .collect();
    let after = node.results.iter_mut().filter_map(&mut twin);
    [
        before,
        after
            .map(|(stored, real)| conversion(real, stored, origin))
            .collect(),
    ]
}

fn conversion(from: ValueId, to: ValueId, origin: Origin) -> Node {
    let kind = Kind::Apply {
        method: Method::Convert,
        states: 0,
    };
    Node {
        kind,
        operands: smallvec![from],
        results: smallvec![to],
        origin,
    }
}
