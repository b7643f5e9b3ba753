//! Evens out the columns of a dense layer's weights, so that rounding costs each input alike.
//!
//! Training leaves small weights where an input is large. The output layer of GPT-2 has columns
//! that vary a sixtieth as much as the others, and meet inputs a hundred times their size. Rounded
//! on the scale of their row, their errors drown the logits, and those inputs leave no levels for
//! the rest. So each column loses its mean, and a narrow one is stretched:
//!
//! ```text
//! w = means + balanced * spreads
//! dense(x, w)     =>  dense(x * spreads, balanced) + sum(x * means)
//! gather(w, ids)  =>  gather(balanced, ids) * spreads + means
//! ```
//!
//! That is exact, and needs no samples.

use rustc_hash::FxHashMap;
use tflconv_schema::{Activation, DType, Op};

use super::weights::{Layout, floats, has_levels};
use crate::build::{Builder, rebuild};
use crate::error::Result;
use crate::ir::{Constant, Function, Module, OpData, Value};
use crate::passes::rebuild_each;

/// With fewer rows, a column may be narrow by chance.
const MIN_ROWS: usize = 128;
const MIN_COLUMNS: usize = 16;
/// A column that is narrower than this share of the usual one is not stretched further.
const LEAST_SPREAD: f32 = 1.0 / 256.0;
/// The three further operators must lessen the expected error by this factor.
const MIN_GAIN: f32 = 1.5;

struct Balanced {
    weights: Constant,
    means: Constant,
    spreads: Constant,
}

pub(super) fn balance(module: &mut Module) -> Result<()> {
    let mut balanced = FxHashMap::default();
    for weights in candidates(module) {
        if let Some(found) = Balanced::of(&weights) {
            balanced.insert(weights, found);
        }
    }
    if balanced.is_empty() {
        return Ok(());
    }

    rebuild_each(module, |func| {
        rebuild(func, |r, b, id| {
            let op = &r.old[id];
            let weights = position_of_matrix(func, op)
                .and_then(|position| func.constant(op.operands[position]));
            let (Some(found), Some(builtin)) = (
                weights.and_then(|weights| balanced.get(weights)),
                op.kind.as_tfl(),
            ) else {
                return r.copy(b, id);
            };

            let operands = r.values(b, &op.operands);
            let result = found
                .apply(b, builtin, &operands)
                .map_err(|error| error.within(&op.origin))?;
            r.define(&op.results, &[result]);
            Ok(())
        })
    })
}

/// The operand that `op` multiplies by or picks rows of, if it can do so with a balanced one.
fn position_of_matrix(func: &Function, op: &OpData) -> Option<usize> {
    let dims = |position: usize| func[op.operands[position]].ty.tensor()?.shape.as_ref();
    match *op.kind.as_tfl()? {
        Op::Gather {
            axis: 0,
            batch_dims: 0,
        } => Some(0),
        Op::FullyConnected {
            shuffled_weights: false,
            keep_dims,
            ..
        } => {
            let keeps_rows = keep_dims || dims(0)?.len() == 2;
            if keeps_rows && dims(0)?.last() == dims(1)?.last() {
                Some(1)
            } else {
                None
            }
        }
        _ => None,
    }
}

/// The weights of dense layers, unless some reader would need them as they are, and so in a copy.
fn candidates(module: &Module) -> Vec<Constant> {
    let mut weights = Vec::new();
    let mut is_free = FxHashMap::default();
    for func in module.functions.values() {
        for op in func.ops_in(func.body) {
            let matrix = position_of_matrix(func, &func[op]);
            for (position, &operand) in func[op].operands.iter().enumerate() {
                let Some(data) = func.constant(operand) else {
                    continue;
                };
                *is_free.entry(data).or_insert(true) &= matrix == Some(position);
                if matrix == Some(1) && position == 1 {
                    weights.push(data);
                }
            }
        }
    }

    // Removing each entry lists it once.
    weights.retain(|data| is_free.remove(data) == Some(true));
    weights.into_iter().cloned().collect()
}

impl Balanced {
    /// `None` if it would gain too little.
    fn of(weights: &Constant) -> Option<Self> {
        let &[(MIN_ROWS..), columns @ (MIN_COLUMNS..)] = weights.shape() else {
            return None;
        };
        if weights.dtype() != DType::F32 || weights.splat().is_some() {
            return None;
        }
        let mut exact = floats(weights);
        let means = column_means(&exact, columns, |value, _| value);
        let variances = column_means(&exact, columns, |value, column| {
            (value - means[column]).powi(2)
        });

        let mut sorted = variances.clone();
        sorted.sort_by(f32::total_cmp);
        let usual = sorted[columns / 2].sqrt();
        let spread = |(variance, mean): (&f32, &f32)| {
            // A column of next to nothing belongs to an input that training has given up.
            let is_dead = variance.sqrt().max(mean.abs()) < LEAST_SPREAD * usual;
            if is_dead {
                1.0
            } else {
                (variance.sqrt() / usual).clamp(LEAST_SPREAD, 1.0)
            }
        };
        let spreads: Vec<f32> = variances.iter().zip(&means).map(spread).collect();

        // If each input adds alike to a result, it is as large as its column is narrow.
        let gain =
            (spreads.iter().map(|spread| spread.powi(-2)).sum::<f32>() / columns as f32).sqrt();
        let is_finite = gain.is_finite() && sorted.iter().all(|variance| variance.is_finite());
        let by_row = Layout {
            axis: Some(0),
            recurs: false,
        };
        if !is_finite || gain < MIN_GAIN || has_levels(weights, by_row, 127) {
            return None;
        }

        for row in exact.chunks_mut(columns) {
            for ((value, mean), spread) in row.iter_mut().zip(&means).zip(&spreads) {
                *value = (*value - mean) / spread;
            }
        }
        let constant = |shape: &[usize], values: &[f32]| {
            Constant::from_bytes(DType::F32, shape, bytemuck::cast_slice(values).to_vec()).ok()
        };
        Some(Self {
            weights: constant(weights.shape(), &exact)?,
            means: constant(&[columns], &means)?,
            spreads: constant(&[columns], &spreads)?,
        })
    }

    /// The result of `op`, which reads the weights that these stand for.
    fn apply(&self, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Value> {
        let [weights, means, spreads] =
            [&self.weights, &self.means, &self.spreads].map(|data| b.literal(data.clone()));
        let mut dense = op.clone();
        let Some(fused) = dense.activation_mut() else {
            let rows = b.emit(op.clone(), &[weights, operands[1]])?;
            return b.compute(rows * spreads + means);
        };
        let activation = std::mem::replace(fused, Activation::None);

        let x = operands[0];
        let mut operands = operands.to_vec();
        operands[0] = b.mul(x, spreads)?;
        operands[1] = weights;
        let differences = b.emit(dense, &operands)?;

        let terms = b.mul(x, means)?;
        let common = b.reduce(Op::Sum { keep_dims: true }, terms, &[b.rank(x)? as i64 - 1])?;
        b.emit(Op::Add { activation }, &[differences, common])
    }
}

/// The mean of `term(value, column)` in each column.
fn column_means(matrix: &[f32], columns: usize, term: impl Fn(f32, usize) -> f32) -> Vec<f32> {
    let mut sums = vec![0.0; columns];
    for row in matrix.chunks_exact(columns) {
        for (column, (sum, &value)) in sums.iter_mut().zip(row).enumerate() {
            *sum += term(value, column);
        }
    }
    let rows = (matrix.len() / columns) as f32;
    sums.iter().map(|sum| sum / rows).collect()
}
