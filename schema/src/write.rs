//! Writes a [`Model`]: first the tables, then each buffer as it is produced.
//!
//! No FlatBuffers builder aligns a vector or streams it. So each buffer's data is a one-byte stand-in while
//! the tables are built, and its offset is then pointed past them.

use std::io::{self, Write};

use flatbuffers::{Verifier, VerifierOptions};

use crate::model::{Foreign, Model, Operator, Signature, Subgraph, Tensor};
use crate::verify::vtable_offset;
use crate::{blocks, wire};

/// The data of every buffer starts at a multiple of this.
pub const ALIGNMENT: u64 = 64;

/// The data behind the `buffer` indices of a model's tensors.
pub trait BufferSource {
    /// The size of each buffer, in bytes.
    fn sizes(&self) -> Vec<u64>;
    fn write(&self, index: usize, out: &mut dyn Write) -> io::Result<()>;
}

/// Returns the number of bytes written.
pub fn write(model: &Model, buffers: &dyn BufferSource, out: &mut dyn Write) -> io::Result<u64> {
    // FlatBuffers offsets have 31 bits.
    write_within(i32::MAX as u64, model, buffers, out)
}

/// Buffers are placed by file offset, not as vectors, if the file would exceed `limit`.
fn write_within(
    limit: u64,
    model: &Model,
    buffers: &dyn BufferSource,
    out: &mut dyn Write,
) -> io::Result<u64> {
    let operators = model.subgraphs.iter().flat_map(|graph| &graph.operators);
    if operators
        .filter_map(|operator| operator.foreign.as_deref())
        .any(|foreign| matches!(foreign, Foreign::Builtin { .. }))
    {
        return Err(io::Error::other(
            "a builtin without a row cannot be written",
        ));
    }

    let mut sizes = buffers.sizes();
    let given = sizes.len();
    let mut scales = blocks::Writer::after(given);
    let mut file = to_wire(model, &mut scales);
    sizes.extend(scales.buffers.iter().map(|bytes| bytes.len() as u64));
    file.buffers.extend(sizes.iter().map(|_| wire::Buffer {
        data: Some(vec![0]),
        offset: 0,
        size: 0,
    }));
    let mut tables = serialize(&file);
    let (mut starts, mut end) = place(tables.len(), &sizes);
    if end <= limit {
        repoint(&mut tables, &starts).map_err(io::Error::other)?;
    } else {
        // The tables have one length whatever the offsets are, so the second round is final.
        for _ in 0..2 {
            (starts, end) = place(tables.len(), &sizes);
            for (buffer, (&offset, &size)) in
                file.buffers[1..].iter_mut().zip(starts.iter().zip(&sizes))
            {
                *buffer = wire::Buffer {
                    data: None,
                    offset,
                    size,
                };
            }
            tables = serialize(&file);
        }
    }
    drop(file);

    out.write_all(&tables)?;
    let mut position = tables.len() as u64;
    for (index, (&start, &size)) in starts.iter().zip(&sizes).enumerate() {
        out.write_all(&[0; ALIGNMENT as usize][..(start - 4 - position) as usize])?;
        out.write_all(&(size as u32).to_le_bytes())?;
        match index.checked_sub(given) {
            None => buffers.write(index, out)?,
            Some(index) => out.write_all(&scales.buffers[index])?,
        }
        position = start + size;
    }
    out.write_all(&[0; TAIL as usize])?;
    Ok(end)
}

/// XNNPACK reads up to this many bytes beyond a tensor, which must not leave the mapped file.
const TAIL: u64 = 16;

/// Where each buffer starts, leaving room for its length before it, and where the file ends.
fn place(tables: usize, sizes: &[u64]) -> (Vec<u64>, u64) {
    let mut end = tables as u64;
    let starts = sizes.iter().map(|size| {
        let start = (end + 4).next_multiple_of(ALIGNMENT);
        end = start + size;
        start
    });
    (starts.collect(), end + TAIL)
}

