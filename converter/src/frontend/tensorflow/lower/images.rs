//! Crops, boxes and colours.

use tflconv_schema::{DType, Dim, Op};

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::{as_rows, index_scalar};
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["CropAndResize"], crop_and_resize),
    (
        &[
            "NonMaxSuppression",
            "NonMaxSuppressionV2",
            "NonMaxSuppressionV3",
            "NonMaxSuppressionV4",
            "NonMaxSuppressionV5",
        ],
        suppression,
    ),
    (&["RGBToHSV"], recipe!(to_hsv(image))),
    (&["HSVToRGB"], recipe!(to_rgb(image))),
    (&["AdjustHue"], |node, b| {
        adjust(node, b, |[h, s, v], turn| {
            [floor_mod(h + turn, 1), s.into(), v.into()]
        })
    }),
    (&["AdjustSaturation"], |node, b| {
        adjust(node, b, |[h, s, v], gain| {
            [h.into(), clamp(s * gain, 0, 1), v.into()]
        })
    }),
    (&["AdjustContrastv2"], |node, b| {
        let [x, gain] = node.inputs()?;
        let mean = b.reduce(Op::Mean { keep_dims: true }, x, &[-3, -2])?;
        one(b.compute((x - mean) * gain + mean))
    }),
];

fn last_position(size: Value) -> Formula {
    cast(size - 1, DType::F32)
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
    /// The image that each box is cut from, as `[boxes, 1, 1]`.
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

/// A number for each sample of each box, with an axis that broadcasts over the channels.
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

    let within = |at: Value, size| greater_equal(at, 0) & less_equal(at, last_position(size));
    let is_inside = for_all_channels(b, within(y, height) & within(x, width))?;
    one(b.compute(select(is_inside, samples, outside)))
}

/// Each version has one more operand: the overlap, the least score, and the sigma of soft suppression.
fn suppression(node: &Node, b: &mut Builder) -> Result<Values> {
    let &[boxes, scores, limit, ref rest @ ..] = node.operands else {
        bail!("it needs at least 3 inputs")
    };
    let overlap = match rest.first() {
        Some(&overlap) => overlap,
        None => b.scalar(DType::F32, node.attr_or("iou_threshold", 0.5f32)?)?,
    };
    let least_score = match rest.get(1) {
        Some(&score) => score,
        None => b.scalar(DType::F32, f32::MIN)?,
    };
    let sigma = rest.get(2).copied();
    let is_padded = node.attr_or("pad_to_max_output_size", false)?;

    // The builtin also drops a box whose overlap equals the threshold, and heeds that when suppression is soft.
    let mut overlap = minimum(overlap * (1.0 + f32::EPSILON) + f32::MIN_POSITIVE, 1);
    if let Some(sigma) = sigma {
        overlap = select(greater(sigma, 0), 1, overlap);
    }
    let overlap = b.compute(overlap)?;

    // The builtin allocates `limit` entries, however few boxes there are.
    let mut limit = index_scalar(b, limit)?;
    if !is_padded && let Some(&Dim::Known(count)) = b.dims(scores)?.first() {
        limit = b.minimum(limit, count)?;
    }

    let operands = [boxes, scores, limit, overlap, least_score];
    let mut results = match sigma {
        Some(sigma) => b.emit_all(Op::NonMaxSuppressionV5, &[&operands[..], &[sigma]].concat())?,
        None => b.emit_all(Op::NonMaxSuppressionV4, &operands)?,
    };

    if !is_padded {
        let (count, chosen) = results.split_last_mut().expect("the count comes last");
        for vector in chosen {
            *vector = b.slice_axis(*vector, 0, 0, *count)?;
        }
    }
    Ok(results)
}

fn pack_channels(b: &mut Builder, channels: [Formula; 3]) -> Result<Value> {
    let mut values = Values::new();
    for channel in channels {
        values.push(b.compute(channel)?);
    }
    b.pack(&values, -1)
}

fn to_hsv(b: &mut Builder, image: Value) -> Result<Value> {
    let [red, green, blue] = b.unpack(image, -1)?;
    let value = maximum(maximum(red, green), blue);
    let range = &value - minimum(minimum(red, green), blue);

    // The strongest channel picks a third of the circle, and the other two the place within it.
    let near_red = (green - blue) / &range;
    let near_green = (blue - red) / &range + 2;
    let near_blue = (red - green) / &range + 4;
    let not_red = select(equal(green, &value), near_green, near_blue);
    let sixths = select(equal(red, &value), near_red, not_red);

    let hue = select(greater(&range, 0), floor_mod(sixths / 6, 1), 0);
    let saturation = select(greater(&value, 0), range / &value, 0);
    pack_channels(b, [hue, saturation, value])
}

fn to_rgb(b: &mut Builder, image: Value) -> Result<Value> {
    let [hue, saturation, value] = b.unpack(image, -1)?;
    let distance = |peak: i32| abs(hue * 6 - peak);
    let shares = [distance(3) - 1, 2 - distance(2), 2 - distance(4)];
    let channels = shares.map(|share| (1 - saturation + saturation * clamp(share, 0, 1)) * value);
    pack_channels(b, channels)
}

/// Changes the hue, saturation and value of an RGB image by an amount.
fn adjust(
    node: &Node,
    b: &mut Builder,
    change: fn([Value; 3], Value) -> [Formula; 3],
) -> Result<Values> {
    let [image, amount] = node.inputs()?;
    let hsv = to_hsv(b, image)?;
    let channels = b.unpack(hsv, -1)?;
    let changed = pack_channels(b, change(channels, amount))?;
    one(to_rgb(b, changed))
}
