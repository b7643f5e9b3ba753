//! What the fused LSTMs and RNNs share. Each runs one step, a sequence, or a sequence in both directions.

use tflconv_schema::{Activation, Op};

use crate::buffer::{Buffer, cast, cast_mut};
use crate::error::{Result, ensure};
use crate::kernels::product::{Finish, Multiplier, Product};
use crate::kernels::{Args, Node};

/// The options and the sizes of a layer. Batch-major sequences run one by one, and time-major ones
/// side by side.
#[derive(Clone, Copy)]
pub(super) struct Layer {
    pub activation: Activation,
    pub cell_clip: f32,
    pub projection_clip: f32,
    pub time_major: bool,
    pub is_bidirectional: bool,
    pub steps: usize,
    pub batch: usize,
    pub side_by_side: usize,
}

impl Layer {
    pub fn new(node: &Node) -> Self {
        let (time_major, [cell_clip, projection_clip]) = match *node.op {
            Op::UnidirectionalSequenceLstm {
                time_major,
                cell_clip,
                projection_clip,
                ..
            }
            | Op::BidirectionalSequenceLstm {
                time_major,
                cell_clip,
                projection_clip,
                ..
            } => (time_major, [cell_clip, projection_clip]),
            Op::Lstm {
                cell_clip,
                projection_clip,
                ..
            } => (true, [cell_clip, projection_clip]),
            Op::UnidirectionalSequenceRnn { time_major, .. }
            | Op::BidirectionalSequenceRnn { time_major, .. } => (time_major, [0.0; 2]),
            _ => (true, [0.0; 2]),
        };
        let (steps, batch) = match *node.shape(0) {
            [batch, _] => (1, batch),
            [steps, batch, _] if time_major => (steps, batch),
            [batch, steps, _] => (steps, batch),
            _ => unreachable!("the shape rule demands these ranks"),
        };

        Self {
            activation: node.op.activation().expect("each layer has one"),
            cell_clip,
            projection_clip,
            time_major,
            is_bidirectional: matches!(
                node.op,
                Op::BidirectionalSequenceLstm { .. } | Op::BidirectionalSequenceRnn { .. }
            ),
            steps,
            batch,
            side_by_side: if time_major { batch } else { 1 },
        }
    }

    /// For each round of a direction, the first of its rows in the sequences, and in the state.
    pub fn rounds(self, is_backward: bool) -> impl Iterator<Item = (usize, usize)> {
        let Self {
            steps,
            batch,
            side_by_side,
            ..
        } = self;
        (0..steps * batch / side_by_side).map(move |round| {
            let entry = round / steps;
            let step = if is_backward {
                steps - 1 - round % steps
            } else {
                round % steps
            };
            ((entry * steps + step) * side_by_side, entry)
        })
    }

    pub fn check_state(self, node: &Node, state: usize, width: usize) -> Result {
        let batch = self.batch;
        let fits = width > 0 && node.states[state].count() == batch.saturating_mul(width);
        ensure!(fits, Operator, "its state does not fit a batch of {batch}");
        Ok(())
    }
}

/// The inputs' share of a sum at all steps, which is one large product for each input.
pub(super) struct Inflow {
    /// The operands of a sequence and its weights, and their product.
    terms: Vec<([usize; 2], Multiplier)>,
    sums: Buffer,
    spare: Buffer,
}

impl Inflow {
    /// `auxiliary` is a bidirectional layer's second sequence with its weights. Without weights, it
    /// is what the backward direction reads in place of the first.
    pub fn new(
        node: &Node,
        weights: usize,
        auxiliary: [usize; 2],
        is_backward: bool,
        units: usize,
    ) -> Result<Self> {
        let is_present = |index| node.operand(index).is_some();
        let operands: &[[usize; 2]] = match auxiliary {
            [_, its_weights] if is_present(its_weights) => &[[0, weights], auxiliary],
            [sequence, _] if is_present(sequence) && is_backward => &[[sequence, weights]],
            _ => &[[0, weights]],
        };

        let leading = &node.shape(0)[..node.shape(0).len() - 1];
        let rows = leading.iter().product();
        let mut terms = Vec::new();
        for &[sequence, weights] in operands {
            let fits = node
                .shape(sequence)
                .split_last()
                .is_some_and(|(&depth, outer)| {
                    outer == leading && node.shape(weights) == [units, depth]
                });
            ensure!(
                fits,
                Operator,
                "the weights {weights} do not take operand {sequence} to {units} units"
            );

            let product = Product::dense(rows, node.dims(weights));
            terms.push((
                [sequence, weights],
                Multiplier::new(node, product, Some(weights))?,
            ));
        }

        let size = units.saturating_mul(rows);
        Ok(Self {
            sums: node.scratch::<f32>(size)?,
            spare: node.scratch::<f32>(if terms.len() > 1 { size } else { 0 })?,
            terms,
        })
    }

    pub fn run(&mut self, x: Args, bias: &[f32]) -> Result {
        for (position, ([sequence, weights], product)) in self.terms.iter_mut().enumerate() {
            let mut finish = Finish {
                bias,
                ..Finish::NOTHING
            };
            if position > 0 {
                std::mem::swap(&mut self.sums, &mut self.spare);
                finish = Finish::onto(cast(&self.spare));
            }
            product.run(
                x.get(*sequence),
                x.get(*weights),
                finish,
                cast_mut(&mut self.sums),
                x.workers,
            )?;
        }
        Ok(())
    }

    pub fn sums(&self) -> &[f32] {
        cast(&self.sums)
    }
}

/// The columns of a result that one direction writes.
#[derive(Clone, Copy)]
pub(super) struct Outflow {
    result: usize,
    first_column: usize,
    stride: usize,
    width: usize,
}

impl Outflow {
    /// The backward direction has the last columns of the last result, whether or not it shares that.
    pub fn new(node: &Node, is_backward: bool, width: usize) -> Self {
        let result = if is_backward {
            node.results.len() - 1
        } else {
            0
        };
        let shape = &node.results[result].shape;
        let stride = shape[shape.len() - 1];
        Self {
            result,
            first_column: if is_backward { stride - width } else { 0 },
            stride,
            width,
        }
    }

    pub fn write(self, results: &mut [&mut [u8]], first_row: usize, rows: &[f32]) {
        let result = &mut cast_mut::<f32>(results[self.result])[first_row * self.stride..];
        for (target, row) in result
            .chunks_exact_mut(self.stride)
            .zip(rows.chunks_exact(self.width))
        {
            target[self.first_column..][..self.width].copy_from_slice(row);
        }
    }
}
