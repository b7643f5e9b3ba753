//! What two types have in common, where control flow brings their values together.
//!
//! Symbols from `outer_symbols` on are local to a region, and mean nothing after it.

use tflconv_schema::{Dim, Shape};

use crate::error::{Result, bail};
use crate::ir::{ListType, Type};

pub(super) fn join(a: &Type, b: &Type, outer_symbols: usize) -> Result<Type> {
    if *a == Type::Refused || *b == Type::Refused {
        return Ok(Type::Refused);
    }

    if let (Some(first), Some(second)) = (a.tensor(), b.tensor())
        && first.dtype == second.dtype
        && a.quant_params() == b.quant_params()
    {
        return Ok(a.with_shape(join_shapes(&first.shape, &second.shape, outer_symbols)));
    }

    if let (Some(first), Some(second)) = (a.list(), b.list())
        && first.dtype == second.dtype
    {
        let element = match (&first.element, &second.element) {
            (Some(first), Some(second)) => Some(join_shapes(first, second, outer_symbols)),
            (Some(only), None) | (None, Some(only)) => Some(join_shapes(only, only, outer_symbols)),
            (None, None) => None,
        };
        let length = join_dims(first.length, second.length, outer_symbols);
        return Ok(Type::List(ListType {
            dtype: first.dtype,
            length,
            element,
        }));
    }

    bail!("one value is both {a} and {b}")
}

pub(super) fn join_shapes(a: &Shape, b: &Shape, outer_symbols: usize) -> Shape {
    let (a, b) = (a.as_ref()?, b.as_ref()?);
    if a.len() != b.len() {
        return None;
    }
    Some(
        a.iter()
            .zip(b)
            .map(|(&a, &b)| join_dims(a, b, outer_symbols))
            .collect(),
    )
}

fn join_dims(a: Dim, b: Dim, outer_symbols: usize) -> Dim {
    let is_local = matches!(a, Dim::Symbol(symbol) if symbol as usize >= outer_symbols);
    if a == b && !is_local { a } else { Dim::Unknown }
}
