//! Complex numbers and Fourier transforms.

use tflconv_schema::Op;

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::recipes::fourier::{fft, inverse_fft, inverse_real_fft, real_fft};
use crate::build::recipes::operands::table_size;
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Complex"], |node, b| one(b.complex(node.inputs()?))),
    (&["Real"], |node, b| {
        let [z] = node.inputs()?;
        let [real, _] = b.parts(z)?;
        one(Ok(real))
    }),
    (&["Imag"], |node, b| {
        let [z] = node.inputs()?;
        let [_, imaginary] = b.parts(z)?;
        one(Ok(imaginary))
    }),
    (&["ComplexAbs"], builtin!(Op::ComplexAbs)),
    (&["Conj"], recipe!(Builder::conjugate(z))),
    (&["Angle"], |node, b| {
        let [z] = node.inputs()?;
        let [real, imaginary] = b.parts(z)?;
        one(b.atan2(imaginary, real))
    }),
    (&["FFT", "FFT2D", "FFT3D"], |node, b| {
        let [z] = node.inputs()?;
        one(fft(b, z, axis_count(node)))
    }),
    (&["IFFT", "IFFT2D", "IFFT3D"], |node, b| {
        let [z] = node.inputs()?;
        one(inverse_fft(b, z, axis_count(node)))
    }),
    (&["RFFT", "RFFT2D", "RFFT3D"], |node, b| {
        with_lengths(node, b, real_fft)
    }),
    (&["IRFFT", "IRFFT2D", "IRFFT3D"], |node, b| {
        with_lengths(node, b, inverse_real_fft)
    }),
];

/// How many axes the op transforms.
fn axis_count(node: &Node) -> usize {
    if node.op().ends_with("3D") {
        3
    } else if node.op().ends_with("2D") {
        2
    } else {
        1
    }
}

fn with_lengths(
    node: &Node,
    b: &mut Builder,
    transform: fn(&mut Builder, Value, &[usize]) -> Result<Value>,
) -> Result<Values> {
    let [x, lengths] = node.inputs()?;
    let dims = b.integers(lengths).unwrap_or_default();
    ensure!(
        dims.len() == axis_count(node),
        "it needs a length for each transformed axis"
    );

    let mut lengths = Vec::new();
    for dim in dims {
        lengths.push(table_size(dim, "fft_length")?);
    }
    one(transform(b, x, &lengths))
}
