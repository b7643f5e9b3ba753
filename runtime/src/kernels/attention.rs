//! Attention as one kernel: `softmax(adjust(queries · keys)) · values`.
//!
//! It works on a few queries at a time, so that their scores stay in the cache, and the whole
//! matrix of them never exists.

use tflconv_schema::{DType, Op};

use super::elementwise::{self, Function};
use super::product::{Finish, Multiplier, Product};
use super::softmax::{exponentiate, scale};
use super::spaces::Spaces;
use super::walk::{self, Strides, strides};
use super::{Args, Kernel, Node, Operand};
use crate::buffer::cast_mut;
use crate::error::Result;
use crate::simd::Simd;
use crate::tensor::{Layout, Shape, element_size};
use crate::workers::LARGE_WORK;

/// The queries that share one pass over the keys and the values.
const BLOCK_ROWS: usize = 36;

const QUERIES: usize = 0;
const KEYS: usize = 1;
const VALUES: usize = 2;
/// After these three come the orders in which their axes are read, each of which may be absent.
const FACTORS: usize = 3;

/// The operators that the kernel stands for. The operands of the adjustments follow the orders.
pub(crate) struct Attention {
    /// Whether the matrices of each of the three factors are transposed.
    pub adjoints: [bool; FACTORS],
    /// Elementwise operators, each with the position of the scores among its `count` operands.
    pub adjustments: Vec<(Op, usize, usize)>,
    pub beta: f32,
}

/// An operand as a stack of matrices, in elements.
struct View {
    operand: usize,
    shape: Shape,
    strides: Strides,
}

impl View {
    fn of(node: &Node, operand: usize) -> Self {
        Self {
            operand,
            shape: node.shape(operand).into(),
            strides: strides(node.shape(operand), 1),
        }
    }

    fn of_factor(node: &Node, operand: usize, is_adjoint: bool) -> Result<Self> {
        let mut view = Self::of(node, operand);
        let order = FACTORS + operand;
        if node.operand(order).is_some() {
            view.shape = node
                .layout_of(
                    &Op::Transpose,
                    &[node.operands[operand], node.operands[order]],
                )?
                .shape;
            view.strides = node
                .consult_axes(order, operand)?
                .iter()
                .map(|&axis| view.strides[axis])
                .collect();
        }

        if is_adjoint && let Some(first) = view.shape.len().checked_sub(2) {
            view.shape.swap(first, first + 1);
            view.strides.swap(first, first + 1);
        }
        Ok(view)
    }

    /// An axis of size 1, or one that it lacks, gets the stride 0.
    fn broadcast(&mut self, rank: usize) {
        self.strides = walk::broadcast(&self.shape, &self.strides, rank);
    }

    /// The steps from one row to the next, and from one column to the next.
    fn steps(&self) -> [usize; 2] {
        self.strides
            .last_chunk()
            .expect("it has matrices")
            .map(|step| step as usize)
    }

    /// Where the matrix starts that has the row-major position `index` in `batch`.
    fn start(&self, batch: &[usize], mut index: usize) -> usize {
        let mut start = 0;
        for (size, &stride) in batch.iter().zip(&self.strides).rev() {
            start += index % size * stride as usize;
            index /= size;
        }
        start
    }
}

/// A scale or a mask.
struct Adjustment {
    function: Box<dyn Function>,
    /// Each operand with the size of its elements. `None` is the scores.
    operands: Vec<Option<(View, usize)>>,
}

impl Attention {
    /// Sets the node's result.
    pub fn prepare(&self, node: &mut Node) -> Result<Kernel> {
        const PRODUCT: Op = Op::BatchMatMul {
            adj_x: false,
            adj_y: false,
            asymmetric_inputs: false,
        };
        fn floats(shape: &[usize]) -> Option<Operand<'_>> {
            Some(Operand::plain(DType::F32, shape, &[]))
        }

        let [queries, keys, values] =
            [QUERIES, KEYS, VALUES].map(|at| View::of_factor(node, at, self.adjoints[at]));
        let mut factors = [queries?, keys?, values?];

