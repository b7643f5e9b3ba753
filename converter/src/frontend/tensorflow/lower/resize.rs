//! Resizing of images.

use tflconv_schema::Dim;

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::recipes::resize::{Filter, Sampling, ScaleAndTranslate};
use crate::error::{Result, bail};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["ResizeBilinear"], |node, b| {
        resize(node, b, Sampling::bilinear)
    }),
    (&["ResizeNearestNeighbor"], |node, b| {
        resize(node, b, Sampling::nearest)
    }),
    (&["ResizeBicubic"], |node, b| {
        resize(node, b, Sampling::bicubic)
    }),
    (&["ResizeArea"], |node, b| resize(node, b, Sampling::area)),
    (&["ScaleAndTranslate"], scale_and_translate),
];

fn resize(
    node: &Node,
    b: &mut Builder,
    method: fn(Sampling, &mut Builder, Value, Value) -> Result<Value>,
) -> Result<Values> {
    let [x, size] = node.inputs()?;
    let align_corners = node.attr_or("align_corners", false)?;
    let half_pixel_centers = node.attr_or("half_pixel_centers", false)?;

    let sampling = match (align_corners, half_pixel_centers) {
        (false, false) => Sampling::Asymmetric,
        (true, false) => Sampling::AlignCorners,
        (false, true) => Sampling::HalfPixel,
        (true, true) => bail!("align_corners and half_pixel_centers exclude each other"),
    };
    one(method(sampling, b, x, size))
}

const FILTERS: [(&str, Filter); 8] = [
    ("lanczos3", Filter::Lanczos(3)),
    ("lanczos1", Filter::Lanczos(1)),
    ("lanczos5", Filter::Lanczos(5)),
    ("gaussian", Filter::Gaussian),
    ("box", Filter::Box),
    ("triangle", Filter::Triangle),
    ("keyscubic", Filter::Keys),
    ("mitchellcubic", Filter::Mitchell),
];

fn scale_and_translate(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, size, scales, shifts] = node.inputs()?;
    let transform = ScaleAndTranslate {
        scales: constant_pair(b, scales)?,
        shifts: constant_pair(b, shifts)?,
        filter: node.choice("kernel_type", &FILTERS)?,
        antialias: node.attr_or("antialias", true)?,
    };
    one(transform.apply(b, x, size))
}

fn constant_pair(b: &Builder, x: Value) -> Result<[f32; 2]> {
    if b.ty(x)?.element_count() == Dim::Known(2)
        && let Some(constant) = b.constant(x)
        && let Some(&[first, second]) = constant.floats().as_deref()
    {
        return Ok([first as f32, second as f32]);
    }
    bail!("the scale and the translation must be constant pairs")
}
