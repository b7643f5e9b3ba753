//! Lists. One with an element for each frame is those frames, and any other is its elements.

use tflconv_schema::{Activation, Op};

use crate::error::{Error, Result, bail, ensure};
use crate::ir::ListOp;
use crate::passes::stream::fact::{Fact, Form, Probed};
use crate::passes::stream::span::common;
use crate::passes::stream::walk::Walk;

/// The most elements of a list that is taken apart.
const MAX_ITEMS: i64 = 1 << 16;

const FIRST_AXIS: Op = Op::Gather {
    axis: 0,
    batch_dims: 0,
};

const NO_RULE: &str = "it uses a list of frames in another way than from the first to the last";

/// A list that has `lengths` at the probes, and starts with `elements`.
fn items(elements: Vec<Option<Fact>>, lengths: &[i64], like: &Fact) -> Fact {
    let shapes = lengths.iter().map(|&length| vec![length]).collect();
    Fact::new(
        Form::Items(elements),
        Probed {
            dtype: like.ty.dtype,
            shapes,
        },
    )
}

fn unwritten() -> Error {
    Error::new("it reads an element of a list that was not written")
}

impl Walk<'_> {
    pub(in crate::passes::stream) fn list(
        &mut self,
        op: ListOp,
        operands: &[Fact],
    ) -> Result<Vec<Fact>> {
        let list = &operands[0];
        let is_stacked = matches!(list.form, Form::Frames(_));
        let result = match (op, &operands[1..]) {
            (ListOp::New(_), _) => items(Vec::new(), &self.scalars(list)?, list),
            (ListOp::Length, _) => {
                let lengths = self.list_lengths(list)?;
                self.length_by_probe(lengths)
            }
            (ListOp::FromTensor, _) => list.clone(),
            (ListOp::Stack, _) if is_stacked => list.clone(),
            (ListOp::Get | ListOp::Gather, _) if is_stacked => {
                self.builtin(&FIRST_AXIS, operands)?.remove(0)
            }
            (ListOp::Resize | ListOp::Grow | ListOp::Shrink, [length]) => {
                self.resize_list(list, length, op == ListOp::Grow)?
            }
            (ListOp::SetRows, [start, rows]) => self.fill_list(list, start, rows)?,
            _ => self.on_items(op, operands)?,
        };
        Ok(vec![result])
    }

    /// The number in a scalar at each probe.
    pub(super) fn scalars(&self, fact: &Fact) -> Result<Vec<i64>> {
        (0..self.plan.probes())
            .map(|probe| Ok(fact.integers_at(probe)?[0]))
            .collect()
    }

    fn list_lengths(&self, list: &Fact) -> Result<Vec<i64>> {
        let Some(value) = list.as_whole() else {
            return Ok(list.ty.lengths(0));
        };
        match self.b.list_type(value)?.length.known() {
            Some(length) => Ok(vec![length; self.plan.probes()]),
            None => bail!("the length of a list depends on the data"),
        }
    }

    /// The first elements of a list, of which there are at most `limit`.
    fn items_of(&mut self, list: &Fact, limit: i64) -> Result<Vec<Option<Fact>>> {
        if let Form::Items(elements) = &list.form {
            return Ok(elements.iter().take(limit as usize).cloned().collect());
        }
        let &Form::Steady { value, ready } = &list.form else {
            bail!("{NO_RULE}")
        };
        let count = self.list_lengths(list)?[0].min(limit);
        ensure!(count < MAX_ITEMS, "a list is too long to take apart");

        let mut elements = Vec::new();
        if self.b.list_type(value)?.element.is_some() {
            for index in 0..count {
                let index = self.b.int(index);
                let element = self.b.list(ListOp::Get, &[value, index])?;
                elements.push(Some(self.whole(Form::Steady {
                    value: element,
                    ready,
                })));
            }
        }
        Ok(elements)
    }

    fn resize_list(&mut self, list: &Fact, length: &Fact, only_grows: bool) -> Result<Fact> {
        let old = self.list_lengths(list)?;
        let mut new = self.scalars(length)?;
        if only_grows {
            new = new
                .into_iter()
                .zip(&old)
                .map(|(new, &old)| new.max(old))
                .collect();
        }
        if new == old {
            return Ok(list.clone());
        }
        Ok(items(
            self.items_of(list, new[0].clamp(0, MAX_ITEMS))?,
            &new,
            list,
        ))
    }

    /// Writes `rows` from `start` to the very end of a list, as a scan does after its first element.
    fn fill_list(&mut self, list: &Fact, start: &Fact, rows: &Fact) -> Result<Fact> {
        let start = start.integers()?[0];
        let ends = rows.ty.lengths(0).into_iter().map(|count| start + count);
        ensure!(
            (0..MAX_ITEMS).contains(&start) && ends.eq(self.list_lengths(list)?),
            "{NO_RULE}"
        );
        if start == 0 {
            return Ok(rows.clone());
        }

        let first = self.items_of(list, start)?;
        let head = self.pack(first, start)?;
        let join = Op::Concatenation {
            axis: 0,
            activation: Activation::None,
        };
        Ok(self.builtin(&join, &[head, rows.clone()])?.remove(0))
    }

    fn pack(&mut self, elements: Vec<Option<Fact>>, count: i64) -> Result<Fact> {
        let elements: Vec<Fact> = elements.into_iter().flatten().collect();
        if elements.is_empty() || elements.len() as i64 != count {
            return Err(unwritten());
        }
        Ok(self
            .builtin(
                &Op::Pack {
                    count: count as i32,
                    axis: 0,
                },
                &elements,
            )?
            .remove(0))
    }

    fn on_items(&mut self, op: ListOp, operands: &[Fact]) -> Result<Fact> {
        let mut elements = self.items_of(&operands[0], MAX_ITEMS)?;
        let lengths = self.list_lengths(&operands[0])?;
        let place = |index: &Fact| {
            let index = index.integers()?[0];
            ensure!(
                (0..lengths[0].min(MAX_ITEMS)).contains(&index),
                "an index is beyond the end of its list"
            );
            Ok(index as usize)
        };

        match (op, &operands[1..], common(&lengths)) {
            (ListOp::Get, [index], _) => elements
                .get(place(index)?)
                .cloned()
                .flatten()
                .ok_or_else(unwritten),
            (ListOp::Set, [index, element], _) => {
                let index = place(index)?;
                elements.resize(elements.len().max(index + 1), None);
                elements[index] = Some(element.clone());
                Ok(items(elements, &lengths, element))
            }
            (ListOp::Push, [element], Some(&length @ 0..MAX_ITEMS)) => {
                elements.resize(length as usize, None);
                elements.push(Some(element.clone()));
                Ok(items(elements, &vec![length + 1; lengths.len()], element))
            }
            (ListOp::Stack, _, Some(&length)) => self.pack(elements, length),
            _ => bail!("{NO_RULE}"),
        }
    }
}