fn serialize(file: &wire::Model) -> Vec<u8> {
    // planus 1.3 swaps the identifier and the root offset, so we write our own header before its output.
    const HEADER: u32 = 16;
    let mut builder = planus::Builder::new();
    let body = builder.finish(file, None);
    let root = u32::from_le_bytes(
        *body
            .first_chunk()
            .expect("a FlatBuffer starts with its root"),
    );
    [&(root + HEADER).to_le_bytes()[..], b"TFL3", &[0; 8], body].concat()
}

fn repoint(tables: &mut [u8], starts: &[u64]) -> Result<(), flatbuffers::InvalidFlatbuffer> {
    const MODEL_BUFFERS: u16 = 4;
    const BUFFER_DATA: u16 = 0;
    let options = VerifierOptions {
        max_tables: usize::MAX,
        ..VerifierOptions::default()
    };
    let mut verifier = Verifier::new(&options, tables);
    // The place of `slot` in the table that the offset at `at` points to, and the offset stored there.
    let mut field =
        |at: usize, slot: u16| -> Result<(usize, usize), flatbuffers::InvalidFlatbuffer> {
            let table = at + verifier.get_uoffset(at)? as usize;
            let mut visit = verifier.visit_table(table)?;
            let place = visit
                .deref(vtable_offset(slot))?
                .expect("the field was written");
            Ok((place, visit.finish().get_uoffset(place)? as usize))
        };
    let (place, offset) = field(0, MODEL_BUFFERS)?;
    // Skip the vector's length and the empty buffer 0.
    let first = place + offset + 8;
    let places = (0..starts.len()).map(|index| field(first + 4 * index, BUFFER_DATA));
    for ((place, _), start) in places
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .zip(starts)
    {
        tables[place..place + 4]
            .copy_from_slice(&((start - 4 - place as u64) as u32).to_le_bytes());
    }
    Ok(())
}

fn to_wire(model: &Model, scales: &mut blocks::Writer) -> wire::Model {
    let mut operator_codes = Vec::new();
    wire::Model {
        version: 3,
        subgraphs: model
            .subgraphs
            .iter()
            .map(|graph| subgraph(graph, &mut operator_codes, scales))
            .collect(),
        operator_codes,
        description: Some("tflconv".into()),
        buffers: vec![wire::Buffer::default()],
        metadata: metadata(model),
        signatures: model.signatures.iter().map(signature).collect(),
    }
}

/// Buffer 0 of a file is the empty one.
fn buffer_index(buffer: Option<usize>) -> u32 {
    buffer.map_or(0, |buffer| buffer as u32 + 1)
}

fn metadata(model: &Model) -> Option<Vec<wire::Metadata>> {
    if model.metadata.is_empty() {
        return None;
    }
    let entries = model.metadata.iter().map(|(name, buffer)| wire::Metadata {
        name: Some(name.clone()),
        buffer: buffer_index(*buffer),
    });
    Some(entries.collect())
}

fn integers(values: &[usize]) -> Option<Vec<i32>> {
    Some(values.iter().map(|&value| value as i32).collect())
}

fn subgraph(
    graph: &Subgraph,
    codes: &mut Vec<wire::OperatorCode>,
    scales: &mut blocks::Writer,
) -> wire::Subgraph {
    let mut tensors = Vec::new();
    let mut added = Vec::new();
    for entry in &graph.tensors {
        tensors.push(tensor(entry, graph.tensors.len() + added.len()));
        added.extend(scales.scales_of(entry));
    }
    tensors.extend(added.iter().map(|entry| tensor(entry, 0)));

    wire::Subgraph {
        tensors: Some(tensors),
        inputs: integers(&graph.inputs),
        outputs: integers(&graph.outputs),
        operators: Some(
            graph
                .operators
                .iter()
                .map(|entry| operator(entry, &graph.tensors, codes))
                .collect(),
        ),
        name: Some(graph.name.clone()),
    }
}

