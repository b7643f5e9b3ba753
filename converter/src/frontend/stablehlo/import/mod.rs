//! Writes the `main` of a module into a function of the IR. Each value keeps the type that the module declares.
//!
//! An op that makes no sense is refused only if it is needed, like one that has no lowering.

mod broadcasts;
mod calls;
mod control;
mod forms;

use std::sync::Arc;

use bytes::Bytes;
use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Dims, TensorType};

use super::bytecode::{self, Block, Bytecode, Location, Operation, ValueId};
use crate::error::{Error, Result, bail, ensure};
use crate::ir::{
    Attr, Constant, Function, Kind, Name, Origin, RegionId, SourceOp, Type, Value, Values,
};

/// How deeply calls, loops and branches may nest together.
const MAX_DEPTH: usize = 96;
/// Inlining may give this many values, and `GROWTH` more for each byte of the module.
const ALLOWANCE: usize = 1 << 19;
const GROWTH: usize = 4;
const MAX_VALUES: usize = 1 << 23;

/// Appends to `region` what computes the results of the module in `file`, and returns those.
pub(super) fn import(
    file: &Bytes,
    func: &mut Function,
    region: RegionId,
    origin: Origin,
    arguments: &[Value],
    keeps_checks: bool,
) -> Result<Values> {
    let (code, top) = bytecode::read(file)?;
    let mut importer = Importer {
        code: &code,
        functions: functions(&code, &top)?,
        constants: FxHashMap::default(),
        func,
        region,
        node: origin.clone(),
        origin,
        inputs: Vec::new(),
        positive_sizes: Vec::new(),
        frame: Frame::default(),
        depth: 0,
        budget: (ALLOWANCE + GROWTH * file.len()).min(MAX_VALUES),
        keeps_checks,
    };
    importer.main(arguments)
}

/// The bodies of the module's functions, by name.
fn functions<'a>(code: &Bytecode, top: &'a Block<'a>) -> Result<FxHashMap<Name, &'a Block<'a>>> {
    let [Operation { regions, .. }] = &top.ops[..] else {
        bail!("the module is damaged: it is not one op")
    };

    let mut functions = FxHashMap::default();
    for op in regions.iter().flat_map(|block| &block.ops) {
        if let ("vhlo", [body]) = (op.name.dialect, &op.regions[..]) {
            let attributes = SourceOp::new(code.unversioned(op)?, code.attributes(op)?);
            functions.insert(text(&attributes, "sym_name")?.into(), body);
        }
    }
    Ok(functions)
}

fn text<'a>(op: &'a SourceOp, name: &str) -> Result<&'a str> {
    if let Some(Attr::Text(text)) = op.attr(name)
        && let Ok(text) = str::from_utf8(text)
    {
        return Ok(text);
    }
    bail!("the attribute {name} is missing")
}

/// One run of a function.
#[derive(Default)]
struct Frame {
    values: FxHashMap<ValueId, Value>,
    /// That of the call. The names in a function that several places call continue those of each.
    call: Origin,
}

struct Importer<'a> {
    code: &'a Bytecode<'a>,
    functions: FxHashMap<Name, &'a Block<'a>>,
    /// Each is decoded once, and can be read from any function.
    constants: FxHashMap<ValueId, Constant>,
    /// Where ops are emitted, and for which op of the module.
    func: &'a mut Function,
    region: RegionId,
    origin: Origin,
    /// That of the `XlaCallModule`.
    node: Origin,
    /// The arguments of `main`.
    inputs: Vec<ValueId>,
    /// The sizes of the inputs that are asserted to be positive.
    positive_sizes: Vec<Value>,
    frame: Frame,
    depth: usize,
    /// How many more ops, operands and results may be visited.
    budget: usize,
    keeps_checks: bool,
}

