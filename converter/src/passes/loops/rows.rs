//! Makes a list of a plain tensor that a loop writes and reads only a few rows at a time, as JAX and decoders do.
//!
//! ```text
//! while (...) { t = dynamic_update_slice(t, y, [0, i, 0]) }      l = list.from_tensor(transpose(t))
//!                                                                while (...) { l = list.set(l, i, y) }
//!                                                                t = transpose(list.stack(l))
//! ```
//!
//! The passes on lists then spare the loop its copy of the whole tensor in each iteration.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use tflconv_schema::shape::axis_index;
use tflconv_schema::{DType, Dim, Op};

use super::levels::{is_worth_logging, typical_bytes};
use super::loops_in;
use crate::analysis::loops::Analysis;
use crate::analysis::threads::{Access, Thread, Users};
use crate::build::formula::clamp;
use crate::build::recipes::operands::{as_rows, narrow_indices};
use crate::build::{Builder, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, ListOp, OpData, Type, Value};

/// A loop that reads takes at most so many rows at once, or its log would be too long to search.
const MAX_WINDOW: i64 = 16;

/// A loop value that is to be a list.
struct Rows {
    slot: usize,
    init: Value,
    /// The axes on which each access takes a part. Together they number the rows.
    axes: Vec<usize>,
    /// The loop's counter in its body, and the bound on that.
    counter: Option<[Value; 2]>,
}

pub(crate) fn find_lists(func: &mut Function) -> Result<()> {
    let users = Users::of(func);
    let mut taken = FxHashSet::default();
    let mut by_loop = FxHashMap::<_, Vec<_>>::default();
    let mut by_access = FxHashMap::default();

    for analysis in loops_in(func) {
        for slot in analysis.slots() {
            if !taken.contains(&analysis.inits[slot])
                && let Some(thread) = analysis.thread(slot, &users, access)
                && let Some(rows) = Rows::of(&analysis, slot, &thread)
            {
                let rows = Rc::new(rows);
                taken.extend(thread.versions);
                by_access.extend(thread.ops.into_iter().map(|op| (op, rows.clone())));
                by_loop.entry(analysis.op).or_default().push(rows);
            }
        }
    }
    if by_loop.is_empty() {
        return Ok(());
    }

    *func = rebuild(func, |r, b, id| {
        if let Some(all) = by_loop.get(&id)
            && let Some(analysis) = Analysis::of(r.old, id)
        {
            carry_lists(r, b, &analysis, all)
        } else if let Some(rows) = by_access.get(&id) {
            let op = &r.old[id];
            let result = rows.access(r, b, op)?;
            r.define(&op.results, &[result]);
            Ok(())
        } else {
            r.copy(b, id)
        }
    })?;
    Ok(())
}

fn access(op: &OpData) -> Option<Access> {
    match op.kind.as_tfl()? {
        Op::DynamicUpdateSlice => Some(Access::Updates),
        Op::Slice | Op::Gather { batch_dims: 0, .. } | Op::GatherNd | Op::Shape { .. } => {
            Some(Access::Reads)
        }
        _ => None,
    }
}

/// What an access takes: all of most axes, and one position on the others. On a single axis it may take several.
struct Window {
    axes: Vec<usize>,
    rows: i64,
}

impl Window {
    fn of(func: &Function, op: &OpData) -> Option<Self> {
        let dims = |value: Value| func[value].ty.tensor()?.shape.as_deref();
        let whole = dims(op.operands[0])?;
        let part = match op.kind.as_tfl()? {
            Op::DynamicUpdateSlice => dims(op.operands[1])?,
            Op::Slice => dims(op.results[0])?,
            Op::Gather { axis, .. } => {
                let indices = dims(op.operands[1])?;
                let rows = Dim::product(indices).known()?;
                let axes = vec![axis_index(*axis, whole.len()).ok()?];
                return if rows == 1 || indices.len() == 1 {
                    Some(Self { axes, rows })
                } else {
                    None
                };
            }
            Op::GatherNd => {
                let (depth, points) = dims(op.operands[1])?.split_last()?;
                let axes = (0..depth.known()? as usize).collect();
                return if Dim::product(points) == Dim::Known(1) {
                    Some(Self { axes, rows: 1 })
                } else {
                    None
                };
            }
            _ => return None,
        };

        let axes: Vec<usize> = (0..whole.len())
            .filter(|&axis| part[axis] != whole[axis])
            .collect();
        let sizes: Vec<Dim> = axes.iter().map(|&axis| part[axis]).collect();
        let rows = Dim::product(&sizes).known()?;
        if rows == 1 || axes.len() == 1 {
            Some(Self { axes, rows })
        } else {
            None
        }
    }
}

