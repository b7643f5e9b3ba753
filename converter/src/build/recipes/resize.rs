//! Resizes `[batch, height, width, channels]`. A method without a builtin is a weighted sum of neighbours on
//! each axis, whose weights are computed in single precision, as frameworks compute them.

use std::f32::consts::PI;

use tflconv_schema::{DType, Op};

use super::operands::{table, table_size};
use crate::build::Builder;
use crate::error::{Result, ensure};
use crate::ir::Value;

/// Positions in the input, which are clamped to it, and their weights.
pub(crate) type Taps = Vec<(i64, f32)>;

/// Resizes one axis of an `f32` tensor, whose size must be known, to `new` entries. `taps` is given the old
/// size and a new position.
pub(crate) fn resample_axis(
    b: &mut Builder,
    x: Value,
    axis: usize,
    new: usize,
    taps: impl Fn(usize, usize) -> Taps,
) -> Result<Value> {
    const MAX_TAPS: usize = 1 << 24;
    let old = table_size(b.dims(x)?[axis], "the image's size")?;

    let mut rows = Vec::new();
    let mut width = 1;
    for at in 0..new {
        rows.push(taps(old, at));
        width = width.max(rows[at].len());
        ensure!(width * new <= MAX_TAPS, "the filter is too wide");
    }

    // Shorter rows are filled with taps that weigh nothing.
    let tap = |row: usize, column: usize| rows[row].get(column).copied().unwrap_or((0, 0.0));
    let weights = table(b, [new, width], |row, column| tap(row, column).1.into())?;
    let positions = table(b, [new, width], |row, column| {
        tap(row, column).0.clamp(0, old as i64 - 1) as f64
    })?;
    let positions = b.cast(positions, DType::I32)?;
    let weights = b.align_left(weights, b.rank(x)? + 1 - axis)?;

    let neighbours = b.gather(x, positions, axis as i32)?;
    let terms = b.mul(neighbours, weights)?;
    b.sum(terms, &[axis as i64 + 1])
}

/// Resizes an image to the constant pair `size`. `taps` is given the spatial axis, its old and its new size,
/// and a new position.
fn resample(
    b: &mut Builder,
    x: Value,
    size: Value,
    taps: impl Fn(usize, [usize; 2], usize) -> Taps,
) -> Result<Value> {
    let mut x = b.cast(x, DType::F32)?;
    let sizes = b.integers(size).unwrap_or_default();
    ensure!(
        b.rank(x)? == 4 && sizes.len() == 2,
        "it needs an image of rank 4 and two sizes"
    );

    for (axis, &size) in sizes.iter().enumerate() {
        let new = table_size(size, "the new size")?;
        x = resample_axis(b, x, axis + 1, new, |old, at| taps(axis, [old, new], at))?;
    }
    Ok(x)
}

/// Scales the weights so that they sum to 1, unless their sum is too small to divide by.
fn normalized(mut taps: Taps) -> Taps {
    let total: f32 = taps.iter().map(|(_, weight)| weight).sum();
    let factor = if total.abs() >= 1000.0 * f32::MIN_POSITIVE {
        total.recip()
    } else {
        0.0
    };

    for (_, weight) in &mut taps {
        *weight *= factor;
    }
    taps
}

/// How new positions map to old ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sampling {
    /// The first pixels coincide, and positions are scaled by the ratio of the sizes.
    Asymmetric,
    /// The first pixels coincide, and so do the last.
    AlignCorners,
    /// The outer edges of the images coincide.
    HalfPixel,
}

impl Sampling {
    /// The result is `f32`, as for every method that blends.
    pub fn bilinear(self, b: &mut Builder, x: Value, size: Value) -> Result<Value> {
        let op = Op::ResizeBilinear {
            align_corners: self == Self::AlignCorners,
            half_pixel_centers: self == Self::HalfPixel,
        };
        let x = b.cast(x, DType::F32)?;
        b.emit(op, &[x, size])
    }

    pub fn nearest(self, b: &mut Builder, x: Value, size: Value) -> Result<Value> {
        let op = Op::ResizeNearestNeighbor {
            align_corners: self == Self::AlignCorners,
            half_pixel_centers: self == Self::HalfPixel,
        };
        b.emit(op, &[x, size])
    }

    /// With `HalfPixel`, this is Keys's kernel on the pixels inside the image. Otherwise the slope is -0.75,
    /// and the edge is repeated.
    pub fn bicubic(self, b: &mut Builder, x: Value, size: Value) -> Result<Value> {
        resample(b, x, size, |_, sizes, at| self.bicubic_taps(sizes, at))
    }

    /// Each new pixel is the mean of the area that it covers.
    pub fn area(self, b: &mut Builder, x: Value, size: Value) -> Result<Value> {
        resample(b, x, size, |_, sizes, at| self.area_taps(sizes, at))
    }

