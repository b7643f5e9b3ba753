//! The right factor of a product, cut into panels of a few vectors' width, each stored row after
//! row.

use std::cell::RefCell;
use std::sync::Arc;

use super::tiles::{Block, TILE_ROWS, widest_panel};
use super::{Finish, Left, row};
use crate::arena::Packed;
use crate::buffer::{Buffer, cast, cast_mut};
use crate::error::Result;
use crate::kernels::Node;
use crate::kernels::walk::transpose;
use crate::simd::Simd;
use crate::workers::{LARGE_WORK, Workers};

/// The floats of the left factor and the result that a block of rows should keep in the
/// second-level cache.
const BLOCK_FLOATS: usize = 48 << 10;

/// The multiplications in a block, after which the deadline is looked at.
const BLOCK_WORK: usize = 1 << 30;

/// How a right factor is stored. Its rows are `taps` times `depth`.
#[derive(Clone, Copy)]
pub(in crate::kernels) struct Arrangement {
    pub columns: usize,
    /// The columns fall into groups, of which each meets the next `depth` elements of the left
    /// factor.
    pub groups: usize,
    pub taps: usize,
    pub depth: usize,
    /// For a column, a tap and a step in depth.
    pub strides: [usize; 3],
}

#[derive(Clone, Copy)]
pub(super) struct Panel {
    pub first_column: usize,
    /// The columns that exist. Zeros pad them to `vectors`.
    pub columns: usize,
    pub vectors: usize,
    /// Where the panel starts among the packed floats.
    pub offset: usize,
    /// Where its group starts in a row of the left factor.
    pub left_offset: usize,
}

enum Storage {
    Constant(Arc<Packed>),
    /// Packed anew for each product.
    Scratch(Buffer),
}

pub(in crate::kernels) struct Panels {
    simd: Simd,
    lanes: usize,
    arrangement: Arrangement,
    panels: Vec<Panel>,
    storage: Storage,
    rows: usize,
    /// Flips with each product, so that a loop first meets the weights that it left in the cache.
    is_backward: bool,
}

impl Arrangement {
    /// The panels, and the elements that they take.
    pub(super) fn cut(self, lanes: usize, widest: usize) -> (Vec<Panel>, usize) {
        let mut panels = Vec::new();
        let mut offset = 0usize;
        let group_columns = self.columns / self.groups;

        for group in 0..self.groups {
            let mut first_column = group * group_columns;
            let end = (group + 1) * group_columns;
            while first_column < end {
                // The kernels exist for widths that are powers of two.
                let vectors = 1 << (end - first_column).div_ceil(lanes).min(widest).ilog2();
                let columns = (end - first_column).min(vectors * lanes);
                panels.push(Panel {
                    first_column,
                    columns,
                    vectors,
                    offset,
                    left_offset: group * self.depth,
                });
                offset =
                    offset.saturating_add((self.taps * self.depth).saturating_mul(vectors * lanes));
                first_column += columns;
            }
        }
        (panels, offset)
    }

    /// The padding is left alone, and so stays zero.
    fn pack(self, panels: &[Panel], lanes: usize, source: &[f32], packed: &mut [f32]) {
        let [column_stride, tap_stride, depth_stride] = self.strides;
        for panel in panels {
            let width = panel.vectors * lanes;
            let taps = packed[panel.offset..].chunks_exact_mut(self.depth * width);
            for (tap, target) in taps.take(self.taps).enumerate() {
                let source = &source[panel.first_column * column_stride + tap * tap_stride..];

                // The usual layouts are a copy and a transpose, which are much faster than the
                // general case.
                if column_stride == 1 {
                    for (k, row) in target.chunks_exact_mut(width).enumerate() {
                        row[..panel.columns]
                            .copy_from_slice(&source[k * depth_stride..][..panel.columns]);
                    }
                } else if depth_stride == 1 {
                    transpose(
                        source,
                        column_stride,
                        target,
                        width,
                        [panel.columns, self.depth],
                    );
                } else {
                    for (k, row) in target.chunks_exact_mut(width).enumerate() {
                        for at in 0..panel.columns {
                            row[at] = source[at * column_stride + k * depth_stride];
                        }
                    }
                }
            }
        }
    }
}

/// Makes the right factor from the weights.
type Derive<'a> = &'a dyn Fn(&[f32], &mut [f32]);

impl Panels {
    /// `weights` is the operand that is the right factor as a whole, if one is.
    pub fn new(
        node: &Node,
        simd: Simd,
        rows: usize,
        arrangement: Arrangement,
        weights: Option<usize>,
    ) -> Result<Self> {
        Self::make(
            node,
            simd,
            rows,
            arrangement,
            weights.filter(|&index| node.is_constant(index)),
            None,
        )
    }

    /// For a right factor that follows from operand 1, which is constant.
    pub fn of_derived(
        node: &Node,
        simd: Simd,
        rows: usize,
        arrangement: Arrangement,
        derive: Derive,
    ) -> Result<Self> {
        Self::make(node, simd, rows, arrangement, Some(1), Some(derive))
    }