impl Rows {
    fn of(analysis: &Analysis, slot: usize, thread: &Thread) -> Option<Self> {
        let func = analysis.func;
        let init = analysis.inits[slot];
        let Type::Tensor(ty) = &func[init].ty else {
            return None;
        };
        let dims = ty.shape.as_ref()?;
        let keeps_type = thread
            .versions
            .iter()
            .all(|&version| func[version].ty == func[init].ty);

        let ops = thread.ops.iter().map(|&op| &func[op]);
        let accesses: Vec<&OpData> = ops
            .filter(|op| !matches!(op.kind.as_tfl(), Some(Op::Shape { .. })))
            .collect();
        let windows: Vec<Window> = accesses
            .iter()
            .map(|op| Window::of(func, op))
            .collect::<Option<_>>()?;
        let axes = windows.first()?.axes.clone();

        let reads = accesses.iter().any(|op| access(op) == Some(Access::Reads));
        let most_rows = if reads { MAX_WINDOW } else { i64::MAX };
        let are_alike = windows
            .iter()
            .all(|window| window.axes == axes && (1..=most_rows).contains(&window.rows));
        if !keeps_type || !are_alike || axes.is_empty() || ty.dtype == DType::String {
            return None;
        }

        let rows = Self {
            slot,
            init,
            axes,
            counter: analysis
                .counter()
                .zip(analysis.bound())
                .map(|(slot, bound)| [analysis.body.args[slot], bound.limit]),
        };
        let (indexed, row) = rows.partition(dims);
        let trips = if thread.inner_loops.is_empty() {
            analysis.most_trips()
        } else {
            None
        };
        if is_worth_logging(
            Dim::product(&indexed).known(),
            typical_bytes(ty.dtype, &row),
            trips,
        ) {
            Some(rows)
        } else {
            None
        }
    }

    /// The entries of `all` for the indexed axes, and those for the axes of a row.
    fn partition<T: Copy>(&self, all: &[T]) -> (Vec<T>, Vec<T>) {
        let (indexed, others): (Vec<usize>, Vec<usize>) =
            (0..all.len()).partition(|axis| self.axes.contains(axis));
        let pick = |axes: Vec<usize>| axes.into_iter().map(|axis| all[axis]).collect();
        (pick(indexed), pick(others))
    }

    /// The order of the axes that has the indexed ones first.
    fn order(&self, rank: usize) -> Vec<usize> {
        let (indexed, others) = self.partition(&Vec::from_iter(0..rank));
        [indexed, others].concat()
    }

    fn to_list(&self, b: &mut Builder, x: Value) -> Result<Value> {
        let x = b.transpose(x, &self.order(b.rank(x)?))?;
        let rows = as_rows(b, x, self.axes.len())?;
        b.list(ListOp::FromTensor, &[rows])
    }

    fn to_tensor(&self, b: &mut Builder, list: Value, dims: &[Dim]) -> Result<Value> {
        let (indexed, row) = self.partition(dims);
        let rows = b.list(ListOp::Stack, &[list])?;
        let x = b.reshape_to(rows, &[indexed, row].concat())?;

        let mut back = vec![0; dims.len()];
        for (position, axis) in self.order(dims.len()).into_iter().enumerate() {
            back[axis] = position;
        }
        b.transpose(x, &back)
    }

