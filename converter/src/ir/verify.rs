//! Checks the invariants that every pass keeps: definitions come before uses, regions fit their
//! ops, and each builtin's types are those of its shape rule.

use cranelift_entity::EntitySet;

use tflconv_schema::shape::Operands;
use tflconv_schema::{Class, Dim, Dims, Op, TensorType};

use super::verify_quantized::{check_move, check_type};
use super::{Def, Function, Kind, MAX_NESTING, Module, OpData, OpId, RegionId, Type, Value};
use crate::error::{OrRefuse, Result, bail, ensure};

pub(crate) fn verify(module: &Module) -> Result<()> {
    verify_module(module, true)
}

/// As [`verify`], for a module whose types are still those that its source declares, right or wrong.
pub(crate) fn verify_structure(module: &Module) -> Result<()> {
    verify_module(module, false)
}

fn verify_module(module: &Module, checks_types: bool) -> Result<()> {
    for signature in &module.signatures {
        let Some(func) = module.functions.get(&signature.function) else {
            bail!("signature {:?} has no function", signature.key)
        };
        let body = &func[func.body];
        let fits = body.args.len() == signature.inputs.len()
            && body.yields.len() == signature.outputs.len();
        ensure!(
            fits,
            "signature {:?} does not match its function",
            signature.key
        );
    }
    for (name, func) in &module.functions {
        let mut verifier = Verifier {
            module,
            func,
            checks_types,
            visible: EntitySet::new(),
            seen: EntitySet::new(),
        };
        verifier
            .region(func.body, 0)
            .map_err(|error| error.within(format_args!("@{name}")))?;
    }
    Ok(())
}

struct Verifier<'a> {
    module: &'a Module,
    func: &'a Function,
    checks_types: bool,
    visible: EntitySet<Value>,
    seen: EntitySet<OpId>,
}

