//! Reads images at computed coordinates, which run from -1 to 1 over each axis, the last axis first.

use tflconv_schema::{DType, Dim, Op};

use super::integers::{as_sizes, scalars};
use super::resize::cubic_kernel;
use super::{Family, Node, one, require_rank};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::check_declared;
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["GridSample"], grid_sample),
    (&["AffineGrid"], affine_grid),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Linear,
    Nearest,
    Cubic,
}

/// What lies beyond the image.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outside {
    Zeros,
    Border,
    Reflection,
}

/// A position that a sample reads, and the weight that it gives it.
type Tap = (Formula, Formula);

struct Sampler {
    method: Method,
    outside: Outside,
    /// Whether -1 and 1 are the centres of the end pixels, or else their outer edges.
    aligns_corners: bool,
}

fn grid_sample(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, grid] = node.inputs()?;
    let methods = [
        ("linear", Method::Linear),
        ("bilinear", Method::Linear),
        ("nearest", Method::Nearest),
        ("cubic", Method::Cubic),
        ("bicubic", Method::Cubic),
    ];
    let sampler = Sampler {
        method: node.choice("mode", &methods)?,
        outside: node.choice(
            "padding_mode",
            &[
                ("zeros", Outside::Zeros),
                ("border", Outside::Border),
                ("reflection", Outside::Reflection),
            ],
        )?,
        aligns_corners: node.flag("align_corners", false)?,
    };
    let dims = b.dims(x)?;
    ensure!(
        (3..=5).contains(&dims.len()),
        "it needs 1 to 3 spatial axes"
    );
    require_rank(b, grid, dims.len(), "the grid")?;
    let last = dims.len() - 1;
    check_declared(b.dims(grid)?[last], (last - 1).into(), "the input")?;

    // Each axis multiplies the taps, whose positions become those in the flattened image.
    let mut taps: Vec<Tap> = vec![(0.into(), 1.0.into())];
    for axis in 2..=last {
        let size = b.size(dims[axis])?;
        let component = b.int((last - axis) as i64);
        let coordinates = b.gather(grid, component, last as i32)?;
        let own = sampler.taps(b, coordinates, size)?;

        let combine = |(start, weight): &Tap, (position, factor): &Tap| {
            (start * size + position, weight * factor)
        };
        taps = taps
            .iter()
            .flat_map(|tap| own.iter().map(move |other| combine(tap, other)))
            .collect();
    }

    let image = b.move_axis(x, 1, last)?;
    let pixels = b.reshape_groups(image, [&dims[..1], &dims[2..], &dims[1..2]])?;
    let mut terms = Vec::new();
    for (position, weight) in taps {
        let position = b.compute(position)?;
        let weight = b.compute(cast(weight, b.dtype(x)?))?;
        terms.push(
            b.emit(
                Op::Gather {
                    axis: 1,
                    batch_dims: 1,
                },
                &[pixels, position],
            )? * b.expand_dims(weight, -1)?,
        );
    }
    let sum = b.compute(
        terms
            .into_iter()
            .reduce(|sum, term| sum + term)
            .expect("there is a tap"),
    )?;
    one(b.move_axis(sum, last, 1))
}

impl Sampler {
    /// The taps on one axis, with `i32` positions that are all inside it.
    fn taps(&self, b: &mut Builder, coordinates: Value, size: Value) -> Result<Vec<Tap>> {
        let length = cast(size, DType::F32);
        let unit = (cast(coordinates, DType::F32) + 1) / 2;
        let mut at = if self.aligns_corners {
            unit * (&length - 1)
        } else {
            unit * &length - 0.5
        };
        if self.method != Method::Cubic {
            at = self.fold_inside(at, &length);
        }

        let at = b.compute(at)?;
        let below = floor(at);
        let taps: Vec<Tap> = match self.method {
            Method::Nearest => vec![(round(at), 1.0.into())],
            Method::Linear => vec![(below.clone(), &below + 1 - at), (&below + 1, at - &below)],
            Method::Cubic => (-1..=2)
                .map(|step| {
                    (
                        self.fold_inside(&below + step, &length),
                        cubic_kernel(abs(&below + step - at), -0.75),
                    )
                })
                .collect(),
        };

        let mut inside = Vec::new();
        for (position, mut weight) in taps {
            let nearest = clamp(&position, 0, &length - 1);
            if self.outside == Outside::Zeros {
                weight = select(equal(&nearest, position), weight, 0.0);
            }
            inside.push((
                b.compute(cast(nearest, DType::I32))?.into(),
                b.compute(weight)?.into(),
            ));
        }
        Ok(inside)
    }

    /// The coordinate within the image that has the same value.
    fn fold_inside(&self, at: Formula, length: &Formula) -> Formula {
        match self.outside {
            Outside::Zeros => at,
            Outside::Border => clamp(at, 0, length - 1),
            Outside::Reflection => {
                let (start, span) = if self.aligns_corners {
                    (0.0, maximum(length - 1, 1))
                } else {
                    (-0.5, length.clone())
                };
                let folded = &span - abs(floor_mod(at - start, &span * 2) - &span) + start;
                clamp(folded, 0, length - 1)
            }
        }
    }
}

fn affine_grid(node: &Node, b: &mut Builder) -> Result<Values> {
    let [matrices, shape] = node.inputs()?;
    let aligns_corners = node.flag("align_corners", false)?;
    require_rank(b, matrices, 3, "theta")?;
    let shape = as_sizes(b, shape)?;
    let sizes = scalars(b, shape, "the size")?;
    ensure!(
        (4..=5).contains(&sizes.len()),
        "it needs 2 or 3 spatial axes"
    );
    let count = sizes.len() - 2;

    // Each column of the matrices, shaped to broadcast over the positions.
    let mut column_dims = vec![Dim::Known(1); count + 2];
    column_dims[0] = b.dims(matrices)?[0];
    column_dims[count + 1] = count.into();
    let column = |b: &mut Builder, index: usize| {
        let index = b.int(index as i64);
        let column = b.gather(matrices, index, 2)?;
        b.reshape_to(column, &column_dims)
    };

    let mut grid = Formula::from(column(b, count)?);
    for (axis, &size) in sizes[2..].iter().enumerate() {
        let at = cast(b.iota(size)?, DType::F32);
        let length = cast(size, DType::F32);
        let coordinates = if aligns_corners {
            at * 2 / maximum(length - 1, 1) - 1
        } else {
            (at * 2 + 1) / length - 1
        };
        let coordinates = b.compute(cast(coordinates, b.dtype(matrices)?))?;
        grid = grid + b.align_left(coordinates, count + 1 - axis)? * column(b, count - 1 - axis)?;
    }
    one(b.compute(grid))
}
