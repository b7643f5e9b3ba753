//! The weights of an integer product, with what turns each column's sums into real numbers.

use std::sync::Arc;

use tflconv_schema::DType;

use super::tiles::{self, Tiling};
use crate::arena::Packed;
use crate::buffer::{cast, cast_mut};
use crate::error::Result;
use crate::kernels::elementwise::bounds;
use crate::kernels::number::Number;
use crate::kernels::quantized::{BYTES, Rounding, Scaling};
use crate::kernels::{Args, Node};
use crate::simd::{MOST_LANES, Word};

/// Some rows of the left factor.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub elements: &'a [i8],
    pub width: usize,
    pub first: usize,
    pub count: usize,
    pub scalings: &'a [Scaling],
    pub rows_per_scaling: usize,
    pub is_backward: bool,
}

impl Rows<'_> {
    #[inline(always)]
    pub fn scaling(&self, row: usize) -> Scaling {
        let row = self.first + row;
        self.scalings[if self.rows_per_scaling == 1 {
            row
        } else {
            row / self.rows_per_scaling
        }]
    }
}

/// With bytes for input, a product is `(sum + offset) * scale`, in steps of the result. With
/// floats, it is `(sum - zero * offset) * (scale * step) + bias` within the bounds, by the zero and
/// the step of its row.
pub(super) struct Matrix {
    pub columns: usize,
    pub groups: usize,
    pub depth: usize,
    /// For each column, and then a vector's worth of padding.
    pub offsets: Vec<i32>,
    pub scales: Vec<f32>,
    pub output: Output,
    /// `None` asks for the plain kernel.
    pub tiled: Option<(Tiling, Arc<Packed>)>,
}

pub(super) enum Output {
    Bytes(Rounding),
    Floats { biases: Vec<f32>, bounds: [f32; 2] },
}

impl Matrix {
    pub fn new(node: &Node, groups: usize) -> Result<Self> {
        let columns = node.shape(1)[0];
        let depth = node.count(1) / columns;
        let rows = node.results[0].count() / columns;

        let padded = columns + MOST_LANES;
        node.claim::<[f32; 3]>(padded)?;
        let mut scales: Vec<f32> = node.scales(1, columns)?.take(columns).collect();
        scales.resize(padded, 0.0);

        // Kept with the model, or each new length of an input would read all weights once more.
        let sums = node.packed::<i8>(1, &[columns], 4 * padded, &|weights, sums| {
            let sums = bytemuck::cast_slice_mut::<i8, i32>(sums);
            for (sum, row) in sums.iter_mut().zip(weights.chunks(depth.max(1))) {
                *sum = row
                    .iter()
                    .fold(0, |sum: i32, &weight| sum.wrapping_add(weight.into()));
            }
        })?;
        let mut offsets = cast::<i32>(&sums).to_vec();

        let mut tiling = None;
        if let Some(dots) = node.resources.dots
            && depth > 0
        {
            let dots = if rows == 1 && groups == 1 {
                dots.for_one_row()
            } else {
                dots
            };
            tiling = Some(Tiling::new(node, dots, rows, [columns, groups, depth])?);
        }

        let output = if node.dtype(0) == DType::F32 {
            let mut biases = node.consult::<f32>(2).to_vec();
            biases.resize(padded, 0.0);
            Output::Floats {
                biases,
                bounds: bounds(node.op)?,
            }
        } else {
            let input = node.scaling(0)?;
            let result = Scaling::per_tensor(node.quantization)?;

            // The input's zero point adds a known amount to each column's sum, which joins the
            // bias.
            let mut zero = input.zero;
            if let Some(tiling) = &tiling {
                zero = zero.wrapping_add(raise(tiling.word));
            }
            let biases = node.consult::<i32>(2).iter().chain(std::iter::repeat(&0));
            for ((offset, scale), bias) in offsets.iter_mut().zip(&mut scales).zip(biases) {
                *offset = bias.wrapping_sub(zero.wrapping_mul(*offset));
                *scale = input.scale * *scale / result.scale;
            }
            Output::Bytes(Rounding::new(result, BYTES).of_steps(bounds(node.op)?))
        };

        let mut tiled = None;
        if let Some(tiling) = tiling {
            let key = [
                tiling.word.depth(),
                tiling.lanes,
                tiling.widest,
                columns,
                groups,
                depth,
            ];
            let packed = node.packed(1, &key, tiling.size, &|weights, packed| {
                tiling.pack(weights, depth, packed)
            })?;
            tiled = Some((tiling, packed));
        }
        Ok(Self {
            columns,
            groups,
            depth,
            offsets,
            scales,
            output,
            tiled,
        })
    }

    /// `staged` is working space for the rows, and `y` has elements of the output's type.
    pub fn multiply(&self, x: Args, rows: Rows, staged: &mut [u8], y: &mut [u8]) {
        match &self.tiled {
            Some((tiling, packed)) => tiles::multiply(self, tiling, cast(packed), rows, staged, y),
            None => self.plain(x.get(1), rows, y),
        }
    }

    fn plain(&self, weights: &[i8], rows: Rows, y: &mut [u8]) {
        let Self {
            columns,
            groups,
            depth,
            ..
        } = *self;
        for row in 0..rows.count {
            let scaling = rows.scaling(row);
            for column in 0..columns {
                let left = &rows.elements[row * rows.width + column / (columns / groups) * depth..]
                    [..depth];
                let terms = left
                    .iter()
                    .zip(&weights[column * depth..])
                    .map(|(&a, &b)| i32::from(a) * i32::from(b));
                let sum = terms.fold(0, i32::wrapping_add);

                let offset = self.offsets[column];
                let scale = self.scales[column];
                let at = row * columns + column;
                match &self.output {
                    Output::Bytes(rounding) => {
                        y[at] = rounding.apply(sum.wrapping_add(offset) as f32 * scale) as u8
                    }
                    Output::Floats {
                        biases,
                        bounds: [low, high],
                    } => {
                        let sum = sum.wrapping_sub(scaling.zero.wrapping_mul(offset));
                        let real = sum as f32 * (scale * scaling.scale) + biases[column];
                        cast_mut(y)[at] = Number::clamp(real, *low, *high);
                    }
                }
            }
        }
    }
}

/// What staging adds to each element of the left factor.
pub(super) const fn raise(word: Word) -> i32 {
    if matches!(word, Word::Unsigned) {
        128
    } else {
        0
    }
}
