//! Resizing of images. Methods without a builtin become a weighted sum of neighbours on each axis.

use std::f32::consts::PI;

use tflconv_schema::{DType, Dim, Op};

use super::rows::{table, table_size};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::error::{Result, bail, ensure};
use crate::ir::Values;

pub(super) const LOWERINGS: Family = &[
    (&["ResizeBilinear"], |node, b| {
        let (
            [x, size],
            Sampling {
                align_corners,
                half_pixel_centers,
            },
        ) = (node.inputs()?, Sampling::of(node)?);
        let x = b.cast(x, DType::F32)?;
        b.emit_all(
            Op::ResizeBilinear {
                align_corners,
                half_pixel_centers,
            },
            &[x, size],
        )
    }),
    (&["ResizeNearestNeighbor"], |node, b| {
        let Sampling {
            align_corners,
            half_pixel_centers,
        } = Sampling::of(node)?;
        b.emit_all(
            Op::ResizeNearestNeighbor {
                align_corners,
                half_pixel_centers,
            },
            node.operands,
        )
    }),
    (&["ResizeBicubic"], |node, b| {
        let sampling = Sampling::of(node)?;
        resample(node, b, |_, sizes, at| sampling.bicubic(sizes, at))
    }),
    (&["ResizeArea"], |node, b| {
        let sampling = Sampling::of(node)?;
        resample(node, b, |_, sizes, at| sampling.area(sizes, at))
    }),
    (&["ScaleAndTranslate"], scale_and_translate),
];

/// Positions in the input, which are clamped to it, and their weights.
type Taps = Vec<(i64, f32)>;

/// `taps` is given the spatial axis, its old and new size, and a new position.
fn resample(
    node: &Node,
    b: &mut Builder,
    taps: impl Fn(usize, [usize; 2], usize) -> Taps,
) -> Result<Values> {
    const MAX_TAPS: usize = 1 << 24;
    let &[x, size, ..] = node.operands else {
        bail!("it needs at least 2 inputs")
    };
    let mut x = b.cast(x, DType::F32)?;
    let sizes = b.integers(size).unwrap_or_default();
    ensure!(
        b.rank(x)? == 4 && sizes.len() == 2,
        "it needs an image of rank 4 and two sizes"
    );
    for axis in 0..2 {
        let old = table_size(b.dims(x)?[axis + 1], "the image's size")?;
        let new = table_size(sizes[axis], "the new size")?;
        let (mut rows, mut width) = (Vec::new(), 1);
        for at in 0..new {
            rows.push(taps(axis, [old, new], at));
            width = width.max(rows[at].len());
            ensure!(width * new <= MAX_TAPS, "the filter is too wide");
        }
        let tap = |row: usize, column: usize| rows[row].get(column).copied().unwrap_or((0, 0.0));
        let weights = table(b, [new, width], |row, column| tap(row, column).1.into())?;
        let positions = table(b, [new, width], |row, column| {
            tap(row, column).0.clamp(0, old as i64 - 1) as f64
        })?;
        let positions = b.cast(positions, DType::I32)?;
        let weights = b.align_left(weights, 4 - axis)?;
        let neighbours = b.gather(x, positions, axis as i32 + 1)?;
        let terms = b.mul(neighbours, weights)?;
        x = b.sum(terms, &[axis as i64 + 2])?;
    }
    one(Ok(x))
}

fn normalized(mut taps: Taps) -> Taps {
    let total: f32 = taps.iter().map(|tap| tap.1).sum();
    let factor = if total.abs() >= 1000.0 * f32::MIN_POSITIVE {
        total.recip()
    } else {
        0.0
    };
    taps.iter_mut().for_each(|tap| tap.1 *= factor);
    taps
}

/// The cubic convolution kernel with slope `a` at distance 1.
fn cubic(a: f32, x: f32) -> f32 {
    if x < 1.0 {
        ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0
    } else {
        ((x - 5.0) * x + 8.0) * x * a - 4.0 * a
    }
}

#[derive(Clone, Copy)]
struct Sampling {
    align_corners: bool,
    half_pixel_centers: bool,
}

