//! Constants in smaller types.

use std::sync::Arc;

use half::f16;
use tflconv_schema::{DType, model};

use super::feedback;
use super::params::QuantParams;
use super::range::Range;
use crate::ir::Constant;

/// Twice the rounding error of `f16`. More than that is lost only to overflow or underflow.
const MAX_HALF_ERROR: f64 = 1e-3;

/// A constant that stands for an `f32` one.
#[derive(Clone)]
pub(super) struct Stored {
    pub data: Constant,
    /// The squared error, relative to the true values.
    pub loss: f64,
}

/// How weights become bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    /// Each index on this axis has its own scale.
    pub axis: Option<usize>,
    /// Whether they are a matrix that a loop multiplies by, whose rounding is worth some care.
    pub recurs: bool,
}

/// The elements of an `f32` constant.
pub(super) fn floats(data: &Constant) -> Vec<f32> {
    let bytes = data.bytes();
    let (words, _) = bytes.as_chunks();
    words.iter().map(|&word| f32::from_le_bytes(word)).collect()
}

fn loss(exact: &[f32], rounded: impl Iterator<Item = f32>) -> f64 {
    let mut error = 0.0;
    let mut size = f64::MIN_POSITIVE;
    for (&exact, rounded) in exact.iter().zip(rounded) {
        if exact.is_finite() {
            error += f64::from(exact - rounded).powi(2);
            size += f64::from(exact).powi(2);
        }
    }
    error / size
}

/// `None` if the values are out of the type's range, or are whole numbers, such as positions, that would change.
pub(super) fn as_halves(data: &Constant) -> Option<Stored> {
    let exact = floats(data);
    let halves: Vec<f16> = exact.iter().map(|&value| f16::from_f32(value)).collect();

    let loss = loss(&exact, halves.iter().map(|half| half.to_f32()));
    let changes_whole_numbers = loss > 0.0 && exact.iter().all(|value| value.fract() == 0.0);
    if loss.sqrt() > MAX_HALF_ERROR || changes_whole_numbers {
        return None;
    }

    let bytes: Vec<u8> = halves.iter().flat_map(|half| half.to_le_bytes()).collect();
    let data = Constant::from_bytes(DType::F16, data.shape(), bytes).ok()?;
    Some(Stored { data, loss })
}

/// The nearest integers under `params`.
pub(super) fn with_params(data: &Constant, params: QuantParams) -> Stored {
    // A splat stays one, as it may be far larger than memory.
    if let Some(element) = data.splat()
        && !data.shape().is_empty()
    {
        let Stored {
            data: element,
            loss,
        } = with_params(&element, params);
        let data = element
            .repeated(data.shape())
            .expect("a constant has that shape");
        return Stored { data, loss };
    }

    let exact = floats(data);
    let levels = || exact.iter().map(|&value| params.encode(value));
    let stored = Constant::from_integers(params.dtype, data.shape(), levels());
    Stored {
        data: stored.with_quant_params(Some(params.recorded())),
        loss: loss(&exact, levels().map(|level| params.decode(level))),
    }
}

/// Symmetric bytes, with scales no smaller than `least_scales` asks. `None` if a value is not finite.
pub(super) fn as_bytes(data: &Constant, layout: Layout, least_scales: &[f32]) -> Option<Stored> {
    let exact = floats(data);
    if exact.is_empty() || !exact.iter().all(|value| value.is_finite()) {
        return None;
    }

    let (channels, run) = runs(data.shape(), layout.axis);
    let mut scales = Vec::with_capacity(channels);
    for (channel, values) in channels_of(&exact, data.shape(), layout.axis).enumerate() {
        let least = least_scales.iter().skip(channel).step_by(channels);
        scales.push(least.copied().fold(best_scale(values), f32::max));
    }
    let scale_of_each = || {
        scales
            .iter()
            .cycle()
            .flat_map(|&scale| std::iter::repeat_n(scale, run))
    };

    let levels: Vec<i8> = if layout.recurs {
        feedback::round(&exact, data.shape()[1], |row| scales[row % channels])
    } else {
        let steps = exact
            .iter()
            .zip(scale_of_each())
            .map(|(value, scale)| value / scale);
        steps.map(|steps| steps.round() as i8).collect()
    };
    let rounded = levels
        .iter()
        .zip(scale_of_each())
        .map(|(&level, scale)| f32::from(level) * scale);
    let loss = loss(&exact, rounded);

    let bytes = Constant::from_bytes(
        DType::I8,
        data.shape(),
        bytemuck::cast_slice(&levels).to_vec(),
    )
    .ok()?;
    Some(Stored {
        data: with_scales(&bytes, scales, layout.axis.unwrap_or(0)),
        loss,
    })
}

