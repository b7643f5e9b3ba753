//! Reads a file into a [`Model`], leaving the constants where they are.

use std::ops::Range;

use planus::{ReadAsRoot, Vector, VectorRead, vectors};

use crate::model::{Encoding, Foreign, Model, Operator, QuantParams, Signature, Subgraph, Tensor};
use crate::sparsity::{Level, Sparsity};
use crate::{DType, Op, blocks, verify, wire};

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("not a .tflite file: it lacks the identifier TFL3")]
    NotTflite,
    #[error("the file is damaged: {0}")]
    Damaged(String),
    #[error("{0} is not supported")]
    Unsupported(String),
}

impl From<planus::Error> for FormatError {
    #[cold]
    fn from(error: planus::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

type Result<T> = std::result::Result<T, FormatError>;

/// The model in `bytes`, and where in them each of its buffers lies.
pub fn read(bytes: &[u8]) -> Result<(Model, Vec<Range<usize>>)> {
    if bytes.get(4..8) != Some(b"TFL3") {
        return Err(FormatError::NotTflite);
    }
    if let Err(error) = verify::verify(bytes) {
        let first_line = error.to_string().lines().next().unwrap_or_default().into();
        return Err(FormatError::Damaged(first_line));
    }

    let file = wire::ModelRef::read_as_root(bytes)?;
    let version = file.version()?;
    if version != 3 {
        return Err(FormatError::Unsupported(format!(
            "format version {version}"
        )));
    }

    let mut buffers = Vec::new();
    for buffer in file.buffers()? {
        buffers.push(locate(buffer?, bytes)?);
    }
    let codes = file
        .operator_codes()?
        .iter()
        .collect::<planus::Result<Vec<_>>>()?;

    let mut model = Model::default();
    let mut blocks = blocks::Reader::new(bytes, &buffers);
    for graph in file.subgraphs()? {
        model
            .subgraphs
            .push(subgraph(graph?, &codes, &buffers, &mut blocks, bytes)?);
    }
    for entry in file.signatures()? {
        model.signatures.push(signature(entry?, &model.subgraphs)?);
    }
    for entry in elements(file.metadata()?) {
        let entry = entry?;
        let name = entry.name()?.unwrap_or_default().into();
        model
            .metadata
            .push((name, filled_buffer(entry.buffer()?, &buffers)?));
    }
    Ok((model, buffers))
}

/// An absent list is an empty one.
fn elements<'a, T: VectorRead<'a>>(list: Option<Vector<'a, T>>) -> vectors::Iter<'a, T> {
    list.unwrap_or(Vector::new_empty()).iter()
}

fn index(value: impl Into<i64>, count: usize, what: &str) -> Result<usize> {
    let value = value.into();
    match usize::try_from(value) {
        Ok(index) if index < count => Ok(index),
        _ => Err(FormatError::Damaged(format!(
            "it refers to {what} {value}, but has {count}"
        ))),
    }
}

fn tensor_indices(values: Option<Vector<i32>>, count: usize) -> Result<Vec<usize>> {
    elements(values)
        .map(|value| index(value, count, "tensor"))
        .collect()
}

fn sizes(values: impl IntoIterator<Item = i32>) -> Result<Vec<usize>> {
    let size = |value: i32| {
        usize::try_from(value)
            .map_err(|_| FormatError::Damaged(format!("a tensor has the negative size {value}")))
    };
    values.into_iter().map(size).collect()
}

/// `None` for a buffer without data.
fn filled_buffer(buffer: u32, buffers: &[Range<usize>]) -> Result<Option<usize>> {
    if buffer == 0 {
        return Ok(None);
    }
    let buffer = index(buffer, buffers.len(), "buffer")?;
    Ok(if buffers[buffer].is_empty() {
        None
    } else {
        Some(buffer)
    })
}

fn locate(buffer: wire::BufferRef, file: &[u8]) -> Result<Range<usize>> {
    if let Some(data @ [_, ..]) = buffer.data()? {
        let start = data.as_ptr().addr() - file.as_ptr().addr();
        return Ok(start..start + data.len());
    }

    placed_by_offset(buffer.offset()?, buffer.size()?, file)
}

/// Where data lies that follows the FlatBuffer.
fn placed_by_offset(offset: u64, size: u64, file: &[u8]) -> Result<Range<usize>> {
    // An offset of 1 is the placeholder that writers leave where there is no data.
    if offset <= 1 {
        return Ok(0..0);
    }

    match offset.checked_add(size) {
        Some(end) if end <= file.len() as u64 => Ok(offset as usize..end as usize),
        _ => Err(FormatError::Damaged("a buffer lies beyond its end".into())),
    }
}

fn subgraph(
    graph: wire::SubgraphRef,
    codes: &[wire::OperatorCodeRef],
    buffers: &[Range<usize>],
    blocks: &mut blocks::Reader,
    file: &[u8],
) -> Result<Subgraph> {
    let mut tensors = Vec::new();
    for entry in elements(graph.tensors()?) {
        tensors.push(tensor(entry?, buffers)?);
    }

    // The scales of blocks are in another tensor, which may come later.
    for (index, entry) in elements(graph.tensors()?).enumerate() {
        if let Some(table) = entry?.quantization()?
            && let Some(details) = table.details()?
        {
            let mut params = None;
            if let wire::QuantizationDetailsRef::Blockwise(table) = details {
                params = blocks.params(&table.try_into()?, &tensors[index], &tensors);
            }
            if params.is_none() {
                tensors[index].encoding = Encoding::Unknown("the kind of quantization");
            }
            tensors[index].quantization = params;
        }
    }
    let mut operators = Vec::new();
    for entry in elements(graph.operators()?) {
        let entry = entry?;
        let operator = operator(entry, codes, &tensors, file)?;

        // Without its specification, the operator would give other numbers.
        if has_quantization_spec(entry)? {
            for &output in &operator.outputs {
                tensors[output].encoding = Encoding::Unknown("the kind of quantization");
            }
        }
        operators.push(operator);
    }

    Ok(Subgraph {
        name: graph.name()?.unwrap_or_default().into(),
        inputs: tensor_indices(graph.inputs()?, tensors.len())?,
        outputs: tensor_indices(graph.outputs()?, tensors.len())?,
        operators,
        tensors,
    })
}

fn tensor(tensor: wire::TensorRef, buffers: &[Range<usize>]) -> Result<Tensor> {
    let shape = sizes(elements(tensor.shape()?))?;
    let signature = elements(tensor.shape_signature()?);
    let mut open: Vec<bool> = signature.map(|size| size < 0).collect();
    if open.len() != shape.len() || !open.contains(&true) {
        open.clear();
    }

    Ok(Tensor {
        name: tensor.name()?.unwrap_or_default().into(),
        dtype: tensor.dtype().unwrap_or(DType::Variant),
        shape,
        open,
        has_rank: tensor.has_rank()?,
        buffer: filled_buffer(tensor.buffer()?, buffers)?,
        quantization: quant_params(tensor)?,
        is_variable: tensor.is_variable()?,
        encoding: encoding(tensor)?,
    })
}

fn quant_params(tensor: wire::TensorRef) -> Result<Option<QuantParams>> {
    let Some(table) = tensor.quantization()? else {
        return Ok(None);
    };
    let scales: Vec<f32> = elements(table.scales()?).collect();
    if scales.is_empty() {
        return Ok(None);
    }

    let zero_points = elements(table.zero_points()?).collect();
    let axis = index(table.axis()?, usize::MAX, "axis")?;
    Ok(Some(QuantParams {
        scales,
        zero_points,
        axis,
        block: None,
    }))
}

fn encoding(tensor: wire::TensorRef) -> Result<Encoding> {
    if tensor.dtype().is_err() {
        return Ok(Encoding::Unknown("the element type"));
    }
    if tensor.external_buffer()? != 0 {
        return Ok(Encoding::Unknown("the separate data file"));
    }

    let Some(table) = tensor.sparsity()? else {
        return Ok(Encoding::Dense);
    };

    let mut levels = Vec::new();
    for level in table.levels()? {
        let level = level?;
        levels.push(if level.is_compressed()? {
            Level::Compressed {
                starts: positions(level.starts()?)?,
                indices: positions(level.indices()?)?,
            }
        } else {
            Level::Dense {
                size: sizes([level.size()?])?[0],
            }
        });
    }
    Ok(Encoding::Sparse(Box::new(Sparsity {
        order: sizes(table.order()?)?,
        blocked_axes: sizes(table.blocked_axes()?)?,
        levels,
    })))
}

fn positions(list: Option<wire::PositionsRef>) -> Result<Vec<usize>> {
    Ok(match list {
        None => Vec::new(),
        Some(wire::PositionsRef::Words(list)) => sizes(list.values()?)?,
        Some(wire::PositionsRef::Shorts(list)) => list.values()?.iter().map(usize::from).collect(),
        Some(wire::PositionsRef::Bytes(list)) => {
            list.values()?.iter().map(|&byte| byte.into()).collect()
        }
    })
}

fn operator(
    operator: wire::OperatorRef,
    codes: &[wire::OperatorCodeRef],
    tensors: &[Tensor],
    file: &[u8],
) -> Result<Operator> {
    let mut inputs = Vec::new();
    for input in elements(operator.inputs()?) {
        inputs.push(match input {
            -1 => None,
            _ => Some(index(input, tensors.len(), "tensor")?),
        });
    }
    let outputs = tensor_indices(operator.outputs()?, tensors.len())?;

    let entry = codes[index(operator.code_index()?, codes.len(), "operator code")?];
    let code = entry.code()?.max(entry.short_code()?.into());
    let result_type = outputs
        .first()
        .map_or(DType::F32, |&output| tensors[output].dtype);
    let options = operator.options()?;
    let op = Op::from_wire(code, options, result_type)?.unwrap_or(Op::Foreign);

    let foreign = match op {
        Op::Foreign if code == op.code() => Some(Box::new(Foreign::Custom {
            name: entry.custom_name()?.unwrap_or_default().into(),
            version: entry.version()?,
            options: custom_options(operator, file)?.into(),
        })),
        Op::Foreign => Some(Box::new(Foreign::Builtin { code })),
        _ => None,
    };
    let legacy_shape = match options {
        Some(wire::OptionsRef::Reshape(options)) => Some(options.shape()?.iter().collect()),
        _ => None,
    };
    let intermediates = tensor_indices(operator.intermediates()?, tensors.len())?;
    Ok(Operator {
        op,
        inputs,
        outputs,
        intermediates,
        legacy_shape,
        foreign,
    })
}

fn custom_options<'a>(operator: wire::OperatorRef<'a>, file: &'a [u8]) -> Result<&'a [u8]> {
    if let Some(options) = operator.custom_options()? {
        return Ok(options);
    }
    let range = placed_by_offset(
        operator.custom_options_offset()?,
        operator.custom_options_size()?,
        file,
    )?;
    Ok(&file[range])
}

fn has_quantization_spec(operator: wire::OperatorRef) -> Result<bool> {
    let Some(wire::OptionsRef::FullyConnected(options)) = operator.options()? else {
        return Ok(false);
    };
    Ok(options
        .quantization_spec()?
        .is_some_and(|spec| !spec.is_empty()))
}

fn signature(signature: wire::SignatureRef, subgraphs: &[Subgraph]) -> Result<Signature> {
    let subgraph = index(signature.subgraph()?, subgraphs.len(), "subgraph")?;
    let named = |entry: planus::Result<wire::NamedTensorRef>| {
        let entry = entry?;
        let tensor = index(entry.tensor()?, subgraphs[subgraph].tensors.len(), "tensor")?;
        Ok((entry.name()?.unwrap_or_default().to_owned(), tensor))
    };

    Ok(Signature {
        key: signature.key()?.unwrap_or_default().into(),
        subgraph,
        inputs: elements(signature.inputs()?)
            .map(named)
            .collect::<Result<_>>()?,
        outputs: elements(signature.outputs()?)
            .map(named)
            .collect::<Result<_>>()?,
    })
}