impl Sampling {
    fn of(node: &Node) -> Result<Self> {
        let align_corners = node.attr_or("align_corners", false)?;
        let half_pixel_centers = node.attr_or("half_pixel_centers", false)?;
        ensure!(
            !(align_corners && half_pixel_centers),
            "align_corners and half_pixel_centers exclude each other"
        );
        Ok(Self {
            align_corners,
            half_pixel_centers,
        })
    }

    fn scale(self, [old, new]: [usize; 2]) -> f32 {
        let ends = usize::from(self.align_corners && new > 1);
        (old - ends) as f32 / (new - ends) as f32
    }

    fn bicubic(self, sizes: [usize; 2], at: usize) -> Taps {
        /// TensorFlow looks its weights up in a table of this many steps.
        const STEPS: f32 = 1024.0;
        let (shift, slope) = if self.half_pixel_centers {
            (0.5, -0.5)
        } else {
            (0.0, -0.75)
        };
        let source = (at as f32 + shift) * self.scale(sizes) - shift;
        let fraction = ((source - source.floor()) * STEPS).round_ties_even() / STEPS;
        let taps = (-1..=2).map(|step| {
            (
                source.floor() as i64 + step,
                cubic(slope, (step as f32 - fraction).abs()),
            )
        });
        match self.half_pixel_centers {
            true => normalized(
                taps.filter(|tap| (0..sizes[0] as i64).contains(&tap.0))
                    .collect(),
            ),
            false => taps.collect(),
        }
    }

    fn area(self, sizes: [usize; 2], at: usize) -> Taps {
        let scale = self.scale(sizes);
        let start = at as f32 * scale;
        let end = (at + 1) as f32 * scale;
        let share = |cell: i64| (end.min(cell as f32 + 1.0) - start.max(cell as f32)) / scale;
        (start.floor() as i64..end.ceil() as i64)
            .map(|cell| (cell, share(cell)))
            .collect()
    }
}

/// A radius, and the weight at a distance within it.
type Kernel = (f32, fn(f32) -> f32);

const KERNELS: [(&str, Kernel); 8] = [
    ("lanczos3", (3.0, |x| lanczos(3.0, x))),
    ("lanczos1", (1.0, |x| lanczos(1.0, x))),
    ("lanczos5", (5.0, |x| lanczos(5.0, x))),
    ("gaussian", (1.5, |x| libm::expf(-2.0 * x * x))),
    (
        "box",
        (1.0, |x| if x == 0.5 { 0.5 } else { f32::from(x < 0.5) }),
    ),
    ("triangle", (1.0, |x| 1.0 - x)),
    ("keyscubic", (2.0, |x| cubic(-0.5, x))),
    ("mitchellcubic", (2.0, mitchell)),
];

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

fn scale_and_translate(node: &Node, b: &mut Builder) -> Result<Values> {
    let [_, _, scales, shifts] = node.inputs()?;
    let pair = |x| {
        b.constant(x)
            .filter(|x| x.tensor_type().element_count() == Dim::Known(2))?
            .floats()
    };
    let Some((scales, shifts)) = pair(scales).zip(pair(shifts)) else {
        bail!("the scale and the translation must be constant pairs")
    };
    ensure!(
        scales.iter().all(|&scale| scale > 0.0),
        "the scale {scales:?} must be positive"
    );

    let ((radius, kernel), antialias) = (
        node.choice("kernel_type", &KERNELS)?,
        node.attr_or("antialias", true)?,
    );
    resample(node, b, |axis, [old, _], at| {
        let step = (scales[axis] as f32).recip();
        let spread = if antialias { step.max(1.0) } else { 1.0 };
        let centre = (at as f32 + 0.5) * step - step * shifts[axis] as f32;
        let distances =
            (0..old as i64).map(|cell| (cell, ((cell as f32 + 0.5 - centre) / spread).abs()));
        let near = distances.filter(|tap| tap.1 < radius && (0.0..=old as f32).contains(&centre));
        normalized(
            near.map(|(cell, distance)| (cell, kernel(distance)))
                .collect(),
        )
    })
}
