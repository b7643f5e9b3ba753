//! Which constants shrink, in the modes that leave activations as floats.

use tflconv_schema::DType;

use super::layouts::{Layouts, weights_position};
use crate::ir::{Constant, Kind, Module};
use crate::quantize::weights::Layout;
use crate::target::{TargetInfo, is_filled_at_run_time};

/// Smaller constants would not pay for the tables that describe them.
const MIN_HALVES: usize = 128;
const MIN_BYTES: usize = 512;
/// A channel with fewer weights is hardly larger than its scale, and has too few errors for them to average out.
const MIN_CHANNEL: usize = 16;

/// A smaller way to store floats.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::quantize) enum Storage {
    Halves,
    Bytes(Layout),
}

pub(in crate::quantize) struct WeightsPolicy {
    mode: Mode,
    target: &'static TargetInfo,
}

enum Mode {
    Float16,
    Dynamic(Layouts),
}

impl WeightsPolicy {
    /// All large constants become `f16`.
    pub fn float16(target: &'static TargetInfo) -> Self {
        Self {
            mode: Mode::Float16,
            target,
        }
    }

    /// The weights of products, and tables that are gathered from, become bytes.
    pub fn dynamic(module: &Module, target: &'static TargetInfo) -> Self {
        Self {
            mode: Mode::Dynamic(Layouts::of(module)),
            target,
        }
    }

    /// How to store `data`, the operand at `position` of `reader`. `None` leaves it as it is.
    pub fn storage(&self, reader: &Kind, position: usize, data: &Constant) -> Option<Storage> {
        if data.dtype() != DType::F32 || is_filled_at_run_time(reader, data, self.target) {
            return None;
        }
        match &self.mode {
            Mode::Float16 => as_halves(reader, data),
            Mode::Dynamic(layouts) => as_bytes(reader, position, data, layouts),
        }
    }
}

fn as_halves(reader: &Kind, data: &Constant) -> Option<Storage> {
    let may_round = match reader {
        // A table of boundaries, or a value that is tested for, must stay exact.
        Kind::Tfl(builtin) => !builtin.is_comparison(),
        Kind::While => true,
        // What is quantized already, or is opaque, keeps its numbers.
        _ => false,
    };
    if may_round && data.count() >= MIN_HALVES {
        Some(Storage::Halves)
    } else {
        None
    }
}

fn as_bytes(reader: &Kind, position: usize, data: &Constant, layouts: &Layouts) -> Option<Storage> {
    let builtin = reader.as_tfl()?;
    if weights_position(builtin) != Some(position) || data.count() < MIN_BYTES {
        return None;
    }

    let layout = layouts.for_reader(builtin, data);
    if let Some(axis) = layout.axis
        && data.count() < data.shape()[axis] * MIN_CHANNEL
    {
        return None;
    }
    Some(Storage::Bytes(layout))
}