impl<'a> Importer<'a> {
    fn main(&mut self, given: &[Value]) -> Result<Values> {
        let main = self.function("main")?;
        ensure!(
            main.arguments.len() == given.len(),
            "the module takes {} arguments, but is given {}",
            main.arguments.len(),
            given.len()
        );

        let mut arguments = Values::new();
        for (&(id, ty), &value) in main.arguments.iter().zip(given) {
            self.inputs.push(id);
            let ty = self.code.tensor_type(ty)?;
            let shape = Attr::Shape(Box::new(ty.shape.clone()));
            arguments.push(self.emit_one("argument", [("shape", shape)], &[value], ty));
        }
        let results = self.block(main, &arguments)?;
        self.assert_positive_sizes(&results);
        Ok(results)
    }

    fn function(&self, name: &str) -> Result<&'a Block<'a>> {
        match self.functions.get(name) {
            Some(body) => Ok(body),
            None => bail!("the module has no function {name:?}"),
        }
    }

    /// Emits the ops of a block, and returns what it returns.
    fn block(&mut self, block: &'a Block<'a>, arguments: &[Value]) -> Result<Values> {
        ensure!(
            self.depth < MAX_DEPTH,
            "calls, loops and branches nest more than {MAX_DEPTH} deep"
        );
        ensure!(
            block.arguments.len() == arguments.len(),
            "{} values are passed for {} arguments",
            arguments.len(),
            block.arguments.len()
        );
        let Some((last, ops)) = block.ops.split_last() else {
            bail!("a region is empty")
        };
        ensure!(
            self.code.unversioned(last)? == "return",
            "a region does not return"
        );

        self.define(&block.arguments, arguments);
        let origin = self.origin.clone();
        self.depth += 1;
        let outcome = ops.iter().try_for_each(|op| self.op_or_refusal(op));
        self.depth -= 1;
        self.origin = origin;

        outcome?;
        self.operands(last)
    }

    fn define(&mut self, declared: &[(ValueId, usize)], values: &[Value]) {
        let ids = declared.iter().map(|&(id, _)| id);
        self.frame.values.extend(ids.zip(values.iter().copied()));
    }

    fn operands(&mut self, op: &Operation) -> Result<Values> {
        let cost = 1 + op.operands.len() + op.results.len();
        self.budget = self.budget.saturating_sub(cost);
        ensure!(
            self.budget > 0,
            "inlining the module's calls would exceed the limit of ops"
        );

        let mut operands = Values::new();
        for id in &op.operands {
            operands.push(match (self.frame.values.get(id), self.constants.get(id)) {
                (Some(&value), _) => value,
                (None, Some(constant)) => self.func.add_constant(constant.clone()),
                (None, None) => {
                    let error = Error::new("a function of elements reads a tensor from outside");
                    self.refuse(Some(error), &[], 1)[0]
                }
            });
        }
        Ok(operands)
    }

    fn op_or_refusal(&mut self, op: &'a Operation<'a>) -> Result<()> {
        self.origin = self.origin_of(op);
        let operands = self.operands(op)?;

        // A value without a type is refused already, and says why.
        let results = if operands.iter().any(|&x| self.func[x].ty == Type::Unknown) {
            self.refuse(None, &operands, op.results.len())
        } else {
            match self.op(op, &operands) {
                Ok(results) => results,
                Err(error) if self.budget == 0 => return Err(error),
                Err(error) => self.refuse(Some(error), &operands, op.results.len()),
            }
        };
        self.define(&op.results, &results);
        Ok(())
    }

    fn origin_of(&self, op: &Operation) -> Origin {
        let Location { name, source } = self.code.location(op);
        let call = &self.frame.call;
        let own = name.unwrap_or(op.name.name);

        // Older releases write the whole path everywhere, and append the op's parameters in brackets.
        let own = own.split_once('[').map_or(own, |(name, _)| name);
        let node = match &call.node {
            Some(scope) if !own.starts_with("jit(") || own.ends_with(')') => {
                format!("{scope}/{own}")
            }
            _ => own.into(),
        };
        let function = match source {
            Some((file, line)) => Some(format!("{file}:{line}").into()),
            None => call.function.clone().or(self.node.function.clone()),
        };
        Origin {
            node: Some(node.into()),
            function,
        }
    }

