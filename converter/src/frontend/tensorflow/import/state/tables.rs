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

/// The bytes of each element.
fn elements(constant: &Constant) -> Vec<Vec<u8>> {
    if let Some(strings) = constant.strings() {
        return strings.into_iter().map(<[u8]>::to_vec).collect();
    }
    let size = constant.dtype().size().unwrap_or(1);
    constant.bytes().chunks(size).map(<[u8]>::to_vec).collect()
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
    [key_type, value_type]: [DType; 2],
) -> Result<(Constant, Constant)> {
    let delimiter = match op.attr("delimiter") {
        Some(Attr::Text(text)) if text.len() == 1 => text[0],
        Some(_) => bail!("the delimiter is not one byte"),
        None => b'\t',
    };
    let size = usize::try_from(integer_attr(op, "vocab_size", Some(-1))?).ok();
    let file = TextFile {
        path,
        lines: read_lines(path, size)?,
        delimiter,
        offset: integer_attr(op, "offset", Some(0))?,
    };

    let keys = file.column(integer_attr(op, "key_index", None)?, key_type)?;
    let values = file.column(integer_attr(op, "value_index", None)?, value_type)?;
    distinct(&keys, &values)
}

fn integer_attr(op: &SourceOp, key: &str, default: Option<i64>) -> Result<i64> {
    match (op.attr(key), default) {
        (Some(&Attr::Int(value)), _) | (None, Some(value)) => Ok(value),
        _ => bail!("the attribute {key} is missing, or is not an integer"),
    }
}

/// The first `count` lines, or all. As in TensorFlow, they are bytes, less every carriage return.
fn read_lines(path: &Path, count: Option<usize>) -> Result<Vec<Vec<u8>>> {
    let text = source::map(path)?;
    // TensorFlow fails on an empty file and on an empty line, whichever column it reads.
    ensure!(!text.is_empty(), "{} is empty", path.display());

    let mut lines = Vec::new();
    for line in text
        .split_inclusive(|&byte| byte == b'\n')
        .take(count.unwrap_or(usize::MAX))
    {
        let mut line = line.to_vec();
        line.retain(|byte| !b"\r\n".contains(byte));
        ensure!(
            !line.is_empty(),
            "line {} of {} is empty",
            lines.len() + 1,
            path.display()
        );
        lines.push(line);
    }

    ensure!(
        count.is_none_or(|count| count == lines.len()),
        "{} has only {} lines",
        path.display(),
        lines.len()
    );
    Ok(lines)
}

struct TextFile<'a> {
    path: &'a Path,
    lines: Vec<Vec<u8>>,
    delimiter: u8,
    /// Added to line numbers, and to `int32` cells.
    offset: i64,
}

impl TextFile<'_> {
    fn column(&self, index: i64, dtype: DType) -> Result<Constant> {
        let mut cells = Vec::new();
        for number in 0..self.lines.len() {
            let Some(cell) = self.cell(number, index, dtype) else {
                bail!(
                    "line {} of {} has no {dtype} in the expected column",
                    number + 1,
                    self.path.display()
                )
            };
            cells.push(cell);
        }
        vector(dtype, &cells.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }

    fn cell(&self, number: usize, index: i64, dtype: DType) -> Option<Vec<u8>> {
        let line = &self.lines[number];
        match index {
            WHOLE_LINE => parse(line.clone(), dtype, self.offset),
            LINE_NUMBER => {
                let number = (number as i64).wrapping_add(self.offset);
                parse(number.to_string().into(), dtype, 0)
            }
            _ => {
                let mut cells = line.split(|&byte| byte == self.delimiter);
                parse(cells.nth(index as usize)?.to_vec(), dtype, self.offset)
            }
        }
    }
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
