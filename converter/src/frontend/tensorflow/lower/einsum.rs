//! Einsum, as transposes and reshapes around one matrix product.

use tflconv_schema::{Dim, Dims};

use super::{Node, one};
use crate::build::Builder;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    /// An axis of the ellipsis, by its position from the end, which is negative.
    Broadcast(isize),
    Named(char),
}

/// A tensor with a label for each axis.
struct Term {
    value: Value,
    labels: Vec<Label>,
}

pub(super) fn einsum(node: &Node, b: &mut Builder) -> Result<Values> {
    let equation = node.attr::<&str>("equation")?.replace(' ', "");
    let Some((inputs, output)) = equation.split_once("->") else {
        bail!("{equation:?} has no output")
    };
    ensure!(
        inputs.split(',').count() == node.operands.len(),
        "{equation:?} does not fit the inputs"
    );
    let mut terms = Vec::new();
    for (text, &value) in inputs.split(',').zip(node.operands) {
        let rank = b.rank(value)?;
        let labels = parse(text, rank.saturating_sub(parse(text, 0).len()));
        ensure!(
            labels.len() == rank,
            "{text:?} does not fit {}",
            b[value].ty
        );
        terms.push(Term { value, labels }.without_repeats(b)?);
    }
    let spread = |term: &Term| {
        term.labels
            .iter()
            .filter(|label| matches!(label, Label::Broadcast(_)))
            .count()
    };
    let output = parse(output, terms.iter().map(spread).max().unwrap_or(0));
    let result = match &terms[..] {
        [only] => only.summed(b, &[&output])?,
        [left, right] => {
            let x = left.summed(b, &[&output, &right.labels])?;
            let y = right.summed(b, &[&output, &left.labels])?;
            contract(b, x, y, &output)?
        }
        _ => bail!("it needs 1 or 2 inputs"),
    };
    one(result.arranged(b, &output))
}

fn parse(text: &str, ellipsis_rank: usize) -> Vec<Label> {
    let (before, ellipsis, after) = match text.split_once("...") {
        Some((before, after)) => (before, -(ellipsis_rank as isize)..0, after),
        None => (text, 0..0, ""),
    };
    let before = before.chars().map(Label::Named);
    let after = after.chars().map(Label::Named);
    before
        .chain(ellipsis.map(Label::Broadcast))
        .chain(after)
        .collect()
}

impl Term {
    fn axis(&self, label: Label) -> Option<usize> {
        self.labels.iter().position(|&own| own == label)
    }

    fn those(&self, is_wanted: impl Fn(&Label) -> bool) -> Vec<Label> {
        self.labels.iter().copied().filter(is_wanted).collect()
    }

    /// The dimension for each label, or 1 for a label that the term lacks.
    fn dims(&self, b: &Builder, labels: &[Label]) -> Result<Dims> {
        let dims = b.dims(self.value)?;
        Ok(labels
            .iter()
            .map(|&label| self.axis(label).map_or(Dim::Known(1), |axis| dims[axis]))
            .collect())
    }

    /// The tensor with its axes in the order of `labels`.
    fn arranged(&self, b: &mut Builder, labels: &[Label]) -> Result<Value> {
        match labels
            .iter()
            .map(|&label| self.axis(label))
            .collect::<Option<Vec<_>>>()
        {
            Some(order) => b.transpose(self.value, &order),
            None => bail!("the output has a label that no input has"),
        }
    }

    /// Takes the diagonal wherever a label is repeated.
    fn without_repeats(mut self, b: &mut Builder) -> Result<Self> {
        while let Some(second) =
            (0..self.labels.len()).find(|&axis| self.axis(self.labels[axis]) != Some(axis))
        {
            let label = self.labels[second];
            let first = self.axis(label).expect("the label is there");
            let last = self.labels.len() - 1;
            let moved = b.move_axis(self.value, second, last)?;
            let moved = b.move_axis(moved, first, last)?;
            self.value = super::matrices::diagonal(b, moved, 0)?;
            self.labels.remove(second);
            self.labels.remove(first);
            self.labels.push(label);
        }
        Ok(self)
    }

    /// Sums over the labels that none of `needed` has.
    fn summed(&self, b: &mut Builder, needed: &[&[Label]]) -> Result<Self> {
        let is_needed = |label: &Label| needed.iter().any(|labels| labels.contains(label));
        let axes: Vec<i64> = (0..)
            .zip(&self.labels)
            .filter(|(_, l)| !is_needed(l))
            .map(|(axis, _)| axis)
            .collect();
        Ok(Self {
            value: b.sum(self.value, &axes)?,
            labels: self.those(is_needed),
        })
    }

    /// Matrices with an axis for each of `batch` before them, and whether `inner` comes before `outer` in them.
    fn as_matrices(
        &self,
        b: &mut Builder,
        [batch, outer, inner]: [&[Label]; 3],
    ) -> Result<(Value, bool)> {
        let is_flipped = self.labels.last().is_some_and(|last| outer.contains(last));
        let [rows, columns] = if is_flipped {
            [inner, outer]
        } else {
            [outer, inner]
        };
        let mut order = [batch, rows, columns].concat();
        order.retain(|label| self.labels.contains(label));
        let arranged = self.arranged(b, &order)?;
        let groups = batch
            .chunks(1)
            .chain([rows, columns])
            .map(|labels| self.dims(b, labels));
        let groups = groups.collect::<Result<Vec<_>>>()?;
        Ok((b.reshape_groups(arranged, groups)?, is_flipped))
    }
}

fn contract(b: &mut Builder, mut x: Term, mut y: Term, output: &[Label]) -> Result<Term> {
    // Weights belong on the right. Otherwise that place goes to the owner of the last axis of the result.
    let priority = |term: &Term| {
        (
            b.constant(term.value).is_some(),
            output.last().map(|l| term.labels.contains(l)),
        )
    };
    if priority(&x) > priority(&y) {
        std::mem::swap(&mut x, &mut y);
    }
    let in_output = |is_wanted: &dyn Fn(bool, bool) -> bool| -> Vec<Label> {
        let is_wanted =
            |label: &Label| is_wanted(x.labels.contains(label), y.labels.contains(label));
        output.iter().copied().filter(is_wanted).collect()
    };
    let batch = in_output(&|x, y| x && y);
    let rows = in_output(&|x, y| x && !y);
    let columns = in_output(&|x, y| y && !x);
    let inner = x.those(|label| !output.contains(label));
    // Against a single matrix, the rows need not be merged into one axis.
    let (left_batch, left_rows) = if batch.is_empty() {
        rows.split_at(rows.len().saturating_sub(1))
    } else {
        (&batch[..], &rows[..])
    };
    let (left, adj_x) = x.as_matrices(b, [left_batch, left_rows, &inner])?;
    let (right, is_plain) = y.as_matrices(b, [&batch, &columns, &inner])?;
    let product = b.mat_mul(left, right, [adj_x, !is_plain])?;
    let dims = [
        &b.dims(product)?[..batch.len()],
        &x.dims(b, &rows)?,
        &y.dims(b, &columns)?,
    ]
    .concat();
    Ok(Term {
        value: b.reshape_to(product, &dims)?,
        labels: [batch, rows, columns].concat(),
    })
}
