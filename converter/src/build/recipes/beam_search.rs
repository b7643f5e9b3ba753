//! The beam search of connectionist temporal classification, for all samples of a batch at once.
//!
//! A *beam* is a sequence of labels, with the probability that the steps so far spell it. Each step updates the
//! beams, lets them compete with their *children*, which have one label more, and keeps the best. A beam is known
//! by a hash of its labels, and the labels themselves are traced back at the end. So a step's work does not grow
//! with the number of steps.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::by_id::Ids;
use super::elementary::log_add_exp;
use super::operands::gather_in_rows;
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{ListOp, Value, Values};

/// Stands for the logarithm of zero. Unlike an infinity it survives LiteRT's sums, and its differences are numbers.
const NEVER: f64 = -1e30;
const NO_LABEL: i32 = -1;

pub(crate) struct BeamSearch {
    pub width: i32,
    /// How many of the best beams are wanted.
    pub paths: i32,
    /// Whether equal neighbours among a beam's labels count once, even with a blank between them.
    pub merges_repeated: bool,
}

pub(crate) struct Paths {
    /// `[batch, paths, steps]`: the label that each step adds, or -1.
    pub labels: Value,
    /// `[batch, paths]`
    pub log_probabilities: Value,
}

/// Matrices with a row for each sample, in which the best beam comes first. Probabilities are logarithms.
#[derive(Clone, Copy)]
struct Beams {
    total: Value,
    /// The parts of the total for the alignments that end in a blank, and in the last label.
    blank: Value,
    labelled: Value,
    last: Value,
    hash: Value,
    /// The hash of all labels but the last.
    parent: Value,
}

impl Beams {
    const COUNT: usize = 6;

    fn from_values(values: &[Value]) -> Self {
        Self {
            total: values[0],
            blank: values[1],
            labelled: values[2],
            last: values[3],
            hash: values[4],
            parent: values[5],
        }
    }

    fn values(self) -> Values {
        smallvec![
            self.total,
            self.blank,
            self.labelled,
            self.last,
            self.hash,
            self.parent
        ]
    }

    /// The beams at `positions` in each row.
    fn at(self, b: &mut Builder, positions: Value) -> Result<Self> {
        let picked = self
            .values()
            .into_iter()
            .map(|x| gather_in_rows(b, x, positions));
        Ok(Self::from_values(&picked.collect::<Result<Values>>()?))
    }

    /// The probability that `label` follows as a new one. After an equal one, that takes a blank in between.
    fn ready_for(self, label: Value) -> Formula {
        select(equal(self.last, label), self.blank, self.total)
    }
}

/// What competes for the places in the beam at one step.
struct Contest {
    old: Beams,
    /// The totals of the old beams after the step.
    totals: Value,
    /// The position of each beam's parent, or the width if that is no beam.
    parents: Value,
    /// `[batch, width, labels]`: the totals of the children that are not beams already.
    children: Value,
}

impl BeamSearch {
    /// `logits` are `[steps, batch, classes]`, of which the last is the blank. `lengths` has each sample's steps.
    pub fn run(&self, b: &mut Builder, logits: Value, lengths: Value) -> Result<Paths> {
        let steps = b.size_on(logits, 0)?;
        let sizes = [b.size_on(logits, 1)?, b.int(self.width.into())];
        let chances = log_probabilities(b, logits, lengths)?;

        // The two lists say, for each beam after each step, which one it came from and which label it gained.
        let mut state = self.first_beams(b, sizes)?.values();
        for _ in 0..2 {
            state.push(b.new_list(DType::I32, steps, &sizes)?);
        }
        let state = b.repeat(steps, &state, |b, step, state| {
            let chances = b.gather(chances, step, 0)?;
            let (beams, records) = self.step(b, Beams::from_values(state), chances)?;

            let mut next = beams.values();
            for (&list, record) in state[Beams::COUNT..].iter().zip(records) {
                next.push(b.list(ListOp::Set, &[list, step, record])?);
            }
            same_shapes(b, &mut next[..Beams::COUNT], state)?;
            Ok(next)
        })?;

        let totals = b.slice_axis(Beams::from_values(&state).total, 1, 0, self.paths)?;
        let exist = b.greater(totals, NEVER)?;
        let exist = b.reduce(Op::ReduceAll { keep_dims: false }, exist, &[0, 1])?;
        let message = "the beam search has found fewer paths than it is asked for";

        let labels =
            self.trace_back(b, [state[Beams::COUNT], state[Beams::COUNT + 1]], sizes[0])?;
        Ok(Paths {
            labels: b.check(exist, labels, message)?,
            log_probabilities: b.check(exist, totals, message)?,
        })
    }

