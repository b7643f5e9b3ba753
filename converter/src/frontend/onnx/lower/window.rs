//! The attributes that convolutions and pools share, and the margins that follow from them.

use tflconv_schema::Padding;

use super::padding::{Margins, Mode, pad_or_crop};
use super::{Node, require_rank};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::window::{Window, WindowAxis};
use crate::error::{Result, ensure};
use crate::ir::Value;

/// Beyond this, a window's span would not fit 32 bits. No real one comes near.
const MAX_SPAN: i64 = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AutoPad {
    Explicit,
    /// Pads until there is a window for each stride, with the odd entry at the end or at the start.
    SameUpper,
    SameLower,
}

#[derive(Clone)]
pub(super) struct Geometry {
    pub taps: Vec<i32>,
    /// With the explicit margins.
    pub axes: Vec<WindowAxis>,
    pub auto_pad: AutoPad,
}

impl Geometry {
    pub fn of(node: &Node, taps: Vec<i32>) -> Result<Self> {
        let count = taps.len();
        let strides: Vec<i32> = node.attr_or("strides", vec![1; count])?;
        let dilations: Vec<i32> = node.attr_or("dilations", vec![1; count])?;
        let pads: Vec<i32> = node.attr_or("pads", vec![0; 2 * count])?;
        ensure!(
            (1..=3).contains(&count),
            "{count} spatial axes are not supported, only 1 to 3"
        );
        ensure!(
            [strides.len(), dilations.len(), pads.len()] == [count, count, 2 * count],
            "the strides, dilations or pads do not fit {count} spatial axes"
        );

        let choices = [
            ("NOTSET", None),
            ("", None),
            ("VALID", Some(AutoPad::Explicit)),
            ("SAME_UPPER", Some(AutoPad::SameUpper)),
            ("SAME_LOWER", Some(AutoPad::SameLower)),
        ];
        let automatic = node.choice("auto_pad", &choices)?;

        let mut axes = Vec::new();
        for index in 0..count {
            let margins = if automatic.is_some() {
                [0, 0]
            } else {
                [pads[index], pads[count + index]]
            };
            let axis = WindowAxis {
                stride: strides[index],
                dilation: dilations[index],
                margins,
            };
            let extents = [
                i64::from(taps[index]) * i64::from(axis.dilation),
                axis.stride.into(),
                taps[index].into(),
            ];
            ensure!(
                extents.iter().all(|extent| (1..MAX_SPAN).contains(extent)),
                "the window's sizes, strides and dilations must be from 1 to {MAX_SPAN}"
            );
            ensure!(
                margins
                    .iter()
                    .all(|&margin| (0..MAX_SPAN).contains(&margin.into())),
                "the pads must be from 0 to {MAX_SPAN}"
            );
            axes.push(axis);
        }
        Ok(Self {
            taps,
            axes,
            auto_pad: automatic.unwrap_or(AutoPad::Explicit),
        })
    }

    /// How many positions one window covers on an axis.
    pub fn span(&self, axis: usize) -> i32 {
        (self.taps[axis] - 1) * self.axes[axis].dilation + 1
    }

    pub fn channels_last(&self, b: &mut Builder, x: Value) -> Result<Value> {
        require_rank(b, x, self.axes.len() + 2, "the input")?;
        b.move_axis(x, 1, self.axes.len() + 1)
    }

    pub fn channels_first(&self, b: &mut Builder, y: Value) -> Result<Value> {
        b.move_axis(y, self.axes.len() + 1, 1)
    }

    /// The margins on each spatial axis of `x`, whose channels come last.
    pub fn margins(&self, b: &mut Builder, x: Value) -> Result<Vec<Margins>> {
        match self.auto_pad {
            AutoPad::Explicit => Ok(self
                .axes
                .iter()
                .map(|axis| axis.margins.map(|margin| b.int(margin.into())))
                .collect()),
            same => self.same_margins(b, x, same),
        }
    }

    fn same_margins(&self, b: &mut Builder, x: Value, same: AutoPad) -> Result<Vec<Margins>> {
        let mut margins = Vec::new();
        for (index, axis) in self.axes.iter().enumerate() {
            // The last window starts this many positions before the last one of the input.
            let size = b.size_on(x, index as i64 + 1)?;
            let remainder = if axis.stride == 1 {
                0.into()
            } else {
                floor_mod(size - 1, axis.stride)
            };
            let total = b.compute(maximum(self.span(index) - 1 - remainder, 0))?;
            margins.push(same.split(b, total)?);
        }
        Ok(margins)
    }

    /// The window of a builtin that adds `margins` to `x` by itself, if there is one.
    pub fn builtin_window(
        &self,
        b: &mut Builder,
        x: Value,
        margins: &[Margins],
    ) -> Result<Option<Window>> {
        if margins
            .iter()
            .flatten()
            .all(|&margin| b.splat_value(margin) == Some(0.0))
        {
            return Ok(Some(self.window(Padding::Valid)));
        }
        if margins == self.same_margins(b, x, AutoPad::SameUpper)? {
            return Ok(Some(self.window(Padding::Same)));
        }
        Ok(None)
    }

    /// The window without its margins.
    pub fn window(&self, padding: Padding) -> Window {
        let axes = self.axes.iter().map(|&axis| WindowAxis {
            margins: [0, 0],
            ..axis
        });
        Window {
            padding,
            axes: axes.collect(),
        }
    }

    /// `x`, padded with `value` unless a builtin can do that, and the window that is then left to apply.
    pub fn prepare(
        &self,
        b: &mut Builder,
        x: Value,
        margins: &[Margins],
        value: Option<Value>,
    ) -> Result<(Value, Window)> {
        match self.builtin_window(b, x, margins)? {
            Some(window) => Ok((x, window)),
            None => Ok((
                pad_spatial(b, x, margins, value)?,
                self.window(Padding::Valid),
            )),
        }
    }
}

impl AutoPad {
    pub fn split(self, b: &mut Builder, total: Value) -> Result<Margins> {
        let smaller = b.floor_div(total, 2)?;
        let larger = b.sub(total, smaller)?;
        Ok(if self == Self::SameUpper {
            [smaller, larger]
        } else {
            [larger, smaller]
        })
    }
}

/// Pads or crops the spatial axes of `x`, whose channels come last.
pub(super) fn pad_spatial(
    b: &mut Builder,
    x: Value,
    margins: &[Margins],
    value: Option<Value>,
) -> Result<Value> {
    let none = [[b.int(0); 2]];
    pad_or_crop(
        b,
        x,
        &[&none, margins, &none].concat(),
        Mode::Constant(value),
    )
}
