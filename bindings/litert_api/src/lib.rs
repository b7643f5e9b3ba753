//! A model as LiteRT's interfaces show it, for the C and Python bindings.
//!
//! Those interfaces number tensors, list them in the order of their subgraph, and know the shapes
//! of outputs before a run. The interpreter needs none of that.

mod shapes;

use std::ops::Range;

use tflconv_runtime::{Model, TensorInfo, TensorView};
use tflconv_schema::model::{self as file, Encoding, Tensor};
use tflconv_schema::{DType, Dim, Op, TensorType};

use shapes::Predictor;

/// An input or an output of a signature.
#[derive(Clone, Debug)]
pub struct SignatureTensor {
    /// Its name in the signature.
    pub key: String,
    /// Its number in its subgraph.
    pub index: usize,
    /// What the file says of it.
    pub tensor: Tensor,
}

impl SignatureTensor {
    /// The declared sizes, with -1 for an open one.
    pub fn shape_signature(&self) -> Vec<i32> {
        let size = |(axis, &size)| match self.tensor.open.get(axis) {
            Some(true) => -1,
            _ => size as i32,
        };
        self.tensor.shape.iter().enumerate().map(size).collect()
    }

    /// Whether `shape` differs from the declared one only in open sizes.
    pub fn admits(&self, shape: &[usize]) -> bool {
        let Some(dims) = self.tensor.declared_type().shape else {
            return true;
        };
        let fits =
            |(dim, &size): (&Dim, &usize)| dim.known().is_none_or(|fixed| fixed == size as i64);
        dims.len() == shape.len() && dims.iter().zip(shape).all(fits)
    }

    pub fn dtype(&self) -> DType {
        self.tensor.dtype
    }

    /// The predicted sizes, and the declared ones wherever only the run can tell.
    fn shape_given(&self, predicted: Option<&TensorType>) -> Vec<usize> {
        let Some(TensorType {
            shape: Some(dims), ..
        }) = predicted
        else {
            return self.tensor.shape.clone();
        };

        let sizes = dims
            .iter()
            .enumerate()
            .map(|(axis, dim)| match dim.known() {
                Some(size) => size as usize,
                None => self.tensor.shape.get(axis).copied().unwrap_or(1),
            });
        sizes.collect()
    }
}

/// A signature, with its tensors in the order of its subgraph.
#[derive(Clone, Debug)]
pub struct Signature {
    pub key: String,
    pub subgraph: usize,
    pub inputs: Vec<SignatureTensor>,
    pub outputs: Vec<SignatureTensor>,
}

/// The tables of a loaded model.
pub struct Graph {
    model: Model,
    file: file::Model,
    buffers: Vec<Range<usize>>,
}

impl Graph {
    pub fn new(model: &Model) -> Self {
        let (file, buffers) = tflconv_schema::read(model.bytes()).expect("the runtime has read it");
        Self {
            model: model.clone(),
            file,
            buffers,
        }
    }

    /// The signatures, in the order of the file.
    pub fn signatures(&self) -> Vec<Signature> {
        let indices = |named: &[(String, usize)]| named.iter().map(|&(_, index)| index).collect();

        let mut signatures = Vec::new();
        for (position, described) in self.model.signatures().iter().enumerate() {
            let (subgraph, inputs, outputs) = match self.file.signatures.get(position) {
                Some(declared) => (
                    declared.subgraph,
                    indices(&declared.inputs),
                    indices(&declared.outputs),
                ),
                // The runtime made this one up, for a file that declares none.
                None => {
                    let main = &self.file.subgraphs[0];
                    (0, main.inputs.clone(), main.outputs.clone())
                }
            };

            let graph = &self.file.subgraphs[subgraph];
            signatures.push(Signature {
                key: described.key.clone(),
                subgraph,
                inputs: in_order(&graph.inputs, &inputs, &described.inputs, &graph.tensors),
                outputs: in_order(&graph.outputs, &outputs, &described.outputs, &graph.tensors),
            });
        }
        signatures
    }

    /// The tensors of each subgraph.
    pub fn tensors(&self) -> impl ExactSizeIterator<Item = &[Tensor]> {
        self.file.subgraphs.iter().map(|graph| &graph.tensors[..])
    }

    /// The elements of a tensor, if the file stores each of them in whole bytes.
    pub fn constant(&self, subgraph: usize, index: usize) -> Option<TensorView<'_>> {
        let tensor = self.file.subgraphs.get(subgraph)?.tensors.get(index)?;
        if tensor.encoding != Encoding::Dense {
            return None;
        }

        // A buffer may be longer than its tensor.
        let mut bytes = &self.model.bytes()[self.buffers[tensor.buffer?].clone()];
        if let Some(width) = tensor.dtype.size() {
            bytes = bytes.get(..width * tensor.shape.iter().product::<usize>())?;
        }
        TensorView::from_bytes(tensor.dtype, &tensor.shape, bytes).ok()
    }

    /// Whether the time of a run may depend on more than the sizes of its inputs.
    pub fn has_control_flow(&self) -> bool {
        let mut operators = self
            .file
            .subgraphs
            .iter()
            .flat_map(|graph| &graph.operators);
        operators.any(|operator| matches!(operator.op, Op::While { .. } | Op::If { .. }))
    }

    /// The shapes that the outputs will have, given a shape for each of the signature's inputs.
    pub fn output_shapes(
        &self,
        signature: &Signature,
        input_shapes: &[Vec<usize>],
    ) -> Vec<Vec<usize>> {
        let subgraph = &self.file.subgraphs[signature.subgraph];
        let input_type = |&index: &usize| {
            let tensor = &subgraph.tensors[index];
            let mut given = signature.inputs.iter().zip(input_shapes);
            match given.find(|(input, _)| input.index == index) {
                Some((_, shape)) => TensorType::fixed(tensor.dtype, shape),
                None => TensorType::fixed(tensor.dtype, &tensor.shape),
            }
        };
        let inputs = subgraph.inputs.iter().map(input_type).collect();

        let predictor = Predictor::new(&self.file, &self.buffers, self.model.bytes());
        let types = predictor.outputs(signature.subgraph, inputs);

        let shape = |output: &SignatureTensor| {
            let position = subgraph
                .outputs
                .iter()
                .position(|&index| index == output.index);
            output.shape_given(position.and_then(|position| types.get(position)))
        };
        signature.outputs.iter().map(shape).collect()
    }
}

/// The tensors at `indices`, with the names of `infos`, sorted as their subgraph lists them.
fn in_order(
    order: &[usize],
    indices: &[usize],
    infos: &[TensorInfo],
    tensors: &[Tensor],
) -> Vec<SignatureTensor> {
    let describe = |(&index, info): (&usize, &TensorInfo)| SignatureTensor {
        key: info.name.clone(),
        index,
        tensor: tensors[index].clone(),
    };
    let mut sorted: Vec<_> = indices.iter().zip(infos).map(describe).collect();

    // Sorting would bring together the uses of a tensor that is listed twice.
    if indices != order {
        sorted.sort_by_cached_key(|tensor| order.iter().position(|&index| index == tensor.index));
    }
    sorted
}

/// The position of the signature that runs when none is named, which in LiteRT is subgraph 0.
pub fn primary(signatures: &[Signature]) -> Result<usize, &'static str> {
    let position = signatures
        .iter()
        .position(|signature| signature.subgraph == 0);
    position.ok_or("no signature leads to the first subgraph")
}
