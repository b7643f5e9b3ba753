//! A list as it was at some time, and a log of what has been written to it since.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::segments::id_count;
use crate::error::Result;
use crate::ir::{ListOp, Value, Values};

/// What a loop does to a list.
#[derive(Clone, Copy, Default)]
pub(super) struct Habits {
    pub reads: bool,
    pub writes: bool,
    pub grows: bool,
    pub shrinks: bool,
    /// Whether the elements may differ in their shapes.
    pub is_ragged: bool,
}

impl Habits {
    /// Whether reads have to look through the log. Such a log is short, and has all its room from the start.
    pub fn searches(self) -> bool {
        self.reads && self.writes
    }
}

#[derive(Clone, Copy)]
pub(super) struct Log {
    habits: Habits,
    /// The list before the first write. Being read but never changed, it is not copied.
    earlier: Value,
    pub length: Value,
    /// The place of each write. The first entry is a blank, so that a read always has one to take.
    indices: Value,
    /// What was written: as rows, or if those would be ragged, flattened and end to end.
    values: Value,
    /// For ragged elements, a row with the shape of each.
    shapes: Value,
    /// For a log that is searched, how much of its room is taken.
    used: Value,
}

impl Log {
    /// `sizes` is a vector with the shape of the elements, and -1 where they differ. A log that is searched must
    /// not get more than `most_writes`.
    pub fn open(
        b: &mut Builder,
        habits: Habits,
        list: Value,
        sizes: Value,
        most_writes: Value,
    ) -> Result<Self> {
        let dtype = b.list_type(list)?.dtype;
        let length = b.list(ListOp::Length, &[list])?;

        // An unwritten element at the end stands for all that the list is yet to gain.
        let mut earlier = list;
        if habits.reads && habits.grows {
            let longer = b.add(length, 1)?;
            earlier = b.list(ListOp::Grow, &[list, longer])?;
        }

        let room = if habits.searches() {
            b.add(most_writes, 1)?
        } else {
            b.int(1)
        };
        b.name_size(room);
        let room = b.vector(&[room])?;
        let blank = b.int(-1);
        let indices = b.emit(Op::Fill, &[room, blank])?;
        // Emitted here, these are shared by all searches.
        b.positions(indices, 0)?;

        let rank = b.shape(sizes)?;
        let shapes = b.concat(&[room, rank], 0)?;
        let values = if habits.is_ragged {
            room
        } else {
            b.concat(&[room, sizes], 0)?
        };
        Ok(Self {
            habits,
            earlier,
            length,
            indices,
            values: b.zeros(dtype, values)?,
            shapes: b.zeros(DType::I32, shapes)?,
            used: b.int(1),
        })
    }

    pub fn from_parts(habits: Habits, parts: &[Value]) -> Self {
        Self {
            habits,
            earlier: parts[0],
            length: parts[1],
            indices: parts[2],
            values: parts[3],
            shapes: parts[4],
            used: parts[5],
        }
    }

    pub fn parts(self) -> Values {
        smallvec![
            self.earlier,
            self.length,
            self.indices,
            self.values,
            self.shapes,
            self.used
        ]
    }

    /// The log after a list op with these further operands, unless that is a read.
    pub fn after(self, b: &mut Builder, op: ListOp, operands: &[Value]) -> Result<Self> {
        match op {
            ListOp::Set => {
                let index = b.checked_index(operands[0], self.length)?;
                self.with_element(b, index, operands[1])
            }
            ListOp::Push => {
                let length = b.add(self.length, 1)?;
                Self { length, ..self }.with_element(b, self.length, operands[0])
            }
            ListOp::SetRows => {
                let offsets = b.positions(operands[1], 0)?;
                let indices = b.add(offsets, operands[0])?;
                let indices = b.checked_index(indices, self.length)?;
                self.with_rows(b, indices, operands[1])
            }
            ListOp::Scatter => {
                let indices = b.checked_index(operands[0], self.length)?;
                let rows = b.list(ListOp::Stack, &operands[1..])?;
                self.with_rows(b, indices, rows)
            }
            ListOp::Grow => Ok(Self {
                length: b.maximum(self.length, operands[0])?,
                ..self
            }),
            ListOp::Shrink => Ok(Self {
                length: operands[0],
                ..self
            }),
            _ => unreachable!("{op:?} is not logged"),
        }
    }

