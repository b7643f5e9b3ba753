//! A model as LiteRT's interfaces show it, for the C and Python bindings. This is not a stable interface.
//!
//! Those interfaces number tensors, list them in the order of their subgraph, and know the shapes of outputs
//! before a run. The interpreter needs none of that.

mod forecast;

use tflconv_schema::model::{self as graph, Tensor};
use tflconv_schema::{DType, TensorType};

pub use forecast::{Cause, Forecast, declared_type};

use crate::error::{Result, ensure, error};
use crate::{Canceller, Model, TensorInfo, TensorView};

/// An input or an output of a signature.
#[derive(Clone, Debug)]
pub struct End {
    /// Its name in the signature.
    pub key: String,
    /// Its number in its subgraph.
    pub index: usize,
    /// What the file says of it.
    pub tensor: Tensor,
}

impl End {
    /// The declared sizes, with -1 for an open one.
    pub fn shape_signature(&self) -> Vec<i32> {
        let is_open = |axis: usize| self.tensor.open.get(axis) == Some(&true);
        let sizes = self.tensor.shape.iter().enumerate();
        sizes
            .map(|(axis, &size)| if is_open(axis) { -1 } else { size as i32 })
            .collect()
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.tensor.dtype
    }
}

/// A signature, with its ends in the order of its subgraph.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The signature's name.
    pub key: String,
    /// LiteRT runs subgraph 0 when no signature is named.
    pub subgraph: usize,
    /// What must be set before it runs.
    pub inputs: Vec<End>,
    /// What it computes.
    pub outputs: Vec<End>,
}

/// The signatures, in the order of the file.
pub fn entries(model: &Model) -> Vec<Entry> {
    let file = &model.0.graph;
    let entry = |(signature, described): (&graph::Signature, &crate::Signature)| {
        let subgraph = &file.subgraphs[signature.subgraph];
        let ends = |ends: &[(String, usize)], infos: &[TensorInfo], order: &[usize]| {
            let end = |(&(_, index), info): (&(String, usize), &TensorInfo)| End {
                key: info.name.clone(),
                index,
                tensor: subgraph.tensors[index].clone(),
            };
            let mut ends: Vec<End> = ends.iter().zip(infos).map(end).collect();
            if !ends.iter().map(|end| end.index).eq(order.iter().copied()) {
                ends.sort_by_cached_key(|end| order.iter().position(|&index| index == end.index));
            }
            ends
        };
        Entry {
            key: signature.key.clone(),
            subgraph: signature.subgraph,
            inputs: ends(&signature.inputs, &described.inputs, &subgraph.inputs),
            outputs: ends(&signature.outputs, &described.outputs, &subgraph.outputs),
        }
    };
    file.signatures
        .iter()
        .zip(model.signatures())
        .map(entry)
        .collect()
}

/// The position of the signature that runs when none is named.
pub fn primary(entries: &[Entry]) -> Result<usize> {
    let position = entries.iter().position(|entry| entry.subgraph == 0);
    position.ok_or_else(|| error!(Unsupported, "no signature leads to the first subgraph"))
}

/// The shapes that the outputs will have for inputs of the given shapes. A size that only the run can tell is
/// the one that the file declares.
pub fn output_shapes(
    model: &Model,
    entry: &Entry,
    input_shapes: &[Vec<usize>],
) -> Result<Vec<Vec<usize>>> {
    ensure!(
        input_shapes.len() == entry.inputs.len(),
        InvalidInput,
        "each input needs a shape"
    );
    let loaded = &*model.0;
    let subgraph = &model.0.graph.subgraphs[entry.subgraph];
    let inputs = subgraph.inputs.iter().map(|&index| {
        let given = entry
            .inputs
            .iter()
            .zip(input_shapes)
            .find(|(end, _)| end.index == index);
        let tensor = &subgraph.tensors[index];
        TensorType::fixed(
            tensor.dtype,
            given.map_or(&tensor.shape, |(_, shape)| shape),
        )
    });
    let types = Forecast::new(&loaded.graph, &loaded.buffers, loaded.file())
        .enter(entry.subgraph, inputs.collect());
    let shape = |end: &End| {
        let position = subgraph
            .outputs
            .iter()
            .position(|&index| index == end.index)?;
        let dims = types.get(position)?.shape.as_ref()?;
        let declared = |axis: usize| end.tensor.shape.get(axis).copied().unwrap_or(1);
        let sizes = dims
            .iter()
            .enumerate()
            .map(|(axis, dim)| dim.known().map_or(declared(axis), |size| size as usize));
        Some(sizes.collect())
    };
    Ok(entry
        .outputs
        .iter()
        .map(|end| shape(end).unwrap_or_else(|| end.tensor.shape.clone()))
        .collect())
}

/// A tensor of any type over the caller's bytes, which need no alignment to be passed as an input.
pub fn view<'a>(dtype: DType, shape: &'a [usize], bytes: &'a [u8]) -> Result<TensorView<'a>> {
    TensorView::checked(dtype, shape, bytes)
}

/// Takes back a cancellation that no invocation has seen.
pub fn withdraw(canceller: &Canceller) {
    canceller
        .0
        .store(false, std::sync::atomic::Ordering::Relaxed);
}