        // The shape rules of the operators check the shapes, and a mask may enlarge the scores.
        let mut scores = node.layout_of(
            &PRODUCT,
            &[
                floats(&factors[QUERIES].shape),
                floats(&factors[KEYS].shape),
            ],
        )?;
        let mut adjustments = Vec::new();
        let mut next = 2 * FACTORS;
        for &(ref op, position, count) in &self.adjustments {
            let mut layouts = vec![floats(&scores.shape); count];
            let mut operands = Vec::from_iter((0..count).map(|_| None));
            for at in (0..count).filter(|&at| at != position) {
                layouts[at] = node.operands[next];
                operands[at] = Some((View::of(node, next), element_size(node.dtype(next))));
                next += 1;
            }

            scores = node.layout_of(op, &layouts)?;
            let function = elementwise::function(op, DType::F32, node.resources.simd)?;
            adjustments.push(Adjustment { function, operands });
        }
        let result = node.layout_of(
            &PRODUCT,
            &[floats(&scores.shape), floats(&factors[VALUES].shape)],
        )?;
        node.results.push(result.clone());

        if result.count() == 0 || scores.count() == 0 {
            return Kernel::of(|_, y: &mut [f32]| {
                y.fill(0.0);
                Ok(())
            });
        }

        let others = adjustments
            .iter_mut()
            .flat_map(|each| each.operands.iter_mut().flatten());
        for view in factors.iter_mut().chain(others.map(|(view, _)| view)) {
            view.broadcast(result.shape.len());
        }
        let mut heads = Heads::new(node, &result, factors, adjustments, self.beta)?;
        Kernel::of(move |x, y| heads.run(x, y))
    }
}

/// Goes through the matrices of the result.
struct Heads {
    batch: Shape,
    /// The number of queries, their depth, the number of keys, and the depth of the values.
    sizes: [usize; 4],
    block_rows: usize,
    factors: [View; FACTORS],
    adjustments: Vec<Adjustment>,
    beta: f32,
    by_keys: Multiplier,
    by_values: Multiplier,
    /// For a block's queries and scores, and for one row of an adjustment's result and operands.
    spaces: Spaces<5>,
    simd: Option<Simd>,
}

impl Heads {
    fn new(
        node: &Node,
        result: &Layout,
        factors: [View; FACTORS],
        adjustments: Vec<Adjustment>,
        beta: f32,
    ) -> Result<Self> {
        let matrix = |shape: &[usize]| {
            *shape
                .last_chunk::<2>()
                .expect("the shape rule demands matrices")
        };
        let [rows, width] = matrix(&result.shape);
        let [_, depth] = matrix(&factors[QUERIES].shape);
        let [count, _] = matrix(&factors[VALUES].shape);
        let block_rows = rows.min(BLOCK_ROWS);

        let multiplier = |depth, columns, factor: &View| {
            let b_strides = factor.steps();
            Multiplier::new(
                node,
                Product {
                    rows: block_rows,
                    depth,
                    columns,
                    a_transposed: false,
                    b_strides,
                },
                None,
            )
        };
        let floats = [block_rows * depth, block_rows * count, count, count, count];
        Ok(Self {
            batch: result.shape[..result.shape.len() - 2].into(),
            sizes: [rows, depth, count, width],
            block_rows,
            by_keys: multiplier(depth, count, &factors[KEYS])?,
            by_values: multiplier(count, width, &factors[VALUES])?,
            factors,
            adjustments,
            beta,
            spaces: Spaces::new(
                node,
                floats.map(|count| count.saturating_mul(size_of::<f32>())),
            )?,
            simd: node.resources.simd,
        })
    }

