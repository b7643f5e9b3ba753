//! Dense layers and tables read 4-bit weights where they lie. For any other operator, they are
//! unpacked to bytes as the file is loaded.

use std::collections::BTreeMap;
use std::ops::Range;

use tflconv_schema::model::{Encoding, Model, Subgraph};
use tflconv_schema::{DType, Op};

use crate::buffer::Buffer;
use crate::error::Result;
use crate::weights::Bytes;

const ALIGNMENT: usize = 64;

/// For each tensor, whether some reader has no kernel for it in 4 bits.
fn needs_bytes(graph: &Subgraph) -> Vec<bool> {
    let mut needs_bytes = vec![false; graph.tensors.len()];
    for operator in &graph.operators {
        let is_float = |&index: &usize| graph.tensors[index].dtype == DType::F32;
        let has_kernel = matches!(operator.op, Op::FullyConnected { .. } | Op::EmbeddingLookup)
            && operator.outputs.iter().all(is_float);

        for (position, &input) in operator.inputs.iter().enumerate() {
            if let Some(index) = input
                && let Some(params) = &graph.tensors[index].quantization
                && params.block.is_none()
            {
                let is_usual = params.axis == 0 && params.zero_points.iter().all(|&zero| zero == 0);
                needs_bytes[index] |= !(has_kernel && position == 1 && is_usual);
            }
        }
    }
    needs_bytes
}

/// Makes `i8` constants of those `i4` ones. Returns the file with their data appended, if there are any.
pub(crate) fn unpack(
    file: Bytes,
    model: &mut Model,
    buffers: &mut Vec<Range<usize>>,
) -> Result<Bytes> {
    // By the range of the packed data, which several buffers may name.
    let mut unpacked = BTreeMap::new();
    let mut end = file.get().len();
    let tensors = model.subgraphs.iter_mut().flat_map(|graph| {
        let needs_bytes = needs_bytes(graph);
        graph.tensors.iter_mut().zip(needs_bytes)
    });
    for (tensor, needs_bytes) in tensors {
        let is_packed = tensor.dtype == DType::I4 && tensor.encoding == Encoding::Dense;
        let (true, Some(buffer)) = (is_packed && needs_bytes, tensor.buffer) else {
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
