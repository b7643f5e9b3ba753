//! Rules for operators whose result has the shape of their operands, after broadcasting.

use super::{
    Args, Inferred, Result, ShapeError, agree, agree_shapes, dims_or_unranked, one, ranked, require,
};
use crate::{DType, Dim, Dims, Shape};

/// The shape that `a` and `b` broadcast to.
pub fn broadcast(a: &Shape, b: &Shape) -> Result<Shape> {
    let (Some(a), Some(b)) = (a, b) else {
        return Ok(None);
    };
    let rank = a.len().max(b.len());
    // Shapes line up at their ends, and the shorter one is padded with ones.
    let at = |dims: &Dims, axis: usize| match (axis + dims.len()).checked_sub(rank) {
        Some(index) => dims[index],
        None => Dim::Known(1),
    };
    let dims = (0..rank).map(|axis| match (at(a, axis), at(b, axis)) {
        (Dim::Known(1), dim) | (dim, Dim::Known(1)) => Ok(dim),
        (a, b) if a == b => Ok(a),
        (Dim::Known(a), Dim::Known(b)) => Err(ShapeError(format!(
            "the sizes {a} and {b} do not broadcast"
        ))),
        (known @ Dim::Known(_), _) | (_, known @ Dim::Known(_)) => Ok(known),
        // Either may turn out to be 1.
        _ => Ok(Dim::Unknown),
    });
    dims.collect::<Result<_>>().map(Some)
}

pub(crate) fn same(x: Args) -> Inferred {
    let input = x.get(0)?;
    one(input.dtype, input.shape)
}

pub(crate) fn convert(x: Args, to: DType) -> Inferred {
    one(to, x.get(0)?.shape)
}

pub(crate) fn complex_part(x: Args) -> Inferred {
    let input = x.get(0)?;
    require!(input.dtype.is_complex(), "{input} is not complex");
    let part = if input.dtype == DType::C64 {
        DType::F32
    } else {
        DType::F64
    };
    one(part, input.shape)
}

/// A narrower type adds an innermost axis, and a wider one consumes it.
pub(crate) fn bitcast(x: Args, to: DType) -> Inferred {
    let input = x.get(0)?;
    let (Some(from_size), Some(to_size)) = (input.dtype.size(), to.size()) else {
        return Err(ShapeError(format!(
            "{} cannot be read as {to}",
            input.dtype
        )));
    };

    let mut dims = dims_or_unranked!(input.shape, to);
    if from_size > to_size {
        dims.push((from_size / to_size).into());
    } else if from_size < to_size {
        agree(
            dims.pop().unwrap_or(Dim::Known(1)),
            (to_size / from_size).into(),
        )?;
    }
    ranked(to, dims)
}

pub(crate) fn arithmetic(x: Args) -> Inferred {
    let right = x.matching(1, 0)?;
    one(right.dtype, broadcast(&x.get(0)?.shape, &right.shape)?)
}

pub(crate) fn comparison(x: Args) -> Inferred {
    one(
        DType::Bool,
        broadcast(&x.get(0)?.shape, &x.matching(1, 0)?.shape)?,
    )
}

/// All operands have one type and shape.
pub(crate) fn alike(x: Args) -> Inferred {
    let first = x.get(0)?;
    let mut shape = first.shape;
    for index in 1..x.count() {
        shape = agree_shapes(shape, x.matching(index, 0)?.shape)?;
    }
    one(first.dtype, shape)
}

fn condition(x: Args) -> Result<Shape> {
    let condition = x.get(0)?;
    require!(
        condition.dtype == DType::Bool,
        "the condition is {condition}, but must be bool"
    );
    Ok(condition.shape)
}

pub(crate) fn select(x: Args) -> Inferred {
    let otherwise = x.matching(2, 1)?;
    let condition = condition(x)?;
    let choices = broadcast(&x.get(1)?.shape, &otherwise.shape)?;
    one(otherwise.dtype, broadcast(&condition, &choices)?)
}

pub(crate) fn select_rows(x: Args) -> Inferred {
    let condition = condition(x)?;
    let chosen = x.get(1)?;
    let otherwise = x.matching(2, 1)?;

    let single = |shape: &Shape| {
        shape
            .as_deref()
            .is_some_and(|dims| Dim::product(dims) == Dim::Known(1))
    };
    // LiteRT lets single elements of any rank mix.
    if single(&condition) && single(&chosen.shape) && single(&otherwise.shape) {
        return one(chosen.dtype, chosen.shape);
    }

    let shape = agree_shapes(chosen.shape, otherwise.shape)?;
    match (condition.as_deref(), shape.as_deref()) {
        (Some([]), _) => {}
        (Some([rows]), Some([size, ..])) => _ = agree(*rows, *size)?,
        _ => _ = agree_shapes(condition, shape.clone())?,
    }
    one(chosen.dtype, shape)
}

pub(crate) fn fixed(dtype: DType, sizes: &[usize]) -> Inferred {
    ranked(dtype, sizes.iter().map(|&size| size.into()))
}

pub(crate) fn no_result(_: Args) -> Inferred {
    Ok(Default::default())
}

pub(crate) fn not_from_operands(_: Args) -> Inferred {
    Err(ShapeError(
        "the results do not follow from the operands".into(),
    ))
}
