//! Replaces a loop that is a plain LSTM by the fused builtin, which is the fastest form in TFLite Micro.
//!
//! ```text
//! c = σ(f) * c + σ(i) * tanh(g);  h = σ(o) * tanh(c)
//! ```
//!
//! Each gate may be any affine function of the step's input and `h`. Its weights are found by following that
//! function through the body, so the order of the gates and the way they are split do not matter.

use rustc_hash::FxHashMap;
use tflconv_schema::{Activation, DType, Op};

use super::rewrite_loops;
use crate::analysis::loops::{Analysis, Uses, made_by};
use crate::build::Builder;
use crate::error::Result;
use crate::ir::{Function, ListOp, OpData, Value, Values};

/// For each column of a `[batch, columns]` value: its factors for the input's features, those for `h`, and a bias.
type Affine = Vec<Vec<f64>>;

struct Cell {
    /// The next `h`.
    output: Value,
    /// The slot of `h`.
    state: usize,
    /// Input, forget, candidate and output, before their activations.
    gates: [Value; 4],
}

pub(crate) fn fuse_lstm(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    *func = rewrite_loops(func, |r, b, analysis| {
        let (Some(cell), Some((sequence, axis, row)), Some(trips @ 1..)) =
            (find_cell(analysis), find_input(analysis), analysis.trips())
        else {
            return Ok(false);
        };
        let streams = analysis.streams(&uses);
        let is_stream = |slot| {
            streams
                .iter()
                .any(|stream| stream.slot == slot && stream.row == cell.output)
        };
        let is_last = |slot: usize| analysis.body.yields[slot] == cell.output;
        let old = r.old;
        // Keras keeps the last output in a list of one, which each step overwrites.
        let overwritten_at =
            |slot: usize| match made_by(old, analysis.body.yields[slot], ListOp::Set) {
                Some(&[list, index, row])
                    if list == analysis.body.args[slot] && row == cell.output =>
                {
                    Some(index).filter(|&index| analysis.is_invariant(index))
                }
                _ => None,
            };
        let is_given = |slot| {
            is_stream(slot)
                || is_last(slot)
                || overwritten_at(slot).is_some()
                || analysis.counter() == Some(slot)
        };
        let gives_all = analysis
            .slots()
            .all(|slot| is_given(slot) || uses.count(analysis.results[slot]) == 0);
        let Some(gates) = gate_weights(analysis, &cell, row).filter(|_| gives_all) else {
            return Ok(false);
        };
        let sequence = r.value(b, sequence);
        if b.dims(sequence)?[axis].known() != Some(trips) {
            return Ok(false);
        }
        let sequence = b.move_axis(sequence, axis, 0)?;
        let rows = emit_lstm(b, sequence, &gates)?;
        for slot in analysis.slots().filter(|&slot| is_given(slot)) {
            let result = if is_stream(slot) {
                b.list(ListOp::FromTensor, &[rows])?
            } else if is_last(slot) {
                b.element(rows, trips - 1)?
            } else if let Some(index) = overwritten_at(slot) {
                let operands = [
                    r.value(b, analysis.inits[slot]),
                    r.value(b, index),
                    b.element(rows, trips - 1)?,
                ];
                b.list(ListOp::Set, &operands)?
            } else {
                b.int(trips)
            };
            r.define(&[analysis.results[slot]], &[result]);
        }
        Ok(true)
    })?;
    Ok(())
}

/// The rows and columns of a fixed `f32` matrix.
fn matrix_sizes(func: &Function, value: Value) -> Option<[usize; 2]> {
    func[value]
        .ty
        .tensor()
        .filter(|ty| ty.dtype == DType::F32)?
        .sizes()?[..]
        .try_into()
        .ok()
}

