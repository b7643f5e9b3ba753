//! Does the products that do not depend on a loop's state once, for all iterations, before the loop.
//!
//! ```text
//! while (t < len(x)) { h = f(x[t] @ w + h @ u) }      xw = x @ w; while (t < len(x)) { h = f(xw[t] + h @ u) }
//! ```
//!
//! The loop must visit every row of `x`, so that nothing is computed, or can fail, that was not before.
//! `concat(x[t], h) @ w` is first split into its two products.

use rustc_hash::FxHashMap;
use tflconv_schema::shape::axis_index;
use tflconv_schema::{Activation, Op};

use super::stacked::{can_stack, emit_stacked, is_product, typical_count};
use super::{exact_bound, rewrite_loops};
use crate::analysis::loops::Analysis;
use crate::build::{Builder, Rebuilder};
use crate::error::Result;
use crate::ir::{Function, OpData, OpId, Value, Values};

/// The most elements that a stacked value of known size may have.
const MAX_ELEMENTS: i64 = 1 << 24;
/// The same for each row, where their number is open.
const MAX_OPEN_ROW: i64 = 1 << 15;

/// A value of the body is row `index` of `all`, which is computed before the loop.
#[derive(Clone, Copy)]
struct Row {
    all: Value,
    index: Value,
    /// Only if a product went into `all` is it better to read the row than to compute it.
    saves_work: bool,
}

/// A product of which `row` is the part that comes from the stacked operands.
struct Split {
    row: Row,
    /// The other parts of its input, in the old body, and the columns of the weights that they meet.
    rest: Values,
    rest_weights: Value,
    activation: Activation,
}

/// What has been computed ahead of one loop, by the values and ops of its old body.
struct Plan<'a> {
    analysis: &'a Analysis<'a>,
    rows: FxHashMap<Value, Row>,
    splits: FxHashMap<OpId, Split>,
}

pub(crate) fn batch(func: &mut Function) -> Result<()> {
    *func = rewrite_loops(func, batch_loop)?;
    Ok(())
}

fn batch_loop(r: &mut Rebuilder, b: &mut Builder, analysis: &Analysis) -> Result<bool> {
    let Some(limit) = exact_bound(analysis) else {
        return Ok(false);
    };
    if !analysis.body.ops.iter().any(|&op| is_product(&r.old[op])) {
        return Ok(false);
    }

    // All that can be stacked is emitted. What saves no work goes unused, and is pruned.
    let trips = r.value(b, limit);
    let mut plan = Plan {
        analysis,
        rows: FxHashMap::default(),
        splits: FxHashMap::default(),
    };
    for &id in &analysis.body.ops {
        let op = &r.old[id];
        b.origin = op.origin.clone();
        let row = match plan.read(r, b, op, trips)? {
            Some(row) => Some(row),
            None => plan.stacked(r, b, op)?,
        };
        if let Some(row) = row {
            plan.rows.insert(op.results[0], row);
        } else if let Some(split) = plan.split(r, b, op)? {
            plan.splits.insert(id, split);
        }
    }

    b.origin = r.old[analysis.op].origin.clone();
    let inits = r.values(b, analysis.inits);
    let results = analysis.with_body(r, b, &inits, |r, b, arguments| plan.body(r, b, arguments))?;
    r.define(analysis.results, &results);
    Ok(true)
}

/// The matrices that `x` joins side by side, and the width of each.
fn side_by_side(func: &Function, x: Value) -> Option<(&[Value], Vec<i64>)> {
    let (
        Op::Concatenation {
            axis: 1 | -1,
            activation: Activation::None,
        },
        parts,
    ) = func.builtin(x)?
    else {
        return None;
    };

    let mut widths = Vec::new();
    for &part in parts {
        let [_, width] = func[part].ty.tensor()?.shape.as_deref()? else {
            return None;
        };
        widths.push(width.known()?);
    }
    Some((parts, widths))
}

