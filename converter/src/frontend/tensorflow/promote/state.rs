//! The current value of each cell.

use std::collections::BTreeMap;

use super::Cell;
use crate::ir::Value;

/// Leaving a region undoes its changes. Copying the map for each region would be quadratic.
#[derive(Default)]
pub(super) struct State {
    values: BTreeMap<Cell, Value>,
    /// Each change, with the value before it.
    changes: Vec<(Cell, Option<Value>)>,
}

/// A moment to which a [`State`] can return.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

impl State {
    pub fn values(&self) -> &BTreeMap<Cell, Value> {
        &self.values
    }

    pub fn insert(&mut self, cell: Cell, value: Value) {
        let before = self.values.insert(cell.clone(), value);
        self.changes.push((cell, before));
    }

    pub fn mark(&self) -> Mark {
        Mark(self.changes.len())
    }

    pub fn return_to(&mut self, mark: Mark) {
        for (cell, before) in self.changes.drain(mark.0..).rev() {
            match before {
                Some(value) => self.values.insert(cell, value),
                None => self.values.remove(&cell),
            };
        }
    }
}
