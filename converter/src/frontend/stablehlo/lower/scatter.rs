//! The general scatter. A window that does not lie wholly inside the operand is left out, as XLA does.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Dims, Op};

use super::combiner::Combiner;
use super::indexing::{Label, Numbers, Start, Windows, arrange};
use super::slices::{clamped, take_dims};
use super::{Family, one, other_axes};
use crate::build::Builder;
use crate::build::recipes::operands::as_rows;
use crate::build::recipes::scatter::{Combine, Scatter};
use crate::error::{Result, ensure};
use crate::ir::{Lambda, Value, Values};

pub(super) const LOWERINGS: Family = &[(&["scatter"], |node, b| {
    let numbers = Numbers {
        window: node.attr("update_window_dims")?,
        collapsed: node.attr("inserted_window_dims")?,
        indexed: node.attr("scatter_dims_to_operand_dims")?,
        operand_batching: node.attr_or("input_batching_dims", Vec::new())?,
        indices_batching: node.attr_or("scatter_indices_batching_dims", Vec::new())?,
        components: node.attr("index_vector_dim")?,
    };
    one(scatter(
        b,
        node.inputs()?,
        &numbers,
        node.attr("computation")?,
    ))
})];

pub(super) fn scatter(
    b: &mut Builder,
    [x, indices, updates]: [Value; 3],
    numbers: &Numbers,
    lambda: &Lambda,
) -> Result<Value> {
    let combiner = Combiner::new(b, lambda, &[x, updates], 1)?;
    let dims = b.dims(x)?;
    let mut windows = Windows::new(b, numbers, dims.len(), indices)?;
    ensure!(
        windows.labels.len() == b.rank(updates)?,
        "the updates do not fit the indices"
    );
    if b.ty(x)?.element_count() == Dim::Known(0) || b.ty(updates)?.element_count() == Dim::Known(0)
    {
        return Ok(x);
    }

    let mut sizes: Dims = smallvec![Dim::Known(1); dims.len()];
    for (label, dim) in windows.labels.iter().zip(b.dims(updates)?) {
        if let Label::Window(axis) = *label {
            sizes[axis] = dim;
        }
    }

    // As scalars, the starts of a single window show whether they follow a loop's counter.
    let is_single = Dim::product(&windows.batch) == Dim::Known(1);
    if is_single {
        for start in &mut windows.starts {
            start.at = b.traced_element(start.at, 0)?;
        }
    }

    // A window is inside if clamping leaves it where it is.
    let mut is_inside = b.scalar(DType::Bool, 1)?;
    for start in windows.starts.iter_mut().filter(|start| start.is_given) {
        let given = start.at;
        start.at = clamped(b, given, dims[start.axis], sizes[start.axis])?;
        let stays = b.equal(start.at, given)?;
        is_inside = b.and(is_inside, stays)?;
    }

    let writes = Writes {
        windows,
        sizes,
        is_inside,
        updates,
        combiner,
    };
    if is_single {
        writes.one_window(b, x)
    } else {
        writes.by_rows(b, x)
    }
}

struct Writes {
    /// Their starts are clamped.
    windows: Windows,
    sizes: Dims,
    /// For each position of the batch.
    is_inside: Value,
    updates: Value,
    combiner: Combiner,
}

impl Writes {
    /// A single window is updated in place.
    fn one_window(self, b: &mut Builder, x: Value) -> Result<Value> {
        let mut starts = vec![b.int(0); self.sizes.len()];
        for start in &self.windows.starts {
            starts[start.axis] = start.at;
        }

        let old = take_dims(b, x, &starts, &self.sizes)?;
        let update = b.reshape_to(self.updates, &self.sizes)?;
        let new = self.combiner.apply(b, &[old, update])?[0];

        let new = b.select(self.is_inside, new, old)?;
        let start = b.vector(&starts)?;
        b.emit(Op::DynamicUpdateSlice, &[x, new, start])
    }

    /// Merges the axes that the windows do not take whole into one, and updates rows of that.
    fn by_rows(mut self, b: &mut Builder, x: Value) -> Result<Value> {
        let dims = b.dims(x)?;
        for axis in other_axes(dims.len(), &self.windows.started_axes()) {
            if self.sizes[axis] != dims[axis] {
                let at = b.int(0);
                self.windows.starts.push(Start {
                    axis,
                    at,
                    is_given: false,
                });
            }
        }
        self.windows.starts.sort_by_key(|start| start.axis);
        let started = self.windows.started_axes();
        let order = [&started[..], &other_axes(dims.len(), &started)].concat();

        let arranged = b.transpose(x, &order)?;
        let mut rows = as_rows(b, arranged, started.len())?;
        let count = b.size_on(rows, 0)?;

        // What is left out goes to a spare row.
        let mut ids = self.windows.places(b, &dims, &self.sizes)?;
        let has_spare_row = b.splat_value(self.is_inside) != Some(1.0);
        if has_spare_row {
            let is_inside = b.align_left(self.is_inside, b.rank(ids)?)?;
            ids = b.select(is_inside, ids, count)?;
            rows = b.pad_axis(rows, 0, 1)?;
        }
        let ids = b.reshape(ids, &[-1])?;

        let mut labels: Vec<Label> = (0..self.windows.batch.len()).map(Label::Batch).collect();
        labels.extend(order.iter().copied().map(Label::Window));
        let updates = arrange(b, self.updates, &self.windows.labels, &labels)?;
        let updates = b.reshape_to(updates, &[&b.dims(ids)?[..], &b.dims(rows)?[1..]].concat())?;

        rows = self.update_rows(b, rows, ids, updates)?;
        if has_spare_row {
            rows = b.slice_axis(rows, 0, 0, count)?;
        }
        let arranged = b.reshape_to(rows, &b.dims(arranged)?)?;
        let mut inverse: Vec<usize> = (0..order.len()).collect();
        inverse.sort_by_key(|&position| order[position]);
        b.transpose(arranged, &inverse)
    }

    fn update_rows(
        &self,
        b: &mut Builder,
        rows: Value,
        ids: Value,
        updates: Value,
    ) -> Result<Value> {
        let combine = match self.combiner.as_builtin() {
            _ if self.combiner.gives_last_argument() => Combine::Replace,
            Some(Op::ADD) => Combine::Add,
            Some(Op::SUB) => Combine::Subtract,
            Some(Op::Maximum) => Combine::Maximum,
            Some(Op::Minimum) => Combine::Minimum,
            _ => return self.update_in_turn(b, rows, ids, updates),
        };
        Scatter::of_rows(rows, ids, updates).apply(b, combine)
    }

    /// For a function that no builtin scatters with.
    fn update_in_turn(
        &self,
        b: &mut Builder,
        rows: Value,
        ids: Value,
        updates: Value,
    ) -> Result<Value> {
        let count = b.size_on(ids, 0)?;
        let step = |b: &mut Builder, state: &[Value]| -> Result<Values> {
            let (turn, rows) = (state[0], state[1]);
            let id = b.gather(ids, turn, 0)?;
            let pair = [b.gather(rows, id, 0)?, b.gather(updates, turn, 0)?];
            let row = self.combiner.apply(b, &pair)?[0];
            let row = b.expand_dims(row, 0)?;
            Ok(smallvec![b.add(turn, 1)?, b.update_rows(rows, id, row)?])
        };

        let inits = [b.int(0), rows];
        Ok(b.while_loop(&inits, |b, state| b.less(state[0], count), step)?[1])
    }
}
