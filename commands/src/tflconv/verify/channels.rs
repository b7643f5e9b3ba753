//! Runs a source on the arrays of a file that was converted with `--channels-last`.

use tflconv_runtime::{Signature, Tensor};

use super::judge::{Judge, Outcome, Tensors};

/// The file's signatures, with the input shapes that the source has.
pub fn source_signatures(file: &[Signature], names: &[String]) -> Outcome<Vec<Signature>> {
    for name in names {
        let mut tensors = file
            .iter()
            .flat_map(|signature| signature.inputs.iter().chain(&signature.outputs));
        if !tensors.any(|tensor| tensor.name == *name) {
            return Err(
                format!("--channels-last: the file has no input or output {name:?}").into(),
            );
        }
    }

    let mut signatures = file.to_vec();
    for input in signatures
        .iter_mut()
        .flat_map(|signature| &mut signature.inputs)
    {
        if names.contains(&input.name)
            && let Some(shape) = &mut input.shape
            && shape.len() >= 3
        {
            shape[1..].rotate_right(1);
        }
    }
    Ok(signatures)
}

/// The tensors in `names` have their channels last in `inputs` and in the result, and on axis 1 for `source`.
pub fn run(
    source: &mut dyn Judge,
    key: &str,
    inputs: &Tensors,
    names: &[String],
) -> Outcome<Tensors> {
    let mut copies = Tensors::new();
    for (name, tensor) in inputs {
        copies.push((
            name.clone(),
            Tensor::from_bytes(tensor.dtype(), tensor.shape(), tensor.bytes())?,
        ));
    }

    let inputs = rotate_named(copies, names, |rank| rank - 1)?;
    rotate_named(source.run(key, &inputs)?, names, |_| 2)
}

/// `new_second` gives, for a rank, the axis that comes to stand after the batch.
fn rotate_named(
    mut tensors: Tensors,
    names: &[String],
    new_second: fn(usize) -> usize,
) -> Outcome<Tensors> {
    for (name, tensor) in tensors.iter_mut().filter(|(name, _)| names.contains(name)) {
        let rank = tensor.shape().len();
        let (3.., Some(size)) = (rank, tensor.dtype().size()) else {
            return Err(
                format!("{name:?} is no array of numbers with channels and positions").into(),
            );
        };
        *tensor = rotate(tensor, new_second(rank), size)?;
    }
    Ok(tensors)
}

/// Swaps the axes from 1 up to `split` with those after them, which transposes a matrix for each sample.
fn rotate(tensor: &Tensor, split: usize, element_size: usize) -> Outcome<Tensor> {
    let mut shape = tensor.shape().to_vec();
    let rows: usize = shape[1..split].iter().product();
    let columns: usize = shape[split..].iter().product();
    shape[1..].rotate_left(split - 1);

    let mut bytes = Vec::with_capacity(tensor.bytes().len());
    for matrix in tensor
        .bytes()
        .chunks((rows * columns * element_size).max(1))
    {
        for column in 0..columns {
            for row in 0..rows {
                bytes.extend(&matrix[(row * columns + column) * element_size..][..element_size]);
            }
        }
    }
    Ok(Tensor::from_bytes(tensor.dtype(), &shape, &bytes)?)
}