    fn with_element(self, b: &mut Builder, index: Value, element: Value) -> Result<Self> {
        let indices = b.vector(&[index])?;
        let rows = b.expand_dims(element, 0)?;
        self.with_rows(b, indices, rows)
    }

    fn with_rows(mut self, b: &mut Builder, indices: Value, mut rows: Value) -> Result<Self> {
        if self.habits.searches() {
            let count = b.size_on(rows, 0)?;
            self.indices = b.update_rows(self.indices, self.used, indices)?;
            self.values = b.update_rows(self.values, self.used, rows)?;
            self.used = b.add(self.used, count)?;
            return Ok(self);
        }

        if self.habits.is_ragged {
            let dims = b.dims(rows)?;
            let shape = b.sizes(&dims[1..])?;
            let shapes = b.broadcast_to(shape, &[dims[0], Dim::from(dims.len() - 1)])?;
            self.shapes = b.concat(&[self.shapes, shapes], 0)?;
            rows = b.reshape(rows, &[-1])?;
        }
        self.indices = b.concat(&[self.indices, indices], 0)?;
        self.values = b.concat(&[self.values, rows], 0)?;
        Ok(self)
    }

    /// What `Get` or `Gather` gives: the latest write to each index, or else the earlier element.
    pub fn read(self, b: &mut Builder, op: ListOp, index: Value) -> Result<Value> {
        let index = b.checked_index(index, self.length)?;
        let mut nearest = index;
        if self.habits.grows {
            let count = b.list(ListOp::Length, &[self.earlier])?;
            nearest = b.compute(minimum(index, count - 1))?;
        }
        let earlier = b.list(op, &[self.earlier, nearest])?;
        if !self.habits.writes {
            return Ok(earlier);
        }

        let entries = b.positions(self.indices, 0)?;
        let wanted = if op == ListOp::Get {
            index
        } else {
            b.expand_dims(index, 1)?
        };
        let matches = b.compute(cast(equal(self.indices, wanted), DType::I32) * entries)?;
        let latest = b.reduce(Op::ReduceMax { keep_dims: false }, matches, &[-1])?;
        let written = b.gather(self.values, latest, 0)?;

        let mut is_written = b.greater(latest, 0)?;
        if op == ListOp::Gather {
            is_written = b.align_left(is_written, b.rank(written)?)?;
        }
        b.select(is_written, written, earlier)
    }

    /// Does to `list`, on which the log was opened with `sizes`, all that it records.
    pub fn apply(self, b: &mut Builder, mut list: Value, sizes: Value) -> Result<Value> {
        let count = if self.habits.searches() {
            b.sub(self.used, 1)?
        } else {
            b.int(-1)
        };
        let indices = b.slice_axis(self.indices, 0, 1, count)?;
        if self.habits.grows {
            // A write may lie beyond the length to which the list has shrunk since.
            let needed = id_count(b, indices)?;
            let length = b.maximum(needed, self.length)?;
            list = b.list(ListOp::Grow, &[list, length])?;
        }

        if self.habits.writes {
            let values = b.slice_axis(self.values, 0, 1, count)?;
            let elements = if self.habits.is_ragged {
                let shapes = b.slice_axis(self.shapes, 0, 1, -1)?;
                b.list(ListOp::Unflatten, &[values, shapes, sizes])?
            } else {
                b.list(ListOp::FromTensor, &[values])?
            };
            list = b.list(ListOp::Scatter, &[list, indices, elements])?;
        }

        if self.habits.shrinks {
            list = b.list(ListOp::Shrink, &[list, self.length])?;
        }
        Ok(list)
    }
}
