//! Sparse weights, which are made dense as a file is loaded, and then run on the usual kernels.

use std::ops::Range;

use tflconv_schema::model::{Encoding, Model};

use crate::buffer::Buffer;
use crate::error::{Result, ensure, error};
use crate::tensor::Layout;
use crate::weights::Bytes;

const ALIGNMENT: usize = 64;

/// Zeros cost a sparse file nothing, so it may grow only by this factor,
const MAX_GROWTH: usize = 1 << 8;
/// or else to this size.
const LEAST_BUDGET: usize = 1 << 24;

/// Makes each sparse constant a dense one. Returns the file with their data appended, if there are any.
pub(crate) fn densify(
    file: Bytes,
    model: &mut Model,
    buffers: &mut Vec<Range<usize>>,
) -> Result<Bytes> {
    let stored = file.get();
    let budget = stored.len().saturating_mul(MAX_GROWTH).max(LEAST_BUDGET);
    let mut end = stored.len();

    // The places come first, so that the copy is allocated once.
    let mut pending = Vec::new();
    for tensor in model
        .subgraphs
        .iter_mut()
        .flat_map(|graph| &mut graph.tensors)
    {
        let (Encoding::Sparse(_), Some(width)) = (&tensor.encoding, tensor.dtype.size()) else {
            continue;
        };
        let start = end.next_multiple_of(ALIGNMENT);
        end = start + Layout::new(tensor.dtype, &tensor.shape)?.byte_count();
        ensure!(
            end <= budget.min(usize::MAX / 2),
            Unsupported,
            "tensor {:?} is too sparse to be made dense",
            tensor.name
        );
        pending.push((tensor, width, start..end));
    }
    if pending.is_empty() {
        return Ok(file);
    }

    let mut bytes = Buffer::zeroed(end)?;
    bytes[..stored.len()].copy_from_slice(stored);
    for (tensor, width, place) in pending {
        let Encoding::Sparse(sparsity) = std::mem::take(&mut tensor.encoding) else {
            unreachable!("only these are pending")
        };
        let elements = match tensor.buffer {
            Some(buffer) => &stored[buffers[buffer].clone()],
            None => &[],
        };
        let dense = sparsity
            .densify(&tensor.shape, width, elements)
            .ok_or_else(|| {
                error!(
                    InvalidModel,
                    "the sparse encoding of tensor {:?} is damaged", tensor.name
                )
            })?;

        bytes[place.clone()].copy_from_slice(&dense);
        tensor.buffer = Some(buffers.len());
        buffers.push(place);
    }
    Ok(Bytes::Copied(bytes))
}
