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

use super::rewrite_loops;
use super::stacked::{can_stack, emit_stacked, is_product, typical_count};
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
    rest: Values,
    rest_weights: Value,
    activation: Activation,
}

struct Plan<'a> {
    analysis: &'a Analysis<'a>,
    rows: FxHashMap<Value, Row>,
    splits: FxHashMap<OpId, Split>,
}

pub(crate) fn batch(func: &mut Function) -> Result<()> {
    *func = rewrite_loops(func, |r, b, analysis| {
        let Some(bound) = analysis.bound().filter(|bound| bound.is_exact) else {
            return Ok(false);
        };
        if !analysis.body.ops.iter().any(|&op| is_product(&r.old[op])) {
            return Ok(false);
        }
        let trips = r.value(b, bound.limit);
        let mut plan = Plan {
            analysis,
            rows: FxHashMap::default(),
            splits: FxHashMap::default(),
        };
        for &id in &analysis.body.ops {
            let op = &r.old[id];
            b.origin = op.origin.clone();
            if let Some(row) = plan
                .read(r, b, op, trips)?
                .map_or_else(|| plan.stacked(r, b, op), |row| Ok(Some(row)))?
            {
                plan.rows.insert(op.results[0], row);
            } else if let Some(split) = plan.split(r, b, op)? {
                plan.splits.insert(id, split);
            }
        }
        b.origin = r.old[analysis.op].origin.clone();
        let inits = r.values(b, analysis.inits);
        let results =
            analysis.with_body(r, b, &inits, |r, b, arguments| plan.body(r, b, arguments))?;
        r.define(analysis.results, &results);
        Ok(true)
    })?;
    Ok(())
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
        let (
            Some(&Op::Gather {
                axis,
                batch_dims: 0,
            }),
            &[x, index],
        ) = (op.kind.as_tfl(), &op.operands[..])
        else {
            return Ok(None);
        };
        if !self.analysis.is_invariant(x) || self.analysis.progression(index).is_none() {
            return Ok(None);
        }
        let x = r.value(b, x);
        let Some(axis) = b.ty(x)?.rank().and_then(|rank| axis_index(axis, rank).ok()) else {
            return Ok(None);
        };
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
    fn rows_of(&self, values: impl Iterator<Item = Value>) -> Option<Vec<Row>> {
        let rows: Vec<Row> = values
            .map(|value| self.rows.get(&value).copied())
            .collect::<Option<_>>()?;
        (!rows.is_empty() && rows.iter().all(|row| row.index == rows[0].index)).then_some(rows)
    }

    fn stacked(&self, r: &Rebuilder, b: &mut Builder, op: &OpData) -> Result<Option<Row>> {
        let varies = |value: Value| !self.analysis.is_invariant(value);
        let rows = self.rows_of(
            op.operands
                .iter()
                .copied()
                .filter(|&operand| varies(operand)),
        );
        let Some(rows) = rows.filter(|_| can_stack(r.old, op, varies)) else {
            return Ok(None);
        };
        let operands = op.operands.iter().map(|operand| {
            self.rows
                .get(operand)
                .map_or_else(|| r.value(b, *operand), |row| row.all)
        });
        let operands = operands.collect();
        let all = emit_stacked(b, r.old, op, operands, varies)?;
        let saves_work = is_product(op) || rows.iter().any(|row| row.saves_work);
        let fits = match b.dims(all)?[0].known() {
            Some(_) => typical_count(b, all) <= MAX_ELEMENTS,
            None => typical_count(b, all) <= MAX_OPEN_ROW,
        };
        Ok(fits.then_some(Row {
            all,
            index: rows[0].index,
            saves_work,
        }))
    }

    fn split(&self, r: &Rebuilder, b: &mut Builder, op: &OpData) -> Result<Option<Split>> {
        let (old, Some(&Op::FullyConnected { activation, .. })) = (r.old, op.kind.as_tfl()) else {
            return Ok(None);
        };
        let Some((
            Op::Concatenation {
                axis: 1 | -1,
                activation: Activation::None,
            },
            parts,
        )) = old.builtin(op.operands[0])
        else {
            return Ok(None);
        };
        let width = |part: &Value| match old[*part].ty.tensor()?.shape.as_deref()? {
            [_, width] => width.known(),
            _ => None,
        };
        let count = parts
            .iter()
            .take_while(|part| self.rows.contains_key(part))
            .count();
        let has_constants = op.operands[1..]
            .iter()
            .all(|&operand| old.constant(operand).is_some());
        let widths = parts
            .iter()
            .map(width)
            .collect::<Option<Vec<_>>>()
            .filter(|_| has_constants && count < parts.len());
        let (Some(rows), Some(widths)) = (self.rows_of(parts[..count].iter().copied()), widths)
        else {
            return Ok(None);
        };

        let constants = r.values(b, &op.operands[1..]);
        let width = widths[..count].iter().sum::<i64>();
        let weights = b.slice_axis(constants[0], 1, 0, width)?;
        let rest_weights = b.slice_axis(constants[0], 1, width, -1)?;
        let inputs = b.concat(&rows.iter().map(|row| row.all).collect::<Values>(), 2)?;
        let row = Row {
            all: b.dense(inputs, weights, constants.get(1).copied())?,
            index: rows[0].index,
            saves_work: true,
        };
        Ok(Some(Split {
            row,
            rest: parts[count..].into(),
            rest_weights,
            activation,
        }))
    }

    fn body(&self, r: &mut Rebuilder, b: &mut Builder, arguments: &[Value]) -> Result<Values> {
        let body = self.analysis.body;
        r.define(&body.args, arguments);
        for &id in &body.ops {
            let (op, split) = (&r.old[id], self.splits.get(&id));
            let row = op
                .results
                .first()
                .and_then(|result| self.rows.get(result))
                .filter(|row| row.saves_work);
            let Some(row) = row.or(split.map(|split| &split.row)) else {
                r.replay_ops(b, &[id])?;
                continue;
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