    /// Does to the list what `op` does to the tensor.
    fn access(&self, r: &Rebuilder, b: &mut Builder, op: &OpData) -> Result<Value> {
        let builtin = op.kind.as_tfl().expect("only builtins access it");
        let mut operands = r.values(b, &op.operands);
        let list = std::mem::replace(&mut operands[0], r.value(b, self.init));
        let dims = b.dims(operands[0])?;
        if let Op::Shape { .. } = builtin {
            return b.emit(builtin.clone(), &operands);
        }

        let is_write = *builtin == Op::DynamicUpdateSlice;
        let start = narrow_indices(b, operands[if is_write { 2 } else { 1 }])?;
        let count = Window::of(r.old, op).expect("the access has a window").rows;
        if count > 1 {
            return self.access_several(b, builtin, [list, start, operands[1]], count);
        }
        let mut index = b.int(0);
        for (position, &axis) in self.axes.iter().enumerate() {
            let has_all_axes = is_write || *builtin == Op::Slice;
            let at = b.traced_element(start, if has_all_axes { axis } else { position })?;
            let size = b.size(dims[axis])?;
            let at = if b.is_checked(at, size) || self.is_counter_below(r, b, at, size) {
                at
            } else if is_write {
                b.compute(clamp(at, 0, size - 1))?
            } else {
                b.checked_index(at, size)?
            };
            index = if position == 0 {
                at
            } else {
                b.compute(index * size + at)?
            };
        }

        let (_, row) = self.partition(&dims);
        if is_write {
            let row = b.reshape_to(operands[1], &row)?;
            return b.list(ListOp::Set, &[list, index, row]);
        }

        // The result has the sizes of the row, and axes of size 1 among them.
        let result = r.old[op.results[0]]
            .ty
            .tensor()
            .and_then(|ty| ty.shape.clone())
            .unwrap_or_default();
        let mut open = row.iter().filter(|dim| dim.known().is_none());
        let result: Vec<Dim> = result
            .into_iter()
            .map(|dim| {
                if dim.known().is_some() {
                    dim
                } else {
                    *open.next().unwrap_or(&Dim::Known(-1))
                }
            })
            .collect();
        let element = b.list(ListOp::Get, &[list, index])?;
        b.reshape_to(element, &result)
    }

    /// As [`Rows::access`], for `count` rows on the only axis. `update` counts only for a write.
    fn access_several(
        &self,
        b: &mut Builder,
        op: &Op,
        [list, start, update]: [Value; 3],
        count: i64,
    ) -> Result<Value> {
        let axis = self.axes[0];
        let mut indices = start;
        if !matches!(op, Op::Gather { .. }) {
            let first = b.traced_element(start, axis)?;
            if *op == Op::DynamicUpdateSlice {
                let length = b.list(ListOp::Length, &[list])?;
                let first = b.compute(clamp(first, 0, length - count))?;
                let rows = b.move_axis(update, axis, 0)?;
                return b.list(ListOp::SetRows, &[list, first, rows]);
            }
            let offsets = b.ints(&Vec::from_iter(0..count));
            indices = b.add(first, offsets)?;
        }

        let rows = b.list(ListOp::Gather, &[list, indices])?;
        b.move_axis(rows, 0, axis)
    }

    /// Whether `at` is the loop's counter, and stays below `size`. Left as it is, it lets `collect` see the order.
    fn is_counter_below(&self, r: &Rebuilder, b: &mut Builder, at: Value, size: Value) -> bool {
        let Some([counter, bound]) = self.counter else {
            return false;
        };
        let bound = r.value(b, bound);
        let fits = match (b.splat_value(bound), b.splat_value(size)) {
            (Some(bound), Some(size)) => bound <= size,
            _ => bound == size,
        };
        fits && r.values(b, &[counter])[..] == [at]
    }
}

fn carry_lists(
    r: &mut Rebuilder,
    b: &mut Builder,
    analysis: &Analysis,
    all: &[Rc<Rows>],
) -> Result<()> {
    let tensors = r.values(b, analysis.inits);
    let mut inits = tensors.clone();
    for rows in all {
        inits[rows.slot] = rows.to_list(b, tensors[rows.slot])?;
    }

    let mut results = analysis.with_body(r, b, &inits, |r, b, arguments| {
        r.replay(b, analysis.body_region, arguments)
    })?;
    for rows in all {
        results[rows.slot] = rows.to_tensor(b, results[rows.slot], &b.dims(tensors[rows.slot])?)?;
    }
    r.define(analysis.results, &results);
    Ok(())
}
