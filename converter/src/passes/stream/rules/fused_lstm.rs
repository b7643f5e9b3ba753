//! Spells out the fused LSTM of a `.tflite` source as a loop, whose state a stream can then keep and reset.

use smallvec::smallvec;
use tflconv_schema::{Activation, DType, Dim, Op};

use crate::build::formula::{clamp, logistic, tanh};
use crate::build::recipes::cells::{Recurrence, recur};
use crate::build::{Builder, Rebuilder, rebuild};
use crate::error::{Result, bail, ensure};
use crate::ir::{Function, Kind, ListOp, OpData, Value};

/// The positions of operands. Each of the first three starts one operand for each gate.
const INPUT_WEIGHTS: usize = 1;
const RECURRENT_WEIGHTS: usize = 5;
const BIASES: usize = 12;
const STATES: [usize; 2] = [18, 19];

pub(in crate::passes::stream) fn spell_out(func: &mut Function) -> Result<()> {
    *func = rebuild(func, |r, b, id| {
        let op = &r.old[id];
        let builtin = match &op.kind {
            Kind::Opaque(opaque) => Some(&opaque.op),
            kind => kind.as_tfl(),
        };
        let Some(builtin @ Op::UnidirectionalSequenceLstm { .. }) = builtin else {
            return r.copy(b, id);
        };

        let operands = operands(r, b, op);
        let result = as_loop(b, builtin, &operands)
            .map_err(|error| error.within(format_args!("cannot stream {}", op.origin)))?;
        r.define(&op.results, &[result]);
        Ok(())
    })?;
    Ok(())
}

/// The operands by position, without those that are absent or are the operator's own state.
fn operands(r: &Rebuilder, b: &mut Builder, op: &OpData) -> Vec<Option<Value>> {
    let mut operands = Vec::new();
    for value in r.values(b, &op.operands) {
        let is_absent = b
            .constant(value)
            .is_some_and(|constant| constant.count() == 0);
        operands.push(if is_absent { None } else { Some(value) });
    }
    if let Kind::Opaque(opaque) = &op.kind {
        for &(position, _) in &opaque.private_operands {
            operands.insert(position, None);
        }
    }
    operands
}

fn as_loop(b: &mut Builder, op: &Op, operands: &[Option<Value>]) -> Result<Value> {
    const REASON: &str = "of fused LSTMs, only the plain float one has a rule";
    let &Op::UnidirectionalSequenceLstm {
        activation: Activation::Tanh,
        cell_clip,
        time_major,
        diagonal: false,
        ..
    } = op
    else {
        bail!("{REASON}")
    };
    for (position, &operand) in operands.iter().enumerate() {
        let is_plain = position < RECURRENT_WEIGHTS + 4 || (BIASES..BIASES + 4).contains(&position);
        match operand {
            Some(value) => ensure!(
                (is_plain || STATES.contains(&position)) && b.dtype(value)? == DType::F32,
                "{REASON}"
            ),
            None => ensure!(!is_plain, "{REASON}"),
        }
    }
    ensure!(operands.len() > STATES[1], "{REASON}");

    let mut joined = |first: usize| {
        let gates: Vec<Value> = operands[first..first + 4]
            .iter()
            .flatten()
            .copied()
            .collect();
        b.concat(&gates, 0)
    };
    let [from_input, from_state, bias] = [
        joined(INPUT_WEIGHTS)?,
        joined(RECURRENT_WEIGHTS)?,
        joined(BIASES)?,
    ];
    let x = operands[0].expect("it was checked to be there");
    let x = if time_major {
        x
    } else {
        b.transpose(x, &[1, 0, 2])?
    };
    let sums = b.dense(x, from_input, Some(bias))?;

    let (&[length, batch, _], &[_, units @ Dim::Known(_)]) =
        (&b.dims(x)?[..], &b.dims(from_state)?[..])
    else {
        bail!("{REASON}")
    };
    let state_shape = b.sizes(&[batch, units])?;
    let zeros = b.zeros(DType::F32, state_shape)?;
    let states = STATES.map(|position| operands[position].unwrap_or(zeros));
    let length = b.size(length)?;
    let list = b.list(ListOp::New(DType::F32), &[length, state_shape])?;

    let results = recur(b, length, &states, &[list], |b, time, states| {
        let from_frame = b.gather(sums, time, 0)?;
        let recalled = b.dense(states[0], from_state, None)?;
        let gates = b.add(from_frame, recalled)?;
        let [input, forget, candidate, output] = b.split(gates, 1)?;

        let mut cell =
            b.compute(logistic(forget) * states[1] + logistic(input) * tanh(candidate))?;
        if cell_clip > 0.0 {
            cell = b.compute(clamp(cell, -cell_clip, cell_clip))?;
        }
        let hidden = b.compute(logistic(output) * tanh(cell))?;
        Ok(Recurrence {
            states: smallvec![hidden, cell],
            outputs: smallvec![hidden],
        })
    })?;
    if time_major {
        Ok(results.outputs[0])
    } else {
        b.transpose(results.outputs[0], &[1, 0, 2])
    }
}
