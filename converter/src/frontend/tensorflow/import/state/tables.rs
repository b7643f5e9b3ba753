//! The entries of static hash tables, from constants or from a vocabulary file.

use std::path::Path;

use rustc_hash::FxHashMap;
use tflconv_schema::DType;

use crate::error::{Result, bail, ensure};
use crate::frontend::tensorflow::import::source;
use crate::ir::{Attr, Constant, SourceOp};

/// Column numbers with a meaning of their own.
const WHOLE_LINE: i64 = -2;
const LINE_NUMBER: i64 = -1;

fn elements(constant: &Constant) -> Vec<Vec<u8>> {
    match (constant.strings(), constant.dtype().size()) {
        (Some(strings), _) => strings.into_iter().map(<[u8]>::to_vec).collect(),
        (None, size) => constant
            .bytes()
            .chunks(size.unwrap_or(1))
            .map(<[u8]>::to_vec)
            .collect(),
    }
}

fn vector(dtype: DType, elements: &[&[u8]]) -> Result<Constant> {
    match dtype {
        DType::String => Constant::from_strings(&[elements.len()], elements),
        _ => Constant::from_bytes(dtype, &[elements.len()], elements.concat()),
    }
}

/// Vectors of keys and values with each key once. TensorFlow lets a key repeat with the same value.
pub(crate) fn distinct(keys: &Constant, values: &Constant) -> Result<(Constant, Constant)> {
    const MAX_ENTRIES: usize = 1 << 24;
    ensure!(
        keys.count() == values.count(),
        "it has {} keys and {} values",
        keys.count(),
        values.count()
    );
    ensure!(
        keys.count() <= MAX_ENTRIES,
        "it exceeds the limit of {MAX_ENTRIES} entries"
    );
    // Keys that are all alike take no room in the file, and need not be listed.
    if let (1.., Some(key), Some(value)) = (keys.count(), keys.splat(), values.splat()) {
        return Ok((key.reshaped(&[1]), value.reshaped(&[1])));
    }
    let all_keys = elements(keys);
    let all_values = elements(values);
    let mut seen = FxHashMap::default();
    let mut kept_keys = Vec::new();
    let mut kept_values = Vec::new();
    for (key, value) in all_keys.iter().zip(&all_values) {
        match seen.insert(key, value) {
            Some(earlier) => ensure!(earlier == value, "a key has two different values"),
            None => {
                kept_keys.push(&key[..]);
                kept_values.push(&value[..]);
            }
        }
    }
    Ok((
        vector(keys.dtype(), &kept_keys)?,
        vector(values.dtype(), &kept_values)?,
    ))
}

/// What `InitializeTableFromTextFileV2` reads.
pub(super) fn from_text_file(
    op: &SourceOp,
    path: &Path,
    types: [DType; 2],
) -> Result<(Constant, Constant)> {
    let integer = |key, default: Option<i64>| match (op.attr(key), default) {
        (Some(&Attr::Int(value)), _) | (None, Some(value)) => Ok(value),
        _ => bail!("the attribute {key} is missing, or is not an integer"),
    };
    let offset = integer("offset", Some(0))?;
    let delimiter = match op.attr("delimiter") {
        Some(Attr::Text(text)) if text.len() == 1 => text[0],
        Some(_) => bail!("the delimiter is not one byte"),
        None => b'\t',
    };
    let text = source::map(path)?;
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let lines = lines.map(|line| {
        line.iter()
            .copied()
            .filter(|byte| !b"\r\n".contains(byte))
            .collect()
    });
    let size = usize::try_from(integer("vocab_size", Some(-1))?).ok();
    let lines: Vec<Vec<u8>> = lines.take(size.unwrap_or(usize::MAX)).collect();
    ensure!(
        size.is_none_or(|size| size == lines.len()),
        "{} has only {} lines",
        path.display(),
        lines.len()
    );

    let column = |key, dtype| {
        let index = integer(key, None)?;
        let mut cells = Vec::new();
        for (number, line) in lines.iter().enumerate() {
            let cell = match index {
                _ if line.is_empty() => None,
                WHOLE_LINE => Some(line.clone()),
                LINE_NUMBER => Some((number as i64).wrapping_add(offset).to_string().into()),
                index => line
                    .split(|&byte| byte == delimiter)
                    .nth(index as usize)
                    .map(<[u8]>::to_vec),
            };
            let added = if index == LINE_NUMBER { 0 } else { offset };
            let Some(cell) = cell.and_then(|cell| parse(cell, dtype, added)) else {
                bail!(
                    "line {} of {} has no {dtype} in the expected column",
                    number + 1,
                    path.display()
                )
            };
            cells.push(cell);
        }
        vector(dtype, &cells.iter().map(Vec::as_slice).collect::<Vec<_>>())
    };
    distinct(
        &column("key_index", types[0])?,
        &column("value_index", types[1])?,
    )
}

/// The bytes of an element, from its text. TensorFlow adds `offset` to an `int32`, and to no other type.
fn parse(cell: Vec<u8>, dtype: DType, offset: i64) -> Option<Vec<u8>> {
    let text = || str::from_utf8(cell.trim_ascii()).ok();
    Some(match dtype {
        DType::String => cell,
        DType::I32 => text()?
            .parse::<i32>()
            .ok()?
            .wrapping_add(offset as i32)
            .to_le_bytes()
            .into(),
        DType::I64 => text()?.parse::<i64>().ok()?.to_le_bytes().into(),
        DType::F32 => text()?.parse::<f32>().ok()?.to_le_bytes().into(),
        DType::F64 => text()?.parse::<f64>().ok()?.to_le_bytes().into(),
        _ => return None,
    })
}
