//! Ops that sample images at computed coordinates.

use tflconv_schema::DType;

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::as_rows;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["CropAndResize"], crop_and_resize),
    (
        &["ImageProjectiveTransformV2", "ImageProjectiveTransformV3"],
        projective_transform,
    ),
];

fn last_position(size: Value) -> Formula {
    cast(size - 1, DType::F32)
}

fn within(at: &Formula, size: Value) -> Formula {
    greater_equal(at, 0) & less_equal(at, last_position(size))
}

/// Where each of `count` samples of each box falls on an axis of `size`, as `[boxes, count]`.
fn sample_positions(
    b: &mut Builder,
    [from, to]: [Value; 2],
    size: Value,
    count: Value,
) -> Result<Value> {
    let last = last_position(size);
    let steps = cast(b.iota(count)?, DType::F32);
    let spread = from * &last + steps * ((to - from) * &last / last_position(count));

    // A single sample lies in the middle of its box.
    b.compute(select(greater(count, 1), spread, (from + to) * 0.5 * last))
}

/// The pixels of a batch of images, as the rows of one matrix.
struct Pixels {
    rows: Value,
    /// The image that each result is taken from, as `[results, 1, 1]`.
    image: Value,
    height: Value,
    width: Value,
}

impl Pixels {
    /// The pixel at whole coordinates, which are clamped to the image.
    fn at(&self, b: &mut Builder, y: Formula, x: Formula) -> Result<Formula> {
        let y = cast(clamp(y, 0, last_position(self.height)), DType::I32);
        let x = cast(clamp(x, 0, last_position(self.width)), DType::I32);
        let row = b.compute((self.image * self.height + y) * self.width + x)?;
        Ok(cast(b.gather(self.rows, row, 0)?, DType::F32))
    }

    /// The pixel at whole coordinates, or `fill` outside the image.
    fn at_or(&self, b: &mut Builder, y: Formula, x: Formula, fill: Value) -> Result<Formula> {
        let is_inside = for_all_channels(b, within(&y, self.height) & within(&x, self.width))?;

        // A NaN is outside, and must not become an index.
        let [y, x] =
            [(y, self.height), (x, self.width)].map(|(at, size)| select(within(&at, size), at, 0));
        Ok(select(is_inside, self.at(b, y, x)?, fill))
    }

    fn bilinear(&self, b: &mut Builder, y: Value, x: Value) -> Result<Formula> {
        let down = for_all_channels(b, y - floor(y))?;
        let across = for_all_channels(b, x - floor(x))?;
        let top_left = self.at(b, floor(y), floor(x))?;
        let top_right = self.at(b, floor(y), ceil(x))?;
        let bottom_left = self.at(b, ceil(y), floor(x))?;
        let bottom_right = self.at(b, ceil(y), ceil(x))?;

        let blend = |from: Formula, to: Formula, share: Value| (to - &from) * share + from;
        let top = blend(top_left, top_right, across);
        let bottom = blend(bottom_left, bottom_right, across);
        Ok(blend(top, bottom, down))
    }
}

/// A number for each sample of each result, with an axis that broadcasts over the channels.
fn for_all_channels(b: &mut Builder, formula: Formula) -> Result<Value> {
    let x = b.compute(formula)?;
    b.expand_dims(x, 3)
}

fn crop_and_resize(node: &Node, b: &mut Builder) -> Result<Values> {
    let [images, boxes, image, size] = node.inputs()?;
    let is_nearest = node.choice("method", &[("bilinear", false), ("nearest", true)])?;
    let outside: f32 = node.attr_or("extrapolation_value", 0.0)?;
    ensure!(b.rank(images)? == 4, "the images need rank 4");
    let height = b.size_on(images, 1)?;
    let width = b.size_on(images, 2)?;

    // Together, `y` and `x` broadcast to `[boxes, rows, columns]`.
    let [top, left, bottom, right] = b.split(boxes, 1)?;
    let [rows, columns] = b.unpack(size, 0)?;
    let y = sample_positions(b, [top, bottom], height, rows)?;
    let x = sample_positions(b, [left, right], width, columns)?;
    let y = b.expand_dims(y, 2)?;
    let x = b.expand_dims(x, 1)?;

    let pixels = Pixels {
        image: b.align_left(image, 3)?,
        rows: as_rows(b, images, 3)?,
        height,
        width,
    };
    let samples = if is_nearest {
        pixels.at(b, floor(y + 0.5), floor(x + 0.5))?
    } else {
        pixels.bilinear(b, y, x)?
    };

    let is_inside = for_all_channels(b, within(&y.into(), height) & within(&x.into(), width))?;
    one(b.compute(select(is_inside, samples, outside)))
}

