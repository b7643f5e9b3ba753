//! Lookups in static tables. The builtin tables only map strings to `i64` and back; the rest is built on those.

use tflconv_schema::{DType, Op};

use crate::build::Builder;
use crate::error::{Result, bail, ensure};
use crate::ir::{Constant, Resource, ResourceId, ResourceKind, Value};

fn entries(table: &Resource) -> Result<&(Constant, Constant)> {
    match &table.kind {
        ResourceKind::Table {
            entries: Some(entries),
            ..
        } => Ok(entries),
        _ => bail!("the table {:?} is never filled", table.name),
    }
}

/// The keys and values that the builtin table for `table` holds. Where the values have a type that it cannot
/// hold, it has their positions.
pub(crate) fn stored_entries(table: &Resource) -> Result<[Constant; 2]> {
    let (keys, values) = entries(table)?;
    let as_i64 = |values: Vec<i64>| Constant::from_integers(DType::I64, &[values.len()], values);
    Ok(match keys.integers() {
        Some(keys) => [as_i64(keys), values.clone()],
        None if values.dtype() == DType::I64 => [keys.clone(), values.clone()],
        None => [keys.clone(), as_i64((0..values.count() as i64).collect())],
    })
}

/// The value that `table` has for each query, or the single element of `default`.
pub(crate) fn lookup(
    b: &mut Builder,
    id: ResourceId,
    table: &Resource,
    queries: Value,
    default: Value,
) -> Result<Value> {
    let (keys, values) = entries(table)?;
    ensure!(
        b.dtype(queries)? == keys.dtype(),
        "the table {:?} has keys of type {}",
        table.name,
        keys.dtype()
    );
    let default = b.reshape(default, &[1])?;

    let positions = match (keys.integers(), keys.dtype(), values.dtype()) {
        (Some(_), _, DType::String) => {
            let queries = b.cast(queries, DType::I64)?;
            return find(b, id, queries, default);
        }
        (_, DType::String, DType::I64) => return find(b, id, queries, default),
        (_, DType::String, _) => {
            let absent = Constant::from_integers(DType::I64, &[1], [values.count() as i64]);
            let absent = b.literal(absent);
            find(b, id, queries, absent)?
        }
        (Some(keys), ..) => search(b, &keys, queries)?,
        (None, dtype, _) => bail!("tables with keys of type {dtype} are not supported"),
    };

    // The position of an absent key is the one after the last value.
    let values = b.literal(values.clone());
    let values = b.concat(&[values, default], 0)?;
    b.gather(values, positions, 0)
}

/// Asks the builtin table, which holds the [`stored_entries`].
fn find(b: &mut Builder, id: ResourceId, queries: Value, default: Value) -> Result<Value> {
    let key_type = b.dtype(queries)?;
    let value_type = if key_type == DType::String {
        DType::I64
    } else {
        DType::String
    };

    let table = Op::Hashtable {
        id: id.as_u32() as i32,
        key_type,
        value_type,
    };
    let handle = b.emit(table, &[])?;
    b.emit(Op::HashtableFind, &[handle, queries, default])
}

/// The position of each query among `keys`, or their count if it is absent: an unrolled binary search.
pub(crate) fn search(b: &mut Builder, keys: &[i64], queries: Value) -> Result<Value> {
    let absent = keys.len() as i64;
    let mut entries: Vec<(i64, i64)> = keys.iter().copied().zip(0..).collect();
    entries.sort_unstable();

    // Repeating the last key up to a power of two keeps every probe in range.
    let size = keys.len().next_power_of_two();
    let last = entries.last().copied().unwrap_or((0, absent));
    entries.resize(size, last);
    let (sorted, positions): (Vec<i64>, Vec<i64>) = entries.into_iter().unzip();
    let sorted = b.literal(Constant::from_integers(b.dtype(queries)?, &[size], sorted));
    let positions = b.ints(&positions);

    let mut low = b.int(0);
    for step in (0..size.ilog2()).rev() {
        let middle = b.add(low, 1i64 << step)?;
        let probe = b.gather(sorted, middle, 0)?;
        let is_below = b.less(queries, probe)?;
        low = b.select(is_below, low, middle)?;
    }

    let nearest = b.gather(sorted, low, 0)?;
    let position = b.gather(positions, low, 0)?;
    let is_found = b.equal(nearest, queries)?;
    b.select(is_found, position, absent)
}
