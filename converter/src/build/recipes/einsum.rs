//! Einsum, as transposes and reshapes around matrix products.

use tflconv_schema::{Dim, Dims};

use super::diagonals::diagonal;
use crate::build::Builder;
use crate::error::{Result, bail, ensure};
use crate::ir::Value;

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

/// The equation is in NumPy's notation, with its output spelled out. Operands are multiplied from the left.
pub(crate) fn einsum(b: &mut Builder, equation: &str, operands: &[Value]) -> Result<Value> {
    let equation = equation.replace(' ', "");
    let Some((inputs, output)) = equation.split_once("->") else {
        bail!("{equation:?} has no output")
    };
    ensure!(
        inputs.split(',').count() == operands.len(),
        "{equation:?} does not fit the inputs"
    );

    let mut terms = Vec::new();
    for (text, &value) in inputs.split(',').zip(operands) {
        terms.push(Term::new(b, text, value)?.without_repeats(b)?);
    }
    let ellipsis_rank = terms.iter().map(Term::ellipsis_rank).max().unwrap_or(0);
    let output = parse(output, ellipsis_rank);

    let mut product = terms.remove(0);
    for (index, term) in terms.iter().enumerate() {
        // A label is summed over as soon as neither the output nor a later term has it.
        let mut needed = output.clone();
        for label in terms[index + 1..].iter().flat_map(|later| &later.labels) {
            if !needed.contains(label) {
                needed.push(*label);
            }
        }

        let x = product.summed(b, &[&needed, &term.labels])?;
        let y = term.summed(b, &[&needed, &product.labels])?;
        product = contract(b, x, y, &needed)?;
    }
    product.summed(b, &[&output])?.arranged(b, &output)
}

fn parse(text: &str, ellipsis_rank: usize) -> Vec<Label> {
    let Some((before, after)) = text.split_once("...") else {
        return text.chars().map(Label::Named).collect();
    };

    let mut labels: Vec<Label> = before.chars().map(Label::Named).collect();
    labels.extend((-(ellipsis_rank as isize)..0).map(Label::Broadcast));
    labels.extend(after.chars().map(Label::Named));
    labels
}

/// A term as an operand of a matrix product.
struct Matrices {
    value: Value,
    /// Whether the axis that is summed over comes before the one that stays.
    has_inner_first: bool,
}

impl Term {
    fn new(b: &Builder, text: &str, value: Value) -> Result<Self> {
        let rank = b.rank(value)?;
        let named = parse(text, 0).len();
        let labels = parse(text, rank.saturating_sub(named));
        ensure!(
            labels.len() == rank,
            "{text:?} does not fit {}",
            b[value].ty
        );
        Ok(Self { value, labels })
    }

    fn ellipsis_rank(&self) -> usize {
        self.labels
            .iter()
            .filter(|label| matches!(label, Label::Broadcast(_)))
            .count()
    }

    fn axis(&self, label: Label) -> Option<usize> {
        self.labels.iter().position(|&own| own == label)
    }

    fn has(&self, label: &Label) -> bool {
        self.labels.contains(label)
    }

    /// The dimension for each label, or 1 for a label that the term lacks.
    fn dims(&self, b: &Builder, labels: &[Label]) -> Result<Dims> {
        let dims = b.dims(self.value)?;
        let dim = |&label| match self.axis(label) {
            Some(axis) => dims[axis],
            None => Dim::Known(1),
        };
        Ok(labels.iter().map(dim).collect())
    }

    /// The tensor with its axes in the order of `labels`.
    fn arranged(&self, b: &mut Builder, labels: &[Label]) -> Result<Value> {
        let order: Option<Vec<usize>> = labels.iter().map(|&label| self.axis(label)).collect();
        let Some(order) = order else {
            bail!("the output has a label that no input has")
        };
        b.transpose(self.value, &order)
    }

    /// The first two axes that have the same label.
    fn find_repeat(&self) -> Option<[usize; 2]> {
        for (axis, &label) in self.labels.iter().enumerate() {
            let first = self.axis(label)?;
            if first != axis {
                return Some([first, axis]);
            }
        }
        None
    }

