//! 4-bit weights, which are unpacked to bytes as a file is loaded, and then run on the kernels for those.

use std::collections::BTreeMap;
use std::ops::Range;

use tflconv_schema::DType;
use tflconv_schema::model::{Encoding, Model};

use crate::buffer::Buffer;
use crate::error::Result;
use crate::weights::Bytes;

const ALIGNMENT: usize = 64;

/// Makes each quantized `i4` constant an `i8` one. Returns the file with their data appended, if there are any.
pub(crate) fn unpack(
    file: Bytes,
    model: &mut Model,
    buffers: &mut Vec<Range<usize>>,
) -> Result<Bytes> {
    // By the range of the packed data, which several buffers may name.
    let mut unpacked = BTreeMap::new();
    let mut end = file.get().len();
    for tensor in model
        .subgraphs
        .iter_mut()
        .flat_map(|graph| &mut graph.tensors)
    {
        let is_packed = tensor.dtype == DType::I4
            && tensor.quantization.is_some()
            && tensor.encoding == Encoding::Dense;
        let (true, Some(buffer)) = (is_packed, tensor.buffer) else {
            continue;
        };

        // Buffers that overlap could unpack to any size. What is left packed is refused later.
        let packed = buffers[buffer].clone();
        let key = (packed.start, packed.end);
        if !unpacked.contains_key(&key) && end + 2 * packed.len() > 4 * file.get().len() {
            continue;
        }

        tensor.dtype = DType::I8;
        tensor.buffer = Some(*unpacked.entry(key).or_insert_with(|| {
            let start = end.next_multiple_of(ALIGNMENT);
            end = start + 2 * packed.len();
            buffers.push(start..end);
            buffers.len() - 1
        }));
    }
    if unpacked.is_empty() {
        return Ok(file);
    }

    let file = file.get();
    let mut bytes = Buffer::zeroed(end)?;
    bytes[..file.len()].copy_from_slice(file);
    for ((start, end), buffer) in unpacked {
        let (pairs, _) = bytes[buffers[buffer].clone()].as_chunks_mut();
        for (pair, &byte) in pairs.iter_mut().zip(&file[start..end]) {
            // The low bits come first. A signed shift extends the sign.
            *pair = [byte << 4, byte].map(|high| (high as i8 >> 4) as u8);
        }
    }
    Ok(Bytes::Copied(bytes))
}