fn find_cell(analysis: &Analysis) -> Option<Cell> {
    let (func, body) = (analysis.func, analysis.body);
    let operands = |value: Value, wanted: Op| {
        func.builtin(value)
            .filter(|(op, _)| **op == wanted)
            .map(|found| found.1)
    };
    let both_orders =
        |value, op| operands(value, op).map(|pair| [[pair[0], pair[1]], [pair[1], pair[0]]]);
    let tanh_of = |value| Some(operands(value, Op::Tanh)?[0]);
    // `σ(gate) * other`
    let gated = |value| {
        let mut orders = both_orders(value, Op::MUL)?.into_iter();
        orders.find_map(|[gate, other]| Some((operands(gate, Op::Logistic)?[0], other)))
    };
    let starts_at_zero = |slot: usize| {
        func.constant(analysis.inits[slot])
            .is_some_and(|init| init.splat_value() == Some(0.0))
    };
    analysis
        .slots()
        .filter(|&slot| starts_at_zero(slot))
        .find_map(|state| {
            let output = body.yields[state];
            let (output_gate, squashed) = gated(output)?;
            let next_cell = tanh_of(squashed)?;
            both_orders(next_cell, Op::ADD)?
                .into_iter()
                .find_map(|[kept, added]| {
                    let (forget, cell) = gated(kept)?;
                    let (input, candidate) = gated(added)?;
                    let slot = body.args.iter().position(|&argument| argument == cell)?;
                    let gates = [input, forget, tanh_of(candidate)?, output_gate];
                    let sizes = matrix_sizes(func, output)?;
                    let mut parts = gates.into_iter().chain([cell, body.args[state]]);
                    let is_cell = body.yields[slot] == next_cell
                        && starts_at_zero(slot)
                        && parts.all(|part| matrix_sizes(func, part) == Some(sizes));
                    is_cell.then_some(Cell {
                        output,
                        state,
                        gates,
                    })
                })
        })
}

/// A sequence from outside, its axis of time, and the row of it that each iteration reads.
fn find_input(analysis: &Analysis) -> Option<(Value, usize, Value)> {
    let counter = analysis.body.args[analysis.counter()?];
    analysis
        .body
        .ops
        .iter()
        .map(|&op| &analysis.func[op])
        .find_map(|op| match (op.kind.as_tfl()?, &op.operands[..]) {
            (
                &Op::Gather {
                    axis: axis @ 0..,
                    batch_dims: 0,
                },
                &[sequence, index],
            ) if index == counter && analysis.is_invariant(sequence) => {
                Some((sequence, axis as usize, op.results[0]))
            }
            _ => None,
        })
}

fn gate_weights(analysis: &Analysis, cell: &Cell, row: Value) -> Option<[Affine; 4]> {
    let func = analysis.func;
    let state = analysis.body.args[cell.state];
    let [batch, features] = matrix_sizes(func, row)?;
    let units = matrix_sizes(func, state).filter(|sizes| sizes[0] == batch)?[1];
    let unit = |one: usize| {
        (0..=features + units)
            .map(|index| f64::from(index == one))
            .collect()
    };
    let mut known = FxHashMap::<Value, Affine>::default();
    known.insert(row, (0..features).map(unit).collect());
    known.insert(state, (features..features + units).map(unit).collect());
    for op in analysis.body.ops.iter().map(|&op| &func[op]) {
        let widths = op
            .results
            .iter()
            .map(|&result| matrix_sizes(func, result).filter(|sizes| sizes[0] == batch));
        let Some((widths, mut columns)) = widths
            .collect::<Option<Vec<_>>>()
            .zip(follow(func, op, &known))
        else {
            continue;
        };
        for (&result, [_, width]) in op.results.iter().zip(widths) {
            known.insert(result, columns.drain(..width).collect());
        }
    }
    let [input, forget, candidate, output] = cell.gates.map(|gate| known.get(&gate).cloned());
    Some([input?, forget?, candidate?, output?])
}

