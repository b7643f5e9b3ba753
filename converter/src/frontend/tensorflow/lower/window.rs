//! The attributes of ops that slide a window over spatial axes.

use std::fmt::Debug;

use tflconv_schema::Padding;

use super::Node;
use crate::build::Builder;
use crate::build::recipes::window::{Window, WindowAxis};
use crate::error::{Result, bail, ensure};
use crate::ir::Value;

pub(super) fn has_channels_first(node: &Node) -> Result<bool> {
    let formats = [
        ("NHWC", false),
        ("NCHW", true),
        ("NDHWC", false),
        ("NCDHW", true),
    ];
    node.choice("data_format", &formats)
}

/// The order of the axes in an op's tensors, and in its attributes that have an entry for each axis.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub has_channels_first: bool,
    spatial_rank: usize,
}

impl Layout {
    pub fn of(node: &Node, spatial_rank: usize) -> Result<Self> {
        Ok(Self {
            has_channels_first: has_channels_first(node)?,
            spatial_rank,
        })
    }

    /// Reads the padding, the strides, and the attribute that has the dilations.
    pub fn window(self, node: &Node, dilations: &'static str) -> Result<Window> {
        let strides: Vec<i64> = node.attr("strides")?;
        let mut window = self.window_with_strides(node, &strides)?;

        let rates = node.attr_or(dilations, vec![1; self.spatial_rank + 2])?;
        for (axis, rate) in window.axes.iter_mut().zip(self.steps(&rates, dilations)?) {
            axis.dilation = rate;
        }
        Ok(window)
    }

    /// Reads only the padding.
    pub fn window_with_strides(self, node: &Node, strides: &[i64]) -> Result<Window> {
        node.ignore(&["use_cudnn_on_gpu"]);
        let paddings = [
            ("VALID", Padding::Valid),
            ("SAME", Padding::Same),
            ("EXPLICIT", Padding::Valid),
        ];
        let padding = node.choice("padding", &paddings)?;

        let mut axes = Vec::new();
        for (margins, stride) in self
            .margins(node)?
            .into_iter()
            .zip(self.steps(strides, "strides")?)
        {
            axes.push(WindowAxis {
                stride,
                dilation: 1,
                margins,
            });
        }
        Ok(Window { padding, axes })
    }

    fn margins(self, node: &Node) -> Result<Vec<[i32; 2]>> {
        let explicit: Vec<i32> = node.attr_or("explicit_paddings", Vec::new())?;
        if node.attr::<&str>("padding")? != "EXPLICIT" {
            ensure!(
                explicit.is_empty(),
                "explicit_paddings = {explicit:?} needs padding = \"EXPLICIT\""
            );
            return Ok(vec![[0, 0]; self.spatial_rank]);
        }

        let (pairs, rest) = explicit.as_chunks();
        let are_counts = rest.is_empty() && explicit.iter().all(|&margin| margin >= 0);
        ensure!(
            are_counts,
            "explicit_paddings = {explicit:?} must be pairs of counts"
        );
        self.spatial(pairs, [0, 0], "explicit_paddings")
    }

    /// The spatial entries of strides, dilations or window sizes.
    pub fn steps(self, all: &[i64], what: &str) -> Result<Vec<i32>> {
        let is_sane = |step: &i64| (1..=i64::from(i32::MAX)).contains(step);
        ensure!(all.iter().all(is_sane), "{what} = {all:?} must be positive");

        let steps = self.spatial(all, 1, what)?;
        Ok(steps.into_iter().map(|step| step as i32).collect())
    }

    /// The spatial entries of a list that has one for each axis. Those of the other axes must be `neutral`.
    fn spatial<T: Copy + PartialEq + Debug>(
        self,
        all: &[T],
        neutral: T,
        what: &str,
    ) -> Result<Vec<T>> {
        let count = self.spatial_rank;
        match (all, self.has_channels_first) {
            ([batch, channels, spatial @ ..], true) | ([batch, spatial @ .., channels], false)
                if [*batch, *channels] == [neutral; 2] && spatial.len() == count =>
            {
                Ok(spatial.to_vec())
            }
            _ => bail!(
                "{what} = {all:?} is not supported, only {count} spatial entries and {neutral:?} elsewhere"
            ),
        }
    }

    /// The axes of a tensor in this layout, in the order that has the channels last.
    pub fn order(self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.spatial_rank + 2).collect();
        if self.has_channels_first {
            order[1..].rotate_left(1);
        }
        order
    }

    /// The spatial sizes, as scalars, in a shape of this layout.
    pub fn extent(self, b: &mut Builder, shape: Value) -> Result<Vec<Value>> {
        let spatial_axes = &self.order()[1..=self.spatial_rank];
        spatial_axes
            .iter()
            .map(|&axis| b.element(shape, axis as i64))
            .collect()
    }

    pub fn to_channels_last(self, b: &mut Builder, x: Value) -> Result<Value> {
        b.transpose(x, &self.order())
    }

    /// Brings a tensor that has its channels last into this layout.
    pub fn restore(self, b: &mut Builder, y: Value) -> Result<Value> {
        let last = self.spatial_rank + 1;
        b.move_axis(y, last, if self.has_channels_first { 1 } else { last })
    }
}
