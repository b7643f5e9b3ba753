//! Resize and Upsample.
//!
//! Where no builtin has the same samples, each axis is resized in turn: its new positions are mapped
//! to old coordinates, and neighbours are gathered and blended. With known sizes all but that last
//! step folds. Coordinates are computed in single precision and in ONNX Runtime's order, since a
//! rounding decides which neighbour is nearest.

use tflconv_schema::{DType, Dim, Op};

use super::integers::{as_sizes, known, scalars};
use super::{Family, Node, axis_positions, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::resize::Sampling;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[(&["Resize", "Upsample"], resize)];

/// Bounds the neighbours that a smoothing filter reads for one position.
const MAX_TAPS: i64 = 1 << 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mapping {
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    AlignCorners,
    Asymmetric,
    TfHalfPixelForNearest,
    CropAndResize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rounding {
    PreferFloor,
    PreferCeil,
    Floor,
    Ceil,
    /// That of opset 10: down where the axis grows, and up where it shrinks.
    Outwards,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Nearest(Rounding),
    Linear,
    /// With the slope of its kernel.
    Cubic(f32),
}

struct Resizer {
    method: Method,
    mapping: Mapping,
    antialias: bool,
    excludes_outside: bool,
    /// For the positions that a crop puts outside the input.
    outside: f32,
}

/// What becomes of one axis. Sizes are `i32` scalars, and the others `f32` scalars.
#[derive(Clone, Copy)]
struct Target {
    axis: usize,
    old: Value,
    new: Value,
    scale: Value,
    /// The start and the end of the crop, as fractions.
    crop: Option<[Value; 2]>,
}

fn resize(node: &Node, b: &mut Builder) -> Result<Values> {
    let resizer = Resizer::of(node)?;
    let ([mut x], [_, _, _]) = node.inputs_and_options()?;
    let mut targets = targets(node, b, resizer.mapping)?;

    let is_unchanged = |target: &Target| {
        target.crop.is_none()
            && target.new == target.old
            && b.splat_value(target.scale) == Some(1.0)
    };
    targets.retain(|target| !is_unchanged(target));
    if let Some(resized) = resizer.by_builtin(b, x, &targets)? {
        return one(Ok(resized));
    }

    ensure!(
        matches!(resizer.method, Method::Nearest(_)) || b.dtype(x)?.is_float(),
        "only floats can be interpolated"
    );
    let mut outsides = Vec::new();
    for target in &targets {
        let coordinates = resizer.coordinates(b, target)?;
        x = resizer.resample(b, x, target, coordinates)?;
        if target.crop.is_some() {
            let is_outside = b.compute(
                less(coordinates, 0) | greater(coordinates, cast(target.old - 1, DType::F32)),
            )?;
            outsides.push(b.align_left(is_outside, b.rank(x)? - target.axis)?);
        }
    }
    for is_outside in outsides {
        x = b.select(is_outside, resizer.outside, x)?;
    }
    one(Ok(x))
}

fn targets(node: &Node, b: &mut Builder, mapping: Mapping) -> Result<Vec<Target>> {
    let (x, crops, scales, sizes) = if node.op() == "Upsample" || node.opset()? < 11 {
        let ([x], [scales]) = node.inputs_and_options()?;
        let listed: Vec<f32> = node.attr_or("scales", Vec::new())?;
        let listed = b.floats(&[listed.len()], listed.into_iter().map(f64::from));
        (x, None, scales.or(Some(listed)), None)
    } else {
        let ([x], [crops, scales, sizes]) = node.inputs_and_options()?;
        (x, crops, scales, sizes)
    };

    // Before opset 13, an input was left out by making it empty.
    let present = |list: Option<Value>| {
        list.filter(|&list| {
            b.ty(list)
                .is_ok_and(|ty| ty.element_count() != Dim::Known(0))
        })
    };
    let [crops, scales, sizes] = [
        crops.filter(|_| mapping == Mapping::CropAndResize),
        scales,
        sizes,
    ]
    .map(present);
    let axes = node.attr_or("axes", (0..b.rank(x)? as i64).collect::<Vec<_>>())?;
    let axes = axis_positions(b, x, &axes)?;
    let Some(list) = sizes.or(scales) else {
        bail!("it needs scales or sizes")
    };
    ensure!(
        b.dims(list)?[..] == [axes.len().into()],
        "it needs a scale or a size for each of {} axes",
        axes.len()
    );

    let sizes = match sizes {
        Some(sizes) => {
            let sizes = as_sizes(b, sizes)?;
            Some(scalars(b, sizes, "the sizes")?)
        }
        None => None,
    };
    let mut targets = Vec::new();
    for (entry, &axis) in axes.iter().enumerate() {
        let old = b.size_on(x, axis as i64)?;
        let (new, scale) = match &sizes {
            Some(sizes) if sizes[entry] == old => (old, b.floats(&[], [1.0])),
            Some(sizes) => (
                sizes[entry],
                b.compute(cast(sizes[entry], DType::F32) / cast(old, DType::F32))?,
            ),
            None => {
                let scale = b.element(list, entry as i64)?;
                (scaled_size(b, old, scale)?, scale)
            }
        };

        let mut crop = None;
        if let Some(crops) = crops {
            let crops = b.cast(crops, DType::F32)?;
            crop = Some([
                b.element(crops, entry as i64)?,
                b.element(crops, (axes.len() + entry) as i64)?,
            ]);
        }
        targets.push(Target {
            axis,
            old,
            new,
            scale,
            crop,
        });
    }

    let policies = [
        ("stretch", None),
        ("not_larger", Some(false)),
        ("not_smaller", Some(true)),
    ];
    if let (Some(covers), Some(_)) = (node.choice("keep_aspect_ratio_policy", &policies)?, sizes) {
        keep_aspect_ratio(
            b,
            &mut targets,
            if covers { Op::Maximum } else { Op::Minimum },
        )?;
    }
    Ok(targets)
}

fn whole_factor(b: &Builder, scale: Value) -> Option<i64> {
    let scale = b.splat_value(scale)?;
    if scale.fract() == 0.0 && (1.0..1e6).contains(&scale) {
        Some(scale as i64)
    } else {
        None
    }
}

fn scaled_size(b: &mut Builder, old: Value, scale: Value) -> Result<Value> {
    match whole_factor(b, scale) {
        Some(factor) => b.mul(old, factor),
        None => b.compute(cast(cast(old, DType::F32) * scale, DType::I32)),
    }
}

fn keep_aspect_ratio(b: &mut Builder, targets: &mut [Target], pick: Op) -> Result<()> {
    let Some(mut scale) = targets.first().map(|target| target.scale) else {
        return Ok(());
    };
    for target in &*targets {
        scale = b.binary(pick.clone(), scale, target.scale)?;
    }

    for target in targets {
        target.scale = scale;
        target.new = b.compute(cast(
            floor(cast(target.old, DType::F32) * scale + 0.5),
            DType::I32,
        ))?;
    }
    Ok(())
}

impl Resizer {
    fn of(node: &Node) -> Result<Self> {
        let is_old = node.op() == "Upsample" || node.opset()? < 11;
        let roundings = [
            ("round_prefer_floor", Rounding::PreferFloor),
            ("round_prefer_ceil", Rounding::PreferCeil),
            ("floor", Rounding::Floor),
            ("ceil", Rounding::Ceil),
        ];
        let rounding = if is_old {
            Rounding::Outwards
        } else {
            node.choice("nearest_mode", &roundings)?
        };
        let methods = [
            ("nearest", Method::Nearest(rounding)),
            ("linear", Method::Linear),
            ("bilinear", Method::Linear),
            (
                "cubic",
                Method::Cubic(node.attr_or("cubic_coeff_a", -0.75)?),
            ),
        ];
        let mappings = [
            ("half_pixel", Mapping::HalfPixel),
            ("half_pixel_symmetric", Mapping::HalfPixelSymmetric),
            ("pytorch_half_pixel", Mapping::PytorchHalfPixel),
            ("align_corners", Mapping::AlignCorners),
            ("asymmetric", Mapping::Asymmetric),
            ("tf_half_pixel_for_nn", Mapping::TfHalfPixelForNearest),
            ("tf_crop_and_resize", Mapping::CropAndResize),
        ];

        Ok(Self {
            method: node.choice("mode", &methods)?,
            mapping: if is_old {
                Mapping::Asymmetric
            } else {
                node.choice("coordinate_transformation_mode", &mappings)?
            },
            antialias: node.flag("antialias", false)?,
            excludes_outside: node.flag("exclude_outside", false)?,
            outside: node.attr_or("extrapolation_value", 0.0)?,
        })
    }

    /// The builtins resize two axes between the batch and the channels, by the ratio of their sizes.
    fn by_builtin(&self, b: &mut Builder, x: Value, targets: &[Target]) -> Result<Option<Value>> {
        let rank = b.rank(x)?;
        let is_image = (3..=4).contains(&rank) && b.dtype(x)? == DType::F32;
        if !is_image
            || self.antialias
            || targets.is_empty()
            || targets.iter().any(|target| target.axis < 2)
        {
            return Ok(None);
        }

        let is_repetition = targets
            .iter()
            .all(|target| whole_factor(b, target.scale).is_some());
        let is_ratio = |target: &Target| match (
            known(b, target.old),
            known(b, target.new),
            b.splat_value(target.scale),
        ) {
            (Dim::Known(old), Dim::Known(new @ 2..), Some(scale)) => {
                scale as f32 == new as f32 / old as f32
            }
            _ => whole_factor(b, target.scale).is_some_and(|factor| factor > 1),
        };
        let sampling = match (self.method, self.mapping) {
            // At the centres of pixels, no rounding error can pick the wrong one.
            (
                Method::Nearest(Rounding::Floor | Rounding::Outwards),
                Mapping::Asymmetric | Mapping::TfHalfPixelForNearest,
            )
            | (
                Method::Nearest(Rounding::PreferFloor | Rounding::PreferCeil),
                Mapping::HalfPixel | Mapping::PytorchHalfPixel,
            ) if is_repetition => Sampling::HalfPixel,
            (Method::Linear, Mapping::AlignCorners) => Sampling::AlignCorners,
            (Method::Linear, Mapping::HalfPixel | Mapping::PytorchHalfPixel)
                if targets.iter().all(is_ratio) =>
            {
                Sampling::HalfPixel
            }
            (Method::Linear, Mapping::Asymmetric) if targets.iter().all(is_ratio) => {
                Sampling::Asymmetric
            }
            _ => return Ok(None),
        };

        let mut image = b.move_axis(x, 1, rank - 1)?;
        if rank == 3 {
            image = b.expand_dims(image, 1)?;
        }
        let mut sizes = [b.size_on(image, 1)?, b.size_on(image, 2)?];
        for target in targets {
            sizes[target.axis + 2 - rank] = target.new;
        }

        let sizes = b.vector(&sizes)?;
        image = if self.method == Method::Linear {
            sampling.bilinear(b, image, sizes)?
        } else {
            sampling.nearest(b, image, sizes)?
        };
        if rank == 3 {
            image = b.emit(Op::Squeeze { axes: vec![1] }, &[image])?;
        }
        b.move_axis(image, rank - 1, 1).map(Some)
    }

    /// For each new position, where it lies among the old ones.
    fn coordinates(&self, b: &mut Builder, target: &Target) -> Result<Value> {
        let at = cast(b.iota(target.new)?, DType::F32);
        let old = cast(target.old, DType::F32);
        let new = cast(target.new, DType::F32);
        let scale = target.scale;
        let centred = (&at + 0.5) / scale - 0.5;
        let gaps = maximum(&new - 1, 1);

        b.compute(match (self.mapping, target.crop) {
            (Mapping::HalfPixel, _) => centred,
            (Mapping::PytorchHalfPixel, _) => select(greater(&new, 1), centred, 0),
            (Mapping::HalfPixelSymmetric, _) => &old / 2 * (1 - new / (&old * scale)) + centred,
            (Mapping::AlignCorners, _) => at * (old - 1) / gaps,
            (Mapping::Asymmetric, _) => at / scale,
            (Mapping::TfHalfPixelForNearest, _) => (at + 0.5) / scale,
            (Mapping::CropAndResize, Some([start, end])) => {
                let last = old - 1;
                select(
                    greater(&new, 1),
                    start * &last + at * (end - start) * &last / gaps,
                    (start + end) * 0.5 * last,
                )
            }
            (Mapping::CropAndResize, None) => bail!("tf_crop_and_resize needs a region"),
        })
    }

    fn resample(
        &self,
        b: &mut Builder,
        x: Value,
        target: &Target,
        coordinates: Value,
    ) -> Result<Value> {
        let read = |b: &mut Builder, positions: Formula| {
            let positions = b.compute(clamp(cast(positions, DType::I32), 0, target.old - 1))?;
            b.gather(x, positions, target.axis as i32)
        };
        let inner_rank = b.rank(x)? - target.axis;

        match self.method {
            Method::Nearest(rounding) => read(b, rounding.apply(coordinates, target.scale)),
            Method::Linear if !self.antialias => {
                let fraction = b.compute(cast(coordinates - floor(coordinates), b.dtype(x)?))?;
                let fraction = b.align_left(fraction, inner_rank)?;
                let below = read(b, floor(coordinates))?;
                let above = read(b, floor(coordinates) + 1)?;
                b.compute(below * (1 - fraction) + above * fraction)
            }
            Method::Linear | Method::Cubic(_) => {
                let [positions, weights] = self.taps(b, target, coordinates)?;
                let weights = b.cast(weights, b.dtype(x)?)?;
                let weights = b.align_left(weights, inner_rank + 1)?;
                let neighbours = read(b, positions.into())?;
                let terms = b.mul(neighbours, weights)?;
                b.sum(terms, &[target.axis as i64 + 1])
            }
        }
    }

    /// Matrices with a row for each new position: the old ones that it blends, and their weights.
    fn taps(&self, b: &mut Builder, target: &Target, coordinates: Value) -> Result<[Value; 2]> {
        // Against aliasing, the kernel is as much wider as the axis shrinks.
        let narrowing = match b.splat_value(target.scale) {
            _ if !self.antialias => 1.0,
            Some(scale) => scale.min(1.0),
            None => bail!("antialias needs known sizes and scales"),
        };
        let radius = if self.method == Method::Linear {
            1.0
        } else {
            2.0
        };
        let reach = (radius / narrowing).ceil() as i64;
        ensure!((1..MAX_TAPS).contains(&reach), "the filter is too wide");

        let centres = b.expand_dims(coordinates, 1)?;
        let steps = b.floats(
            &[2 * reach as usize],
            (1 - reach..=reach).map(|step| step as f64),
        );
        let positions = b.compute(floor(centres) + steps)?;
        let distance = abs(positions - centres) * narrowing;
        let mut weights = match self.method {
            Method::Cubic(slope) => cubic_kernel(distance, slope.into()),
            _ => maximum(1 - distance, 0),
        };

        if self.excludes_outside {
            weights = select(
                less(positions, 0) | greater_equal(positions, cast(target.old, DType::F32)),
                0,
                weights,
            );
        }
        let weights = b.compute(weights)?;
        let totals = b.reduce(Op::Sum { keep_dims: true }, weights, &[1])?;
        Ok([positions, b.div(weights, totals)?])
    }
}

impl Rounding {
    fn apply(self, x: Value, scale: Value) -> Formula {
        match self {
            Self::PreferFloor => ceil(x - 0.5),
            Self::PreferCeil => floor(x + 0.5),
            Self::Floor => floor(x),
            Self::Ceil => ceil(x),
            Self::Outwards => select(less(scale, 1), ceil(x), floor(x)),
        }
    }
}

/// The weight at a distance, for a kernel with `slope` at distance 1.
pub(super) fn cubic_kernel(distance: Formula, slope: f64) -> Formula {
    let x = &distance;
    let near = (x * (slope + 2.0) - (slope + 3.0)) * x * x + 1;
    let far = (((x - 5) * x + 8) * x - 4) * slope;
    select(less(x, 1), near, select(less(x, 2), far, 0))
}