    /// One beam without labels, and vacant places.
    fn first_beams(&self, b: &mut Builder, sizes: [Value; 2]) -> Result<Beams> {
        let shape = b.vector(&sizes)?;
        let places = b.iota(sizes[1])?;
        let certain = select(equal(places, 0), 0.0, NEVER);
        let rows = [
            certain.clone(),
            certain,
            NEVER.into(),
            NO_LABEL.into(),
            cast(1, DType::I64),
            cast(0, DType::I64),
        ];

        let mut values = Values::new();
        for row in rows {
            let row = b.compute(row)?;
            values.push(b.emit(Op::BroadcastTo, &[row, shape])?);
        }
        Ok(Beams::from_values(&values))
    }

    /// Returns the new beams, the position of the old one that each comes from, and the label that it adds.
    fn step(&self, b: &mut Builder, old: Beams, chances: Value) -> Result<(Beams, [Value; 2])> {
        let classes = b.size_on(chances, 1)?;
        let label_count = b.sub(classes, 1)?;
        let parents = self.find_parents(b, old)?;
        let updated = self.update(b, old, parents, chances, label_count)?;

        let children = self.children(b, old, parents, chances, label_count)?;
        let contest = Contest {
            old,
            totals: updated.total,
            parents,
            children,
        };
        let [total, winners] = self.hold(b, &contest)?;

        // A winner is the position of an old beam, or the width plus that of a child among all children.
        let is_child = greater_equal(winners, self.width);
        let child = winners - self.width;
        let origins = b.compute(select(&is_child, floor_div(&child, label_count), winners))?;
        let label = floor_mod(child, label_count);
        let from = updated.at(b, origins)?;

        let beams = Beams {
            total,
            blank: b.compute(select(&is_child, NEVER, from.blank))?,
            labelled: b.compute(select(&is_child, total, from.labelled))?,
            last: b.compute(select(&is_child, &label, from.last))?,
            hash: b.compute(select(
                &is_child,
                extended_hash(from.hash, &label),
                from.hash,
            ))?,
            parent: b.compute(select(&is_child, from.hash, from.parent))?,
        };

        let is_shown = if self.merges_repeated {
            is_child & not_equal(&label, from.last)
        } else {
            is_child
        };
        Ok((
            beams,
            [origins, b.compute(select(is_shown, label, NO_LABEL))?],
        ))
    }

    fn find_parents(&self, b: &mut Builder, beams: Beams) -> Result<Value> {
        let places = b.positions(beams.hash, 1)?;
        let is_alive = greater(beams.total, NEVER);
        let candidates = b.compute(select(&is_alive, places, self.width))?;

        let wanted = b.expand_dims(beams.parent, 2)?;
        let offered = b.expand_dims(beams.hash, 1)?;
        let candidates = b.expand_dims(candidates, 1)?;
        let matches = b.compute(select(equal(wanted, offered), candidates, self.width))?;
        let parents = b.reduce(Op::ReduceMin { keep_dims: false }, matches, &[2])?;
        b.compute(select(is_alive, parents, self.width))
    }

