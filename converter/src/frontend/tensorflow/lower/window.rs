//! The attributes and the geometry of ops that slide a window over `N` spatial axes.

use tflconv_schema::{Dim, Padding};

use super::Node;
use super::activations::has_channels_first;
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail, ensure};
use crate::ir::Value;

#[derive(Clone, Copy)]
pub(super) struct Window<const N: usize> {
    channels_first: bool,
    /// `Valid` where there are explicit margins.
    pub padding: Padding,
    pub margins: [[i32; 2]; N],
    pub strides: [i32; N],
    pub dilations: [i32; N],
}

impl<const N: usize> Window<N> {
    /// Reads the layout and the padding. Strides and dilations start out as 1.
    pub fn new(node: &Node) -> Result<Self> {
        node.ignore(&["use_cudnn_on_gpu"]);
        let paddings = [
            ("VALID", Padding::Valid),
            ("SAME", Padding::Same),
            ("EXPLICIT", Padding::Valid),
        ];
        let mut window = Self {
            channels_first: has_channels_first(node)?,
            padding: node.choice("padding", &paddings)?,
            margins: [[0; 2]; N],
            strides: [1; N],
            dilations: [1; N],
        };
        let explicit: Vec<i32> = node.attr_or("explicit_paddings", Vec::new())?;
        if node.attr::<&str>("padding")? == "EXPLICIT" {
            let (pairs, rest) = explicit.as_chunks();
            let are_margins = rest.is_empty() && explicit.iter().all(|&margin| margin >= 0);
            ensure!(
                are_margins,
                "explicit_paddings = {explicit:?} must be pairs of counts"
            );
            window.margins = window.spatial(pairs, [0, 0], "explicit_paddings")?;
        } else {
            ensure!(
                explicit.is_empty(),
                "explicit_paddings = {explicit:?} needs padding = \"EXPLICIT\""
            );
        }
        Ok(window)
    }

    /// Also reads the strides, and the attribute that has the dilations.
    pub fn of(node: &Node, dilations: &'static str) -> Result<Self> {
        let mut window = Self::new(node)?;
        window.strides = window.steps(&node.attr::<Vec<_>>("strides")?, "strides")?;
        window.dilations = window.steps(&node.attr_or(dilations, vec![1; N + 2])?, dilations)?;
        Ok(window)
    }

    /// The spatial entries of a list that has one for each axis. Those of the other axes must be `neutral`.
    fn spatial<T: Copy + PartialEq + std::fmt::Debug>(
        &self,
        all: &[T],
        neutral: T,
        what: &str,
    ) -> Result<[T; N]> {
        match (all, self.channels_first) {
            ([batch, channels, spatial @ ..], true) | ([batch, spatial @ .., channels], false)
                if [*batch, *channels] == [neutral; 2] && spatial.len() == N =>
            {
                Ok(std::array::from_fn(|axis| spatial[axis]))
            }
            _ => {
                bail!(
                    "{what} = {all:?} is not supported, only {N} spatial entries and {neutral:?} elsewhere"
                )
            }
        }
    }

    /// The spatial entries of strides, dilations or window sizes.
    pub fn steps(&self, all: &[i64], what: &str) -> Result<[i32; N]> {
        let is_sane = |step: &i64| (1..=i64::from(i32::MAX)).contains(step);
        ensure!(all.iter().all(is_sane), "{what} = {all:?} must be positive");
        Ok(self.spatial(all, 1, what)?.map(|step| step as i32))
    }

    /// The axes of a tensor in the op's layout, in the order that has the channels last.
    pub fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..N + 2).collect();
        order[1..].rotate_left(usize::from(self.channels_first));
        order
    }

    pub fn with_channels_last(&self, b: &mut Builder, x: Value) -> Result<Value> {
        b.transpose(x, &self.order())
    }

    pub fn in_own_layout(&self, b: &mut Builder, x: Value) -> Result<Value> {
        b.move_axis(x, N + 1, if self.channels_first { 1 } else { N + 1 })
    }

    /// `x` with its channels last and its explicit margins, which hold `value` or zeros.
    pub fn input(&self, b: &mut Builder, x: Value, value: Option<Value>) -> Result<Value> {
        let x = self.with_channels_last(b, x)?;
        let margins = [&[0, 0], self.margins.as_flattened(), &[0, 0]].concat();
        let margins: Vec<Value> = margins
            .into_iter()
            .map(|margin| b.int(margin.into()))
            .collect();
        b.pad(x, &margins, value)
    }

    /// What each window covers of an input, as `[batch, positions..., taps, channels]`.
    pub fn patches(
        &self,
        b: &mut Builder,
        x: Value,
        taps: [i32; N],
        outside: Option<Value>,
    ) -> Result<Value> {
        let mut margins = vec![b.int(0); 2 * N + 4];
        let mut picks = Vec::new();
        for axis in 0..N {
            let size = b.size_on(x, axis as i64 + 1)?;
            let stride = self.strides[axis];
            let reach = i64::from(taps[axis] - 1) * i64::from(self.dilations[axis]);
            let starts = if self.padding == Padding::Same {
                size.into()
            } else {
                maximum(size - reach, 0)
            };
            let count = b.compute(floor_div(starts + (stride - 1), stride))?;
            if self.padding == Padding::Same {
                let total = maximum((count - 1) * stride + (reach + 1) - size, 0);
                margins[2 * axis + 2] = b.compute(floor_div(&total, 2))?;
                margins[2 * axis + 3] = b.compute(total - margins[2 * axis + 2])?;
            }
            let width = b.int(taps[axis].into());
            picks.push(tap_positions(
                b,
                [count, width],
                [stride, self.dilations[axis]],
            )?);
        }
        let mut x = b.pad(x, &margins, outside)?;
        for (axis, &picks) in picks.iter().enumerate().rev() {
            x = b.gather(x, picks, axis as i32 + 1)?;
        }
        let every_other = |first: usize| (0..N).map(move |axis| first + 2 * axis);
        let order: Vec<_> = [0]
            .into_iter()
            .chain(every_other(1))
            .chain(every_other(2))
            .chain([2 * N + 1])
            .collect();
        let x = b.transpose(x, &order)?;
        let dims = b.dims(x)?;
        b.reshape_groups(x, dims[..=N].chunks(1).chain(dims[N + 1..].chunks(N)))
    }
}

/// A matrix with a row for each window and a column for each tap, holding the position that the tap reads.
pub(super) fn tap_positions(
    b: &mut Builder,
    [windows, taps]: [Value; 2],
    [stride, dilation]: [i32; 2],
) -> Result<Value> {
    let (windows, taps) = (b.iota(windows)?, b.iota(taps)?);
    let windows = b.expand_dims(windows, 1)?;
    b.compute(windows * stride + taps * dilation)
}

/// The sizes of a filter or a window, which must be known.
pub(super) fn known_sizes<const N: usize>(dims: &[Dim]) -> Result<[i32; N]> {
    let sizes = dims
        .iter()
        .map(|dim| i32::try_from(dim.known()?).ok().filter(|&size| size > 0));
    match sizes.collect::<Option<Vec<_>>>().map(<[i32; N]>::try_from) {
        Some(Ok(sizes)) => Ok(sizes),
        _ => bail!("the filter needs {N} known, positive sizes"),
    }
}
