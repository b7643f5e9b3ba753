//! Attention to a fixed window: a product of queries and keys, a mask that is a band, a softmax and a product with values.
//!
//! The scores are computed for the queries of a call and the keys in their windows. How wide those are shows only at the
//! softmax, which then has the walk made again.

use tflconv_schema::Op;

use super::diagonals::Diagonals;
use super::pointwise::free_axis;
use super::{Call, require_one_group};
use crate::error::{Result, bail, ensure};
use crate::ir::Value;
use crate::passes::stream::fact::{Fact, Form, product};
use crate::passes::stream::search::Amendment;
use crate::passes::stream::span::{Frames, Span, common};
use crate::passes::stream::state::Fill;
use crate::passes::stream::walk::Walk;

/// A score that is lowered by this much gets no weight at all.
const HIDING: f64 = -1e4;

/// The score of a key before the first frame.
const NO_KEY: f64 = -1e9;

/// The keys that a query sees.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::passes::stream) struct Band {
    past: i64,
    future: i64,
    /// Whether the queries are the second operand of the product.
    is_swapped: bool,
}

#[derive(Clone)]
pub(in crate::passes::stream) struct Scores {
    value: Value,
    /// The position of the layer among those of the walk.
    layer: usize,
    query_axis: usize,
    key_axis: usize,
    queries: Span,
    /// The frames of keys that it holds.
    keys: std::ops::Range<i64>,
    /// The least and the greatest distance from a query to a key that no mask has hidden.
    visible: Option<(i64, i64)>,
    /// Whether the softmax has made weights of them.
    are_weights: bool,
}

/// Whether the op multiplies each frame of one sequence with each of another.
pub(super) fn makes_scores(call: Call) -> bool {
    let has_free_time = |position: usize| {
        call.operands[position]
            .as_frames()
            .is_some_and(|frames| frames.axis == free_axis(call, position))
    };
    matches!(call.op, Op::BatchMatMul { .. }) && has_free_time(0) && has_free_time(1)
}

/// What stands for a side of a band that no mask has closed.
const UNBOUNDED: i64 = i32::MAX as i64;