/// Weights that were trained through FakeQuant are multiples of a scale already, but need not reach its last level.
/// They keep that scale.
fn best_scale(values: impl Iterator<Item = f32> + Clone) -> f32 {
    let finest = QuantParams::symmetric(Range::of(values.clone())).scale;
    common_step(values, 127).unwrap_or(finest)
}

/// A step of which all `values` are multiples, none by more than `most_levels`.
fn common_step(values: impl Iterator<Item = f32> + Clone, most_levels: u16) -> Option<f32> {
    let finest = QuantParams::symmetric(Range::of(values.clone())).scale;

    // A step that needs fewer than half the levels is a multiple of one of these.
    for levels in (most_levels.div_ceil(2)..=most_levels).rev() {
        let step = finest * (127.0 / f32::from(levels));
        let is_multiple = |value: f32| (value / step - (value / step).round()).abs() < 1e-3;
        if values.clone().all(is_multiple) {
            return Some(step);
        }
    }
    None
}

/// The values of each channel.
fn channels_of<'a>(
    exact: &'a [f32],
    shape: &[usize],
    axis: Option<usize>,
) -> impl Iterator<Item = impl Iterator<Item = f32> + Clone + use<'a>> + use<'a> {
    let (channels, run) = runs(shape, axis);
    (0..channels).map(move |channel| {
        exact
            .chunks(run)
            .skip(channel)
            .step_by(channels)
            .flatten()
            .copied()
    })
}

/// The elements come in runs, which belong to the channels in turn. Returns the number of channels, and the length of a run.
fn runs(shape: &[usize], axis: Option<usize>) -> (usize, usize) {
    match axis {
        Some(axis) => (shape[axis], shape[axis + 1..].iter().product()),
        None => (1, shape.iter().product()),
    }
}

/// Whether the source has quantized these weights, to at most `most_levels` on either side of zero.
pub(super) fn has_levels(data: &Constant, layout: Layout, most_levels: u16) -> bool {
    let exact = floats(data);
    !exact.is_empty()
        && channels_of(&exact, data.shape(), layout.axis)
            .all(|values| common_step(values, most_levels).is_some())
}

/// A bias is added to sums of products, so its scales are those of the products.
pub(super) fn as_bias(
    data: &Constant,
    dtype: DType,
    input_scale: f32,
    weight_scales: &[f32],
) -> Constant {
    let scales: Vec<f32> = weight_scales
        .iter()
        .map(|scale| scale * input_scale)
        .collect();
    let level = |(value, &scale): (f32, &f32)| (f64::from(value) / f64::from(scale)).round() as i64;
    let levels = floats(data)
        .into_iter()
        .zip(scales.iter().cycle())
        .map(level);

    let stored = Constant::from_integers(dtype, data.shape(), levels);
    with_scales(&stored, scales, 0)
}

pub(super) fn with_scales(stored: &Constant, scales: Vec<f32>, axis: usize) -> Constant {
    // The text form has no axis for a single scale.
    let axis = if scales.len() > 1 { axis } else { 0 };
    let zero_points = vec![0; scales.len()];
    stored.with_quant_params(Some(Arc::new(model::QuantParams {
        scales,
        zero_points,
        axis,
        block: None,
    })))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on(axis: usize) -> Layout {
        Layout {
            axis: Some(axis),
            recurs: false,
        }
    }

    fn matrix(values: [f64; 4]) -> Constant {
        Constant::from_floats(DType::F32, &[2, 2], values)
    }

    #[test]
    fn each_channel_has_its_own_scale() {
        let data = matrix([254.0, -2.0, 1.0, 127.0]);
        assert_eq!(
            as_bytes(&data, on(0), &[])
                .unwrap()
                .data
                .integers()
                .unwrap(),
            [127, -1, 1, 127]
        );
        assert_eq!(
            as_bytes(&data, on(1), &[])
                .unwrap()
                .data
                .integers()
                .unwrap(),
            [127, -2, 1, 127]
        );
        assert_eq!(
            as_bytes(&data, Layout::default(), &[0.0, 4.0])
                .unwrap()
                .data
                .integers()
                .unwrap(),
            [64, -1, 0, 32]
        );
    }

    #[test]
    fn weights_on_a_grid_keep_it() {
        let stored = as_bytes(&matrix([1.01, 0.37, -0.02, 0.5]), Layout::default(), &[]).unwrap();
        assert_eq!(stored.data.integers().unwrap(), [101, 37, -2, 50]);
        assert!(stored.loss < 1e-12);
    }

    #[test]
    fn what_halves_cannot_hold_stays() {
        assert!(as_halves(&matrix([0.1, 0.2, -3.5, 7.0])).is_some());
        assert!(as_halves(&matrix([0.1, -1e9, 0.0, 0.0])).is_none());
        assert!(as_halves(&matrix([1e-8, 2e-8, 0.0, 0.0])).is_none());
        assert!(as_halves(&matrix([2049.0, 2050.0, 2051.0, 2052.0])).is_none());
    }
}
