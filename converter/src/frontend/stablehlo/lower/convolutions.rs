//! The general convolution, in any layout. One that dilates its input is a transposed convolution.

use tflconv_schema::{DType, Dim, Padding};

use super::arithmetic::convert;
use super::same_padding::{Padded, is_same_padding};
use super::shapes::reverse;
use super::slices::pad;
use super::{Family, Node, checked_axes, one, scalars, steps, vector};
use crate::build::Builder;
use crate::build::recipes::convolutions::{convolution, transposed_convolution};
use crate::build::recipes::window::{Window, WindowAxis};
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["convolution"], |node, b| {
        let padding = vector(node, b, "padding")?;
        lower(node, b, node.inputs()?, padding)
    }),
    (&["dynamic_conv"], |node, b| {
        let [x, kernel, padding] = node.inputs()?;
        node.ignore(&["padding"]);
        lower(node, b, [x, kernel], padding)
    }),
];

fn lower(node: &Node, b: &mut Builder, operands: [Value; 2], padding: Value) -> Result<Values> {
    let order = |first: &[&'static str],
                 spatial: &'static str,
                 last: &[&'static str]|
     -> Result<Vec<i64>> {
        let named = |names: &[&'static str]| {
            names
                .iter()
                .map(|name| node.attr(name))
                .collect::<Result<Vec<i64>>>()
        };
        Ok([named(first)?, node.attr(spatial)?, named(last)?].concat())
    };
    let kernel_features = [
        "kernel_input_feature_dimension",
        "kernel_output_feature_dimension",
    ];

    let general = General {
        input: order(
            &["input_batch_dimension"],
            "input_spatial_dimensions",
            &["input_feature_dimension"],
        )?,
        kernel: order(&[], "kernel_spatial_dimensions", &kernel_features)?,
        output: order(
            &["output_batch_dimension"],
            "output_spatial_dimensions",
            &["output_feature_dimension"],
        )?,
        strides: vector(node, b, "window_strides")?,
        padding,
        input_dilations: vector(node, b, "lhs_dilation")?,
        kernel_dilations: vector(node, b, "rhs_dilation")?,
        reversals: node.attr_or("window_reversal", Vec::new())?,
        feature_groups: node.attr("feature_group_count")?,
        batch_groups: node.attr("batch_group_count")?,
        dtype: node.attr("type")?,
    };
    one(general.apply(b, operands))
}

pub(super) struct General {
    /// The axes of the batch, the positions and the features.
    pub input: Vec<i64>,
    pub output: Vec<i64>,
    /// The axes of the taps, the input's features and the output's.
    pub kernel: Vec<i64>,
    /// These have an entry for each spatial axis, and the padding has two.
    pub strides: Value,
    pub padding: Value,
    pub input_dilations: Value,
    pub kernel_dilations: Value,
    pub reversals: Vec<i64>,
    pub feature_groups: i32,
    pub batch_groups: i32,
    /// That of the result.
    pub dtype: DType,
}

/// One spatial axis.
#[derive(Clone, Copy)]
struct Axis {
    stride: i32,
    input_dilation: i32,
    kernel_dilation: i32,
    margins: [Value; 2],
}

impl General {
    pub fn apply(&self, b: &mut Builder, [x, kernel]: [Value; 2]) -> Result<Value> {
        let rank = b.rank(x)?;
        ensure!(
            rank >= 2
                && [&self.input, &self.kernel, &self.output]
                    .iter()
                    .all(|order| order.len() == rank),
            "its dimension numbers do not fit rank {rank}"
        );
        let [x, kernel] = [convert(b, x, self.dtype)?, convert(b, kernel, self.dtype)?];

        let x = b.transpose(x, &checked_axes(&self.input, rank, "the input's axes")?)?;
        let x = self.batch_groups_as_features(b, x)?;
        let kernel = b.transpose(
            kernel,
            &checked_axes(&self.kernel, rank, "the kernel's axes")?,
        )?;
        let reversed =
            (0..rank - 2).filter(|&axis| self.reversals.get(axis).is_some_and(|&flag| flag != 0));
        let kernel = reverse(b, kernel, &reversed.collect::<Vec<_>>())?;

        // The recipes tell the number of groups from the sizes.
        let groups = i64::from(self.feature_groups) * i64::from(self.batch_groups);
        match (b.dims(x)?[rank - 1], b.dims(kernel)?[rank - 2]) {
            (Dim::Known(all), Dim::Known(each)) if Some(all) == each.checked_mul(groups) => {}
            (Dim::Symbol(_), _) | (_, Dim::Symbol(_)) if groups == 1 => {}
            (all, each) => bail!("{all} features do not make {groups} groups of {each}"),
        }

        let axes = self.axes(b, rank - 2)?;
        let y = match as_transposed(b, x, kernel, &axes)? {
            _ if axes.is_empty() => without_positions(b, x, kernel)?,
            Some(window) if groups == 1 => transposed(b, x, kernel, &axes, &window)?,
            _ => forward(b, x, kernel, &axes)?,
        };

        let output = checked_axes(&self.output, rank, "the result's axes")?;
        let mut order: Vec<usize> = (0..rank).collect();
        order.sort_by_key(|&axis| output[axis]);
        b.transpose(y, &order)
    }

    fn axes(&self, b: &mut Builder, count: usize) -> Result<Vec<Axis>> {
        let strides = steps(b, self.strides, count, 1)?;
        let input_dilations = steps(b, self.input_dilations, count, 1)?;
        let kernel_dilations = steps(b, self.kernel_dilations, count, 1)?;
        let margins = scalars(b, self.padding, 2 * count)?;

        let axis = |index: usize| Axis {
            stride: strides[index],
            input_dilation: input_dilations[index],
            kernel_dilation: kernel_dilations[index],
            margins: [margins[2 * index], margins[2 * index + 1]],
        };
        Ok((0..count).map(axis).collect())
    }

    /// Each part of the batch meets a part of the kernel of its own, as a group of features does.
    fn batch_groups_as_features(&self, b: &mut Builder, x: Value) -> Result<Value> {
        ensure!(
            self.feature_groups > 0 && self.batch_groups > 0,
            "it has no groups"
        );
        if self.batch_groups == 1 {
            return Ok(x);
        }

        let dims = b.dims(x)?;
        let parts = [Dim::Known(self.batch_groups.into()), Dim::Known(-1)];
        let x = b.reshape_to(x, &[&parts, &dims[1..]].concat())?;
        let x = b.move_axis(x, 0, dims.len() - 1)?;

        let moved = b.dims(x)?;
        let (outer, features) = moved.split_at(dims.len() - 1);
        b.reshape_groups(x, outer.chunks(1).chain([features]))
    }
}

fn without_positions(b: &mut Builder, x: Value, kernel: Value) -> Result<Value> {
    let window = Window {
        padding: Padding::Valid,
        axes: vec![WindowAxis::DENSE],
    };
    let [x, kernel] = [b.expand_dims(x, 1)?, b.expand_dims(kernel, 0)?];
    let y = convolution(b, x, kernel, &window)?;

    let dims = b.dims(y)?;
    b.reshape_to(y, &[dims[0], dims[2]])
}

fn constant_margins(b: &Builder, axis: &Axis) -> Option<[i64; 2]> {
    let [before, after] = axis.margins.map(|margin| b.splat_value(margin));
    Some([before? as i64, after? as i64])
}

fn has_same_padding(b: &mut Builder, x: Value, kernel: Value, axes: &[Axis]) -> Result<bool> {
    if axes
        .iter()
        .all(|axis| constant_margins(b, axis) == Some([0, 0]))
    {
        return Ok(false);
    }

    let mut padded = Vec::new();
    for (index, axis) in axes.iter().enumerate() {
        let (Dim::Known(taps), 1) = (b.dims(kernel)?[index], axis.input_dilation) else {
            return Ok(false);
        };
        padded.push(Padded {
            size: b.dims(x)?[index + 1],
            span: (taps - 1) * i64::from(axis.kernel_dilation) + 1,
            stride: axis.stride,
            margins: axis.margins,
        });
    }
    Ok(is_same_padding(b, &padded))
}

fn forward(b: &mut Builder, x: Value, kernel: Value, axes: &[Axis]) -> Result<Value> {
    let mut window = Window {
        padding: Padding::Valid,
        axes: Vec::new(),
    };

    if has_same_padding(b, x, kernel, axes)? {
        window.padding = Padding::Same;
    }

    // The recipe adds the margins that are neither computed nor negative.
    let none = [b.int(0); 2];
    let mut margins = vec![none; axes.len() + 2];
    let mut gaps = vec![0; axes.len() + 2];
    for (index, axis) in axes.iter().enumerate() {
        gaps[index + 1] = axis.input_dilation - 1;
        let plain = match constant_margins(b, axis) {
            _ if window.padding == Padding::Same => [0, 0],
            Some([before, after]) if before.min(after) >= 0 && axis.input_dilation == 1 => {
                [before as i32, after as i32]
            }
            _ => {
                margins[index + 1] = axis.margins;
                [0, 0]
            }
        };
        window.axes.push(WindowAxis {
            stride: axis.stride,
            dilation: axis.kernel_dilation,
            margins: plain,
        });
    }

    let zero = b.scalar(b.dtype(x)?, 0)?;
    let x = pad(b, x, zero, &margins, &gaps)?;
    convolution(b, x, kernel, &window)
}

/// The window of the convolution whose gradient this one is, if a builtin can compute that.
fn as_transposed(b: &Builder, x: Value, kernel: Value, axes: &[Axis]) -> Result<Option<Window>> {
    if axes.iter().all(|axis| axis.input_dilation == 1) || b.dtype(x)?.is_complex() {
        return Ok(None);
    }

    let mut window = Window {
        padding: Padding::Valid,
        axes: Vec::new(),
    };
    let mut is_same = true;
    for (axis, taps) in axes.iter().zip(b.dims(kernel)?) {
        let (Some([low, high]), Dim::Known(taps), 1) =
            (constant_margins(b, axis), taps, axis.stride)
        else {
            return Ok(None);
        };
        let stride = i64::from(axis.input_dilation);
        let reach = (taps - 1) * i64::from(axis.kernel_dilation);

        // The builtin's result may be longer than its taps reach, by less than a stride.
        let [before, after] = [reach - low, reach - high];
        let (Ok(margin_before @ 0..), Ok(margin_after)) =
            (i32::try_from(before), i32::try_from(after.max(0)))
        else {
            return Ok(None);
        };
        if after <= -stride {
            return Ok(None);
        }

        let total = reach + 1 - stride;
        is_same &= before + after == total && before == total.max(0) / 2;
        window.axes.push(WindowAxis {
            stride: axis.input_dilation,
            dilation: axis.kernel_dilation,
            margins: [margin_before, margin_after],
        });
    }

    if is_same {
        window.padding = Padding::Same;
        for axis in &mut window.axes {
            axis.margins = [0, 0];
        }
    }
    Ok(Some(window))
}

fn transposed(
    b: &mut Builder,
    x: Value,
    kernel: Value,
    axes: &[Axis],
    window: &Window,
) -> Result<Value> {
    let mut sizes = Vec::new();
    for (index, axis) in (0..).zip(axes) {
        let (size, taps) = (b.size_on(x, index + 1)?, b.size_on(kernel, index)?);
        let [before, after] = axis.margins;
        let excess = before + after - (taps - 1) * axis.kernel_dilation + (1 - axis.input_dilation);
        sizes.push(b.compute(size * axis.input_dilation + excess)?);
    }

    let flipped = reverse(b, kernel, &(0..axes.len()).collect::<Vec<_>>())?;
    let filter = b.transpose_matrices(flipped)?;
    transposed_convolution(b, x, filter, window, &sizes, 1)
}
