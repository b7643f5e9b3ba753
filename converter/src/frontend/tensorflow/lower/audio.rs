//! The features of keyword spotters: a spectrogram, and mel-frequency cepstral coefficients.

use std::f64::consts::PI;

use tflconv_schema::{Dim, Op};

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::fourier::real_fft;
use crate::build::recipes::operands::{constant_integer, table, table_size};
use crate::build::recipes::window::WindowAxis;
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[(&["AudioSpectrogram"], spectrogram), (&["Mfcc"], mfcc)];

/// From `[samples, channels]` to `[channels, frames, bins]`, under a periodic Hann window.
fn spectrogram(node: &Node, b: &mut Builder) -> Result<Values> {
    let [audio] = node.inputs()?;
    let stride: i32 = node.attr("stride")?;
    let size = table_size(Dim::Known(node.attr("window_size")?), "window_size")?;
    ensure!(stride > 0, "stride = {stride} must be positive");

    let channels = b.transpose(audio, &[1, 0])?;
    let samples = b.size_on(audio, 0)?;
    let frame_count = b.compute(maximum(floor_div(samples - size as i64, stride) + 1, 0))?;
    let time = WindowAxis {
        stride,
        ..WindowAxis::DENSE
    };
    let positions = time.tap_positions(b, frame_count, size as i32)?;
    let frames = b.gather(channels, positions, 1)?;

    let hann = |n: usize| 0.5 - 0.5 * libm::cos(2.0 * PI * n as f64 / size as f64);
    let window = b.floats(&[size], (0..size).map(hann));
    let frames = b.mul(frames, window)?;

    let spectra = real_fft(b, frames, &[size.next_power_of_two()])?;
    let mut magnitudes = b.emit(Op::ComplexAbs, &[spectra])?;
    if node.attr_or("magnitude_squared", false)? {
        magnitudes = b.mul(magnitudes, magnitudes)?;
    }
    one(Ok(magnitudes))
}

fn mfcc(node: &Node, b: &mut Builder) -> Result<Values> {
    const LEAST_ENERGY: f64 = 1e-12;
    let [powers, rate] = node.inputs()?;
    let bins = b.dims(powers)?[b.axis(powers, -1)?];
    let bins = table_size(bins, "the number of frequencies")?;
    let count = |name, default| table_size(Dim::Known(node.attr_or(name, default)?), name);
    let bands = count("filterbank_channel_count", 40)?;
    let coefficients = count("dct_coefficient_count", 13)?;

    let rate = constant_integer(b, rate, "the sample rate")?;
    let filterbank = mel_filterbank(node, b, [bands, bins], rate)?;
    let dct = table(b, [coefficients, bands], |k, band| {
        (2.0 / bands as f64).sqrt() * libm::cos(PI * k as f64 * (band as f64 + 0.5) / bands as f64)
    })?;

    let magnitudes = b.compute(sqrt(powers))?;
    let energies = b.dense(magnitudes, filterbank, None)?;
    let levels = b.compute(log(maximum(energies, LEAST_ENERGY)))?;
    one(b.dense(levels, dct, None))
}

/// Triangles, evenly spaced in mel, each of which ends at the peaks of its neighbours.
fn mel_filterbank(
    node: &Node,
    b: &mut Builder,
    [bands, bins]: [usize; 2],
    rate: i32,
) -> Result<Value> {
    let low = f64::from(node.attr_or("lower_frequency_limit", 20.0f32)?);
    let high = f64::from(node.attr_or("upper_frequency_limit", 4000.0f32)?);
    let hertz_per_bin = 0.5 * f64::from(rate) / (bins - 1) as f64;

    // TensorFlow starts one bin above the one that is nearest to the lower limit.
    let used = (1.5 + low / hertz_per_bin) as usize..=(high / hertz_per_bin) as usize;
    ensure!(
        0.0 <= low && low < high && *used.end() < bins,
        "the spectrogram lacks the range {low} to {high} Hz"
    );

    let mel = |hertz: f64| libm::log1p(hertz / 700.0);
    table(b, [bands, bins], |band, bin| {
        if !used.contains(&bin) {
            return 0.0;
        }
        let share = (mel(bin as f64 * hertz_per_bin) - mel(low)) / (mel(high) - mel(low));
        let from_peak = share * (bands + 1) as f64 - (band + 1) as f64;
        (1.0 - from_peak.abs()).max(0.0)
    })
}
