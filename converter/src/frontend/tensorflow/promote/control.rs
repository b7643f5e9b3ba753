//! Makes loops and branches carry the cells that they change.

use super::state::Mark;
use super::{Cell, Promoter, written_in};
use crate::error::{Result, ensure};
use crate::ir::{OpId, RegionId, Type, Value};

/// A condition that writes is copied, so conditions nested in such conditions multiply.
const MAX_COPIES: usize = 1 << 8;

/// The cells that a loop carries after its own values.
struct Carried {
    cells: Vec<Cell>,
    /// The position of the first among the loop's values.
    start: usize,
    /// The state before the loop.
    before: Mark,
}

impl Promoter<'_> {
    pub(super) fn branch(&mut self, id: OpId) -> Result<()> {
        let old_regions = &self.copier.source[id].regions;
        let outer = self.region;
        let before = self.state.mark();
        let cells = self.carried_by(old_regions);
        let new = self.copier.op(&mut self.target, outer, id);

        for (&from, to) in old_regions.iter().zip(self.target[new].regions.clone()) {
            self.region = to;
            let mut yields = self.ops(from)?.into_vec();
            yields.extend(self.values_of(&cells));
            self.target[to].yields = yields;
            self.state.return_to(before);
        }

        self.region = outer;
        for cell in cells {
            let result = self.target.add_result(new, Type::Unknown);
            self.state.insert(cell, result);
        }
        Ok(())
    }

    /// A condition cannot yield state. If it writes any, the loop is rotated: the condition runs before the loop
    /// and again at the end of the body, and the loop carries its verdict as its last value.
    pub(super) fn while_loop(&mut self, id: OpId) -> Result<()> {
        let source = self.copier.source;
        let outer = self.region;
        let [old_cond, old_body] = [source[id].regions[0], source[id].regions[1]];
        let rotates = self.must_rotate(id, old_cond)?;

        let inits = self.copier.values(&mut self.target, &source[id].operands);
        let mut first_verdict = None;
        if rotates {
            first_verdict = Some(self.test(old_cond, &inits)?);
        }

        let new = self.copier.op(&mut self.target, outer, id);
        let [cond, body] = [self.target[new].regions[0], self.target[new].regions[1]];
        let carried = Carried {
            cells: self.carried_by(&source[id].regions),
            start: inits.len(),
            before: self.state.mark(),
        };
        for init in self
            .values_of(&carried.cells)
            .into_iter()
            .chain(first_verdict)
        {
            self.target.add_slot(new, init, Type::Unknown);
        }

        let arguments = self.target[cond].args.clone();
        self.enter(cond, &carried, &arguments);
        self.target[cond].yields = if rotates {
            vec![arguments[arguments.len() - 1]]
        } else {
            self.ops(old_cond)?.into_vec()
        };

        self.enter(body, &carried, &self.target[body].args.clone());
        let mut yields = self.ops(old_body)?.into_vec();
        let mut verdict = None;
        if rotates {
            verdict = Some(self.test(old_cond, &yields)?);
        }
        yields.extend(self.values_of(&carried.cells));
        yields.extend(verdict);
        self.target[body].yields = yields;

        self.enter(outer, &carried, &self.target[new].results.clone());
        Ok(())
    }

    /// Whether the condition of the loop `id` writes state. Fails if it then cannot be copied.
    fn must_rotate(&mut self, id: OpId, cond: RegionId) -> Result<bool> {
        let copies = self.copies.entry(id).or_default();
        *copies += 1;
        ensure!(
            *copies <= MAX_COPIES,
            "{}: conditions that write state nest too deeply",
            self.origin
        );
        if self.carried_by(&[cond]).is_empty() {
            return Ok(false);
        }

        // Each copy would draw the same sequence.
        let source = self.copier.source;
        ensure!(
            !source
                .ops_in(cond)
                .into_iter()
                .any(|op| source[op].kind.is_seeded()),
            "{}: a condition that writes state cannot also draw seeded random numbers",
            self.origin
        );
        Ok(true)
    }

    /// Goes on in `region`, where the loop's values are `values`.
    fn enter(&mut self, region: RegionId, carried: &Carried, values: &[Value]) {
        self.region = region;
        self.state.return_to(carried.before);
        for (cell, &value) in carried.cells.iter().zip(&values[carried.start..]) {
            self.state.insert(cell.clone(), value);
        }
    }

    /// Emits a loop's condition in place.
    fn test(&mut self, cond: RegionId, arguments: &[Value]) -> Result<Value> {
        self.copier
            .define(&self.copier.source[cond].args, arguments);
        Ok(self.ops(cond)?[0])
    }

    /// The cells that `regions` change and that outlive them.
    fn carried_by(&self, regions: &[RegionId]) -> Vec<Cell> {
        let written = written_in(self.copier.source, regions).into_iter();
        written
            .filter(|cell| self.state.values().contains_key(cell))
            .collect()
    }

    fn values_of(&self, cells: &[Cell]) -> Vec<Value> {
        cells.iter().map(|cell| self.state.values()[cell]).collect()
    }
}
