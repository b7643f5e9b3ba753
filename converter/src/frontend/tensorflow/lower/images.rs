//! Colours.

use tflconv_schema::Op;

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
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
