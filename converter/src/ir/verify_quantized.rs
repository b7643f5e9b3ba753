//! The verifier's rules for quantized types.

use tflconv_schema::{Class, DType, Op, Role};

use super::{Function, OpData, Type};
use crate::error::{Result, bail, ensure};

/// Checks that the parameters of a type fit its shape and its stored elements.
pub(super) fn check_type(ty: &Type) -> Result<()> {
    let Type::Quantized(tensor, params) = ty else {
        return Ok(());
    };

    let count = params.scales.len();
    if let Some(block) = params.block {
        let fits = match tensor.sizes().as_deref() {
            Some(&[rows, depth]) => {
                depth.is_multiple_of(block) && count.checked_mul(block) == rows.checked_mul(depth)
            }
            _ => false,
        };
        ensure!(
            fits && count > 0 && tensor.dtype == DType::I4 && params.zero_points == [0],
            "{tensor} cannot have {count} blocks of {block}"
        );
        return Ok(());
    }

    ensure!(
        count > 0 && count == params.zero_points.len(),
        "{tensor} has {count} scales and {} zero points",
        params.zero_points.len()
    );
    if count > 1
        && let Some(dims) = &tensor.shape
    {
        let fits = dims
            .get(params.axis)
            .is_some_and(|dim| dim.known().is_none_or(|size| size == count as i64));
        ensure!(fits, "{tensor} has {count} scales on axis {}", params.axis);
    }

    // The scale of a bias is a product of two, which may underflow to zero.
    for scale in &params.scales {
        ensure!(
            scale.is_finite() && *scale >= 0.0,
            "{tensor} has the scale {scale}"
        );
    }

    let (low, high): (i64, i64) = match tensor.dtype {
        DType::I4 => (-8, 7),
        DType::I8 => (i8::MIN.into(), i8::MAX.into()),
        DType::U8 => (0, u8::MAX.into()),
        DType::I16 => (i16::MIN.into(), i16::MAX.into()),
        DType::U16 => (0, u16::MAX.into()),
        DType::I32 => (i32::MIN.into(), i32::MAX.into()),
        DType::I64 => (i64::MIN, i64::MAX),
        _ => bail!("{tensor} cannot be quantized"),
    };
    for zero_point in &params.zero_points {
        ensure!(
            (low..=high).contains(zero_point),
            "{tensor} has the zero point {zero_point}"
        );
    }
    Ok(())
}

/// Checks that an op which copies integers does not change what they stand for.
pub(super) fn check_move(func: &Function, builtin: &Op, op: &OpData) -> Result<()> {
    for position in builtin.positions_of(Role::Data, op.operands.len()) {
        for &result in &op.results {
            let from = &func[op.operands[position]].ty;
            let to = &func[result].ty;
            ensure!(may_move(builtin, from, to), "it moves {from} to {to}");
        }
    }
    Ok(())
}

/// Whether `builtin` can read data of the type `from` and give `to`, and keep what the integers stand for.
pub(crate) fn may_move(builtin: &Op, from: &Type, to: &Type) -> bool {
    if !builtin.is(Class::Moves) && !builtin.is(Class::Reshapes) {
        return true;
    }
    let (Type::Quantized(from, from_params), Type::Quantized(to, to_params)) = (from, to) else {
        // Only this kernel widens what it moves.
        let widens = *builtin == Op::EmbeddingLookup && to.quant_params().is_none();
        return widens || from.quant_params().is_some() == to.quant_params().is_some();
    };

    let rescales = matches!(builtin, Op::Concatenation { .. }) && from.dtype == DType::U8;
    // Scales for each channel move along with their axis, which this does not follow.
    let is_per_channel = from_params.scales.len() > 1 || to_params.scales.len() > 1;
    let keeps_params =
        from_params.scales == to_params.scales && from_params.zero_points == to_params.zero_points;
    from.dtype == to.dtype && (keeps_params || rescales || is_per_channel)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::ir::{text, verify};

    #[test]
    fn parameters_must_fit_their_tensor_and_survive_moves() {
        let messages = [
            "func @f(%x: i8[3,2]<axis 0, 0.5:0, 0.25:0>) { yield %x }",
            "func @f() { yield i8[1]<0.5:128>(1) }",
            "func @f(%x: f32[2]) { %y: u8[2]<-0.5:0> = tfl.quantize(%x) {to = u8}; yield %y }",
            "func @f(%x: i8[2]<0.5:0>) { %y: i8[2]<0.5:1> = tfl.reverse_v2(%x, i32[1](0)); yield %y }",
        ]
        .map(|input| text::parse(input).and_then(|module| verify(&module)).unwrap_err().to_string());
        expect![[r#"
            @f: i8[3,2] has 2 scales on axis 0
            @f: i8[1] has the zero point 128
            @f: u8[2] has the scale -0.5
            @f: an unnamed node: REVERSE_V2: it moves i8[2]<0.5:0> to i8[2]<0.5:1>"#]]
        .assert_eq(&messages.join("\n"));
    }
}
