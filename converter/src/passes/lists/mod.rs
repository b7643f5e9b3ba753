//! Turns tensor lists into tensors.
//!
//! A list whose elements are alike is one tensor with a row for each. Any other list is two matrices with a
//! row for each element: its flattened values, and its shape (see `ragged`). `forms` decides which it is.
//! Writing, pushing and resizing treat all those tensors alike.

mod forms;
mod ragged;

#[cfg(test)]
mod tests;

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use crate::build::recipes::scatter::{Combine, Scatter};
use crate::build::{Builder, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, Kind, ListOp, Module, OpId, Value, Values};
use forms::{Form, Forms};

pub(crate) fn lower_lists(module: &mut Module) -> Result<()> {
    for func in module.functions.values_mut().filter(|func| has_lists(func)) {
        forms::sink_new_lists(func);
        let forms = Forms::of(func);
        *func = rebuild(func, |r, b, id| match r.old[id].kind {
            Kind::List(op) => {
                lower(r, b, id, op, &forms).map_err(|error| error.within(&r.old[id].origin))
            }
            Kind::While if forms.has_ragged() => {
                prepare_reads(r, b, id, &forms)?;
                r.copy(b, id)
            }
            _ => r.copy(b, id),
        })?;
    }
    Ok(())
}

fn has_lists(func: &Function) -> bool {
    func.ops_in(func.body)
        .into_iter()
        .any(|op| matches!(func[op].kind, Kind::List(_)))
}

/// Each read of a ragged list looks at the shapes of all elements. Done once before a loop, that is shared by all.
fn prepare_reads(r: &Rebuilder, b: &mut Builder, id: OpId, forms: &Forms) -> Result<()> {
    for list in r.old.captures(id) {
        if forms.of_list(list) != Form::Dense {
            let headers = r.values(b, &[list])[1];
            ragged::largest(b, headers)?;
        }
    }
    Ok(())
}

fn lower(r: &mut Rebuilder, b: &mut Builder, id: OpId, op: ListOp, forms: &Forms) -> Result<()> {
    let old = &r.old[id];
    let makes_list = r.old[old.results[0]].ty.list().is_some();
    let form = forms.of_list(if makes_list {
        old.results[0]
    } else {
        old.operands[0]
    });

    // For a list, these are all its tensors.
    let first = r.values(b, &old.operands[..1]);
    let rest = r.values(b, &old.operands[1..]);

    let results = match op {
        ListOp::New(dtype) => {
            let element = match (rest.first(), forms.element_sizes(id)) {
                (Some(&declared), _) => Some(declared),
                (None, Some(sizes)) => Some(r.sizes(b, sizes)?),
                (None, None) => None,
            };
            new(b, form, dtype, first[0], element)?
        }
        ListOp::FromTensor => encode(b, form, first[0])?,
        ListOp::Split => ragged::split(b, first[0], rest[0])?,
        ListOp::Unflatten => ragged::unflatten(b, first[0], rest[0])?,
        ListOp::Scatter => scatter(b, form, &first, rest[0], &rest[1..])?,
        ListOp::Shrink => {
            let shrunk = first.iter().map(|&part| b.slice_axis(part, 0, 0, rest[0]));
            shrunk.collect::<Result<_>>()?
        }
        ListOp::Length => smallvec![b.size_on(first[0], 0)?],
        ListOp::Stack if form == Form::Dense && !rest.is_empty() => {
            smallvec![b.slice_axis(first[0], 0, 0, rest[0])?]
        }
        ListOp::Set | ListOp::SetRows | ListOp::Push | ListOp::Resize | ListOp::Grow => {
            change(b, op, form, first, &rest)?
        }
        ListOp::Get | ListOp::Gather | ListOp::Stack | ListOp::Concat | ListOp::ElementShape => {
            match form {
                Form::Dense => read_dense(b, op, first[0], &rest)?,
                Form::Ragged(_) => {
                    let list = r.old[old.operands[0]].ty.list();
                    let element = list.and_then(|list| list.element.clone()).flatten();
                    ragged::read(b, op, [first[0], first[1]], &rest, &element)?
                }
            }
        }
    };

    if makes_list {
        r.define_parts(old.results[0], &results);
    } else {
        r.define(&old.results, &results);
    }
    Ok(())
}

fn new(
    b: &mut Builder,
    form: Form,
    dtype: DType,
    length: Value,
    element: Option<Value>,
) -> Result<Values> {
    let Some(element) = element else {
        return ragged::unwritten(b, dtype, length, form);
    };
    let length = b.vector(&[length])?;
    let shape = b.concat(&[length, element], 0)?;
    let rows = b.zeros(dtype, shape)?;
    encode(b, form, rows)
}

