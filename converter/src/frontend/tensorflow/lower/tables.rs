//! Lookups in static tables. The builtin tables only map strings to `i64` and back; the rest is built on those.

use tflconv_schema::{DType, Op};

use super::one;
use crate::build::Builder;
use crate::error::{Result, bail, ensure};
use crate::ir::{Constant, Resource, ResourceId, ResourceKind, Value, Values};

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

pub(crate) fn lookup(
    b: &mut Builder,
    id: ResourceId,
    table: &Resource,
    operands: &[Value],
) -> Result<Values> {
    let (&[queries, default], (keys, values)) = (operands, entries(table)?) else {
        bail!("a lookup needs 3 inputs")
    };
    ensure!(
        b.dtype(queries)? == keys.dtype(),
        "the table {:?} has keys of type {}",
        table.name,
        keys.dtype()
    );
    let default = b.reshape(default, &[1])?;
    let absent = values.count() as i64;
    let find = |b: &mut Builder, queries, default, [key_type, value_type]: [DType; 2]| {
        let handle = b.emit(
            Op::Hashtable {
                id: id.as_u32() as i32,
                key_type,
                value_type,
            },
            &[],
        )?;
        b.emit(Op::HashtableFind, &[handle, queries, default])
    };
    let positions = match (keys.integers(), keys.dtype(), values.dtype()) {
        (Some(_), _, DType::String) => {
            let queries = b.cast(queries, DType::I64)?;
            return one(find(b, queries, default, [DType::I64, DType::String]));
        }
        (_, DType::String, DType::I64) => {
            return one(find(b, queries, default, [DType::String, DType::I64]));
        }
        (_, DType::String, _) => {
            let absent = b.literal(Constant::from_integers(DType::I64, &[1], [absent]));
            find(b, queries, absent, [DType::String, DType::I64])?
        }
        (Some(keys), ..) => search(b, &keys, queries)?,
        (None, dtype, _) => bail!("tables with keys of type {dtype} are not supported"),
    };
    let values = b.literal(values.clone());
    let values = b.concat(&[values, default], 0)?;
    one(b.gather(values, positions, 0))
}

/// The position of each query among `keys`, or their count if it is absent: an unrolled binary search.
fn search(b: &mut Builder, keys: &[i64], queries: Value) -> Result<Value> {
    let (dtype, count) = (b.dtype(queries)?, keys.len());
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by_key(|&position| keys[position]);
    // Repeating the last key up to a power of two keeps every probe in range.
    let size = count.next_power_of_two();
    let padded = (0..size).map(|rank| order.get(rank).or(order.last()).copied());
    let sorted = b.literal(Constant::from_integers(
        dtype,
        &[size],
        padded.clone().map(|at| at.map_or(0, |at| keys[at])),
    ));
    let positions = b.ints(
        &padded
            .map(|at| at.unwrap_or(count) as i64)
            .collect::<Vec<_>>(),
    );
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
    b.select(is_found, position, count as i64)
}
