//! Replaces a loop that is a plain LSTM by the fused builtin, which is the fastest form in TFLite Micro.
//!
//! ```text
//! c = σ(f) * c + σ(i) * tanh(g);  h = σ(o) * tanh(c)
//! ```
//!
//! Each gate may be any affine function of the step's input and `h`. Its weights are found by following that
//! function through the body, so the order of the gates and the way they are split do not matter.

use std::ops::Range;

use tflconv_schema::{Activation, DType, Op};

use super::affine::{self, Affine, matrix_sizes};
use super::rewrite_loops;
use crate::analysis::loops::{Analysis, Uses, made_by};
use crate::build::{Builder, Rebuilder};
use crate::error::Result;
use crate::ir::{Function, ListOp, Value};

struct Cell {
    /// The next `h`.
    output: Value,
    /// The slot of `h`.
    state: usize,
    /// Input, forget, candidate and output, before their activations.
    gates: [Value; 4],
}

/// A sequence from outside, of which each iteration reads the next row.
struct Input {
    sequence: Value,
    time_axis: usize,
    row: Value,
}

/// What a result of the loop is, in terms of the outputs of all steps.
enum Outcome {
    /// A stream of them.
    All,
    Last,
    /// Keras keeps the last output in a list of one, which each step overwrites at this index.
    LastInList(Value),
    Count,
}

pub(crate) fn fuse_lstm(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    *func = rewrite_loops(func, |r, b, analysis| fuse_loop(r, b, analysis, &uses))?;
    Ok(())
}

fn fuse_loop(r: &mut Rebuilder, b: &mut Builder, analysis: &Analysis, uses: &Uses) -> Result<bool> {
    let (Some(cell), Some(input), Some(trips @ 1..)) =
        (find_cell(analysis), find_input(analysis), analysis.trips())
    else {
        return Ok(false);
    };
    let Some(outcomes) = outcomes(analysis, &cell, uses) else {
        return Ok(false);
    };
    let Some(gates) = gate_weights(analysis, &cell, input.row) else {
        return Ok(false);
    };

    // The builtin always runs through the whole sequence.
    let sequence = r.value(b, input.sequence);
    if b.dims(sequence)?[input.time_axis].known() != Some(trips) {
        return Ok(false);
    }
    let sequence = b.move_axis(sequence, input.time_axis, 0)?;
    let rows = emit_lstm(b, sequence, &gates)?;

    for (slot, outcome) in outcomes {
        let result = match outcome {
            Outcome::All => b.list(ListOp::FromTensor, &[rows])?,
            Outcome::Last => b.element(rows, trips - 1)?,
            Outcome::LastInList(index) => {
                let list = r.value(b, analysis.inits[slot]);
                let index = r.value(b, index);
                let last = b.element(rows, trips - 1)?;
                b.list(ListOp::Set, &[list, index, last])?
            }
            Outcome::Count => b.int(trips),
        };
        r.define(&[analysis.results[slot]], &[result]);
    }
    Ok(true)
}

/// The slots whose results the builtin can give. `None` if any other is used, such as the last cell state.
fn outcomes(analysis: &Analysis, cell: &Cell, uses: &Uses) -> Option<Vec<(usize, Outcome)>> {
    let streams = analysis.streams(uses);
    let mut outcomes = Vec::new();
    for slot in analysis.slots() {
        let next = analysis.body.yields[slot];
        if streams
            .iter()
            .any(|stream| stream.slot == slot && stream.row == cell.output)
        {
            outcomes.push((slot, Outcome::All));
        } else if next == cell.output {
            outcomes.push((slot, Outcome::Last));
        } else if let Some(&[list, index, row]) = made_by(analysis.func, next, ListOp::Set)
            && list == analysis.body.args[slot]
            && row == cell.output
            && analysis.is_invariant(index)
        {
            outcomes.push((slot, Outcome::LastInList(index)));
        } else if analysis.counter() == Some(slot) {
            outcomes.push((slot, Outcome::Count));
        } else if uses.count(analysis.results[slot]) > 0 {
            return None;
        }
    }
    Some(outcomes)
}

/// The operand of `value`, if the unary `op` computes it.
fn operand_of(func: &Function, value: Value, op: Op) -> Option<Value> {
    match func.builtin(value)? {
        (found, &[x]) if *found == op => Some(x),
        _ => None,
    }
}

/// The operands of the commutative `op` that computes `value`, in both orders.
fn either_way(func: &Function, value: Value, op: Op) -> Option<[[Value; 2]; 2]> {
    match func.builtin(value)? {
        (found, &[x, y]) if *found == op => Some([[x, y], [y, x]]),
        _ => None,
    }
}

