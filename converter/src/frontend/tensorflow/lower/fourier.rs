//! Complex numbers and Fourier transforms.
//!
//! The only builtin transform is RFFT2D, of real signals whose lengths are powers of two. All others are
//! built on the half spectrum of a real signal.

use std::f64::consts::PI;

use tflconv_schema::{DType, Op};

use super::rows::{table, table_size};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::complex::{Parts, product};
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Complex"], |node, b| one(b.complex(node.inputs()?))),
    (&["Real"], |node, b| {
        one(b.parts(node.inputs::<1>()?[0]).map(|parts| parts[0]))
    }),
    (&["Imag"], |node, b| {
        one(b.parts(node.inputs::<1>()?[0]).map(|parts| parts[1]))
    }),
    (&["ComplexAbs"], builtin!(Op::ComplexAbs)),
    (
        &["Conj"],
        |node, b| one(b.conjugate(node.inputs::<1>()?[0])),
    ),
    (&["Angle"], |node, b| {
        let [real, imaginary] = b.parts(node.inputs::<1>()?[0])?;
        one(b.atan2(imaginary, real))
    }),
    (&["FFT", "FFT2D", "FFT3D"], |node, b| {
        complex_transform(node, b, forward)
    }),
    (&["IFFT", "IFFT2D", "IFFT3D"], |node, b| {
        complex_transform(node, b, inverse)
    }),
    (&["RFFT", "RFFT2D", "RFFT3D"], real_transform),
    (&["IRFFT", "IRFFT2D", "IRFFT3D"], inverse_real_transform),
];

/// Up to this length, a transform that RFFT2D cannot do is a product with a matrix.
const MAX_DIRECT: usize = 512;

/// A transform of the last axis, which has the given length.
type Transform = fn(&mut Builder, Parts, usize) -> Result<Parts>;

fn each(
    b: &mut Builder,
    parts: Parts,
    f: impl Fn(&mut Builder, Value) -> Result<Value>,
) -> Result<Parts> {
    Ok([f(b, parts[0])?, f(b, parts[1])?])
}

/// The axes of `x` that the op transforms.
fn axes(node: &Node, b: &Builder, x: Value) -> Result<std::ops::Range<usize>> {
    let count = ["2D", "3D"]
        .iter()
        .position(|suffix| node.op().ends_with(suffix))
        .map_or(1, |at| at + 2);
    Ok(b.axis(x, -(count as i64))?..b.rank(x)?)
}

fn along(
    b: &mut Builder,
    mut z: Parts,
    axes: std::ops::Range<usize>,
    transform: Transform,
) -> Result<Parts> {
    let last = b.axis(z[0], -1)?;
    for axis in axes {
        let length = table_size(b.dims(z[0])?[axis], "the transform's length")?;
        z = each(b, z, |b, x| b.move_axis(x, axis, last))?;
        z = transform(b, z, length)?;
        z = each(b, z, |b, x| b.move_axis(x, last, axis))?;
    }
    Ok(z)
}

fn complex_transform(node: &Node, b: &mut Builder, transform: Transform) -> Result<Values> {
    let [z] = node.inputs()?;
    let parts = b.parts(z)?;
    let parts = along(b, parts, axes(node, b, z)?, transform)?;
    one(b.complex(parts))
}

/// The input, and the length of the transform on each of its last axes.
fn with_lengths(node: &Node, b: &Builder) -> Result<(Value, Vec<usize>)> {
    let [x, lengths] = node.inputs()?;
    let lengths = b.integers(lengths).unwrap_or_default();
    ensure!(
        lengths.len() == axes(node, b, x)?.len(),
        "it needs a length for each transformed axis"
    );
    Ok((
        x,
        lengths
            .into_iter()
            .map(|length| table_size(length, "fft_length"))
            .collect::<Result<_>>()?,
    ))
}

/// Crops the last axes of `x` to `lengths`, or pads them with zeros.
fn resized(b: &mut Builder, mut x: Value, lengths: &[usize]) -> Result<Value> {
    for (axis, &length) in (b.rank(x)? - lengths.len()..).zip(lengths) {
        let size = b.size_on(x, axis as i64)?;
        let missing = b.sub(length as i64, size)?;
        let missing = b.maximum(missing, 0)?;
        x = b.pad_axis(x, axis, missing)?;
        x = b.slice_axis(x, axis, 0, length as i64)?;
    }
    Ok(x)
}

fn real_transform(node: &Node, b: &mut Builder) -> Result<Values> {
    let (x, lengths) = with_lengths(node, b)?;
    let axes = axes(node, b, x)?;
    let last = lengths[lengths.len() - 1];
    if lengths.len() == 1 {
        return one(half_spectrum(b, x, last));
    }
    if lengths.len() == 2 && lengths.iter().all(|&length| has_builtin(length)) {
        return b.emit_all(Op::Rfft2d, node.operands);
    }
    let x = resized(b, x, &lengths)?;
    let half = half_spectrum(b, x, last)?;
    let half = b.parts(half)?;
    let parts = along(b, half, axes.start..axes.end - 1, forward)?;
    one(b.complex(parts))
}