/// `scales` is the index of the tensor that holds its scales, if it has blocks.
fn tensor(tensor: &Tensor, scales: usize) -> wire::Tensor {
    let signature = tensor
        .shape
        .iter()
        .zip(&tensor.open)
        .map(|(&size, &open)| if open { -1 } else { size as i32 });
    let quantization = tensor
        .quantization
        .as_ref()
        .map(|params| match params.block {
            None => wire::Quantization {
                scales: Some(params.scales.clone()),
                zero_points: Some(params.zero_points.clone()),
                axis: params.axis as i32,
                ..Default::default()
            },
            Some(block) => {
                let table = wire::Blockwise {
                    scales: scales as i32,
                    zero_points: -1,
                    block_size: block as i32,
                };
                wire::Quantization {
                    details: Some(wire::QuantizationDetails::Blockwise(Box::new(table))),
                    ..Default::default()
                }
            }
        });
    wire::Tensor {
        shape: integers(&tensor.shape),
        dtype: tensor.dtype,
        buffer: buffer_index(tensor.buffer),
        name: Some(tensor.name.clone()),
        quantization: quantization.map(Box::new),
        is_variable: tensor.is_variable,
        shape_signature: (!tensor.open.is_empty()).then(|| signature.collect()),
        has_rank: tensor.has_rank,
        ..Default::default()
    }
}

/// The position of `wanted` among `codes`. All uses of a builtin share one, with the highest version that any of them needs.
fn code_index(wanted: wire::OperatorCode, codes: &mut Vec<wire::OperatorCode>) -> u32 {
    let is_same = |entry: &wire::OperatorCode| match wanted.custom_name {
        Some(_) => *entry == wanted,
        None => entry.code == wanted.code,
    };
    let Some(position) = codes.iter().position(is_same) else {
        codes.push(wanted);
        return codes.len() as u32 - 1;
    };

    codes[position].version = codes[position].version.max(wanted.version);
    position as u32
}

fn operator(
    operator: &Operator,
    tensors: &[Tensor],
    codes: &mut Vec<wire::OperatorCode>,
) -> wire::Operator {
    let operands: Vec<_> = operator
        .inputs
        .iter()
        .map(|input| input.map(|index| &tensors[index]))
        .collect();
    let (custom_name, version, custom_options) = match operator.foreign.as_deref() {
        Some(Foreign::Custom {
            name,
            version,
            options,
        }) => (Some(name.clone()), *version, Some(options.clone())),
        Some(Foreign::Builtin { .. }) => unreachable!("such a model is refused at the start"),
        None => (None, operator.op.version(&operands), None),
    };
    let code = operator.op.code();
    let entry = wire::OperatorCode {
        short_code: code.min(127) as i8,
        custom_name,
        version,
        code,
    };

    wire::Operator {
        code_index: code_index(entry, codes),
        custom_options,
        inputs: Some(
            operator
                .inputs
                .iter()
                .map(|input| input.map_or(-1, |index| index as i32))
                .collect(),
        ),
        outputs: integers(&operator.outputs),
        options: operator.op.options_for(&operands),
        intermediates: integers(&operator.intermediates).filter(|tensors| !tensors.is_empty()),
        ..Default::default()
    }
}

fn signature(signature: &Signature) -> wire::Signature {
    let named = |ends: &[(String, usize)]| {
        let entries = ends.iter().map(|(name, at)| wire::NamedTensor {
            name: Some(name.clone()),
            tensor: *at as u32,
        });
        Some(entries.collect())
    };
    wire::Signature {
        inputs: named(&signature.inputs),
        outputs: named(&signature.outputs),
        key: Some(signature.key.clone()),
        subgraph: signature.subgraph as u32,
    }
}

/// Buffers that are already in memory.
impl BufferSource for Vec<Vec<u8>> {
    fn sizes(&self) -> Vec<u64> {
        self.iter().map(|data| data.len() as u64).collect()
    }