    /// The distance between new pixels, in old ones.
    fn scale(self, [old, new]: [usize; 2]) -> f32 {
        if self == Self::AlignCorners && new > 1 {
            (old - 1) as f32 / (new - 1) as f32
        } else {
            old as f32 / new as f32
        }
    }

    fn bicubic_taps(self, sizes: [usize; 2], at: usize) -> Taps {
        // TensorFlow looks its weights up in a table of this many steps.
        const STEPS: f32 = 1024.0;
        let is_half_pixel = self == Self::HalfPixel;
        let (shift, slope) = if is_half_pixel {
            (0.5, -0.5)
        } else {
            (0.0, -0.75)
        };
        let source = (at as f32 + shift) * self.scale(sizes) - shift;
        let fraction = ((source - source.floor()) * STEPS).round_ties_even() / STEPS;

        let mut taps = Taps::new();
        for step in -1..=2 {
            let weight = cubic(slope, (step as f32 - fraction).abs());
            taps.push((source.floor() as i64 + step, weight));
        }

        if is_half_pixel {
            taps.retain(|(position, _)| (0..sizes[0] as i64).contains(position));
            return normalized(taps);
        }
        taps
    }

    fn area_taps(self, sizes: [usize; 2], at: usize) -> Taps {
        let scale = self.scale(sizes);
        let start = at as f32 * scale;
        let end = (at + 1) as f32 * scale;

        let share = |cell: i64| (end.min(cell as f32 + 1.0) - start.max(cell as f32)) / scale;
        let cells = start.floor() as i64..end.ceil() as i64;
        cells.map(|cell| (cell, share(cell))).collect()
    }
}

/// The kernel of a resampling filter.
#[derive(Clone, Copy)]
pub(crate) enum Filter {
    /// With its radius.
    Lanczos(u8),
    Gaussian,
    Box,
    Triangle,
    Keys,
    Mitchell,
}

impl Filter {
    fn radius(self) -> f32 {
        match self {
            Self::Lanczos(radius) => radius.into(),
            Self::Gaussian => 1.5,
            Self::Box | Self::Triangle => 1.0,
            Self::Keys | Self::Mitchell => 2.0,
        }
    }

    /// The weight at a distance within the radius.
    fn weight(self, distance: f32) -> f32 {
        match self {
            Self::Lanczos(radius) => lanczos(radius.into(), distance),
            Self::Gaussian => libm::expf(-2.0 * distance * distance),
            Self::Box if distance == 0.5 => 0.5,
            Self::Box => f32::from(distance < 0.5),
            Self::Triangle => 1.0 - distance,
            Self::Keys => cubic(-0.5, distance),
            Self::Mitchell => mitchell(distance),
        }
    }
}

/// The cubic convolution kernel with slope `a` at distance 1.
fn cubic(a: f32, x: f32) -> f32 {
    if x < 1.0 {
        ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0
    } else {
        ((x - 5.0) * x + 8.0) * x * a - 4.0 * a
    }
}

fn lanczos(radius: f32, x: f32) -> f32 {
    if x <= 1e-3 {
        1.0
    } else {
        radius * libm::sinf(PI * x) * libm::sinf(PI * x / radius) / (PI * PI * x * x)
    }
}

fn mitchell(x: f32) -> f32 {
    if x < 1.0 {
        ((7.0 / 6.0 * x - 2.0) * x) * x + 8.0 / 9.0
    } else {
        ((2.0 - 7.0 / 18.0 * x) * x - 10.0 / 3.0) * x + 16.0 / 9.0
    }
}

/// Moves the point `p` of an image to `p * scale + shift`, on each spatial axis.
pub(crate) struct ScaleAndTranslate {
    pub scales: [f32; 2],
    pub shifts: [f32; 2],
    pub filter: Filter,
    /// Whether the filter is widened where the image shrinks.
    pub antialias: bool,
}

impl ScaleAndTranslate {
    /// A new pixel whose centre lies outside the image is zero.
    pub fn apply(&self, b: &mut Builder, x: Value, size: Value) -> Result<Value> {
        ensure!(
            self.scales.iter().all(|&scale| scale > 0.0),
            "the scale {:?} must be positive",
            self.scales
        );
        resample(b, x, size, |axis, [old, _], at| self.taps(axis, old, at))
    }

    fn taps(&self, axis: usize, old: usize, at: usize) -> Taps {
        let step = self.scales[axis].recip();
        let spread = if self.antialias { step.max(1.0) } else { 1.0 };
        let centre = (at as f32 + 0.5) * step - step * self.shifts[axis];
        if !(0.0..=old as f32).contains(&centre) {
            return Taps::new();
        }

        let mut taps = Taps::new();
        for cell in 0..old as i64 {
            let distance = ((cell as f32 + 0.5 - centre) / spread).abs();
            if distance < self.filter.radius() {
                taps.push((cell, self.filter.weight(distance)));
            }
        }
        normalized(taps)
    }
}
