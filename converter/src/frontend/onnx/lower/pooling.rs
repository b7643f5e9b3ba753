//! Pooling over windows, and over whole images.

use smallvec::smallvec;
use tflconv_schema::{Dim, Op, Padding};

use super::integers::widen;
use super::padding::Margins;
use super::window::{Geometry, pad_spatial};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::as_rows;
use crate::build::recipes::pooling::{average_pool, lowest, max_pool, positions_of_maxima};
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["MaxPool"], maxima),
    (&["AveragePool"], means),
    (&["LpPool"], norms),
    (&["GlobalAveragePool"], |node, b| {
        let [x] = node.inputs()?;
        one(over_positions(b, Op::Mean { keep_dims: true }, x))
    }),
    (&["GlobalMaxPool"], |node, b| {
        let [x] = node.inputs()?;
        one(over_positions(b, Op::ReduceMax { keep_dims: true }, x))
    }),
    (&["GlobalLpPool"], |node, b| {
        let [x] = node.inputs()?;
        one(lp_norm(node, b, x, |b, powers| {
            over_positions(b, Op::Sum { keep_dims: true }, powers)
        }))
    }),
];

pub(super) fn over_positions(b: &mut Builder, reduction: Op, x: Value) -> Result<Value> {
    // This fails unless there is a spatial axis.
    b.axis(x, 2)?;
    b.reduce(reduction, x, &(2..b.rank(x)? as i64).collect::<Vec<_>>())
}

/// A pool's input with its channels last.
struct Pool {
    geometry: Geometry,
    x: Value,
    /// As the attributes state them.
    margins: Vec<Margins>,
    /// Those, and whatever a last, partial window needs.
    all_margins: Vec<Margins>,
}

impl Pool {
    fn of(node: &Node, b: &mut Builder) -> Result<Self> {
        let [x] = node.inputs()?;
        let geometry = Geometry::of(node, node.attr("kernel_shape")?)?;
        let x = geometry.channels_last(b, x)?;
        let margins = geometry.margins(b, x)?;

        let mut all_margins = margins.clone();
        if node.flag("ceil_mode", false)? {
            for (index, [before, after]) in all_margins.iter_mut().enumerate() {
                let stride = geometry.axes[index].stride;
                let span = geometry.span(index);
                if stride == 1 {
                    continue;
                }

                // The partial window counts only if it starts before the end of the input.
                let end = b.size_on(x, index as i64 + 1)? + *before;
                let missing = floor_mod(span - (&end + *after), stride);
                let start = &end + *after + &missing - span;
                *after = b.compute(*after + select(less(start, end), missing, 0))?;
            }
        }
        Ok(Self {
            geometry,
            x,
            margins,
            all_margins,
        })
    }

    /// The mean of each window of `x`, with zeros in all margins.
    fn means_with_zeros(&self, b: &mut Builder, x: Value) -> Result<Value> {
        let padded = pad_spatial(b, x, &self.all_margins, None)?;
        average_pool(
            b,
            padded,
            &self.geometry.window(Padding::Valid),
            &self.geometry.taps,
        )
    }
}

fn maxima(node: &Node, b: &mut Builder) -> Result<Values> {
    let pool = Pool::of(node, b)?;
    let lowest = lowest(b, pool.x)?;
    let (x, window) = pool
        .geometry
        .prepare(b, pool.x, &pool.all_margins, Some(lowest))?;
    let y = max_pool(b, x, &window, &pool.geometry.taps)?;
    let y = pool.geometry.channels_first(b, y)?;

    let is_column_major = node.flag("storage_order", false)?;
    if node.result_count == 1 {
        return Ok(smallvec![y]);
    }
    ensure!(
        !is_column_major,
        "indices with storage_order = 1 are not supported"
    );
    Ok(smallvec![y, indices(b, &pool, node.operands[0], y)?])
}

/// Where in the flattened input each maximum is. With each channel as a sample of its own, both
/// layouts number their elements alike.
fn indices(b: &mut Builder, pool: &Pool, x: Value, maxima: Value) -> Result<Value> {
    let mut window = pool.geometry.window(Padding::Valid);
    for (axis, margins) in window.axes.iter_mut().zip(&pool.all_margins) {
        let [Some(before), Some(after)] = margins.map(|margin| b.splat_value(margin)) else {
            bail!("the indices need known sizes for this padding")
        };
        axis.margins = [before as i32, after as i32];
    }

    let mut as_planes = |x: Value| {
        let planes = as_rows(b, x, 2)?;
        b.expand_dims(planes, -1)
    };
    let [planes, maxima_of_planes] = [as_planes(x)?, as_planes(maxima)?];
    let positions = positions_of_maxima(
        b,
        planes,
        maxima_of_planes,
        &window,
        &pool.geometry.taps,
        true,
    )?;
    let positions = b.reshape_to(positions, &b.dims(maxima)?)?;
    widen(b, positions)
}

fn means(node: &Node, b: &mut Builder) -> Result<Values> {
    let pool = Pool::of(node, b)?;
    let Pool { geometry, x, .. } = &pool;

    // What counts as a zero becomes part of the input. The margins that are left do not count.
    let (x, uncounted) = if node.flag("count_include_pad", false)? {
        let mut partial = Vec::new();
        for (stated, all) in pool.margins.iter().zip(&pool.all_margins) {
            partial.push([b.int(0), b.sub(all[1], stated[1])?]);
        }
        (pad_spatial(b, *x, &pool.margins, None)?, partial)
    } else {
        (*x, pool.all_margins.clone())
    };

    let y = match geometry.builtin_window(b, x, &uncounted)? {
        Some(window) => average_pool(b, x, &window, &geometry.taps)?,
        // Pooling ones in the same way gives the share of each window that counts.
        None => {
            let mut dims = b.dims(x)?;
            dims[0] = Dim::Known(1);
            dims[geometry.axes.len() + 1] = Dim::Known(1);
            let one = b.scalar(b.dtype(x)?, 1)?;
            let ones = b.broadcast_to(one, &dims)?;

            let pool = Pool {
                all_margins: uncounted,
                margins: Vec::new(),
                x,
                geometry: geometry.clone(),
            };
            let means = pool.means_with_zeros(b, x)?;
            let shares = pool.means_with_zeros(b, ones)?;
            b.div(means, shares)?
        }
    };
    one(geometry.channels_first(b, y))
}

fn norms(node: &Node, b: &mut Builder) -> Result<Values> {
    let pool = Pool::of(node, b)?;
    let count: f64 = pool
        .geometry
        .taps
        .iter()
        .map(|&taps| f64::from(taps))
        .product();
    let y = lp_norm(node, b, pool.x, |b, powers| {
        let means = pool.means_with_zeros(b, powers)?;
        b.mul(means, count)
    })?;
    one(pool.geometry.channels_first(b, y))
}

fn lp_norm(
    node: &Node,
    b: &mut Builder,
    x: Value,
    sum: impl Fn(&mut Builder, Value) -> Result<Value>,
) -> Result<Value> {
    let p: i32 = node.attr_or("p", 2)?;
    let magnitudes = b.compute(abs(x))?;
    let powers = b.binary(Op::Pow, magnitudes, p)?;
    let sums = sum(b, powers)?;
    b.binary(Op::Pow, sums, 1.0 / f64::from(p))
}
