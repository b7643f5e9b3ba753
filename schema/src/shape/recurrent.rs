//! Rules for the fused recurrent layers.
//!
//! A sequence is `[batch, time, depth]` or `[time, batch, depth]`. Its result keeps the first two
//! sizes either way.

use smallvec::smallvec;

use super::linear::bias;
use super::{Args, Inferred, Result, agree, divide, ranked, require};
use crate::{Dim, TensorType};

pub(crate) fn svdf(x: Args, rank: i32) -> Inferred {
    let [batch, depth] = x.dims(0)?;
    let [filters, weights_depth] = x.dims(1)?;
    agree(depth, weights_depth)?;

    let units = bias(x, 3, divide(filters, rank.into())?)?;
    ranked(x.get(0)?.dtype, [batch, units])
}

pub(crate) fn rnn(x: Args) -> Inferred {
    let [batch, depth] = x.dims(0)?;
    ranked(x.get(0)?.dtype, [batch, rnn_units(x, 1, depth)?])
}

pub(crate) fn sequence_rnn(x: Args) -> Inferred {
    let [outer, inner, depth] = x.dims(0)?;
    ranked(x.get(0)?.dtype, [outer, inner, rnn_units(x, 1, depth)?])
}

pub(crate) fn bidirectional_rnn(x: Args, merge_outputs: bool) -> Inferred {
    let [_, _, depth] = x.dims(0)?;
    let forward = rnn_units(x, 1, depth)?;
    // The backward cell may read the auxiliary input instead.
    let backward = rnn_units(x, 5, Dim::Unknown)?;
    both_directions(x, [forward, backward], merge_outputs)
}

/// The units of the cell whose weights, recurrent weights and bias start at operand `first`.
fn rnn_units(x: Args, first: usize, depth: Dim) -> Result<Dim> {
    let [units, weights_depth] = x.dims(first)?;
    let [rows, columns] = x.dims(first + 1)?;
    agree(depth, weights_depth)?;
    bias(x, first + 2, agree(units, agree(rows, columns)?)?)
}

pub(crate) fn lstm(x: Args, basic: bool) -> Inferred {
    require!(!basic, "its basic form is not supported");
    check_lstm_count(x)?;

    let [batch, _] = x.dims(0)?;
    ranked(x.get(0)?.dtype, [batch, lstm_width(x, 1)?])
}

pub(crate) fn sequence_lstm(x: Args) -> Inferred {
    check_lstm_count(x)?;

    let [outer, inner, _] = x.dims(0)?;
    ranked(x.get(0)?.dtype, [outer, inner, lstm_width(x, 1)?])
}

pub(crate) fn bidirectional_lstm(x: Args, merge_outputs: bool) -> Inferred {
    both_directions(x, [lstm_width(x, 1)?, lstm_width(x, 18)?], merge_outputs)
}

/// The four operands of layer normalization are listed together or not at all.
fn check_lstm_count(x: Args) -> Result<()> {
    require!(
        matches!(x.count(), 20 | 24),
        "it has {} operands, but needs 20 or 24",
        x.count()
    );
    Ok(())
}

/// The size of the hidden state of the cell whose operands start at `first`.
fn lstm_width(x: Args, first: usize) -> Result<Dim> {
    // The output gate's recurrent weights are there in every variant, with or without a projection.
    let [_, width] = x.dims(first + 7)?;
    Ok(width)
}

/// A result for each direction, or one that has both side by side.
fn both_directions(x: Args, [forward, backward]: [Dim; 2], merge_outputs: bool) -> Inferred {
    let dtype = x.get(0)?.dtype;
    let [outer, inner, _] = x.dims(0)?;
    let sequence = |width| TensorType::new(dtype, [outer, inner, width]);

    if merge_outputs {
        Ok(smallvec![sequence(forward + backward)])
    } else {
        Ok(smallvec![sequence(forward), sequence(backward)])
    }
}
