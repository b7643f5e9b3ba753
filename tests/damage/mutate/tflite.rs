//! Changes what a `.tflite` file means, and leaves it well formed.

use fastrand::Rng;
use tflconv_schema::model::{Model, Operator, QuantParams, Subgraph, Tensor};
use tflconv_schema::{DType, Op};

use super::{CONTROL_CODES, number, pick, pick_mut, rearrange, word};

const TYPES: [DType; 16] = {
    use DType::*;
    [
        F32, F16, F64, I8, I16, I32, I64, U8, U32, U64, Bool, String, C64, Resource, Variant, I4,
    ]
};

pub fn mutate(file: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let (mut model, mut buffers) = read(file)?;
    let graph = pick_mut(&mut model.subgraphs, rng)?;
    match rng.u8(..12) {
        0..=2 => change_tensor(pick_mut(&mut graph.tensors, rng)?, buffers.len(), rng)?,
        3..=7 => change_operator(
            pick_mut(&mut graph.operators, rng)?,
            graph.tensors.len(),
            rng,
        )?,
        8 => change_graph(graph, rng)?,
        // Short constants are the shapes, axes and indices.
        _ => word(
            rng.choice(
                buffers
                    .iter_mut()
                    .filter(|data| data.len() <= 64)
                    .collect::<Vec<_>>(),
            )?,
            rng,
        )?,
    }
    let mut file = Vec::new();
    tflconv_schema::write(&model, &buffers, &mut file).ok()?;
    Some(file)
}

/// The model, with a buffer of its own for each constant.
fn read(file: &[u8]) -> Option<(Model, Vec<Vec<u8>>)> {
    let (mut model, ranges) = tflconv_schema::read(file).ok()?;
    let mut buffers = Vec::new();
    let tensors = model
        .subgraphs
        .iter_mut()
        .flat_map(|graph| &mut graph.tensors);
    for index in tensors.filter_map(|tensor| tensor.buffer.as_mut()) {
        buffers.push(file[ranges[*index].clone()].to_vec());
        *index = buffers.len() - 1;
    }
    Some((model, buffers))
}

fn change_tensor(tensor: &mut Tensor, buffer_count: usize, rng: &mut Rng) -> Option<()> {
    let size =
        |old: usize, rng: &mut Rng| number(old as i64, rng).clamp(0, i32::MAX.into()) as usize;
    match rng.u8(..12) {
        0 | 1 => tensor.dtype = *pick(&TYPES, rng)?,
        2 => tensor.buffer = rng.choice(0..buffer_count).filter(|_| rng.bool()),
        3 => tensor.is_variable ^= true,
        4 => tensor.name += CONTROL_CODES,
        5 => {
            let scales = vec![*pick(&[0.5, 0.0, -1.0, 1e30, f32::NAN], rng)?; rng.usize(1..4)];
            let zero_points = vec![number(0, rng); rng.usize(..4)];
            tensor.quantization = Some(QuantParams {
                scales,
                zero_points,
                block: None,
                axis: rng.usize(..5),
            });
        }
        6 => tensor.shape.push(size(1, rng)),
        7 => rearrange(&mut tensor.shape, rng)?,
        8 => tensor.open = tensor.shape.iter().map(|_| rng.bool()).collect(),
        _ => pick_mut(&mut tensor.shape, rng).map(|old| *old = size(*old, rng))?,
    }
    Some(())
}

fn change_operator(operator: &mut Operator, tensor_count: usize, rng: &mut Rng) -> Option<()> {
    let tensor = rng.choice(0..tensor_count)?;
    match rng.u8(..10) {
        0 => rearrange(&mut operator.inputs, rng)?,
        1 => *pick_mut(&mut operator.outputs, rng)? = tensor,
        2..=4 => *pick_mut(&mut operator.inputs, rng)? = (rng.u8(..10) > 0).then_some(tensor),
        5 | 6 => {
            let ops = Op::NAMES.iter().filter_map(|name| Op::from_text(name, &[]));
            operator.op = rng.choice(
                ops.filter(|op| op.takes(operator.inputs.len()))
                    .collect::<Vec<_>>(),
            )?;
        }
        _ => operator.op = with_another_option(&operator.op, rng)?,
    }
    Some(())
}

fn with_another_option(op: &Op, rng: &mut Rng) -> Option<Op> {
    // The options that have their default value are named only here, as `Name { key: value, key: value }`.
    let described = format!("{op:?}");
    let keys: Vec<&str> = described
        .split(' ')
        .filter_map(|word| word.strip_suffix(':'))
        .collect();
    let key = *pick(&keys, rng)?;
    let mut values = ["true", "false", "same", "valid", "relu6", "tanh"]
        .map(String::from)
        .to_vec();
    values.extend([
        number(1, rng).to_string(),
        format!("[{}, 0]", number(1, rng)),
    ]);
    rng.shuffle(&mut values);
    let old = op.options_text();
    values.iter().find_map(|value| {
        let options = [(key, &**value)]
            .into_iter()
            .chain(old.iter().map(|(key, value)| (*key, &**value)));
        Op::from_text(op.name(), &options.collect::<Vec<_>>())
    })
}

fn change_graph(graph: &mut Subgraph, rng: &mut Rng) -> Option<()> {
    let ends = if rng.bool() {
        &mut graph.inputs
    } else {
        &mut graph.outputs
    };
    match rng.u8(..3) {
        0 => rearrange(ends, rng)?,
        1 => *pick_mut(ends, rng)? = rng.choice(0..graph.tensors.len())?,
        _ => rearrange(&mut graph.operators, rng)?,
    }
    Some(())
}