/// `[gate, other]`, if `value` is `σ(gate) * other`.
fn gated(func: &Function, value: Value) -> Option<[Value; 2]> {
    for [factor, other] in either_way(func, value, Op::MUL)? {
        if let Some(gate) = operand_of(func, factor, Op::Logistic) {
            return Some([gate, other]);
        }
    }
    None
}

/// The builtin starts `h` and `c` from zero.
fn starts_at_zero(analysis: &Analysis, slot: usize) -> bool {
    let init = analysis.func.constant(analysis.inits[slot]);
    init.is_some_and(|init| init.splat_value() == Some(0.0))
}

fn find_cell(analysis: &Analysis) -> Option<Cell> {
    analysis
        .slots()
        .find_map(|state| cell_with_state(analysis, state))
}

/// The cell whose `h` is in the slot `state`.
fn cell_with_state(analysis: &Analysis, state: usize) -> Option<Cell> {
    let func = analysis.func;
    let body = analysis.body;
    if !starts_at_zero(analysis, state) {
        return None;
    }

    let output = body.yields[state];
    let sizes = matrix_sizes(func, output)?;
    let [output_gate, squashed] = gated(func, output)?;
    let next_cell = operand_of(func, squashed, Op::Tanh)?;

    let with_terms = |[kept, added]: [Value; 2]| {
        let [forget, cell] = gated(func, kept)?;
        let [input, candidate] = gated(func, added)?;
        let gates = [
            input,
            forget,
            operand_of(func, candidate, Op::Tanh)?,
            output_gate,
        ];

        let slot = body.args.iter().position(|&argument| argument == cell)?;
        let is_carried = body.yields[slot] == next_cell && starts_at_zero(analysis, slot);
        // The builtin broadcasts nothing.
        let mut parts = gates.into_iter().chain([cell, body.args[state]]);
        if !is_carried || parts.any(|part| matrix_sizes(func, part) != Some(sizes)) {
            return None;
        }
        Some(Cell {
            output,
            state,
            gates,
        })
    };
    either_way(func, next_cell, Op::ADD)?
        .into_iter()
        .find_map(with_terms)
}

fn find_input(analysis: &Analysis) -> Option<Input> {
    let counter = analysis.body.args[analysis.counter()?];
    for &op in &analysis.body.ops {
        let op = &analysis.func[op];
        if let Some(&Op::Gather {
            axis: axis @ 0..,
            batch_dims: 0,
        }) = op.kind.as_tfl()
            && let [sequence, index] = op.operands[..]
            && index == counter
            && analysis.is_invariant(sequence)
        {
            return Some(Input {
                sequence,
                time_axis: axis as usize,
                row: op.results[0],
            });
        }
    }
    None
}

/// Each gate in terms of the features of `row`, and then of `h`.
fn gate_weights(analysis: &Analysis, cell: &Cell, row: Value) -> Option<[Affine; 4]> {
    let state = analysis.body.args[cell.state];
    let known = affine::trace(analysis.func, &analysis.body.ops, [row, state])?;
    let [input, forget, candidate, output] = cell.gates.map(|gate| known.get(&gate).cloned());
    Some([input?, forget?, candidate?, output?])
}

fn emit_lstm(b: &mut Builder, sequence: Value, gates: &[Affine; 4]) -> Result<Value> {
    let units = gates[0].len();
    let features = gates[0][0].len() - units - 1;
    let mut for_each_gate = |shape: &[usize], factors: Range<usize>| {
        gates.each_ref().map(|gate| {
            let values = gate.iter().flat_map(|column| &column[factors.clone()]);
            b.floats(shape, values.copied())
        })
    };
    let from_input = for_each_gate(&[units, features], 0..features);
    let from_state = for_each_gate(&[units, units], features..features + units);
    let biases = for_each_gate(&[units], features + units..features + units + 1);

    // The target turns these zeros into a state that is cleared on each call.
    let state_sizes = [b.size_on(sequence, 1)?, b.int(units as i64)];
    let state_shape = b.vector(&state_sizes)?;
    let states = [b.zeros(DType::F32, state_shape)?; 2];

    // An empty constant stands for an absent operand.
    let absent = b.floats(&[0], []);
    let peepholes = [absent; 3];
    let projection = [absent; 2];
    let norms = [absent; 4];

    let operands = [
        &[sequence][..],
        &from_input,
        &from_state,
        &peepholes,
        &biases,
        &projection,
        &states,
        &norms,
    ];
    let op = Op::UnidirectionalSequenceLstm {
        activation: Activation::Tanh,
        cell_clip: 0.0,
        projection_clip: 0.0,
        time_major: true,
        asymmetric_inputs: false,
        diagonal: false,
    };
    b.emit(op, &operands.concat())
}