/// What lies beyond the edges of an image.
#[derive(Clone, Copy)]
enum Fill {
    Constant,
    Nearest,
    Reflect,
    Wrap,
}

impl Fill {
    /// The coordinate that stands for `at` on an axis of `size`, with TensorFlow's arithmetic.
    fn source(self, at: Formula, size: Value) -> Formula {
        let length = cast(size, DType::F32);
        let last = last_position(size);
        let (before, after) = match self {
            Self::Constant => return at,
            Self::Nearest => return clamp(at, 0, last),
            Self::Reflect => {
                let period = &length * 2;
                let before = &at + &period * floor(-&at / &period);
                let after = &at - &period * floor(&at / &period);
                (
                    select(less(&before, -&length), &before + &period, -&before - 1),
                    select(less(&after, length), &after, period - &after - 1),
                )
            }
            // The turns are counted in lengths that are one short.
            Self::Wrap => {
                let turn = maximum(&last, 1);
                (
                    &at + &length * (floor(-&at / &turn) + 1),
                    &at - length * floor(&at / turn),
                )
            }
        };
        clamp(
            select(
                less(&at, 0),
                before,
                select(greater(&at, &last), after, &at),
            ),
            0,
            last,
        )
    }
}

/// Rounds halves away from zero.
fn nearest_whole(x: Value) -> Formula {
    let whole = floor(abs(x));
    sign(x) * (cast(greater_equal(abs(x) - &whole, 0.5), DType::F32) + whole)
}

/// Each pixel of the result is taken from where its row of `transforms` sends it. One row may serve all images.
fn projective_transform(node: &Node, b: &mut Builder) -> Result<Values> {
    let &[images, transforms, size, ref fill @ ..] = node.operands else {
        bail!("it needs at least 3 inputs")
    };
    let is_nearest = node.choice("interpolation", &[("BILINEAR", false), ("NEAREST", true)])?;
    let modes = [
        ("CONSTANT", Fill::Constant),
        ("NEAREST", Fill::Nearest),
        ("REFLECT", Fill::Reflect),
        ("WRAP", Fill::Wrap),
    ];
    let mode = node.choice("fill_mode", &modes)?;
    ensure!(
        b.rank(images)? == 4 && b.rank(transforms)? == 2,
        "the images need rank 4, and the transforms rank 2"
    );
    let dtype = b.dtype(images)?;
    ensure!(
        dtype != DType::F64 && dtype != DType::I64,
        "images of type {dtype} are not supported"
    );

    // The fill is a pixel of the images' type.
    let fill = match fill.first() {
        Some(&fill) => b.compute(cast(cast(fill, dtype), DType::F32))?,
        None => b.scalar(DType::F32, 0)?,
    };

    let [rows, columns] = b.unpack(size, 0)?;
    let rows = b.iota(rows)?;
    let row = cast(b.expand_dims(rows, 1)?, DType::F32);
    let column = cast(b.iota(columns)?, DType::F32);
    let transforms = b.align_left(transforms, 3)?;
    let t: [Value; 8] = b.split(transforms, 1)?;

    let image = b.positions(images, 0)?;
    let pixels = Pixels {
        image: b.align_left(image, 3)?,
        rows: as_rows(b, images, 3)?,
        height: b.size_on(images, 1)?,
        width: b.size_on(images, 2)?,
    };

    // A point that is sent to infinity is filled, whatever the mode.
    let scale = t[6] * &column + t[7] * &row + 1;
    let is_lost = equal(&scale, 0);
    let x = mode.source((t[0] * &column + t[1] * &row + t[2]) / &scale, pixels.width);
    let y = mode.source((t[3] * column + t[4] * row + t[5]) / scale, pixels.height);
    let x = b.compute(select(&is_lost, -1, x))?;
    let y = b.compute(select(is_lost, -1, y))?;

    if is_nearest {
        let samples = pixels.at_or(b, nearest_whole(y), nearest_whole(x), fill)?;
        return one(b.compute(cast(samples, dtype)));
    }

    let (top, left) = (floor(y), floor(x));
    let (bottom, right) = (&top + 1, &left + 1);
    let across = [
        for_all_channels(b, &right - x)?,
        for_all_channels(b, x - &left)?,
    ];
    let down = [
        for_all_channels(b, &bottom - y)?,
        for_all_channels(b, y - &top)?,
    ];

    let mut blend_row = |y: Formula| -> Result<Formula> {
        let first = pixels.at_or(b, y.clone(), left.clone(), fill)?;
        Ok(across[0] * first + across[1] * pixels.at_or(b, y, right.clone(), fill)?)
    };
    let samples = down[0] * blend_row(top)? + down[1] * blend_row(bottom)?;
    one(b.compute(cast(samples, dtype)))
}
