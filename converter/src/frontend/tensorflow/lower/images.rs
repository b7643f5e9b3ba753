//! Crops, boxes and colours.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::rows::index_scalar;
use super::scatter::as_rows;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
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
    (&["RGBToHSV"], |node, b| {
        one(to_hsv(b, node.inputs::<1>()?[0]))
    }),
    (&["HSVToRGB"], |node, b| {
        one(to_rgb(b, node.inputs::<1>()?[0]))
    }),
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

/// Where each of `count` samples of each box falls on an axis of `size`, as `[boxes, count]`.
fn sample_positions(
    b: &mut Builder,
    [from, to]: [Value; 2],
    size: Value,
    count: Value,
) -> Result<Value> {
    let last = cast(size - 1, DType::F32);
    let steps = cast(b.iota(count)?, DType::F32);
    let spread = from * &last + steps * ((to - from) * &last / cast(count - 1, DType::F32));
    b.compute(select(greater(count, 1), spread, (from + to) * 0.5 * last))
}

fn crop_and_resize(node: &Node, b: &mut Builder) -> Result<Values> {
    let [images, boxes, image, size] = node.inputs()?;
    let is_nearest = node.choice("method", &[("bilinear", false), ("nearest", true)])?;
    ensure!(b.rank(images)? == 4, "the images need rank 4");
    let height = b.size_on(images, 1)?;
    let width = b.size_on(images, 2)?;
    let ([top, left, bottom, right], [rows, columns]) = (b.split(boxes, 1)?, b.unpack(size, 0)?);
    let y = sample_positions(b, [top, bottom], height, rows)?;
    let x = sample_positions(b, [left, right], width, columns)?;
    let y = b.expand_dims(y, 2)?;
    let x = b.expand_dims(x, 1)?;
    let image = b.align_left(image, 3)?;
    let pixels = as_rows(b, images, 3)?;
    let last = |size: Value| cast(size - 1, DType::F32);
    let pixel = |b: &mut Builder, y: Formula, x: Formula| {
        let [y, x] =
            [(y, height), (x, width)].map(|(at, size)| cast(clamp(at, 0, last(size)), DType::I32));
        let at = b.compute((image * height + y) * width + x)?;
        b.gather(pixels, at, 0).map(|found| cast(found, DType::F32))
    };
    let per_pixel =
        |b: &mut Builder, formula: Formula| b.compute(formula).and_then(|x| b.expand_dims(x, 3));
    let samples = if is_nearest {
        pixel(b, floor(y + 0.5), floor(x + 0.5))?
    } else {
        let down = per_pixel(b, y - floor(y))?;
        let across = per_pixel(b, x - floor(x))?;
        let blend = |from: Formula, to: Formula, share: Value| (to - &from) * share + from;
        let upper = blend(
            pixel(b, floor(y), floor(x))?,
            pixel(b, floor(y), ceil(x))?,
            across,
        );
        let lower = blend(
            pixel(b, ceil(y), floor(x))?,
            pixel(b, ceil(y), ceil(x))?,
            across,
        );
        blend(upper, lower, down)
    };
    let within = |at: Value, size: Value| greater_equal(at, 0) & less_equal(at, last(size));
    let is_inside = per_pixel(b, within(y, height) & within(x, width))?;
    one(b.compute(select(
        is_inside,
        samples,
        node.attr_or("extrapolation_value", 0.0f32)?,
    )))
}

fn suppression(node: &Node, b: &mut Builder) -> Result<Values> {
    let &[boxes, scores, limit, ref rest @ ..] = node.operands else {
        bail!("it needs at least 3 inputs")
    };
    let overlap = match rest.first() {
        Some(&overlap) => overlap,
        None => b.scalar(DType::F32, node.attr_or("iou_threshold", 0.5f32)?)?,
    };
    let least_score = rest.get(1).copied();
    let softness = rest.get(2).copied();
    let least_score = least_score.map_or_else(|| b.scalar(DType::F32, f32::MIN), Ok)?;
    // The builtin also drops a box whose overlap equals the threshold, and heeds that when suppression is soft.
    let overlap = minimum(overlap * (1.0 + f32::EPSILON) + f32::MIN_POSITIVE, 1);
    let overlap = b.compute(softness.map_or(overlap.clone(), |sigma| {
        select(greater(sigma, 0), 1, overlap)
    }))?;
    let is_padded = node.attr_or("pad_to_max_output_size", false)?;
    let mut limit = index_scalar(b, limit)?;
    if let Some(count) = b
        .dims(scores)?
        .first()
        .and_then(|count| count.known())
        .filter(|_| !is_padded)
    {
        limit = b.minimum(limit, count)?;
    }
    let op = if softness.is_some() {
        Op::NonMaxSuppressionV5
    } else {
        Op::NonMaxSuppressionV4
    };
    let operands: Values = [boxes, scores, limit, overlap, least_score]
        .into_iter()
        .chain(softness)
        .collect();
    let mut results = b.emit_all(op, &operands)?;
    let (count, chosen) = results.split_last_mut().expect("the count comes last");
    for vector in chosen.iter_mut().filter(|_| !is_padded) {
        *vector = b.slice_axis(*vector, 0, 0, *count)?;
    }
    Ok(results)
}

fn pack_channels(b: &mut Builder, channels: [Formula; 3]) -> Result<Value> {
    let channels = channels
        .into_iter()
        .map(|channel| b.compute(channel))
        .collect::<Result<Values>>()?;
    b.pack(&channels, -1)
}

fn to_hsv(b: &mut Builder, image: Value) -> Result<Value> {
    let [red, green, blue] = b.unpack(image, -1)?;
    let value = maximum(maximum(red, green), blue);
    let range = &value - minimum(minimum(red, green), blue);
    let otherwise = select(
        equal(green, &value),
        (blue - red) / &range + 2,
        (red - green) / &range + 4,
    );
    let sixths = select(equal(red, &value), (green - blue) / &range, otherwise);
    let hue = select(greater(&range, 0), floor_mod(sixths / 6, 1), 0);
    pack_channels(
        b,
        [hue, select(greater(&value, 0), range / &value, 0), value],
    )
}

fn to_rgb(b: &mut Builder, image: Value) -> Result<Value> {
    let [hue, saturation, value] = b.unpack(image, -1)?;
    let distance = |peak: i32| abs(hue * 6 - peak);
    let shares = [distance(3) - 1, 2 - distance(2), 2 - distance(4)];
    pack_channels(
        b,
        shares.map(|share| (1 - saturation + saturation * clamp(share, 0, 1)) * value),
    )
}

fn adjust(
    node: &Node,
    b: &mut Builder,
    change: fn([Value; 3], Value) -> [Formula; 3],
) -> Result<Values> {
    let [image, amount] = node.inputs()?;
    let hsv = to_hsv(b, image)?;
    let channels = b.unpack(hsv, -1)?;
    let changed = pack_channels(b, change(channels, amount))?;
    Ok(smallvec![to_rgb(b, changed)?])
}
