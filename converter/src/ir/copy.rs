//! Copies ops from one function to another without looking at their types.

use cranelift_entity::SecondaryMap;

use super::{Function, OpId, RegionId, Type, Value, Values};

/// The values in a target function that stand for those of `source`.
pub(crate) struct Copier<'a> {
    pub source: &'a Function,
    new: SecondaryMap<Value, Option<Value>>,
}

impl<'a> Copier<'a> {
    pub fn new(source: &'a Function) -> Self {
        Self {
            source,
            new: SecondaryMap::new(),
        }
    }

    pub fn define(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            self.new[old] = Some(new);
        }
    }

    pub fn values(&self, target: &mut Function, old: &[Value]) -> Values {
        let new = old.iter().map(|&value| match self.source.constant(value) {
            Some(constant) => target.add_constant(constant.clone()),
            None => self.new[value].expect("definitions come before uses"),
        });
        new.collect()
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values
            .iter()
            .map(|&value| self.source[value].ty.clone())
            .collect()
    }

    /// Gives the region `to` arguments that stand for those of `from`.
    pub fn arguments(&mut self, target: &mut Function, from: RegionId, to: RegionId) {
        let old = &self.source[from].args;
        let new: Values = self
            .types(old)
            .into_iter()
            .map(|ty| target.add_argument(to, ty))
            .collect();
        self.define(old, &new);
        target[to].sealed_as = self.source[from].sealed_as.clone();
    }

    /// Appends a copy of `op` to `region`. Its regions have their arguments, and are otherwise empty.
    pub fn op(&mut self, target: &mut Function, region: RegionId, op: OpId) -> OpId {
        let old = &self.source[op];
        let operands = self.values(target, &old.operands);
        let new = target.append(
            region,
            old.kind.clone(),
            &operands,
            self.types(&old.results),
            old.origin.clone(),
        );
        self.define(&old.results, &target[new].results);

        for &from in &old.regions {
            let to = target.add_region();
            self.arguments(target, from, to);
            target[new].regions.push(to);
        }
        new
    }
}
