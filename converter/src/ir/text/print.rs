//! Prints a module. Values are numbered in the order of the text, so equal programs print alike.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use super::literal::{listed, quoted, symbol};
use super::{LIST_OPS, STATE_OPS};
use crate::ir::{Function, Kind, ListOp, Module, OpId, RegionId, ResourceKind, Type, Value};

/// Constants with more elements than this are named, not repeated at each use.
const MAX_INLINE: usize = 8;

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for resource in self.resources.values() {
            let name = symbol(&resource.name);
            match &resource.kind {
                ResourceKind::Variable { ty, initial } => {
                    write!(f, "variable {name}: {ty}")?;
                    initial
                        .iter()
                        .try_for_each(|initial| write!(f, " = {initial}"))?;
                }
                ResourceKind::Table {
                    value_type,
                    entries,
                } => {
                    write!(f, "table {name}: {value_type}")?;
                    entries
                        .iter()
                        .try_for_each(|(keys, values)| write!(f, " = {keys} -> {values}"))?;
                }
            }
            writeln!(f)?;
        }
        for signature in &self.signatures {
            let key = quoted(&signature.key);
            let function = symbol(&signature.function);
            let [inputs, outputs] =
                [&signature.inputs, &signature.outputs].map(|keys| listed(keys.iter().map(quoted)));
            writeln!(f, "signature {key} = {function}({inputs}) -> ({outputs})")?;
        }
        let mut is_first = self.resources.is_empty() && self.signatures.is_empty();
        for (name, func) in &self.functions {
            let gap = if std::mem::take(&mut is_first) {
                ""
            } else {
                "\n"
            };
            write!(f, "{gap}func {}", symbol(name))?;
            Printer {
                module: self,
                func,
                names: FxHashMap::default(),
                defined: 0,
                out: f,
            }
            .region(func.body, 0)?;
        }
        Ok(())
    }
}

struct Printer<'a, 'f> {
    module: &'a Module,
    func: &'a Function,
    names: FxHashMap<Value, String>,
    defined: usize,
    out: &'a mut Formatter<'f>,
}

impl Printer<'_, '_> {
    fn define(&mut self, values: &[Value]) -> String {
        listed(values.iter().map(|&value| {
            let name = format!("%{}", self.defined);
            self.defined += 1;
            self.names.insert(value, name.clone());
            match &self.func[value].ty {
                Type::Unknown => name,
                ty => format!("{name}: {ty}"),
            }
        }))
    }

    fn uses(&self, values: &[Value]) -> String {
        listed(values.iter().map(|value| {
            match (self.names.get(value), self.func.constant(*value)) {
                (Some(name), _) => name.clone(),
                (None, Some(constant)) => constant.to_string(),
                (None, None) => format!("%undefined_{value}"),
            }
        }))
    }

    fn long_constants(&mut self) -> fmt::Result {
        let func = self.func;
        let mut count = 0;
        for value in func.uses_in(func.body) {
            let long = func
                .constant(value)
                .filter(|data| data.count() > MAX_INLINE && data.splat().is_none());
            if let Some(constant) = long.filter(|_| !self.names.contains_key(&value)) {
                writeln!(self.out, "  %c{count} = {constant}")?;
                self.names.insert(value, format!("%c{count}"));
                count += 1;
            }
        }
        Ok(())
    }

    fn region(&mut self, id: RegionId, indent: usize) -> fmt::Result {
        let region = &self.func[id];
        let args = self.define(&region.args);
        writeln!(self.out, "({args}) {{")?;
        if id == self.func.body {
            self.long_constants()?;
        }
        region
            .ops
            .iter()
            .try_for_each(|&op| self.op(op, indent + 2))?;
        let yields = format!("yield {}", self.uses(&region.yields));
        writeln!(
            self.out,
            "{:indent$}  {}\n{:indent$}}}",
            "",
            yields.trim_end(),
            ""
        )
    }

    fn op(&mut self, id: OpId, indent: usize) -> fmt::Result {
        let op = &self.func[id];
        let results = self.define(&op.results);
        let operands = self.uses(&op.operands);
        let (name, options) = self.head(&op.kind);
        write!(
            self.out,
            "{:indent$}{results}{}{name}({operands})",
            "",
            if results.is_empty() { "" } else { " = " }
        )?;
        if !options.is_empty() {
            write!(self.out, " {{{}}}", listed(options))?;
        }
        op.origin
            .node
            .iter()
            .try_for_each(|node| write!(self.out, " at {}", quoted(&**node)))?;
        writeln!(self.out)?;
        let labels = if op.kind == Kind::While {
            ["cond", "body"]
        } else {
            ["then", "else"]
        };
        for (label, &region) in labels.iter().zip(&op.regions) {
            write!(self.out, "{:indent$}  {label}", "")?;
            self.func[region]
                .sealed_as
                .iter()
                .try_for_each(|name| write!(self.out, " {}", symbol(name)))?;
            self.region(region, indent + 2)?;
        }
        Ok(())
    }

    /// The op's name, and its options as `key = value`.
    fn head(&self, kind: &Kind) -> (String, Vec<String>) {
        fn name_in<T: PartialEq>(table: &[(&'static str, T)], op: &T) -> &'static str {
            table
                .iter()
                .find(|entry| entry.1 == *op)
                .expect("every op has a name")
                .0
        }
        let option = |key: &str, value: &dyn Display| format!("{} = {value}", key.escape_debug());
        match kind {
            Kind::Tf(op) => {
                let name = format!(
                    "tf.{}{}",
                    op.name.escape_debug(),
                    if op.has_effect { "!" } else { "" }
                );
                (
                    name,
                    op.attrs
                        .iter()
                        .map(|(key, attr)| option(key, attr))
                        .collect(),
                )
            }
            Kind::Tfl(op) | Kind::Quantized(op) => {
                let options = op
                    .options_text()
                    .into_iter()
                    .map(|(key, value)| option(key, &value));
                (
                    format!("tfl.{}", op.name().to_lowercase()),
                    options.collect(),
                )
            }
            Kind::Opaque(op) => ("opaque".into(), vec![option("name", &quoted(op.name()))]),
            Kind::While => ("tfl.while".into(), vec![]),
            Kind::If => ("tfl.if".into(), vec![]),
            Kind::Call(callee) => (format!("call {}", symbol(callee)), vec![]),
            Kind::List(ListOp::New(dtype)) => ("list.new".into(), vec![option("dtype", dtype)]),
            Kind::List(op) => (format!("list.{}", name_in(&LIST_OPS, op)), vec![]),
            Kind::State(op, id) => (
                format!(
                    "state.{} {}",
                    name_in(&STATE_OPS, op),
                    symbol(&self.module.resources[*id].name)
                ),
                vec![],
            ),
            Kind::Check(message) => ("check".into(), vec![option("message", &quoted(&**message))]),
            Kind::Refused(error) => (
                "refused".into(),
                error
                    .iter()
                    .map(|error| option("why", &quoted(error.to_string())))
                    .collect(),
            ),
        }
    }
}