    /// A beam goes on by a blank, by repeating its last label, or by its parent gaining that label.
    fn update(
        &self,
        b: &mut Builder,
        old: Beams,
        parents: Value,
        chances: Value,
        blank: Value,
    ) -> Result<Beams> {
        let nearest = b.minimum(parents, self.width - 1)?;
        let parent = old.at(b, nearest)?;
        let inherited = b.compute(select(
            less(parents, self.width),
            parent.ready_for(old.last),
            NEVER,
        ))?;

        let last = b.maximum(old.last, 0)?;
        let of_last = gather_in_rows(b, chances, last)?;
        let of_blank = b.slice_axis(chances, 1, blank, 1)?;
        let labelled = b.compute(maximum(
            log_add_exp(old.labelled, inherited) + of_last,
            NEVER,
        ))?;
        let blank = b.compute(maximum(old.total + of_blank, NEVER))?;

        let total = b.compute(log_add_exp(blank, labelled))?;
        Ok(Beams {
            total,
            blank,
            labelled,
            ..old
        })
    }

    fn children(
        &self,
        b: &mut Builder,
        old: Beams,
        parents: Value,
        chances: Value,
        count: Value,
    ) -> Result<Value> {
        let labels = b.iota(count)?;
        let chances = b.gather(chances, labels, 1)?;
        let chances = b.expand_dims(chances, 1)?;
        let columns = old.values().into_iter().map(|x| b.expand_dims(x, 2));
        let columns = Beams::from_values(&columns.collect::<Result<Values>>()?);
        let totals = b.compute(maximum(columns.ready_for(labels) + chances, NEVER))?;

        // Each beam that has a parent marks its own place among the children.
        let samples = b.positions(parents, 0)?;
        let samples = b.expand_dims(samples, 1)?;
        let has_parent = less(parents, self.width);
        let places = (samples * self.width + parents) * count + old.last;
        let places = b.compute(select(&has_parent, places, 0))?;
        let ids = Ids {
            ids: b.reshape(places, &[-1])?,
            count: b.element_count(totals)?,
        };

        let marks = b.compute(cast(has_parent, DType::I32))?;
        let marks = b.reshape(marks, &[-1])?;
        let marks = ids.sums(b, marks)?;
        let marks = b.reshape_to(marks, &b.dims(totals)?)?;
        b.compute(select(greater(marks, 0), NEVER, totals))
    }

    /// The best totals, and who has them.
    ///
    /// That is nearly the best of all beams and children. But TensorFlow offers the children one by one, and a beam
    /// that has lost its place by the time that its parent would offer it again offers no children itself.
    fn hold(&self, b: &mut Builder, contest: &Contest) -> Result<[Value; 2]> {
        let width = b.int(self.width.into());
        let places = b.iota(width)?;
        let labels = b.positions(contest.children, 2)?;
        let label_count = b.size_on(contest.children, 2)?;
        let rivals = self.earlier_rivals(b, contest, labels)?;
        let deciding = b.compute(maximum(self.width - 1 - rivals, 0))?;

        // The old beams are in order, and no child is likelier than its parent was.
        let goes_on = |b: &mut Builder, state: &[Value]| {
            let worst = b.slice_axis(state[1], 1, self.width - 1, 1)?;
            let hopes =
                b.compute(greater_equal(places, state[0]) & greater(contest.old.total, worst))?;
            b.reduce(Op::ReduceAny { keep_dims: false }, hopes, &[0, 1])
        };
        let offer = |b: &mut Builder, state: &[Value]| {
            let (turn, best, winners, is_out) = (state[0], state[1], state[2], state[3]);
            let is_silent = b.slice_axis(is_out, 1, turn, 1)?;
            let children = b.gather(contest.children, turn, 1)?;
            let children = b.select(is_silent, NEVER, children)?;

            let bar = gather_in_rows(b, best, deciding)?;
            let has_lost = greater_equal(rivals, self.width) | greater(bar, contest.totals);
            let is_out =
                b.compute(is_out | (equal(contest.parents, turn) & !is_silent & has_lost))?;

            let numbers = b.compute(labels + (turn * label_count + width))?;
            let numbers = b.broadcast_to(numbers, &b.dims(children)?)?;
            let everyone = b.concat(&[winners, numbers], 1)?;
            let totals = b.concat(&[best, children], 1)?;
            let top = b.emit_all(Op::TopKV2, &[totals, width])?;

            let mut next: Values = smallvec![
                b.add(turn, 1)?,
                top[0],
                gather_in_rows(b, everyone, top[1])?,
                is_out
            ];
            same_shapes(b, &mut next, state)?;
            Ok(next)
        };

        let top = b.emit_all(Op::TopKV2, &[contest.totals, width])?;
        let shape = b.shape(contest.totals)?;
        let state = [b.int(0), top[0], top[1], b.zeros(DType::Bool, shape)?];
        let state = b.while_loop(&state, goes_on, offer)?;
        Ok([state[1], state[2]])
    }