impl Plan<'_> {
    /// `op` as a row, if it reads each slice of an invariant in turn.
    fn read(
        &self,
        r: &Rebuilder,
        b: &mut Builder,
        op: &OpData,
        trips: Value,
    ) -> Result<Option<Row>> {
        let Some(&Op::Gather {
            axis,
            batch_dims: 0,
        }) = op.kind.as_tfl()
        else {
            return Ok(None);
        };
        let x = op.operands[0];
        let index = op.operands[1];
        if !self.analysis.is_invariant(x) || self.analysis.progression(index).is_none() {
            return Ok(None);
        }

        let x = r.value(b, x);
        let Some(axis) = b.ty(x)?.rank().and_then(|rank| axis_index(axis, rank).ok()) else {
            return Ok(None);
        };
        // The builder gives equal sizes one value.
        if b.size_on(x, axis as i64)? != trips {
            return Ok(None);
        }

        Ok(Some(Row {
            all: b.move_axis(x, axis, 0)?,
            index,
            saves_work: false,
        }))
    }

    /// The rows that all of `values` are, if they are read at one index.
    fn rows_of(&self, values: &[Value]) -> Option<Vec<Row>> {
        let index = self.rows.get(values.first()?)?.index;
        let mut rows = Vec::new();
        for value in values {
            let row = *self.rows.get(value)?;
            if row.index != index {
                return None;
            }
            rows.push(row);
        }
        Some(rows)
    }

    /// `op` as a row, if it reads only rows and invariants.
    fn stacked(&self, r: &Rebuilder, b: &mut Builder, op: &OpData) -> Result<Option<Row>> {
        let varies = |value: Value| !self.analysis.is_invariant(value);
        let varying: Values = op.operands.iter().copied().filter(|&x| varies(x)).collect();
        let Some(rows) = self.rows_of(&varying) else {
            return Ok(None);
        };
        if !can_stack(r.old, op, varies) {
            return Ok(None);
        }

        let mut operands = Values::new();
        for &operand in &op.operands {
            operands.push(match self.rows.get(&operand) {
                Some(row) => row.all,
                None => r.value(b, operand),
            });
        }
        let all = emit_stacked(b, r.old, op, operands, varies)?;

        let limit = match b.dims(all)?[0].known() {
            Some(_) => MAX_ELEMENTS,
            None => MAX_OPEN_ROW,
        };
        if typical_count(b, all) > limit {
            return Ok(None);
        }
        let saves_work = is_product(op) || rows.iter().any(|row| row.saves_work);
        Ok(Some(Row {
            all,
            index: rows[0].index,
            saves_work,
        }))
    }

    /// `op` in two parts, if it is a dense layer whose input is rows followed by other values.
    fn split(&self, r: &Rebuilder, b: &mut Builder, op: &OpData) -> Result<Option<Split>> {
        let old = r.old;
        let Some(&Op::FullyConnected { activation, .. }) = op.kind.as_tfl() else {
            return Ok(None);
        };
        let Some((parts, widths)) = side_by_side(old, op.operands[0]) else {
            return Ok(None);
        };

        let row_count = parts
            .iter()
            .take_while(|part| self.rows.contains_key(part))
            .count();
        let has_constant_weights = op.operands[1..].iter().all(|&x| old.constant(x).is_some());
        if !has_constant_weights || row_count == parts.len() {
            return Ok(None);
        }
        let Some(rows) = self.rows_of(&parts[..row_count]) else {
            return Ok(None);
        };

        let constants = r.values(b, &op.operands[1..]);
        let width = widths[..row_count].iter().sum::<i64>();
        let weights = b.slice_axis(constants[0], 1, 0, width)?;
        let rest_weights = b.slice_axis(constants[0], 1, width, -1)?;

        // The bias goes with the part that is computed once.
        let inputs = b.concat(&rows.iter().map(|row| row.all).collect::<Values>(), 2)?;
        let all = b.dense(inputs, weights, constants.get(1).copied())?;
        Ok(Some(Split {
            row: Row {
                all,
                index: rows[0].index,
                saves_work: true,
            },
            rest: parts[row_count..].into(),
            rest_weights,
            activation,
        }))
    }

    /// The new body, which reads what has been computed ahead.
    fn body(&self, r: &mut Rebuilder, b: &mut Builder, arguments: &[Value]) -> Result<Values> {
        let body = self.analysis.body;
        r.define(&body.args, arguments);

        for &id in &body.ops {
            let op = &r.old[id];
            let split = self.splits.get(&id);
            let row = match (op.results.first().and_then(|y| self.rows.get(y)), split) {
                (Some(row), _) if row.saves_work => row,
                (_, Some(split)) => &split.row,
                _ => {
                    r.replay_ops(b, &[id])?;
                    continue;
                }
            };

            b.origin = op.origin.clone();
            let index = r.value(b, row.index);
            let mut result = b.gather(row.all, index, 0)?;
            if let Some(split) = split {
                let rest = r.values(b, &split.rest);
                let rest = b.concat(&rest, 1)?;
                let product = b.dense(rest, split.rest_weights, None)?;
                result = b.binary(
                    Op::Add {
                        activation: split.activation,
                    },
                    result,
                    product,
                )?;
            }
            r.define(&op.results, &[result]);
        }
        Ok(r.values(b, &body.yields))
    }
}
