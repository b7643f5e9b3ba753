//! Which constants shrink, among those that float operators read.

use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Op};

use super::layouts::{Layouts, flat, weights_position};
use crate::ir::{Constant, Function, Kind, Module, OpData};
use crate::quantize::layers::{Precision, Precisions};
use crate::quantize::nibbles::BLOCK;
use crate::quantize::weights::Layout;
use crate::target::is_filled_at_run_time;
use crate::{Options, Release};

/// Smaller constants would not pay for the tables that describe them.
const MIN_HALVES: usize = 128;
const MIN_BYTES: usize = 512;
/// A channel with fewer weights is hardly larger than its scale, and has too few errors for them to average out.
const MIN_CHANNEL: usize = 16;
/// The row of a table only has to pay for its scale.
const MIN_ROW: usize = 4;
/// The highest rank at which every runtime multiplies rows by their scales.
const MAX_ROWS_RANK: usize = 5;
/// The first release whose dynamic FULLY_CONNECTED takes a scale for each channel.
const DENSE_CHANNELS: Release = Release::new(17);

/// The same for EMBEDDING_LOOKUP.
const LOOKUP_ROWS: Release = Release::new(18);
/// The first that takes a scale for each block.
const BLOCKS: Release = Release::new(21);

/// Whether a matrix can have a scale for each block of 4-bit weights.
pub(in crate::quantize) fn takes_blocks(data: &Constant, options: &Options) -> bool {
    matches!(*data.shape(), [(2..), depth] if depth.is_multiple_of(BLOCK))
        && allows(options, BLOCKS)
}

fn allows(options: &Options, release: Release) -> bool {
    options
        .oldest_runtime
        .is_none_or(|oldest| oldest >= release)
}

/// A smaller way to store floats.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::quantize) enum Storage {
    Halves,
    Bytes(Layout),
    /// Four bits, or else bytes in this layout if that would lose too much.
    Nibbles {
        has_blocks: bool,
        layout: Layout,
    },
    /// Bytes, but only if the source has quantized the values, to so many levels on either side of zero.
    Restored {
        axis: Option<usize>,
        most_levels: u16,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::quantize) enum Mode {
    /// All large constants become `f16`.
    Float16,
    /// The weights of products, and tables that are gathered from, become bytes.
    Dynamic,
    /// The same, with 4 bits for dense layers and large tables.
    Int4,
    /// As `Dynamic`, for the wide layers of a model whose other activations are integers.
    WideLayers,
    /// What the source had in bytes is again, and is widened exactly.
    SourceStatic,
    /// What the source had in bytes is again, for products that quantize their other operand.
    SourceDynamic,
}

pub(in crate::quantize) struct WeightsPolicy<'a> {
    mode: Mode,
    layouts: Layouts,
    /// The highest that any reader of a constant asks for, so that all can share it.
    precisions: FxHashMap<Constant, Precision>,
    options: &'a Options,
}

impl<'a> WeightsPolicy<'a> {
    pub fn new(module: &Module, mode: Mode, layers: &Precisions, options: &'a Options) -> Self {
        let mut precisions = FxHashMap::<Constant, Precision>::default();
        for func in module.functions.values() {
            for op in func.ops_in(func.body) {
                for data in func[op]
                    .operands
                    .iter()
                    .filter_map(|&operand| func.constant(operand))
                {
                    let precision = precisions.entry(flat(data)).or_default();
                    *precision = layers.of(&func[op]).max(*precision);
                }
            }
        }

        Self {
            mode,
            layouts: Layouts::of(module),
            precisions,
            options,
        }
    }

    /// Whether a product may round its other operand, for the speed of integers.
    pub fn has_hybrid_products(&self) -> bool {
        self.mode != Mode::SourceStatic
    }

    /// How to store `data`, the operand at `position` of `reader`. `None` leaves it as it is.
    pub fn storage(
        &self,
        func: &Function,
        reader: &OpData,
        position: usize,
        data: &Constant,
    ) -> Option<Storage> {
        if data.dtype() != DType::F32
            || is_filled_at_run_time(&reader.kind, data, self.options.target.info())
        {
            return None;
        }

        let is_wide = match self.precisions[&flat(data)] {
            Precision::Usual => false,
            Precision::Wide => true,
            Precision::Float | Precision::Unfit(_) => return None,
        };
        let layout = || self.layout(func, reader, position, data);
        match (self.mode, is_wide) {
            (Mode::Float16, true) | (Mode::WideLayers, false) => None,
            (Mode::Float16, false) => as_halves(&reader.kind, data),
            (Mode::Dynamic, true) => layout().and(as_halves(&reader.kind, data)),
            (Mode::Int4, false) if self.takes_nibbles(reader, data) => Some(Storage::Nibbles {
                has_blocks: takes_blocks(data, self.options),
                layout: layout()?,
            }),
            (Mode::Dynamic | Mode::Int4 | Mode::WideLayers, _) => Some(Storage::Bytes(layout()?)),
            (Mode::SourceStatic, _) => Some(Storage::Restored {
                axis: layout()?.axis,
                most_levels: 127,
            }),
            // Weights with a zero point reach further on one side, and are rounded anew.
            (Mode::SourceDynamic, _) => Some(Storage::Restored {
                axis: layout()?.axis,
                most_levels: 255,
            }),
        }
    }

    /// `None` if the operand is not worth storing in bytes.
    fn layout(
        &self,
        func: &Function,
        reader: &OpData,
        position: usize,
        data: &Constant,
    ) -> Option<Layout> {
        let builtin = reader.kind.as_tfl()?;
        if weights_position(builtin) != Some(position) || data.count() < MIN_BYTES {
            return None;
        }

        if let Op::Gather { axis, batch_dims } = *builtin {
            let axis = axis.rem_euclid(data.shape().len() as i32) as usize;
            let rank = func[reader.results[0]].ty.tensor()?.rank()?;
            let rows = data.shape()[axis];
            if batch_dims != 0 || rank > MAX_ROWS_RANK || rows < 2 || data.count() < rows * MIN_ROW
            {
                return None;
            }
            return Some(Layout {
                axis: Some(axis),
                recurs: false,
            });
        }

        if *builtin == Op::EmbeddingLookup {
            let is_worthwhile = data.shape()[0] > 1 && data.count() >= data.shape()[0] * MIN_ROW;
            if !is_worthwhile || !allows(self.options, LOOKUP_ROWS) {
                return None;
            }
            return Some(Layout {
                axis: Some(0),
                recurs: false,
            });
        }

        let mut layout = self.layouts.by_channel(builtin, data);
        if matches!(builtin, Op::FullyConnected { .. }) && !allows(self.options, DENSE_CHANNELS) {
            layout.axis = None;
        }
        match layout.axis {
            Some(axis) if data.count() < data.shape()[axis] * MIN_CHANNEL => None,
            _ => Some(layout),
        }
    }

    /// XNNPACK wants each row to start at a byte. A matrix that GATHER reads too shares its bytes.
    fn takes_nibbles(&self, reader: &OpData, data: &Constant) -> bool {
        matches!(
            reader.kind,
            Kind::Tfl(Op::FullyConnected { .. } | Op::EmbeddingLookup)
        ) && matches!(*data.shape(), [units, depth] if units > 1 && depth % 2 == 0)
            && allows(self.options, DENSE_CHANNELS)
            && !self.layouts.is_table(data)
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
