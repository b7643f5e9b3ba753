//! Reads a file into a [`Model`], leaving the constants where they are.

use std::ops::Range;

use planus::{ReadAsRoot, Vector};

use crate::builtins::name_of_unsupported;
use crate::model::{Model, Operator, QuantParams, Signature, Subgraph, Tensor};
use crate::{DType, Op, verify, wire};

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
    verify::verify(bytes).map_err(|error| {
        FormatError::Damaged(
            error
                .to_string()
                .lines()
                .next()
                .unwrap_or_default()
                .to_owned(),
        )
    })?;
    let file = wire::ModelRef::read_as_root(bytes)?;
    if file.version()? != 3 {
        return Err(FormatError::Unsupported(format!(
            "format version {}",
            file.version()?
        )));
    }
    let buffers = file
        .buffers()?
        .iter()
        .map(|buffer| locate(buffer?, bytes))
        .collect::<Result<Vec<_>>>()?;
    let codes = file
        .operator_codes()?
        .iter()
        .collect::<planus::Result<Vec<_>>>()?;
    let subgraphs = file
        .subgraphs()?
        .iter()
        .map(|graph| subgraph(graph?, &codes, &buffers));
    let subgraphs = subgraphs.collect::<Result<Vec<_>>>()?;
    let signatures = file
        .signatures()?
        .iter()
        .map(|entry| signature(entry?, &subgraphs))
        .collect::<Result<_>>()?;
    Ok((
        Model {
            subgraphs,
            signatures,
        },
        buffers,
    ))
}

fn index(value: impl Into<i64>, count: usize, what: &str) -> Result<usize> {
    let value = value.into();
    let index = usize::try_from(value).ok().filter(|&index| index < count);
    index.ok_or_else(|| {
        FormatError::Damaged(format!("it refers to {what} {value}, but has {count}"))
    })
}

fn tensor_indices(values: Option<Vector<i32>>, count: usize) -> Result<Vec<usize>> {
    values
        .into_iter()
        .flatten()
        .map(|value| index(value, count, "tensor"))
        .collect()
}

fn locate(buffer: wire::BufferRef, file: &[u8]) -> Result<Range<usize>> {
    if let Some(data) = buffer.data()?.filter(|data| !data.is_empty()) {
        let start = data.as_ptr().addr() - file.as_ptr().addr();
        return Ok(start..start + data.len());
    }
    let (offset, size) = (buffer.offset()?, buffer.size()?);
    match offset.checked_add(size) {
        _ if offset <= 1 => Ok(0..0),
        Some(end) if end <= file.len() as u64 => Ok(offset as usize..end as usize),
        _ => Err(FormatError::Damaged("a buffer lies beyond its end".into())),
    }
}

fn subgraph(
    graph: wire::SubgraphRef,
    codes: &[wire::OperatorCodeRef],
    buffers: &[Range<usize>],
) -> Result<Subgraph> {
    let tensors = graph
        .tensors()?
        .into_iter()
        .flatten()
        .map(|entry| tensor(entry?, buffers));
    let tensors = tensors.collect::<Result<Vec<_>>>()?;
    let operators = graph
        .operators()?
        .into_iter()
        .flatten()
        .map(|entry| operator(entry?, codes, &tensors));
    Ok(Subgraph {
        name: graph.name()?.unwrap_or_default().into(),
        inputs: tensor_indices(graph.inputs()?, tensors.len())?,
        outputs: tensor_indices(graph.outputs()?, tensors.len())?,
        operators: operators.collect::<Result<_>>()?,
        tensors,
    })
}