/// The Hartley transform, the real less the imaginary part of the Fourier one, is its own inverse.
fn inverse_real_transform(node: &Node, b: &mut Builder) -> Result<Values> {
    let (z, mut lengths) = with_lengths(node, b)?;
    let axes = axes(node, b, z)?;
    let length = lengths.pop().expect("there is an axis");
    lengths.push(length / 2 + 1);
    let half = b.parts(z)?;
    let half = each(b, half, |b, x| resized(b, x, &lengths))?;
    let half = along(b, half, axes.start..axes.end - 1, inverse)?;
    let [real, imaginary] = mirrored(b, half, length)?;
    let hartley = b.sub(real, imaginary)?;
    let [real, imaginary] = spectrum(b, hartley, length)?;
    one(b.compute((real - imaginary) / length as i64))
}

fn has_builtin(length: usize) -> bool {
    length.is_power_of_two() && length > 1
}

/// The first `length / 2 + 1` frequencies of a real signal on the last axis, cropped or padded to `length`.
pub(super) fn half_spectrum(b: &mut Builder, x: Value, length: usize) -> Result<Value> {
    ensure!(
        b.dtype(x)? == DType::F32,
        "only single precision is supported"
    );
    let (mut dims, bins) = (b.dims(x)?, length / 2 + 1);
    if has_builtin(length) {
        let operands = [b.expand_dims(x, -2)?, b.ints(&[1, length as i64])];
        let spectra = b.emit(Op::Rfft2d, &operands)?;
        dims[b.axis(x, -1)?] = bins.into();
        return b.reshape_to(spectra, &dims);
    }
    let x = resized(b, x, &[length])?;
    if length > MAX_DIRECT {
        let whole = chirp_transform(b, x, length)?;
        let half = each(b, whole, |b, x| resized(b, x, &[bins]))?;
        return b.complex(half);
    }
    let [real, imaginary] = [libm::cos, libm::sin].map(|wave| {
        let waves = table(b, [bins, length], |k, n| {
            wave(-2.0 * PI * (k * n % length) as f64 / length as f64)
        })?;
        b.dense(x, waves, None)
    });
    b.complex([real?, imaginary?])
}

/// The whole spectrum of a real signal, whose upper half is the conjugate of the lower.
fn mirrored(b: &mut Builder, half: Parts, length: usize) -> Result<Parts> {
    let sources = b.ints(
        &(0..length)
            .map(|k| k.min(length - k) as i64)
            .collect::<Vec<_>>(),
    );
    let sign = |k: usize| {
        if k == 0 {
            0.0
        } else {
            f64::from(length.cmp(&(2 * k)) as i8)
        }
    };
    let signs = b.floats(&[length], (0..length).map(sign));
    let [real, imaginary] = each(b, half, |b, x| b.gather(x, sources, -1))?;
    Ok([real, b.mul(imaginary, signs)?])
}

fn spectrum(b: &mut Builder, x: Value, length: usize) -> Result<Parts> {
    let half = half_spectrum(b, x, length)?;
    let half = b.parts(half)?;
    mirrored(b, half, length)
}

fn forward(b: &mut Builder, [real, imaginary]: Parts, length: usize) -> Result<Parts> {
    let ([p, q], [r, s]) = (spectrum(b, real, length)?, spectrum(b, imaginary, length)?);
    b.compute_parts([p - s, q + r])
}

/// Swapping the parts before and after turns the transform around.
fn inverse(b: &mut Builder, [real, imaginary]: Parts, length: usize) -> Result<Parts> {
    let [imaginary, real] = forward(b, [imaginary, real], length)?;
    each(b, [real, imaginary], |b, x| b.div(x, length as i64))
}

/// Bluestein's algorithm: a transform of any length is a convolution with a chirp, of a length that suits.
fn chirp_transform(b: &mut Builder, x: Value, length: usize) -> Result<Parts> {
    let padded = (2 * length).next_power_of_two();
    let phase = |n: usize| PI * ((n as u64).pow(2) % (2 * length as u64)) as f64 / length as f64;
    let waves = [libm::cos, libm::sin];
    let chirp = waves.map(|wave| b.floats(&[length], (0..length).map(|n| wave(-phase(n)))));
    let filter = waves.map(|wave| {
        b.floats(
            &[padded],
            (0..padded).map(|n| wave(phase(n.min(padded - n)))),
        )
    });
    let signal = each(b, chirp, |b, chirp| b.mul(x, chirp))?;
    let spectra = product(forward(b, signal, padded)?, forward(b, filter, padded)?);
    let spectra = b.compute_parts(spectra)?;
    let convolved = inverse(b, spectra, padded)?;
    let convolved = each(b, convolved, |b, x| resized(b, x, &[length]))?;
    b.compute_parts(product(convolved, chirp))
}