    /// For each beam, how many better children its parent offers before it comes to the beam's own label.
    fn earlier_rivals(&self, b: &mut Builder, contest: &Contest, labels: Value) -> Result<Value> {
        let parents = b.minimum(contest.parents, self.width - 1)?;
        let siblings = gather_in_rows(b, contest.children, parents)?;
        let last = b.expand_dims(contest.old.last, 2)?;
        let totals = b.expand_dims(contest.totals, 2)?;
        let rivals = b.compute(cast(
            less(labels, last) & greater(siblings, totals),
            DType::I32,
        ))?;
        b.sum(rivals, &[2])
    }

    fn trace_back(
        &self,
        b: &mut Builder,
        [origins, gained]: [Value; 2],
        batch: Value,
    ) -> Result<Value> {
        let steps = b.list(ListOp::Length, &[origins])?;
        let sizes = [batch, b.int(self.paths.into())];
        let operands = [b.iota(sizes[1])?, b.vector(&sizes)?];
        let state = [
            b.emit(Op::BroadcastTo, &operands)?,
            b.new_list(DType::I32, steps, &sizes)?,
        ];

        let state = b.repeat(steps, &state, |b, done, state| {
            let step = b.compute(steps - 1 - done)?;
            let mut follow = |list: Value| {
                let record = b.list(ListOp::Get, &[list, step])?;
                gather_in_rows(b, record, state[0])
            };
            let (earlier, labels) = (follow(origins)?, follow(gained)?);
            Ok(smallvec![
                earlier,
                b.list(ListOp::Set, &[state[1], step, labels])?
            ])
        })?;

        let labels = b.list(ListOp::Stack, &state[1..])?;
        b.transpose(labels, &[1, 2, 0])
    }
}

/// After its last step a sample is certain to have blanks, which leave its beams as they are.
fn log_probabilities(b: &mut Builder, logits: Value, lengths: Value) -> Result<Value> {
    let steps = b.positions(logits, 0)?;
    let limit = b.size_on(logits, 0)?;
    let limit = b.add(limit, 1)?;
    let lengths = b.maximum(lengths, 0)?;
    let lengths = b.checked_index(lengths, limit)?;
    let is_within = less(b.align_left(steps, 3)?, b.expand_dims(lengths, 1)?);

    let classes = b.positions(logits, 2)?;
    let only_blank = select(equal(classes, b.size_on(logits, 2)? - 1), 0.0, NEVER);
    let logits = b.maximum(logits, NEVER)?;
    let chances = b.emit(Op::LogSoftmax, &[logits])?;
    b.compute(select(is_within, maximum(chances, NEVER), only_blank))
}

/// A polynomial in the labels would repeat for long, regular sequences. The remainder by a prime breaks that up.
fn extended_hash(hash: Value, label: &Formula) -> Formula {
    const ODD: i64 = 0x5851_F42D_4C95_7F2D;
    const PRIME: i64 = 2_147_483_647;
    let mixed = (hash + cast(label, DType::I64) + 1) * ODD;
    (floor_mod(&mixed, PRIME) * PRIME + mixed) * ODD
}

/// Shows the builder that the next loop values have the shapes of the present ones.
fn same_shapes(b: &mut Builder, next: &mut [Value], present: &[Value]) -> Result<()> {
    for (next, &present) in next.iter_mut().zip(present) {
        *next = b.reshape_to(*next, &b.dims(present)?)?;
    }
    Ok(())
}