    fn write(&self, index: usize, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self[index])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Activation, DType, Op, read};

    fn sample() -> (Model, Vec<Vec<u8>>) {
        let tensor = |name: &str, buffer| Tensor {
            name: name.into(),
            dtype: DType::U8,
            shape: vec![3],
            open: vec![],
            has_rank: true,
            buffer,
            quantization: None,
            is_variable: false,
            encoding: Default::default(),
        };
        let add = Op::Add {
            activation: Activation::Relu,
        };
        let graph = Subgraph {
            name: "main".into(),
            tensors: vec![
                tensor("a", Some(0)),
                tensor("b", Some(1)),
                tensor("sum", None),
            ],
            inputs: vec![],
            outputs: vec![2],
            operators: vec![Operator::new(add, vec![Some(0), Some(1)], vec![2])],
        };
        let signature = Signature {
            key: "go".into(),
            subgraph: 0,
            inputs: vec![],
            outputs: vec![("y".into(), 2)],
        };
        (
            Model {
                subgraphs: vec![graph],
                signatures: vec![signature],
                metadata: vec![("note".into(), Some(1))],
            },
            vec![vec![1, 2, 3], vec![4, 5, 6]],
        )
    }

    #[test]
    fn a_model_reads_back_with_aligned_buffers_in_both_layouts() {
        for limit in [u64::MAX, 0] {
            let (model, data) = sample();
            let mut file = Vec::new();
            let size = write_within(limit, &model, &data, &mut file).unwrap();
            assert_eq!(size, file.len() as u64);
            let (found, buffers) = read(&file).unwrap();
            assert_eq!(found.signatures, model.signatures);
            assert_eq!(found.subgraphs[0].operators, model.subgraphs[0].operators);
            for (tensor, data) in found.subgraphs[0].tensors.iter().zip(&data) {
                let range = buffers[tensor.buffer.unwrap()].clone();
                assert_eq!(range.start as u64 % ALIGNMENT, 0);
                assert_eq!(&file[range], data);
            }
        }
    }

    const APPENDED_AT: usize = 4096;

    /// The sample as it reads back, once `change` has made it a file that we never write.
    fn read_changed(change: impl Fn(&mut wire::Model)) -> Subgraph {
        let (model, data) = sample();
        let mut file = to_wire(&model, &mut blocks::Writer::after(0));
        file.buffers.resize(1 + data.len(), wire::Buffer::default());
        change(&mut file);

        let mut bytes = serialize(&file);
        bytes.resize(APPENDED_AT, 0);
        bytes.extend(b"appended");
        crate::read(&bytes).unwrap().0.subgraphs.remove(0)
    }

    fn first_operator(file: &mut wire::Model) -> &mut wire::Operator {
        &mut file.subgraphs[0].operators.as_mut().unwrap()[0]
    }

    #[test]
    fn custom_options_may_follow_the_flatbuffer() {
        let change = |file: &mut wire::Model| {
            file.operator_codes[0].code = Op::Foreign.code();
            first_operator(file).custom_options_offset = APPENDED_AT as u64;
            first_operator(file).custom_options_size = 6;
        };
        let graph = read_changed(change);
        let Some(Foreign::Custom { options, .. }) = graph.operators[0].foreign.as_deref() else {
            panic!("it is not a custom operator");
        };
        assert_eq!(options, b"append");
    }

    #[test]
    fn a_quantization_that_is_not_known_is_not_passed_over() {
        let change = |file: &mut wire::Model| {
            let options = wire::FullyConnectedOptions {
                quantization_spec: Some(vec![1]),
                ..Default::default()
            };
            first_operator(file).options = Some(wire::Options::FullyConnected(Box::new(options)));
        };
        let encoding = &read_changed(change).tensors[2].encoding;
        assert!(matches!(encoding, crate::model::Encoding::Unknown(_)));
    }

    #[test]
    fn a_truncated_file_is_refused() {
        let (model, data) = sample();
        let mut file = Vec::new();
        write(&model, &data, &mut file).unwrap();
        for length in 0..file.len() - TAIL as usize {
            assert!(read(&file[..length]).is_err(), "accepted {length} bytes");
        }
    }

    #[test]
    fn a_builtin_without_a_row_is_an_error() {
        let (mut model, buffers) = sample();
        model.subgraphs[0].operators[0].foreign = Some(Foreign::Builtin { code: 999 }.into());
        let mut file = Vec::new();
        assert!(write(&model, &buffers, &mut file).is_err());
        assert!(file.is_empty());
    }
}
