//! NumPy's `.npy` and `.npz` files, for the command lines. This is not a stable interface.

mod npy;
mod sample;
mod stored_zip;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, ZipArchive};
pub use sample::sample;
use stored_zip::StoredZip;
use tflconv_converter::write_atomically;
use tflconv_runtime::plain::{Operand, coerce, evaluate};
use tflconv_runtime::{DType, Signature, Tensor, TensorInfo, TensorView};
use tflconv_schema::Op;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the archive is damaged: {0}")]
    Archive(#[from] rawzip::Error),
    #[error(transparent)]
    Tensor(#[from] tflconv_runtime::Error),
    #[error("{0}")]
    Refused(String),
}

pub type Result<T = ()> = std::result::Result<T, Error>;

/// The name that `numpy.savez` gives an array without one, and that we give the array of a `.npy`
/// file.
const UNNAMED: &str = "arr_0";

/// The arrays in a `.npz` file, or the one in a `.npy` file.
pub fn read(path: &Path) -> Result<Vec<(String, Tensor)>> {
    parse(&fs::read(path)?)
}

fn parse(bytes: &[u8]) -> Result<Vec<(String, Tensor)>> {
    if bytes.starts_with(npy::MAGIC) {
        return Ok(vec![(UNNAMED.into(), npy::read(&mut &*bytes)?)]);
    }
    if !bytes.starts_with(b"PK") {
        return Err(Error::Refused(
            "it is neither a .npz nor a .npy file".into(),
        ));
    }

    let archive = ZipArchive::from_slice(bytes)?;
    let mut entries = archive.entries();
    let mut arrays = Vec::new();
    let mut names = HashSet::new();
    while let Some(header) = entries.next_entry()? {
        let name = String::from_utf8_lossy(header.file_path().as_ref()).into_owned();
        let name = name.strip_suffix(".npy").unwrap_or(&name);
        if !names.insert(name.to_owned()) {
            return Err(Error::Refused(format!("it has two arrays named {name:?}")));
        }

        let entry = archive.get_entry(header.wayfinder())?;
        let contents: Box<dyn Read> = match header.compression_method() {
            CompressionMethod::STORE => Box::new(entry.data()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
            _ => {
                return Err(Error::Refused(format!(
                    "array {name:?} is compressed in an unknown way"
                )));
            }
        };

        let mut contents = entry.verifying_reader(contents);
        let array = npy::read(&mut contents)
            .map_err(|error| Error::Refused(format!("array {name:?}: {error}")))?;
        // The checksum is compared at the end of the entry.
        contents.take(1).read_to_end(&mut Vec::new())?;
        arrays.push((name.to_owned(), array));
    }
    Ok(arrays)
}

/// Writes a `.npz` file, all or nothing.
pub fn write(path: &Path, arrays: &[(&str, TensorView)]) -> Result {
    write_atomically(path, |out| archive(out, arrays))
}

fn archive(out: impl Write, arrays: &[(&str, TensorView)]) -> Result {
    let mut archive = StoredZip::new(out);
    for (name, array) in arrays {
        let (header, elements) = npy::encode(*array)?;
        archive.add(&format!("{name}.npy"), &[&header, &elements])?;
    }
    archive.finish()
}

/// The signature's inputs in order, taken from `arrays` by name and converted to the declared
/// types.
///
/// A single array without a name serves a single input. Arrays that are no input are ignored.
pub fn inputs_for(signature: &Signature, mut arrays: Vec<(String, Tensor)>) -> Result<Vec<Tensor>> {
    name_only_array(&mut arrays, &signature.inputs);
    let given: Vec<_> = arrays.iter().map(|(name, _)| name.clone()).collect();

    let mut inputs = Vec::new();
    for input in &signature.inputs {
        let Some(position) = arrays.iter().position(|(name, _)| *name == input.name) else {
            return Err(Error::Refused(format!(
                "input {:?} is missing: the model expects {}, and was given {given:?}",
                input.name,
                expectation(signature)
            )));
        };
        let (_, array) = arrays.swap_remove(position);
        inputs.push(coerce(array.view(), input)?);
    }
    Ok(inputs)
}

/// Lets a single array without a name stand for a single input or output.
pub fn name_only_array(arrays: &mut [(String, Tensor)], tensors: &[TensorInfo]) {
    if let ([only], [(name, _)]) = (tensors, arrays)
        && name == UNNAMED
    {
        name.clone_from(&only.name);
    }
}

/// The inputs of a signature, for a message.
pub fn expectation(signature: &Signature) -> String {
    signature
        .inputs
        .iter()
        .map(|input| format!("{:?}: {input}", input.name))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn cast(array: TensorView, to: DType) -> Result<Tensor> {
    apply(&Op::Cast { to }, &[array])
}

fn apply(op: &Op, operands: &[TensorView]) -> Result<Tensor> {
    let operands: Vec<_> = operands.iter().map(|&x| Some(Operand::from(x))).collect();
    Ok(evaluate(op, &operands)?.remove(0))
}
