//! One array: a magic string, a header that is a Python dictionary, and the elements.

use std::borrow::Cow;
use std::io::Read;

use tflconv_runtime::{DType, Tensor, TensorView};
use tflconv_schema::Op;

use super::{Error, Result, apply, cast};

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// Strings may be empty, so that no length of file bounds their number.
const MAX_STRINGS: usize = 1 << 24;

/// NumPy's code for each type that it shares with us.
const CODES: [(&str, DType); 14] = {
    use DType::*;
    [
        ("b1", Bool),
        ("i1", I8),
        ("i2", I16),
        ("i4", I32),
        ("i8", I64),
        ("u1", U8),
        ("u2", U16),
        ("u4", U32),
        ("u8", U64),
        ("f2", F16),
        ("f4", F32),
        ("f8", F64),
        ("c8", C64),
        ("c16", C128),
    ]
};

struct Header {
    /// Such as `f4`, or `U7` for up to seven characters.
    code: String,
    is_big_endian: bool,
    is_column_major: bool,
    shape: Vec<usize>,
}

fn refused(reason: &str) -> Error {
    Error::Refused(reason.into())
}

/// Grows with the data that is there, whatever size a damaged header claims.
fn take(input: &mut dyn Read, size: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(size as u64).read_to_end(&mut bytes)?;
    if bytes.len() == size {
        Ok(bytes)
    } else {
        Err(refused("it is cut short"))
    }
}

impl Header {
    fn read(input: &mut dyn Read) -> Result<Self> {
        let length_size = match take(input, MAGIC.len() + 2)?.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some([2 | 3, _]) => 4,
            _ => return Err(refused("it is not in a known version of the .npy format")),
        };

        let length = take(input, length_size)?
            .iter()
            .rev()
            .fold(0, |length, &byte| length << 8 | usize::from(byte));

        // Writers differ in their quotes and spaces.
        let text = String::from_utf8_lossy(&take(input, length)?)
            .replace('"', "'")
            .replace(' ', "");
        Self::parse(&text).ok_or_else(|| refused("its header does not describe a plain array"))
    }

    fn parse(text: &str) -> Option<Self> {
        let between = |start: &str, end: char| Some(text.split_once(start)?.1.split_once(end)?.0);
        let (order, code) = between("'descr':'", '\'')?.split_at_checked(1)?;
        let sizes = between("'shape':(", ')')?.split_terminator(',');

        let is_big_endian = match order {
            ">" => true,
            "<" | "|" | "=" => false,
            _ => return None,
        };
        let is_column_major = match text
            .split_once("'fortran_order':")?
            .1
            .split([',', '}'])
            .next()?
        {
            "True" => true,
            "False" => false,
            _ => return None,
        };

        Some(Self {
            code: code.into(),
            is_big_endian,
            is_column_major,
            // Python 2 wrote long integers with a suffix.
            shape: sizes
                .map(|size| size.trim_end_matches('L').parse().ok())
                .collect::<Option<_>>()?,
        })
    }

    /// Reads elements of `size` bytes, whose words of `word` bytes are made little-endian.
    fn elements(&self, input: &mut dyn Read, size: usize, word: usize) -> Result<Vec<u8>> {
        let mut bytes = take(input, self.count().saturating_mul(size))?;
        if self.is_big_endian {
            for word in bytes.chunks_exact_mut(word) {
                word.reverse();
            }
        }
        Ok(bytes)
    }

    fn count(&self) -> usize {
        self.shape
            .iter()
            .fold(1, |count, &size| count.saturating_mul(size))
    }

    /// Strings are padded with zeros to one width. Unicode ones are UTF-32, and become UTF-8.
    fn strings(&self, input: &mut dyn Read, width: usize, is_unicode: bool) -> Result<Tensor> {
        if self.count() > MAX_STRINGS {
            return Err(refused("it exceeds the limit of 2^24 strings"));
        }

        let unit = if is_unicode { 4 } else { 1 };
        let bytes = self.elements(input, width.saturating_mul(unit), unit)?;

        let size = width.saturating_mul(unit);
        let mut strings = Vec::new();
        for index in 0..self.count() {
            let padded = &bytes[index * size..][..size];
            let mut text = if is_unicode {
                utf8_of(padded)?
            } else {
                padded.to_vec()
            };
            while text.last() == Some(&0) {
                text.pop();
            }
            strings.push(text);
        }
        Ok(Tensor::from_strings(&self.shape, &strings)?)
    }
}

fn utf8_of(utf32: &[u8]) -> Result<Vec<u8>> {
    let codes = utf32.as_chunks().0.iter();
    let text: Option<String> = codes
        .map(|&code| char::from_u32(u32::from_le_bytes(code)))
        .collect();
    Ok(text
        .ok_or_else(|| refused("a string is not Unicode"))?
        .into())
}

pub fn read(input: &mut dyn Read) -> Result<Tensor> {
    let mut header = Header::read(input)?;

    // Such an array is read as its own transpose, and turned around at the end.
    if header.is_column_major {
        header.shape.reverse();
    }

    let code = &header.code;
    let array = if let Some(&(_, dtype)) = CODES.iter().find(|(known, _)| known == code) {
        let size = dtype.size().expect("numbers have a size");
        let bytes = header.elements(
            input,
            size,
            if dtype.is_complex() { size / 2 } else { size },
        )?;
        Tensor::from_bytes(dtype, &header.shape, &bytes)?
    } else if let Some(Ok(width)) = code.strip_prefix(['S', 'U']).map(str::parse) {
        header.strings(input, width, code.starts_with('U'))?
    } else {
        return Err(Error::Refused(format!(
            "its type {code:?} is not a number, a boolean or a string"
        )));
    };

    if !header.is_column_major {
        return Ok(array);
    }
    let order: Vec<i32> = (0..header.shape.len() as i32).rev().collect();
    apply(
        &Op::Transpose,
        &[array.view(), TensorView::new(&[order.len()], &order)?],
    )
}

/// The header and the elements of an array's file.
pub fn encode(array: TensorView<'_>) -> Result<(Vec<u8>, Cow<'_, [u8]>)> {
    if let Some((code, _)) = CODES.iter().find(|(_, dtype)| *dtype == array.dtype()) {
        return Ok((header(code, array.shape()), array.bytes().into()));
    }
    let Ok(strings) = array.strings() else {
        // NumPy has no bfloat16.
        return Ok((
            header("f4", array.shape()),
            cast(array, DType::F32)?.bytes().to_vec().into(),
        ));
    };

    let width = strings.iter().map(|text| text.len()).fold(1, usize::max);
    let mut padded = Vec::new();
    padded
        .try_reserve(width.saturating_mul(strings.len()))
        .map_err(|_| refused("the strings are too large"))?;
    for text in strings {
        padded.extend(text.iter().chain(&vec![0; width - text.len()]));
    }
    Ok((header(&format!("S{width}"), array.shape()), padded.into()))
}

fn header(code: &str, shape: &[usize]) -> Vec<u8> {
    const PREFIX: usize = MAGIC.len() + 4;
    let sizes: String = shape.iter().map(|size| format!("{size},")).collect();
    let text = format!("{{'descr': '<{code}', 'fortran_order': False, 'shape': ({sizes})}}");

    // The format wants the elements to start at a multiple of 64.
    let length = (PREFIX + text.len() + 1).next_multiple_of(64) - PREFIX;
    [
        MAGIC,
        &[1, 0],
        &(length as u16).to_le_bytes(),
        format!("{text:0$}\n", length - 1).as_bytes(),
    ]
    .concat()
}