/// The tensors of a list whose elements are the rows of `rows`.
fn encode(b: &mut Builder, form: Form, rows: Value) -> Result<Values> {
    match form {
        Form::Dense => Ok(smallvec![rows]),
        Form::Ragged(_) => ragged::from_rows(b, rows),
    }
}

/// The tensors of a list that holds just `element`.
fn encode_one(b: &mut Builder, form: Form, element: Value) -> Result<Values> {
    match form {
        Form::Dense => Ok(smallvec![b.expand_dims(element, 0)?]),
        Form::Ragged(_) => ragged::from_element(b, element),
    }
}

/// Applies an op that gives a new list to each tensor of the old one.
fn change(
    b: &mut Builder,
    op: ListOp,
    form: Form,
    list: Values,
    operands: &[Value],
) -> Result<Values> {
    let length = b.size_on(list[0], 0)?;
    let mut start = None;
    let rows = match op {
        ListOp::Push => encode_one(b, form, operands[0])?,
        ListOp::Set => {
            start = Some(b.checked_index(operands[0], length)?);
            encode_one(b, form, operands[1])?
        }
        ListOp::SetRows => {
            start = Some(checked_start(b, operands[0], operands[1], length)?);
            encode(b, form, operands[1])?
        }
        ListOp::Resize | ListOp::Grow => {
            let may_shrink = op == ListOp::Resize;
            let resized = |&part: &Value| resize(b, part, operands[0], may_shrink);
            return list.iter().map(resized).collect();
        }
        _ => unreachable!("{op:?} changes no list"),
    };

    let written = |(part, rows)| write(b, form, part, start, rows);
    list.into_iter().zip(rows).map(written).collect()
}

/// Puts `rows` into one tensor of a list at `start`, or else after its end.
fn write(
    b: &mut Builder,
    form: Form,
    mut part: Value,
    start: Option<Value>,
    mut rows: Value,
) -> Result<Value> {
    let is_ragged = form != Form::Dense;
    if is_ragged {
        part = ragged::at_least_as_wide(b, part, rows)?;
    }
    if let Some(start) = start {
        return b.update_rows(part, start, rows);
    }

    // An update may be narrower than its place, but the parts of a join may not.
    if is_ragged {
        rows = ragged::at_least_as_wide(b, rows, part)?;
    }
    b.concat(&[part, rows], 0)
}

fn scatter(
    b: &mut Builder,
    form: Form,
    list: &[Value],
    indices: Value,
    elements: &[Value],
) -> Result<Values> {
    let length = b.size_on(list[0], 0)?;
    let indices = b.checked_index(indices, length)?;

    let mut parts = Values::new();
    for (mut part, mut rows) in list.iter().copied().zip(elements.iter().copied()) {
        if form != Form::Dense {
            part = ragged::at_least_as_wide(b, part, rows)?;
            rows = ragged::at_least_as_wide(b, rows, part)?;
        }
        parts.push(Scatter::of_rows(part, indices, rows).apply(b, Combine::Replace)?);
    }
    Ok(parts)
}

/// `start`, by way of an op that fails unless `rows` fit there. No rows fit anywhere.
fn checked_start(b: &mut Builder, start: Value, rows: Value, length: Value) -> Result<Value> {
    let count = b.size_on(rows, 0)?;
    let any = b.minimum(count, 1)?;
    let spare = b.sub(length, count)?;
    let start = b.mul(start, any)?;
    let limit = b.add(spare, 1)?;
    b.checked_index(start, limit)
}

fn resize(b: &mut Builder, part: Value, length: Value, may_shrink: bool) -> Result<Value> {
    let grown = b.grow_axis(part, 0, length)?;
    if may_shrink {
        b.slice_axis(grown, 0, 0, length)
    } else {
        Ok(grown)
    }
}

fn read_dense(b: &mut Builder, op: ListOp, rows: Value, operands: &[Value]) -> Result<Values> {
    let dims = b.dims(rows)?;
    Ok(match op {
        ListOp::Get | ListOp::Gather => smallvec![b.gather(rows, operands[0], 0)?],
        ListOp::ElementShape => smallvec![b.sizes(&dims[1..])?],
        ListOp::Concat => {
            let count = b.sizes(&dims[..1])?;
            let each = b.size(dims[1])?;
            let total = b.mul(count, each)?;
            let rest = b.sizes(&dims[2..])?;
            let shape = b.concat(&[total, rest], 0)?;
            smallvec![
                b.emit(Op::Reshape, &[rows, shape])?,
                b.emit(Op::Fill, &[count, each])?
            ]
        }
        ListOp::Stack => smallvec![rows],
        _ => unreachable!("{op:?} reads no elements"),
    })
}