impl Verifier<'_> {
    fn region(&mut self, id: RegionId, depth: usize) -> Result<()> {
        ensure!(
            depth <= MAX_NESTING,
            "regions nest more than {MAX_NESTING} deep"
        );
        let (func, region) = (self.func, &self.func[id]);
        for &argument in &region.args {
            let is_own = matches!(func[argument].def, Def::Argument(owner) if owner == id);
            ensure!(
                is_own && self.visible.insert(argument),
                "{argument} is not an argument of its region"
            );
            check_type(&func[argument].ty)?;
        }
        for &op in &region.ops {
            self.op(op, depth)
                .map_err(|error| error.within(&func[op].origin))?;
        }
        self.uses(&region.yields)?;
        for &value in region
            .args
            .iter()
            .chain(region.ops.iter().flat_map(|&op| &func[op].results))
        {
            self.visible.remove(value);
        }
        Ok(())
    }

    fn uses(&self, values: &[Value]) -> Result<()> {
        let is_defined =
            |value: Value| self.visible.contains(value) || self.func.constant(value).is_some();
        ensure!(
            values.iter().all(|&value| is_defined(value)),
            "a value is used where it is not defined"
        );
        for &value in values {
            check_type(&self.func[value].ty)?;
        }
        Ok(())
    }

    fn op(&mut self, id: OpId, depth: usize) -> Result<()> {
        let (func, op) = (self.func, &self.func[id]);
        ensure!(self.seen.insert(id), "the op is listed twice");
        self.uses(&op.operands)?;
        let region_count = if matches!(op.kind, Kind::While | Kind::If) {
            2
        } else {
            0
        };
        ensure!(
            op.regions.len() == region_count,
            "the op needs {region_count} regions"
        );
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
                ensure!(
                    self.module.functions.contains_key(name),
                    "there is no function @{name}"
                )
            }
            Kind::Check(_) => {
                ensure!(
                    op.operands.len() == 2,
                    "a check needs a condition and a value"
                );
                self.matching(&op.operands[1..], &op.results)?;
            }
            Kind::Tfl(builtin) | Kind::Quantized(builtin) => self
                .builtin(builtin, op, depth)
                .map_err(|error| error.within(builtin.name()))?,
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

    fn builtin(&self, builtin: &Op, op: &OpData, depth: usize) -> Result<()> {
        let func = self.func;
        if !self.checks_types {
            return Ok(());
        }
        ensure!(builtin.takes(op.operands.len()), "wrong number of operands");

        // Types are complete only once a front end is done.
        let mut values = op.operands.iter().chain(&op.results);
        if values.any(|&value| func[value].ty.tensor().is_none()) {
            return Ok(());
        }

        let declared = || op.results.iter().map(|&result| &func[result].ty);
        let kind = func.builtin_kind(builtin.clone(), &op.operands, declared());
        let is_quantized = matches!(kind, Kind::Quantized(_));
        ensure!(
            is_quantized == matches!(op.kind, Kind::Quantized(_)),
            "it is quantized by its types or by its kind, but not both"
        );
        if is_quantized {
            check_move(func, builtin, op)?;
        }
        if *builtin == Op::ReadVariable || builtin.is(Class::ControlFlow) {
            return Ok(());
        }

        let infer = |reads_constants| {
            builtin.infer(&TypedOperands {
                func,
                builtin,
                values: &op.operands,
                reads_constants,
            })
        };
        let inferred = match infer(true) {
            // A constant may have been passed into a region that never runs, in which it makes no sense.
            Err(_) if depth > 0 => infer(false),
            outcome => outcome,
        };
        let inferred = inferred.or_refuse()?;

        ensure!(
            inferred.len() == op.results.len(),
            "it has {} results, not {}",
            inferred.len(),
            op.results.len()
        );
        for (wanted, found) in inferred.iter().zip(declared().filter_map(Type::tensor)) {
            let has_dtype = is_quantized || wanted.dtype == found.dtype;
            ensure!(
                has_dtype && wanted.may_have_shape_of(found),
                "its result is {wanted}, but is declared {found}"
            );
        }
        Ok(())
    }

    /// Checks that values can flow from one list to the other. Their shapes may differ.
    fn matching(&self, from: &[Value], to: &[Value]) -> Result<()> {
        ensure!(
            from.len() == to.len(),
            "{} values stand for {}",
            to.len(),
            from.len()
        );
        if !self.checks_types {
            return Ok(());
        }

        for (&from, &to) in from.iter().zip(to) {
            let (from, to) = (&self.func[from].ty, &self.func[to].ty);
            let fits = match (from, to) {
                (Type::Unknown | Type::Refused, _) | (_, Type::Unknown | Type::Refused) => true,
                (Type::Tensor(from), Type::Tensor(to)) => from.dtype == to.dtype,
                (Type::Quantized(from, from_params), Type::Quantized(to, to_params)) => {
                    from.dtype == to.dtype && from_params == to_params
                }
                (Type::List(from), Type::List(to)) => from.dtype == to.dtype,
                _ => false,
            };
            ensure!(fits, "{to} stands for {from}");
        }
        Ok(())
    }
}

/// Operands as a shape rule sees them without the builder, which knows more of their elements.
struct TypedOperands<'a> {
    func: &'a Function,
    builtin: &'a Op,
    values: &'a [Value],
    reads_constants: bool,
}

impl Operands for TypedOperands<'_> {
    fn count(&self) -> usize {
        self.values.len()
    }

    fn tensor_type(&self, index: usize) -> Option<TensorType> {
        if self.func.is_absent(self.builtin, self.values, index) {
            return None;
        }
        self.func[self.values[index]].ty.tensor().cloned()
    }

    fn integers(&self, index: usize) -> Option<Dims> {
        if !self.reads_constants {
            return None;
        }
        let integers = self.func.constant(self.values[index])?.integers()?;
        Some(integers.into_iter().map(Dim::Known).collect())
    }
}