    fn op(&mut self, op: &'a Operation<'a>, operands: &[Value]) -> Result<Values> {
        // Shardy's ops only place a tensor on devices. They have types of their own, and so casts around them.
        if matches!(
            (op.name.dialect, op.name.name),
            ("sdy", "sharding_constraint" | "reshard") | ("builtin", "unrealized_conversion_cast")
        ) {
            ensure!(
                operands.len() == op.results.len(),
                "{} has too many results",
                op.name.name
            );
            return Ok(operands.into());
        }

        let name = self.code.unversioned(op)?;
        ensure!(super::lower::is_supported(name), "{name} is not supported");
        let results = self
            .known_op(name, op, operands)
            .map_err(|error| match name {
                // What fails within these names itself.
                "call" | "custom_call" => error,
                _ => error.within(name),
            })?;

        ensure!(
            results.len() == op.results.len(),
            "{name} gives {} results",
            results.len()
        );
        Ok(results)
    }

    fn known_op(
        &mut self,
        name: &str,
        op: &'a Operation<'a>,
        operands: &[Value],
    ) -> Result<Values> {
        if let ("constant", &[(id, _)]) = (name, &op.results[..]) {
            if !self.constants.contains_key(&id) {
                self.constants.insert(id, self.code.constant(op)?);
            }
            return Ok([self.func.add_constant(self.constants[&id].clone())]
                .into_iter()
                .collect());
        }

        let source = SourceOp::new(name, self.code.attributes(op)?);
        match name {
            "call" => return self.call(text(&source, "callee")?, operands),
            "optimization_barrier" => return Ok(operands.into()),
            _ => {}
        }

        let types = op.results.iter().map(|&(_, ty)| self.code.tensor_type(ty));
        let types = types.collect::<Result<Vec<_>>>()?;
        match name {
            "composite" => self.composite(source, operands, types),
            "custom_call" => self.custom_call(source, operands, types),
            "while" => self.while_loop(op, operands, types),
            "case" => self.case(op, operands, types),
            _ => self.plain_op(source, op, operands, types),
        }
    }

    fn append(
        &mut self,
        kind: Kind,
        operands: &[Value],
        types: impl IntoIterator<Item = TensorType>,
    ) -> Values {
        let types = types.into_iter().map(Type::Tensor);
        let op = self
            .func
            .append(self.region, kind, operands, types, self.origin.clone());
        self.func[op].results.clone()
    }

    fn emit(
        &mut self,
        op: SourceOp,
        operands: &[Value],
        types: impl IntoIterator<Item = TensorType>,
    ) -> Values {
        self.append(Kind::StableHlo(Arc::new(op)), operands, types)
    }

    fn emit_one<'k>(
        &mut self,
        name: &str,
        attrs: impl IntoIterator<Item = (&'k str, Attr)>,
        operands: &[Value],
        ty: TensorType,
    ) -> Value {
        self.emit(SourceOp::new(name, attrs), operands, [ty])[0]
    }

    fn refuse(&mut self, error: Option<Error>, operands: &[Value], result_count: usize) -> Values {
        let kind = Kind::Refused(error.map(Arc::new));
        let types = vec![Type::Unknown; result_count];
        let op = self
            .func
            .append(self.region, kind, operands, types, self.origin.clone());
        self.func[op].results.clone()
    }

    /// An `i32` vector.
    fn integers(&mut self, values: &[i64]) -> Value {
        let constant = Constant::from_integers(DType::I32, &[values.len()], values.iter().copied());
        self.func.add_constant(constant)
    }

    /// The declared sizes of a value.
    fn dims(&self, value: Value) -> Dims {
        let shape = self.func[value].ty.tensor().and_then(|ty| ty.shape.clone());
        shape.unwrap_or_default()
    }

    /// The op that gives `value` and its operands, if it has that name and `N` of them.
    fn made_by<const N: usize>(&self, value: Value, name: &str) -> Option<(&SourceOp, [Value; N])> {
        let op = &self.func[self.func.producer(value)?];
        match &op.kind {
            Kind::StableHlo(source) if &*source.name == name => {
                Some((source, op.operands[..].try_into().ok()?))
            }
            _ => None,
        }
    }

    fn splat_value(&self, value: Value) -> Option<f64> {
        self.func.constant(value)?.splat_value()
    }
}