/// The columns of all results of `op`, if it is affine in `known` values. Its results must have their rows.
fn follow(func: &Function, op: &OpData, known: &FxHashMap<Value, Affine>) -> Option<Affine> {
    let constant = |value: Value| {
        func.constant(value)
            .filter(|data| data.shape().len() <= 1)?
            .floats()
    };
    let with_bias = |mut columns: Affine, bias: Vec<f64>| {
        let places = columns.iter_mut().filter_map(|column| column.last_mut());
        places
            .zip(bias.iter().cycle())
            .for_each(|(place, bias)| *place += bias);
        columns
    };
    let width = matrix_sizes(func, *op.results.first()?)?[1];
    let whole = |value: &Value| known.get(value).filter(|columns| columns.len() == width);
    match (op.kind.as_tfl()?, &op.operands[..]) {
        (
            Op::FullyConnected {
                activation: Activation::None,
                ..
            },
            [x, weights, bias @ ..],
        ) => {
            let columns = multiply(known.get(x)?, &func.constant(*weights)?.floats()?);
            Some(with_bias(
                columns,
                bias.first()
                    .map_or(Some(Vec::new()), |&bias| constant(bias))?,
            ))
        }
        (
            Op::Add {
                activation: Activation::None,
            },
            [x, y],
        ) => match (whole(x), whole(y)) {
            (Some(x), Some(y)) => Some(
                x.iter()
                    .zip(y)
                    .map(|(x, y)| x.iter().zip(y).map(|(x, y)| x + y).collect())
                    .collect(),
            ),
            (Some(x), None) => Some(with_bias(x.clone(), constant(*y)?)),
            (None, y) => Some(with_bias(y?.clone(), constant(*x)?)),
        },
        (
            Op::Concatenation {
                axis: 1 | -1,
                activation: Activation::None,
            },
            parts,
        ) => Some(
            parts
                .iter()
                .map(|part| known.get(part).cloned())
                .collect::<Option<Vec<_>>>()?
                .concat(),
        ),
        (Op::Split { .. }, [_, x]) | (Op::SplitV { .. }, [x, ..]) => known.get(x).cloned(),
        (Op::Slice, [x, begin, _]) => {
            let first = usize::try_from(func.constant(*begin)?.integers()?[1]).ok()?;
            Some(known.get(x)?.get(first..first + width)?.to_vec())
        }
        _ => None,
    }
}

/// `weights` has a row for each new column, with a factor for each of `columns`.
fn multiply(columns: &Affine, weights: &[f64]) -> Affine {
    let terms = columns.iter().enumerate().flat_map(|(source, column)| {
        column
            .iter()
            .enumerate()
            .filter(|(_, factor)| **factor != 0.0)
            .map(move |(place, &factor)| (source, place, factor))
    });
    let terms: Vec<_> = terms.collect();
    let combine = |row: &[f64]| {
        let mut sum = vec![0.0; columns[0].len()];
        terms
            .iter()
            .for_each(|&(source, place, factor)| sum[place] += row[source] * factor);
        sum
    };
    weights.chunks(columns.len()).map(combine).collect()
}

/// An empty constant stands for an absent operand, and zeros for a state that `fit` clears on each call.
fn emit_lstm(b: &mut Builder, sequence: Value, gates: &[Affine; 4]) -> Result<Value> {
    let units = gates[0].len();
    let features = gates[0][0].len() - units - 1;
    let mut matrices = |shape: &[usize], factors: std::ops::Range<usize>| {
        gates.each_ref().map(|gate| {
            b.floats(
                shape,
                gate.iter()
                    .flat_map(|column| column[factors.clone()].to_vec()),
            )
        })
    };
    let from_input = matrices(&[units, features], 0..features);
    let from_state = matrices(&[units, units], features..features + units);
    let biases = matrices(&[units], features + units..features + units + 1);
    let absent = b.floats(&[0], []);
    let state_sizes = [b.size_on(sequence, 1)?, b.int(units as i64)];
    let state_shape = b.vector(&state_sizes)?;
    let zeros = b.zeros(DType::F32, state_shape)?;
    let operands: Values = [
        &[sequence][..],
        &from_input,
        &from_state,
        &[absent; 3],
        &biases,
        &[absent; 2],
        &[zeros; 2],
        &[absent; 4],
    ]
    .concat()
    .into();
    let op = Op::UnidirectionalSequenceLstm {
        activation: Activation::Tanh,
        cell_clip: 0.0,
        projection_clip: 0.0,
        time_major: true,
        asymmetric_inputs: false,
        diagonal: false,
    };
    b.emit(op, &operands)
}