    /// Takes the diagonal wherever a label is repeated.
    fn without_repeats(mut self, b: &mut Builder) -> Result<Self> {
        while let Some([first, second]) = self.find_repeat() {
            let last = self.labels.len() - 1;
            let moved = b.move_axis(self.value, second, last)?;
            let moved = b.move_axis(moved, first, last)?;
            self.value = diagonal(b, moved, 0)?;

            let label = self.labels.remove(second);
            self.labels.remove(first);
            self.labels.push(label);
        }
        Ok(self)
    }

    /// Sums over the labels that none of `needed` has.
    fn summed(&self, b: &mut Builder, needed: &[&[Label]]) -> Result<Self> {
        let mut labels = Vec::new();
        let mut summed_axes = Vec::new();
        for (axis, label) in (0..).zip(&self.labels) {
            if needed.iter().any(|labels| labels.contains(label)) {
                labels.push(*label);
            } else {
                summed_axes.push(axis);
            }
        }

        let value = b.sum(self.value, &summed_axes)?;
        Ok(Self { value, labels })
    }

    /// Matrices with an axis for each of `batch` before them. `inner` is summed over, and `outer` stays.
    fn as_matrices(
        &self,
        b: &mut Builder,
        batch: &[Label],
        outer: &[Label],
        inner: &[Label],
    ) -> Result<Matrices> {
        // The product transposes for free, so the last axis stays where it is.
        let has_inner_first = self.labels.last().is_some_and(|last| outer.contains(last));
        let [rows, columns] = if has_inner_first {
            [inner, outer]
        } else {
            [outer, inner]
        };

        let mut order = [batch, rows, columns].concat();
        order.retain(|label| self.has(label));
        let arranged = self.arranged(b, &order)?;

        let mut groups = Vec::new();
        for labels in batch.chunks(1).chain([rows, columns]) {
            groups.push(self.dims(b, labels)?);
        }
        let value = b.reshape_groups(arranged, groups)?;
        Ok(Matrices {
            value,
            has_inner_first,
        })
    }
}

fn those(labels: &[Label], is_wanted: impl Fn(&Label) -> bool) -> Vec<Label> {
    labels.iter().copied().filter(is_wanted).collect()
}

/// The product of two terms, summed over the labels that `output` lacks, which both must have.
fn contract(b: &mut Builder, mut x: Term, mut y: Term, output: &[Label]) -> Result<Term> {
    // Weights belong on the right. Otherwise that place goes to the owner of the last axis of the result.
    let priority = |term: &Term| {
        let is_weight = b.constant(term.value).is_some();
        let has_last_axis = output.last().is_some_and(|last| term.has(last));
        (is_weight, has_last_axis)
    };
    if priority(&x) > priority(&y) {
        std::mem::swap(&mut x, &mut y);
    }

    let batch = those(output, |label| x.has(label) && y.has(label));
    let rows = those(output, |label| x.has(label) && !y.has(label));
    let columns = those(output, |label| y.has(label) && !x.has(label));
    let inner = those(&x.labels, |label| !output.contains(label));

    // Against a single matrix, the rows need not be merged into one axis.
    let (left_batch, left_rows) = if batch.is_empty() {
        rows.split_at(rows.len().saturating_sub(1))
    } else {
        (&batch[..], &rows[..])
    };
    let left = x.as_matrices(b, left_batch, left_rows, &inner)?;
    let right = y.as_matrices(b, &batch, &columns, &inner)?;
    let product = b.mat_mul(
        left.value,
        right.value,
        [left.has_inner_first, !right.has_inner_first],
    )?;

    let mut dims = b.dims(product)?;
    dims.truncate(batch.len());
    dims.extend(x.dims(b, &rows)?);
    dims.extend(y.dims(b, &columns)?);
    Ok(Term {
        value: b.reshape_to(product, &dims)?,
        labels: [batch, rows, columns].concat(),
    })
}
