//! Fourier transforms of the last axes, whose lengths must be known.
//!
//! The only builtin transform is RFFT2D, of real signals whose lengths are powers of two. All others are
//! built on the half spectrum of a real signal.

use std::f64::consts::PI;
use std::ops::Range;

use tflconv_schema::{DType, Op};

use super::operands::{table, table_size};
use crate::build::Builder;
use crate::build::complex::{Parts, product};
use crate::error::{Result, ensure};
use crate::ir::Value;

/// Up to this length, a transform that RFFT2D cannot do is a product with a matrix.
const MAX_DIRECT: usize = 512;

/// A transform of the last axis, which has the given length.
type Transform = fn(&mut Builder, Parts, usize) -> Result<Parts>;

/// The transform of the last `count` axes of a complex tensor.
pub(crate) fn fft(b: &mut Builder, z: Value, count: usize) -> Result<Value> {
    complex_transform(b, z, count, forward)
}

/// The inverse of [`fft`].
pub(crate) fn inverse_fft(b: &mut Builder, z: Value, count: usize) -> Result<Value> {
    complex_transform(b, z, count, inverse)
}

fn complex_transform(
    b: &mut Builder,
    z: Value,
    count: usize,
    transform: Transform,
) -> Result<Value> {
    let parts = b.parts(z)?;
    let parts = along(b, parts, last_axes(b, z, count)?, transform)?;
    b.complex(parts)
}

/// The transform of a real tensor whose last axes are cropped or padded to `lengths`. Of the last axis, only
/// the first `length / 2 + 1` frequencies are kept.
pub(crate) fn real_fft(b: &mut Builder, x: Value, lengths: &[usize]) -> Result<Value> {
    let axes = last_axes(b, x, lengths.len())?;
    match *lengths {
        [length] => return half_spectrum(b, x, length),
        [height, width] if has_builtin(height) && has_builtin(width) => {
            let lengths = b.ints(&[height as i64, width as i64]);
            return b.emit(Op::Rfft2d, &[x, lengths]);
        }
        _ => {}
    }

    let x = resized(b, x, lengths)?;
    let half = half_spectrum(b, x, lengths[lengths.len() - 1])?;
    let half = b.parts(half)?;
    let parts = along(b, half, axes.start..axes.end - 1, forward)?;
    b.complex(parts)
}

/// The inverse of [`real_fft`]. `lengths` are those of the result.
pub(crate) fn inverse_real_fft(b: &mut Builder, z: Value, lengths: &[usize]) -> Result<Value> {
    let axes = last_axes(b, z, lengths.len())?;
    let (&length, outer) = lengths.split_last().expect("`last_axes` refuses none");
    let bins = [outer, &[length / 2 + 1]].concat();

    let half = b.parts(z)?;
    let half = each(b, half, |b, x| resized(b, x, &bins))?;
    let half = along(b, half, axes.start..axes.end - 1, inverse)?;

    // The Hartley transform, the real less the imaginary part of the Fourier one, is its own inverse.
    let [real, imaginary] = mirrored(b, half, length)?;
    let hartley = b.sub(real, imaginary)?;
    let [real, imaginary] = spectrum(b, hartley, length)?;
    b.compute((real - imaginary) / length as i64)
}

fn last_axes(b: &Builder, x: Value, count: usize) -> Result<Range<usize>> {
    ensure!(count > 0, "it needs an axis to transform");
    Ok(b.axis(x, -(count as i64))?..b.rank(x)?)
}

fn each(
    b: &mut Builder,
    parts: Parts,
    f: impl Fn(&mut Builder, Value) -> Result<Value>,
) -> Result<Parts> {
    Ok([f(b, parts[0])?, f(b, parts[1])?])
}

fn along(b: &mut Builder, mut z: Parts, axes: Range<usize>, transform: Transform) -> Result<Parts> {
    let last = b.axis(z[0], -1)?;
    for axis in axes {
        let length = table_size(b.dims(z[0])?[axis], "the transform's length")?;
        z = each(b, z, |b, x| b.move_axis(x, axis, last))?;
        z = transform(b, z, length)?;
        z = each(b, z, |b, x| b.move_axis(x, last, axis))?;
    }
    Ok(z)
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

fn has_builtin(length: usize) -> bool {
    length.is_power_of_two() && length > 1
}

/// The first `length / 2 + 1` frequencies of a real signal on the last axis, cropped or padded to `length`.
fn half_spectrum(b: &mut Builder, x: Value, length: usize) -> Result<Value> {
    ensure!(
        b.dtype(x)? == DType::F32,
        "only single precision is supported"
    );
    let bins = length / 2 + 1;

    if has_builtin(length) {
        let operands = [b.expand_dims(x, -2)?, b.ints(&[1, length as i64])];
        let spectra = b.emit(Op::Rfft2d, &operands)?;
        let mut dims = b.dims(x)?;
        dims[b.axis(x, -1)?] = bins.into();
        return b.reshape_to(spectra, &dims);
    }

    let x = resized(b, x, &[length])?;
    if length > MAX_DIRECT {
        let whole = chirp_transform(b, x, length)?;
        let half = each(b, whole, |b, x| resized(b, x, &[bins]))?;
        return b.complex(half);
    }

    // Whole turns are removed in integers, where that is exact.
    let angle = |k: usize, n: usize| -2.0 * PI * (k * n % length) as f64 / length as f64;
    let cosines = table(b, [bins, length], |k, n| libm::cos(angle(k, n)))?;
    let real = b.dense(x, cosines, None)?;
    // So are half turns. The first and the last frequency are real, and noise there would flip their phase.
    let sine = |k: usize, n: usize| {
        if (2 * k * n).is_multiple_of(length) {
            0.0
        } else {
            libm::sin(angle(k, n))
        }
    };
    let sines = table(b, [bins, length], sine)?;
    let imaginary = b.dense(x, sines, None)?;
    b.complex([real, imaginary])
}

/// The whole spectrum of a real signal, whose upper half is the conjugate of the lower.
fn mirrored(b: &mut Builder, half: Parts, length: usize) -> Result<Parts> {
    let sources: Vec<i64> = (0..length).map(|k| k.min(length - k) as i64).collect();
    let sources = b.ints(&sources);

    // The frequencies that are their own mirror image are real, whatever the input says.
    let sign = |k: usize| {
        if k == 0 || 2 * k == length {
            0.0
        } else if 2 * k < length {
            1.0
        } else {
            -1.0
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

/// The transform is linear, so the two parts are transformed as real signals.
fn forward(b: &mut Builder, [real, imaginary]: Parts, length: usize) -> Result<Parts> {
    let [p, q] = spectrum(b, real, length)?;
    let [r, s] = spectrum(b, imaginary, length)?;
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
    let chirp = unit_numbers(b, length, |n| -phase(n));
    let filter = unit_numbers(b, padded, |n| phase(n.min(padded - n)));

    let signal = each(b, chirp, |b, chirp| b.mul(x, chirp))?;
    let spectra = product(forward(b, signal, padded)?, forward(b, filter, padded)?);
    let spectra = b.compute_parts(spectra)?;

    let convolved = inverse(b, spectra, padded)?;
    let convolved = each(b, convolved, |b, x| resized(b, x, &[length]))?;
    b.compute_parts(product(convolved, chirp))
}

/// A constant vector of complex numbers on the unit circle.
fn unit_numbers(b: &mut Builder, length: usize, angle: impl Fn(usize) -> f64) -> Parts {
    [libm::cos, libm::sin].map(|wave| b.floats(&[length], (0..length).map(|n| wave(angle(n)))))
}