impl Walk<'_> {
    pub(super) fn attention(&mut self, call: Call) -> Result<Form> {
        let found = call
            .operands
            .iter()
            .enumerate()
            .find_map(|(position, fact)| match &fact.form {
                Form::Scores(scores) => Some((position, scores.clone())),
                _ => None,
            });
        let Some((position, scores)) = found else {
            return self.scores(call);
        };

        let scores = match call.op {
            Op::BatchMatMul { .. } => return self.weighted_values(call, position, scores),
            Op::Softmax { beta } if *beta >= 0.01 => self.softmax(call, scores)?,
            Op::Transpose => {
                let order = call.axes(1)?;
                let moved = |axis: usize| {
                    order
                        .iter()
                        .position(|&source| source == axis)
                        .expect("it is a permutation")
                };
                let value = self.b.transpose(scores.value, &order)?;
                Scores {
                    value,
                    query_axis: moved(scores.query_axis),
                    key_axis: moved(scores.key_axis),
                    ..scores
                }
            }
            _ if call.op.is_reshape() => self.reshape_scores(call, scores)?,
            _ if call.op.is_elementwise() => self.elementwise_scores(call, position, scores)?,
            _ => bail!(
                "{} on a tensor with two time axes is no step of attention to a fixed window",
                call.op.name()
            ),
        };
        Ok(Form::Scores(scores))
    }

    fn band(&self, layer: usize) -> Band {
        self.plan.bands.get(layer).copied().unwrap_or_default()
    }

    fn scores(&mut self, call: Call) -> Result<Form> {
        let layer = self.attention_layers;
        self.attention_layers += 1;
        let band = self.band(layer);
        let query = usize::from(band.is_swapped);
        let [queries, keys] = [query, 1 - query].map(|position| {
            call.operands[position]
                .as_frames()
                .expect("both have frames")
        });
        require_one_group(queries)?;
        require_one_group(keys)?;

        let both = self.common_span(&[queries, keys], 0)?;
        let end = queries.span.end.min(keys.span.end - band.future);
        let ready = queries.span.ready.max(keys.span.ready);
        let span = Span::new(self.plan, both.step, end, both.total, ready)?;
        let key_range = span.start - band.past..(span.stop + band.future).min(keys.span.stop);
        ensure!(
            product(&[span.width(), key_range.end - key_range.start]) <= 1 << 24,
            "a call would have too many scores"
        );

        let mut operands = [
            self.aligned(queries, span, Fill::Any)?,
            self.window(keys, key_range.start, key_range.end, Fill::Any)?,
        ];
        operands.swap(0, query);
        let rows = call.result().rank() - 2;
        Ok(Form::Scores(Scores {
            value: self.b.emit(call.op.clone(), &operands)?,
            layer,
            query_axis: rows + query,
            key_axis: rows + 1 - query,
            queries: span,
            keys: key_range,
            visible: None,
            are_weights: false,
        }))
    }

    fn reshape_scores(&mut self, call: Call, scores: Scores) -> Result<Scores> {
        let (old, new) = (&call.data().ty, call.result());
        let moved = |axis: usize| {
            let before = product(&old.sizes()[..axis]);
            (0..new.rank()).find(|&to| {
                product(&new.sizes()[..to]) == before && new.lengths(to) == old.lengths(axis)
            })
        };
        let (Some(query_axis), Some(key_axis)) = (moved(scores.query_axis), moved(scores.key_axis))
        else {
            bail!("it merges a time axis of attention scores with another axis")
        };

        let mut sizes = new.sizes().to_vec();
        sizes[query_axis] = scores.queries.width();
        sizes[key_axis] = scores.keys.end - scores.keys.start;
        Ok(Scores {
            value: self.b.reshape(scores.value, &sizes)?,
            query_axis,
            key_axis,
            ..scores
        })
    }

    /// An op that scales, shifts or masks the scores at `position`.
    fn elementwise_scores(
        &mut self,
        call: Call,
        position: usize,
        scores: Scores,
    ) -> Result<Scores> {
        let rank = call.result().rank();
        let added = rank - call.operands[position].ty.rank();
        let mut new = Scores {
            query_axis: scores.query_axis + added,
            key_axis: scores.key_axis + added,
            ..scores.clone()
        };
        let scalar = |position: usize| self.b.splat_value(call.operands.get(position)?.as_whole()?);
        let other = scalar(if *call.op == Op::SelectV2 {
            3 - position
        } else {
            1 - position
        });

        // What an operand with two time axes must hold to hide a score, and whether hidden ones stay so.
        let chooses_hiding =
            *call.op == Op::SelectV2 && position > 0 && other.is_some_and(|score| score <= HIDING);
        let hides: Option<fn(f64) -> bool> = match position {
            _ if *call.op == Op::ADD => Some(|term| term <= HIDING),
            0 if *call.op == Op::SUB => Some(|term| -term <= HIDING),
            1 if chooses_hiding => Some(|truth| truth == 0.0),
            2 if chooses_hiding => Some(|truth| truth != 0.0),
            _ => None,
        };
        if scores.are_weights {
            let chooses_zero = *call.op == Op::SelectV2 && position > 0 && other == Some(0.0);
            ensure!(
                *call.op == Op::MUL || chooses_zero,
                "it may give a weight to frames outside the window of attention"
            );
        } else {
            let is_mild_scale = match other {
                Some(factor) if *call.op == Op::MUL => factor >= 0.03,
                Some(divisor) if *call.op == Op::DIV && position == 0 => {
                    divisor > 0.0 && divisor <= 32.0
                }
                _ => false,
            };
            if hides.is_none() && !is_mild_scale {
                new.visible = None;
            }
        }

        let mut values = Vec::new();
        for (index, operand) in call.operands.iter().enumerate() {
            let is_mask = index == 0 || *call.op != Op::SelectV2;
            values.push(if index == position {
                scores.value
            } else {
                self.beside_scores(operand, rank, &mut new, hides.filter(|_| is_mask))?
            });
        }
        new.value = self.b.emit(call.op.clone(), &values)?;
        Ok(new)
    }

    /// What stands for an `operand` that is broadcast against `scores` of `rank`. If it is a mask, they note it.
    fn beside_scores(
        &mut self,
        operand: &Fact,
        rank: usize,
        scores: &mut Scores,
        hides: Option<fn(f64) -> bool>,
    ) -> Result<Value> {
        let own_axis = |axis: usize| match (axis + operand.ty.rank()).checked_sub(rank) {
            Some(own) if operand.ty.sizes()[own] > 1 => Some(own),
            _ => None,
        };
        let (query_axis, key_axis, known) = match (
            own_axis(scores.query_axis),
            own_axis(scores.key_axis),
            &operand.known,
        ) {
            (None, None, _) => {
                let (value, ready) = operand.steady()?;
                ensure!(
                    ready <= scores.queries.ready,
                    "it scales attention by a value from the first frames"
                );
                return Ok(value);
            }
            (Some(query_axis), Some(key_axis), Some(known)) => (query_axis, key_axis, known),
            _ => bail!("the mask of attention depends on the data, or on the place in the stream"),
        };

        let mut parts = Vec::new();
        let mut bands = Vec::new();
        for &probe in self.plan.short_probes() {
            let Some(diagonals) = Diagonals::of(&known.at(probe)?, query_axis, key_axis) else {
                bail!("the mask of attention is not the same window for every frame")
            };
            bands.push(hides.map(|hides| diagonals.visible(hides)));
            parts.push(diagonals.part(scores.queries, &scores.keys));
        }
        let (Some(part), Some(band)) = (common(parts), common(bands)) else {
            return self.amend(
                Amendment::Stretch,
                "the window of attention depends on the length of the whole stream",
            );
        };

        if let Some((least, greatest)) = band
            && !scores.are_weights
        {
            let (old_least, old_greatest) = scores.visible.unwrap_or((-UNBOUNDED, UNBOUNDED));
            scores.visible = Some((
                least.unwrap_or(-UNBOUNDED).max(old_least),
                greatest.unwrap_or(UNBOUNDED).min(old_greatest),
            ));
        }

        let others = operand.ty.rank() - 2;
        let mut order: Vec<usize> = (0..others).collect();
        let mut places = [(query_axis, others), (key_axis, others + 1)];
        places.sort_unstable();
        for (axis, source) in places {
            order.insert(axis, source);
        }
        let part = self.b.literal(part);
        self.b.transpose(part, &order)
    }

    fn softmax(&mut self, call: Call, scores: Scores) -> Result<Scores> {
        let last = call.result().rank() - 1;
        let (least, greatest) = scores.visible.unwrap_or((-UNBOUNDED, UNBOUNDED));
        let assumed = self.band(scores.layer);
        let band = if scores.key_axis == last {
            Band {
                past: -least,
                future: greatest,
                ..assumed
            }
        } else {
            Band {
                past: greatest,
                future: -least,
                is_swapped: !assumed.is_swapped,
            }
        };
        ensure!(
            [scores.query_axis, scores.key_axis].contains(&last) && !scores.are_weights,
            "it is no softmax over the keys of attention"
        );
        ensure!(
            band.future != UNBOUNDED,
            "each frame attends to all later ones, and so needs the end of the stream"
        );
        ensure!(
            band.past != UNBOUNDED,
            "each frame attends to all earlier ones, so the state would grow without end"
        );
        ensure!(
            band.past >= 0 && band.future >= 0,
            "a frame may have no frame at all to attend to"
        );
        if self.plan.bands.get(scores.layer) != Some(&band) {
            return self.amend(
                Amendment::Band(scores.layer, band),
                "its scores are used with more than one window",
            );
        }

        let exist = self.exist(scores.keys.start, scores.keys.end, scores.queries.step)?;
        let masked = self.b.select(exist, scores.value, NO_KEY)?;
        Ok(Scores {
            value: self.b.emit(call.op.clone(), &[masked])?,
            are_weights: true,
            ..scores
        })
    }

    fn weighted_values(&mut self, call: Call, position: usize, scores: Scores) -> Result<Form> {
        const REASON: &str = "it multiplies a tensor with two time axes, and is no step of attention to a fixed window";
        let summed_axis =
            |position: usize| 2 * call.operands[position].ty.rank() - 3 - free_axis(call, position);
        let Some(values) = call.operands[1 - position].as_frames() else {
            bail!("{REASON}")
        };
        let has_its_axes = (scores.query_axis, scores.key_axis, values.axis)
            == (
                free_axis(call, position),
                summed_axis(position),
                summed_axis(1 - position),
            );
        ensure!(
            scores.are_weights
                && has_its_axes
                && values.groups == 1
                && values.span.step == scores.queries.step,
            "{REASON}"
        );
        let is_in_time = values.span.stop >= scores.keys.end
            && values.span.end >= scores.queries.end + self.band(scores.layer).future
            && values.span.ready <= scores.queries.first_call();
        ensure!(
            is_in_time,
            "the values of attention look further ahead than its keys"
        );

        // A weight of zero would not hide a NaN.
        let window = self.window(
            values,
            scores.keys.start,
            scores.keys.end,
            Fill::zeros(call.result().dtype)?,
        )?;
        let mut operands = [scores.value, window];
        operands.swap(0, position);
        let value = self.b.emit(call.op.clone(), &operands)?;
        Ok(Form::Frames(Frames::new(
            value,
            call.result().rank() - 2 + position,
            scores.queries,
        )))
    }
}