    fn run(&mut self, x: Args, y: &mut [f32]) -> Result {
        let [rows, depth, count, width] = self.sizes;
        let is_large = (rows * count).saturating_mul(depth + width) >= LARGE_WORK;

        for (head, y) in y.chunks_exact_mut(rows * width).enumerate() {
            let matrices = self.factors.each_ref().map(|view| {
                x.get(view.operand)
                    .get(view.start(&self.batch, head)..)
                    .unwrap_or_default()
            });
            self.by_keys.load(matrices[KEYS]);
            self.by_values.load(matrices[VALUES]);

            let block = |index: usize, y: &mut [f32]| {
                self.spaces.lend(|spaces| {
                    self.block(x, matrices, [head, index * self.block_rows], spaces, y)
                })?
            };
            if is_large {
                x.workers.try_parts(y, self.block_rows * width, &block)?;
                continue;
            }
            for (index, y) in y.chunks_mut(self.block_rows * width).enumerate() {
                block(index, y)?;
            }
            x.workers.poll_seldom(head)?;
        }
        Ok(())
    }

    /// The rows of one head from `first` on.
    fn block(
        &self,
        x: Args,
        matrices: [&[f32]; FACTORS],
        [head, first]: [usize; 2],
        [queries, scores, adjusted, left, right]: [&mut [u8]; 5],
        y: &mut [f32],
    ) -> Result {
        let [_, depth, count, width] = self.sizes;
        let rows = y.len() / width;

        let queries = &mut cast_mut(queries)[..rows * depth];
        let [row_step, step] = self.factors[QUERIES].steps();
        for (row, query) in (first..).zip(queries.chunks_exact_mut(depth.max(1))) {
            let source = &matrices[QUERIES][row * row_step..];
            if step == 1 {
                query.copy_from_slice(&source[..depth]);
                continue;
            }
            for (k, element) in query.iter_mut().enumerate() {
                *element = source[k * step];
            }
        }

        let scores = &mut scores[..rows * count * size_of::<f32>()];
        self.by_keys.run_rows(
            queries,
            matrices[KEYS],
            Finish::NOTHING,
            cast_mut(scores),
            x.workers,
        )?;
        for adjustment in &self.adjustments {
            adjustment.apply(
                x,
                &self.batch,
                [head, first],
                scores,
                [adjusted, left, right],
            )?;
        }

        // The sums divide the results, which are fewer than the scores.
        let scores = cast_mut::<f32>(scores);
        let mut totals = [0.0; BLOCK_ROWS];
        for (total, row) in totals.iter_mut().zip(scores.chunks_exact_mut(count)) {
            *total = exponentiate(self.simd, row, self.beta).total;
        }
        self.by_values
            .run_rows(scores, matrices[VALUES], Finish::NOTHING, y, x.workers)?;
        for (total, y) in totals.iter().zip(y.chunks_exact_mut(width)) {
            scale(self.simd, y, 1.0 / total);
        }
        Ok(())
    }
}

impl Adjustment {
    /// Changes the rows of one head from `first` on. Each of `spaces` holds a row.
    fn apply(
        &self,
        x: Args,
        batch: &[usize],
        [head, first]: [usize; 2],
        scores: &mut [u8],
        spaces: [&mut [u8]; 3],
    ) -> Result {
        let [adjusted, repeated @ ..] = spaces;
        let count = adjusted.len() / size_of::<f32>();
        let mut repeated = repeated;
        let mut starts = [0; 3];
        for (start, operand) in starts.iter_mut().zip(&self.operands) {
            if let Some((view, _)) = operand {
                *start = view.start(batch, head);
            }
        }

        for (row, scores) in (first..).zip(scores.chunks_exact_mut(adjusted.len())) {
            let mut operands: [&[u8]; 3] = [scores; 3];
            let mut repeated = repeated.iter_mut();
            for (at, operand) in self.operands.iter().enumerate() {
                let Some((view, size)) = operand else {
                    continue;
                };
                let [row_step, step] = view.steps();
                let source = &x.bytes(view.operand)[(starts[at] + row * row_step) * size..];
                if step == 1 {
                    operands[at] = &source[..count * size];
                    continue;
                }

                // One element stands for the whole row, and often for all rows.
                let space =
                    &mut repeated.next().expect("one operand is the scores")[..count * size];
                if row == first || row_step != 0 {
                    walk::fill(space, &source[..*size]);
                }
                operands[at] = space;
            }

            self.function.apply(operands, adjusted)?;
            scores.copy_from_slice(adjusted);
        }
        Ok(())
    }
}