    fn make(
        node: &Node,
        simd: Simd,
        rows: usize,
        arrangement: Arrangement,
        constant: Option<usize>,
        derive: Option<Derive>,
    ) -> Result<Self> {
        let lanes = simd.lanes();

        let is_one_segment = rows == 1 && arrangement.taps == 1;
        let widest = if is_one_segment {
            row::VECTORS
        } else {
            widest_panel(lanes, rows)
        };
        node.claim::<Panel>(arrangement.columns / lanes + arrangement.groups)?;
        let (panels, size) = arrangement.cut(lanes, widest);

        // The key has all that the packed form depends on.
        let Arrangement {
            columns,
            groups,
            taps,
            depth,
            strides: [a, b, c],
        } = arrangement;
        let key = [
            lanes,
            widest,
            columns,
            groups,
            taps,
            depth,
            a,
            b,
            c,
            derive.is_some().into(),
        ];
        // Its pages stay untouched if another interpreter has done the packing.
        let derived = match derive {
            Some(_) => Buffer::zeroed(columns * taps * depth * size_of::<f32>())?,
            None => Buffer::default(),
        };
        let derived = RefCell::new(derived);
        let pack = |source: &[f32], packed: &mut [f32]| match derive {
            Some(derive) => {
                let derived = &mut derived.borrow_mut();
                derive(source, cast_mut(derived));
                arrangement.pack(&panels, lanes, cast(derived), packed);
            }
            None => arrangement.pack(&panels, lanes, source, packed),
        };

        let storage = match constant {
            Some(index) => Storage::Constant(node.packed(index, &key, size, &pack)?),
            None => Storage::Scratch(node.scratch::<f32>(size)?),
        };
        Ok(Self {
            simd,
            lanes,
            arrangement,
            panels,
            storage,
            rows,
            is_backward: false,
        })
    }

    /// Packs the right factor, unless it is constant.
    #[inline]
    pub fn load(&mut self, right: &[f32]) {
        if let Storage::Scratch(scratch) = &mut self.storage {
            self.arrangement
                .pack(&self.panels, self.lanes, right, cast_mut(scratch));
        }
    }

    #[inline]
    pub fn multiply(
        &mut self,
        left: Left,
        right: &[f32],
        finish: Finish,
        y: &mut [f32],
        workers: &Workers,
    ) -> Result {
        self.load(right);
        self.is_backward = !self.is_backward;
        self.multiply_packed(left, self.rows, finish, y, workers)
    }

    /// With the right factor as it was last packed, and for at most as many rows as were announced.
    #[inline]
    pub fn multiply_packed(
        &self,
        left: Left,
        rows: usize,
        finish: Finish,
        y: &mut [f32],
        workers: &Workers,
    ) -> Result {
        let Self {
            simd,
            arrangement,
            ref panels,
            ..
        } = *self;
        let packed: &[f32] = match &self.storage {
            Storage::Constant(packed) => cast(packed),
            Storage::Scratch(scratch) => cast(scratch),
        };
        let Arrangement {
            columns,
            groups,
            taps,
            depth,
            ..
        } = arrangement;

        let whole = Block {
            left,
            packed,
            panels,
            finish,
            first_row: 0,
            rows,
            first_column: 0,
            columns,
            is_backward: self.is_backward,
        };

        let is_large = y.len().saturating_mul(taps * depth) >= LARGE_WORK;
        if !is_large || rows == 1 && (workers.count() == 1 || groups > 1) {
            whole.compute(simd, y);
            return Ok(());
        }

        // One row cannot be divided, so the threads share the panels.
        if rows == 1 {
            let share = columns.div_ceil(panels[0].columns * workers.count());
            return workers.for_parts(y, share * panels[0].columns, &|part, y| {
                let first_column = part * share * panels[0].columns;
                let end =
                    panels.partition_point(|panel| panel.first_column < first_column + y.len());
                Block {
                    panels: &panels[part * share..end],
                    first_column,
                    ..whole
                }
                .compute(simd, y);
            });
        }

        // Otherwise they share blocks of rows, each of which stays in the cache while all panels
        // pass.
        let cached_rows = (BLOCK_FLOATS / (depth * groups + columns.min(256))).max(10 * TILE_ROWS);
        let most_rows = cached_rows.min(BLOCK_WORK.div_ceil(packed.len()));
        let blocks = rows.div_ceil(most_rows).next_multiple_of(workers.count());
        let even = rows.div_ceil(blocks);
        // Whole tiles are fastest, unless they leave the last thread short of work.
        let whole_tiles = even.next_multiple_of(TILE_ROWS);
        let is_fair = workers.count() == 1 || 32 * (whole_tiles - even) < even;
        let block_rows = if is_fair { whole_tiles } else { even };

        workers.for_parts(y, block_rows * columns, &|block, y| {
            Block {
                first_row: block * block_rows,
                rows: y.len() / columns,
                is_backward: false,
                ..whole
            }
            .compute(simd, y);
        })
    }
}
