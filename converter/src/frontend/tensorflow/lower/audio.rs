//! The front end of keyword spotters: a spectrogram, and mel-frequency cepstral coefficients.

use std::f64::consts::PI;

use tflconv_schema::{Dim, Op};

use super::fourier::half_spectrum;
use super::rows::{constant_integer, table, table_size};
use super::window::tap_positions;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, ensure};
use crate::ir::Values;

pub(super) const LOWERINGS: Family = &[(&["AudioSpectrogram"], spectrogram), (&["Mfcc"], mfcc)];

/// From `[samples, channels]` to `[channels, frames, bins]`, under a periodic Hann window.
fn spectrogram(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([audio], stride) = (node.inputs()?, node.attr::<i32>("stride")?);
    let size = table_size(Dim::Known(node.attr("window_size")?), "window_size")?;
    ensure!(stride > 0, "stride = {stride} must be positive");
    let channels = b.transpose(audio, &[1, 0])?;
    let samples = b.size_on(audio, 0)?;
    let counts = [
        b.compute(maximum(floor_div(samples - size as i64, stride) + 1, 0))?,
        b.int(size as i64),
    ];
    let positions = tap_positions(b, counts, [stride, 1])?;
    let frames = b.gather(channels, positions, 1)?;
    let hann = b.floats(
        &[size],
        (0..size).map(|n| 0.5 - 0.5 * libm::cos(2.0 * PI * n as f64 / size as f64)),
    );
    let frames = b.mul(frames, hann)?;
    let spectra = half_spectrum(b, frames, size.next_power_of_two())?;
    let magnitudes = b.emit(Op::ComplexAbs, &[spectra])?;
    one(if node.attr_or("magnitude_squared", false)? {
        b.mul(magnitudes, magnitudes)
    } else {
        Ok(magnitudes)
    })
}

fn mfcc(node: &Node, b: &mut Builder) -> Result<Values> {
    const LEAST_ENERGY: f64 = 1e-12;
    let [powers, rate] = node.inputs()?;
    let bins = table_size(
        b.dims(powers)?[b.axis(powers, -1)?],
        "the number of frequencies",
    )?;
    let count = |name, default| table_size(Dim::Known(node.attr_or(name, default)?), name);
    let bands = count("filterbank_channel_count", 40)?;
    let coefficients = count("dct_coefficient_count", 13)?;
    let low = f64::from(node.attr_or("lower_frequency_limit", 20.0f32)?);
    let high = f64::from(node.attr_or("upper_frequency_limit", 4000.0f32)?);
    let hertz_per_bin =
        0.5 * f64::from(constant_integer(b, rate, "the sample rate")?) / (bins - 1) as f64;
    let used = (1.5 + low / hertz_per_bin) as usize..=(high / hertz_per_bin) as usize;
    ensure!(
        0.0 <= low && low < high && *used.end() < bins,
        "the spectrogram lacks the range {low} to {high} Hz"
    );
    let mel = |hertz: f64| libm::log1p(hertz / 700.0);
    // Triangles, evenly spaced in mel, each of which ends at the peaks of its neighbours.
    let triangles = table(b, [bands, bins], |band, bin| {
        let position = (mel(bin as f64 * hertz_per_bin) - mel(low)) / (mel(high) - mel(low))
            * (bands + 1) as f64;
        if used.contains(&bin) {
            (1.0 - (position - (band + 1) as f64).abs()).max(0.0)
        } else {
            0.0
        }
    })?;
    let cosines = table(b, [coefficients, bands], |k, band| {
        (2.0 / bands as f64).sqrt() * libm::cos(PI * k as f64 * (band as f64 + 0.5) / bands as f64)
    })?;
    let magnitudes = b.compute(sqrt(powers))?;
    let energies = b.dense(magnitudes, triangles, None)?;
    let levels = b.compute(log(maximum(energies, LEAST_ENERGY)))?;
    one(b.dense(levels, cosines, None))
}
