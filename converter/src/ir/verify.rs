//! Checks the invariants that every pass keeps: definitions come before uses, and regions fit their ops.

use cranelift_entity::EntitySet;

use super::{Def, Function, Kind, MAX_NESTING, Module, OpId, RegionId, Type, Value};
use crate::error::{Result, bail, ensure};

pub(crate) fn verify(module: &Module) -> Result<()> {
    for signature in &module.signatures {
        let Some(func) = module.functions.get(&signature.function) else {
            bail!("signature {:?} has no function", signature.key)
        };
        let body = &func[func.body];
        let fits = body.args.len() == signature.inputs.len() && body.yields.len() == signature.outputs.len();
        ensure!(fits, "signature {:?} does not match its function", signature.key);
    }
    for (name, func) in &module.functions {
        let mut verifier = Verifier { module, func, visible: EntitySet::new(), seen: EntitySet::new() };
        verifier.region(func.body, 0).map_err(|error| error.within(format_args!("@{name}")))?;
    }
    Ok(())
}

struct Verifier<'a> {
    module: &'a Module,
    func: &'a Function,
    visible: EntitySet<Value>,
    seen: EntitySet<OpId>,
}

impl Verifier<'_> {
    fn region(&mut self, id: RegionId, depth: usize) -> Result<()> {
        ensure!(depth <= MAX_NESTING, "regions nest more than {MAX_NESTING} deep");
        let (func, region) = (self.func, &self.func[id]);
        for &argument in &region.args {
            let is_own = matches!(func[argument].def, Def::Argument(owner) if owner == id);
            ensure!(is_own && self.visible.insert(argument), "{argument} is not an argument of its region");
        }
        for &op in &region.ops {
            self.op(op, depth).map_err(|error| error.within(&func[op].origin))?;
        }
        self.uses(&region.yields)?;
        for &value in region.args.iter().chain(region.ops.iter().flat_map(|&op| &func[op].results)) {
            self.visible.remove(value);
        }
        Ok(())
    }

    fn uses(&self, values: &[Value]) -> Result<()> {
        let is_defined = |value: Value| self.visible.contains(value) || self.func.constant(value).is_some();
        ensure!(values.iter().all(|&value| is_defined(value)), "a value is used where it is not defined");
        Ok(())
    }

    fn op(&mut self, id: OpId, depth: usize) -> Result<()> {
        let (func, op) = (self.func, &self.func[id]);
        ensure!(self.seen.insert(id), "the op is listed twice");
        self.uses(&op.operands)?;
        let region_count = if matches!(op.kind, Kind::While | Kind::If) { 2 } else { 0 };
        ensure!(op.regions.len() == region_count, "the op needs {region_count} regions");
        match &op.kind {
            Kind::While => {
                let cond = &func[op.regions[0]];
                let body = &func[op.regions[1]];
                ensure!(cond.yields.len() == 1, "a condition yields one value");
                // Not against one another: until `lower` gives the arguments types, these are as the source has them.
                for values in [&op.operands[..], &cond.args, &body.yields, &op.results] {
                    self.matching(&body.args, values)?;
                }
            }
            Kind::If => {
                let Some((_, arguments)) = op.operands.split_first() else {
                    bail!("a branch needs a condition")
                };
                for &region in &op.regions {
                    self.matching(arguments, &func[region].args)?;
                    self.matching(&op.results, &func[region].yields)?;
                }
            }
            Kind::Call(name) => {
                ensure!(self.module.functions.contains_key(name), "there is no function @{name}")
            }
            Kind::Check(_) => {
                ensure!(op.operands.len() == 2, "a check needs a condition and a value");
                self.matching(&op.operands[1..], &op.results)?;
            }
            Kind::Tfl(builtin) => ensure!(builtin.takes(op.operands.len()), "wrong number of operands"),
            _ => {}
        }
        for &region in &op.regions {
            self.region(region, depth + 1)?;
        }
        for &result in &op.results {
            ensure!(
                func.producer(result) == Some(id) && self.visible.insert(result),
                "a result is not the op's own"
            );
        }
        Ok(())
    }

    /// Checks that values can flow from one list to the other. Their shapes may differ.
    fn matching(&self, from: &[Value], to: &[Value]) -> Result<()> {
        ensure!(from.len() == to.len(), "{} values stand for {}", to.len(), from.len());
        for (&from, &to) in from.iter().zip(to) {
            let (from, to) = (&self.func[from].ty, &self.func[to].ty);
            let fits = match (from, to) {
                (Type::Unknown | Type::Refused, _) | (_, Type::Unknown | Type::Refused) => true,
                (Type::Tensor(from), Type::Tensor(to)) => from.dtype == to.dtype,
                (Type::List(from), Type::List(to)) => from.dtype == to.dtype,
                _ => false,
            };
            ensure!(fits, "{to} stands for {from}");
        }
        Ok(())
    }
}
