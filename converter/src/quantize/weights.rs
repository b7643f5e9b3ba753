//! Constants in smaller types.

use half::f16;
use tflconv_schema::DType;
use tflconv_schema::model::QuantParams;

use super::feedback;
use super::grid::{Grid, Span};
use crate::ir::Constant;

/// Twice the rounding error of `f16`. More than that is lost only to overflow or underflow.
const MAX_HALF_ERROR: f64 = 1e-3;

/// A constant that stands for an `f32` one.
pub(super) struct Stored {
    pub data: Constant,
    pub quantization: Option<QuantParams>,
    /// The squared error, relative to the true values.
    pub loss: f64,
}

pub(super) fn floats(data: &Constant) -> Vec<f32> {
    data.bytes()
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| f32::from_le_bytes(bytes))
        .collect()
}

fn loss(exact: &[f32], rounded: impl Iterator<Item = f32>) -> f64 {
    let (mut error, mut size) = (0.0, f64::MIN_POSITIVE);
    for (&exact, rounded) in exact
        .iter()
        .zip(rounded)
        .filter(|(exact, _)| exact.is_finite())
    {
        error += f64::from(exact - rounded).powi(2);
        size += f64::from(exact).powi(2);
    }
    error / size
}

/// `None` if the values are out of the type's range, or are whole numbers, such as positions, that would change.
pub(super) fn as_halves(data: &Constant) -> Option<Stored> {
    let exact = floats(data);
    let halves: Vec<f16> = exact.iter().map(|&value| f16::from_f32(value)).collect();
    let loss = loss(&exact, halves.iter().map(|half| half.to_f32()));
    let is_whole = || exact.iter().all(|value| value.fract() == 0.0);
    if loss.sqrt() > MAX_HALF_ERROR || loss > 0.0 && is_whole() {
        return None;
    }
    let bytes: Vec<u8> = halves.iter().flat_map(|half| half.to_le_bytes()).collect();
    Some(Stored {
        data: Constant::from_bytes(DType::F16, data.shape(), bytes).ok()?,
        quantization: None,
        loss,
    })
}

pub(super) fn on_grid(data: &Constant, grid: Grid) -> Stored {
    let exact = floats(data);
    let levels = || exact.iter().map(|&value| grid.encode(value));
    Stored {
        data: Constant::from_integers(grid.dtype, data.shape(), levels()),
        quantization: Some(grid.quantization()),
        loss: loss(
            &exact,
            levels().map(|level| (level - i64::from(grid.zero)) as f32 * grid.scale),
        ),
    }
}

/// How weights become bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    /// Each index on this axis has its own scale.
    pub axis: Option<usize>,
    /// Whether they are a matrix that a loop multiplies by, whose rounding is worth some care.
    pub recurs: bool,
}

/// Symmetric bytes, with scales no smaller than `least_scales` asks. `None` if a value is not finite.
pub(super) fn as_bytes(
    data: &Constant,
    Layout { axis, recurs }: Layout,
    least_scales: &[f32],
) -> Option<Stored> {
    let exact = floats(data);
    if exact.is_empty() || !exact.iter().all(|value| value.is_finite()) {
        return None;
    }
    let channels = axis.map_or(1, |axis| data.shape()[axis]);
    let run: usize = data.shape()[axis.map_or(0, |axis| axis + 1)..]
        .iter()
        .product();
    let scales: Vec<f32> = (0..channels)
        .map(|channel| {
            let values = exact
                .chunks(run)
                .skip(channel)
                .step_by(channels)
                .flatten()
                .copied();
            let least = least_scales.iter().skip(channel).step_by(channels);
            least.fold(best_scale(values), |scale, &least| scale.max(least))
        })
        .collect();
    let scale_of_each = || {
        scales
            .iter()
            .cycle()
            .flat_map(|&scale| std::iter::repeat_n(scale, run))
    };
    let levels: Vec<i8> = if recurs {
        feedback::round(&exact, data.shape()[1], |row| scales[row % channels])
    } else {
        exact
            .iter()
            .zip(scale_of_each())
            .map(|(value, scale)| (value / scale).round() as i8)
            .collect()
    };
    let loss = loss(
        &exact,
        levels
            .iter()
            .zip(scale_of_each())
            .map(|(&level, scale)| f32::from(level) * scale),
    );
    Some(Stored {
        data: Constant::from_bytes(
            DType::I8,
            data.shape(),
            bytemuck::cast_slice(&levels).to_vec(),
        )
        .ok()?,
        quantization: Some(QuantParams {
            zero_points: vec![0; channels],
            scales,
            axis: axis.unwrap_or(0),
        }),
        loss,
    })
}

/// Weights that were trained through FakeQuant lie on a grid already, whose ends they need not reach. They keep it.
fn best_scale(values: impl Iterator<Item = f32> + Clone) -> f32 {
    let finest = Grid::symmetric(Span::of(values.clone())).scale;
    let holds_all = |scale: &f32| {
        values
            .clone()
            .all(|value| (value / scale - (value / scale).round()).abs() < 1e-3)
    };
    (64..=127)
        .rev()
        .map(|levels| finest * (127.0 / levels as f32))
        .find(holds_all)
        .unwrap_or(finest)
}

/// A bias is added to sums of products, so its scales are those of the products.
pub(super) fn as_bias(data: &Constant, input: Grid, weight_scales: &[f32]) -> Stored {
    let scales: Vec<f32> = weight_scales
        .iter()
        .map(|scale| scale * input.scale)
        .collect();
    let levels = floats(data).into_iter().zip(scales.iter().cycle());
    let levels = levels
        .map(|(value, &scale)| i64::from((f64::from(value) / f64::from(scale)).round() as i32));
    Stored {
        data: Constant::from_integers(DType::I32, data.shape(), levels),
        quantization: Some(QuantParams {
            zero_points: vec![0; scales.len()],
            scales,
            axis: 0,
        }),
        loss: 0.0,
    }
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
