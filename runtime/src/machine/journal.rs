//! Lets a run change a part of a variable in place, and take that back unless it then assigns it.
//!
//! A model reads a variable, updates a row of what it read, and assigns the result. Until that
//! assignment the variable must keep its old value, or a run that fails would leave half its work.
//! A copy would cost the whole variable. So the update writes to the variable's own block, and the
//! bytes that it overwrites are kept here.

use std::ops::Range;

use super::memory::Memory;
use crate::error::Result;
use crate::program::ValueId;

/// A smaller variable is simply copied.
const LEAST_SIZE: usize = 4 << 10;

#[derive(Default)]
pub(super) struct Journal {
    entries: Vec<Entry>,
    bytes: Vec<u8>,
}

struct Entry {
    variable: ValueId,
    range: Range<usize>,
    /// Where the old bytes start in the journal.
    saved: usize,
}

impl Journal {
    /// Whether it pays to record an update of `part` bytes in a variable of `size`.
    pub fn is_worthwhile(&self, part: usize, size: usize) -> bool {
        // At worst, each byte is a range of its own.
        let used = self.bytes.len() + self.entries.len() * size_of::<Entry>();
        size >= LEAST_SIZE && used + part * 8 <= size
    }

    pub fn record(&mut self, variable: ValueId, contents: &[u8], range: Range<usize>) {
        let saved = self.bytes.len();
        self.bytes.extend_from_slice(&contents[range.clone()]);
        self.entries.push(Entry {
            variable,
            range,
            saved,
        });
    }

    /// A variable whose block has changed since it was assigned.
    pub fn pending(&self) -> Option<ValueId> {
        self.entries.last().map(|entry| entry.variable)
    }

    /// For a variable that has been given a new value.
    pub fn forget(&mut self, variable: ValueId) {
        self.entries.retain(|entry| entry.variable != variable);
        if self.entries.is_empty() {
            self.bytes.clear();
        }
    }

    /// Gives a variable its old value back. Whatever shares its block keeps the new one.
    pub fn undo(&mut self, variable: ValueId, memory: &mut Memory, file: &[u8]) -> Result {
        if self.entries.iter().all(|entry| entry.variable != variable) {
            return Ok(());
        }

        let mut loan = memory.lend_contents(variable, file)?;
        for entry in self
            .entries
            .iter()
            .rev()
            .filter(|entry| entry.variable == variable)
        {
            let old = &self.bytes[entry.saved..][..entry.range.len()];
            loan.bytes()[entry.range.clone()].copy_from_slice(old);
        }
        memory.restore(variable, loan);
        self.forget(variable);
        Ok(())
    }
}
