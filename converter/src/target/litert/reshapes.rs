//! Gives each RESHAPE a constant shape where it can have one. A shape that is computed at run time makes
//! LiteRT treat the whole subgraph as dynamic.

use rustc_hash::FxHashSet;
use tflconv_schema::{DType, Op, TensorType};

use crate::build::constant_shape;
use crate::ir::{Constant, Function, Kind, Value};

/// The shape `[]` is an empty constant, which has no buffer, so LiteRT takes it for a run-time value.
pub(super) const TO_SCALAR: Op = Op::Squeeze { axes: Vec::new() };

/// A -1 hides which open size a dimension has, so the builder leaves this until no more is inferred.
///
/// It would also hide that the sizes do not fit, so the reshapes that give `unproven` keep their shapes.
pub(super) fn fix_shapes(func: &mut Function, unproven: &FxHashSet<Value>) {
    for op in func.ops_in(func.body) {
        if !matches!(func[op].kind, Kind::Tfl(Op::Reshape)) {
            continue;
        }
        let x = func[op].operands[0];
        let result = func[op].results[0];
        let dims = func[result].ty.tensor().and_then(|ty| ty.shape.as_deref());
        let Some(sizes) = dims.and_then(constant_shape) else {
            continue;
        };

        if sizes.is_empty() {
            if let Some(squeeze) = func[x].ty.tensor().and_then(squeeze_to_scalar) {
                func[op].kind = Kind::Tfl(squeeze);
                func[op].operands.truncate(1);
            }
        } else if !unproven.contains(&result) {
            func[op].operands[1] =
                func.add_constant(Constant::from_integers(DType::I32, &[sizes.len()], sizes));
        }
    }
}

/// SQUEEZE fails on a size other than 1 only if it names the axis.
fn squeeze_to_scalar(ty: &TensorType) -> Option<Op> {
    if ty.sizes().is_some() {
        return Some(TO_SCALAR);
    }

    // Such a reshape is sure to fail, and is left to do so when it runs.
    if ty
        .shape
        .iter()
        .flatten()
        .any(|dim| dim.known().is_some_and(|size| size != 1))
    {
        return None;
    }
    Some(Op::Squeeze {
        axes: (0..ty.rank()? as i32).collect(),
    })
}
