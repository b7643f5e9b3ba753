//! Gives each RESHAPE a constant shape where it can have one. A shape that is computed at run time makes
//! LiteRT treat the whole subgraph as dynamic.

use tflconv_schema::{DType, Op};

use crate::build::constant_shape;
use crate::ir::{Constant, Function, Kind};

/// The shape `[]` is an empty constant, which has no buffer, so LiteRT takes it for a run-time value.
pub(super) const TO_SCALAR: Op = Op::Squeeze { axes: Vec::new() };

/// A -1 hides which open size a dimension has, so the builder leaves this until no more is inferred.
pub(super) fn fix_shapes(func: &mut Function) {
    for op in func.ops_in(func.body) {
        if !matches!(func[op].kind, Kind::Tfl(Op::Reshape)) {
            continue;
        }
        let dims = func[func[op].results[0]].ty.tensor().and_then(|ty| ty.shape.as_deref());
        match dims.and_then(constant_shape) {
            Some(sizes) if sizes.is_empty() => {
                func[op].kind = Kind::Tfl(TO_SCALAR);
                func[op].operands.truncate(1);
            }
            Some(sizes) => {
                func[op].operands[1] =
                    func.add_constant(Constant::from_integers(DType::I32, &[sizes.len()], sizes));
            }
            None => {}
        }
    }
}
