//! Windows and Fourier transforms. A complex tensor is a real one with a last axis of size 2.

use std::f64::consts::TAU;

use tflconv_schema::{DType, Dim};

use super::integers::{as_sizes, known};
use super::padding::{Mode, pad_or_crop};
use super::{Family, Node, dims_of_rank, one, type_attr};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::fourier::{fft, inverse_fft, inverse_real_fft, real_fft};
use crate::build::recipes::operands::{constant_integer, table_size};
use crate::build::recipes::window::WindowAxis;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["HannWindow"], |node, b| {
        cosine_window(node, b, [0.5, 0.5, 0.0])
    }),
    (&["HammingWindow"], |node, b| {
        cosine_window(node, b, [25.0 / 46.0, 21.0 / 46.0, 0.0])
    }),
    (&["BlackmanWindow"], |node, b| {
        cosine_window(node, b, [0.42, 0.5, 0.08])
    }),
    (&["DFT"], dft),
    (&["STFT"], stft),
];

fn size_scalar(b: &mut Builder, size: Value) -> Result<Value> {
    let size = as_sizes(b, size)?;
    b.reshape(size, &[])
}

fn cosine_window(
    node: &Node,
    b: &mut Builder,
    [constant, first, second]: [f64; 3],
) -> Result<Values> {
    let [size] = node.inputs()?;
    let size = size_scalar(b, size)?;
    let period = size - i32::from(!node.flag("periodic", true)?);
    let dtype = type_attr(node, "output_datatype")?.unwrap_or(DType::F32);

    let angles = cast(b.iota(size)?, DType::F32) * TAU / cast(period, DType::F32);
    one(b.compute(cast(
        constant - cos(&angles) * first + cos(&angles * 2) * second,
        dtype,
    )))
}

/// The real parts of `x`, and the imaginary ones if it has any.
fn parts(b: &mut Builder, x: Value) -> Result<(Value, Option<Value>)> {
    match b.dims(x)?[b.axis(x, -1)?] {
        Dim::Known(1) => Ok((b.unpack::<1>(x, -1)?[0], None)),
        Dim::Known(2) => {
            let [real, imaginary] = b.unpack(x, -1)?;
            Ok((real, Some(imaginary)))
        }
        _ => bail!("the input is {}, but its last size must be 1 or 2", b[x].ty),
    }
}

#[derive(Clone, Copy)]
struct Transform {
    length: usize,
    is_inverse: bool,
    /// Whether the spectrum has only its lower half, as that of a real signal needs.
    is_one_sided: bool,
}

impl Transform {
    /// Transforms the last axis but one.
    fn apply(self, b: &mut Builder, x: Value) -> Result<Value> {
        let (real, imaginary) = parts(b, x)?;
        let z = match (imaginary, self.is_inverse, self.is_one_sided) {
            (None, false, true) => real_fft(b, real, &[self.length])?,
            (Some(imaginary), true, true) => {
                let z = b.complex([real, imaginary])?;
                let signal = inverse_real_fft(b, z, &[self.length])?;
                return b.expand_dims(signal, -1);
            }
            (_, _, true) => bail!("onesided needs a real signal"),
            (_, _, false) => {
                let imaginary = match imaginary {
                    Some(imaginary) => imaginary,
                    None => b.full_like(real, 0)?,
                };
                let parts = [self.fit(b, real)?, self.fit(b, imaginary)?];
                let z = b.complex(parts)?;
                if self.is_inverse {
                    inverse_fft(b, z, 1)?
                } else {
                    fft(b, z, 1)?
                }
            }
        };

        let parts = b.parts(z)?;
        b.pack(&parts, -1)
    }

    /// Crops the last axis to the length, or pads it with zeros.
    fn fit(self, b: &mut Builder, x: Value) -> Result<Value> {
        let mut margins = vec![[b.int(0); 2]; b.rank(x)?];
        let size = b.size_on(x, -1)?;
        margins[b.axis(x, -1)?][1] = b.sub(self.length as i64, size)?;

        let mut dims = b.dims(x)?;
        dims[b.axis(x, -1)?] = self.length.into();
        let fitted = pad_or_crop(b, x, &margins, Mode::Constant(None))?;
        b.reshape_to(fitted, &dims)
    }
}

fn dft(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x], [length, axis]) = node.inputs_and_options()?;
    let axis = match axis {
        Some(axis) => constant_integer(b, axis, "the axis")?.into(),
        None if node.opset()? < 20 => node.attr_or("axis", 1)?,
        None => -2,
    };
    let axis = b.axis(x, axis)?;
    let last = b.axis(x, -2)?;
    ensure!(
        axis <= last,
        "the last axis holds the parts, and cannot be transformed"
    );

    let is_inverse = node.flag("inverse", false)?;
    let is_one_sided = node.flag("onesided", false)?;
    let length = match length {
        Some(length) => {
            let length = size_scalar(b, length)?;
            known(b, length)
        }
        None if is_inverse && is_one_sided => b.dims(x)?[axis].map(|bins| 2 * (bins - 1)),
        None => b.dims(x)?[axis],
    };
    let transform = Transform {
        length: table_size(length, "the length")?,
        is_inverse,
        is_one_sided,
    };

    let moved = b.move_axis(x, axis, last)?;
    let moved = transform.apply(b, moved)?;
    one(b.move_axis(moved, last, axis))
}

fn stft(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([mut signal, step], [window, length]) = node.inputs_and_options()?;
    if b.rank(signal)? == 2 {
        signal = b.expand_dims(signal, 2)?;
    }
    let samples = dims_of_rank::<3>(b, signal, "the signal")?[1];
    let stride = constant_integer(b, step, "frame_step")?;
    ensure!(stride > 0, "frame_step = {stride} is not positive");

    let length = match (length, window) {
        (Some(length), _) => Dim::Known(constant_integer(b, length, "frame_length")?.into()),
        (None, Some(window)) => dims_of_rank::<1>(b, window, "the window")?[0],
        (None, None) => samples,
    };
    let length = table_size(length, "the length of a frame")?;

    let samples = b.size(samples)?;
    let frame_count = b.compute(floor_div(samples - length as i64, stride) + 1)?;
    let positions = WindowAxis {
        stride,
        ..WindowAxis::DENSE
    }
    .tap_positions(b, frame_count, length as i32)?;
    let mut frames = b.gather(signal, positions, 1)?;
    if let Some(window) = window {
        let window = b.expand_dims(window, 1)?;
        frames = b.mul(frames, window)?;
    }
    one(Transform {
        length,
        is_inverse: false,
        is_one_sided: node.flag("onesided", true)?,
    }
    .apply(b, frames))
}