fn tensor(tensor: wire::TensorRef, buffers: &[Range<usize>]) -> Result<Tensor> {
    let name = tensor.name()?.unwrap_or_default();
    let unsupported = |what: &str| FormatError::Unsupported(format!("{what} of tensor {name:?}"));
    if tensor.sparsity()?.is_some() {
        return Err(unsupported("the sparse encoding"));
    }
    if tensor.external_buffer()? != 0 {
        return Err(unsupported("the separate data file"));
    }
    let shape = tensor
        .shape()?
        .into_iter()
        .flatten()
        .map(usize::try_from)
        .collect::<std::result::Result<Vec<_>, _>>();
    let shape =
        shape.map_err(|_| FormatError::Damaged(format!("tensor {name:?} has a negative size")))?;
    let open: Vec<bool> = tensor
        .shape_signature()?
        .into_iter()
        .flatten()
        .map(|size| size < 0)
        .collect();
    let buffer = match tensor.buffer()? {
        0 => None,
        buffer => Some(index(buffer, buffers.len(), "buffer")?)
            .filter(|&buffer| !buffers[buffer].is_empty()),
    };
    let quantization = match tensor.quantization()? {
        Some(table) if table.details()?.is_some() => {
            return Err(unsupported("the kind of quantization"));
        }
        Some(table) => quantization(table)?,
        None => None,
    };
    Ok(Tensor {
        name: name.into(),
        dtype: tensor
            .dtype()
            .map_err(|_| unsupported("the element type"))?,
        open: if open.len() == shape.len() && open.contains(&true) {
            open
        } else {
            Vec::new()
        },
        shape,
        has_rank: tensor.has_rank()?,
        buffer,
        quantization,
        is_variable: tensor.is_variable()?,
    })
}

fn quantization(table: wire::QuantizationRef) -> Result<Option<QuantParams>> {
    let scales: Vec<f32> = table.scales()?.into_iter().flatten().collect();
    let zero_points = table.zero_points()?.into_iter().flatten().collect();
    let axis = index(table.axis()?, usize::MAX, "axis")?;
    Ok((!scales.is_empty()).then_some(QuantParams {
        scales,
        zero_points,
        axis,
    }))
}

fn operator(
    operator: wire::OperatorRef,
    codes: &[wire::OperatorCodeRef],
    tensors: &[Tensor],
) -> Result<Operator> {
    const CUSTOM: i32 = 32;
    let entry = codes[index(operator.code_index()?, codes.len(), "operator code")?];
    let code = entry.code()?.max(entry.short_code()?.into());
    if code == CUSTOM {
        let name = entry.custom_name()?.unwrap_or_default();
        return Err(FormatError::Unsupported(format!(
            "the custom operator {name:?}"
        )));
    }
    let outputs = tensor_indices(operator.outputs()?, tensors.len())?;
    let result_type = outputs
        .first()
        .map_or(DType::F32, |&output| tensors[output].dtype);
    let options = operator.options()?;
    let op = Op::from_wire(code, options, result_type)?.ok_or_else(|| {
        if let Some(name) = Op::name_of(code) {
            return FormatError::Unsupported(format!(
                "{name}, which TFLCONV_OPERATORS left out of this build,"
            ));
        }
        let name = name_of_unsupported(code).unwrap_or("from a later release");
        FormatError::Unsupported(format!("the operator {name} (code {code})"))
    })?;
    let inputs = operator.inputs()?.into_iter().flatten();
    let inputs = inputs.map(|input| {
        (input != -1)
            .then(|| index(input, tensors.len(), "tensor"))
            .transpose()
    });
    let legacy_shape = match options {
        Some(wire::OptionsRef::Reshape(options)) => Some(options.shape()?.iter().collect()),
        _ => None,
    };
    let intermediates = tensor_indices(operator.intermediates()?, tensors.len())?;
    Ok(Operator {
        op,
        inputs: inputs.collect::<Result<_>>()?,
        outputs,
        intermediates,
        legacy_shape,
    })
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
        inputs: signature
            .inputs()?
            .into_iter()
            .flatten()
            .map(named)
            .collect::<Result<_>>()?,
        outputs: signature
            .outputs()?
            .into_iter()
            .flatten()
            .map(named)
            .collect::<Result<_>>()?,
    })
}
