//! Prints a module. Values are numbered in the order of the text, so equal programs print alike.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use super::literal::{listed, quoted, symbol};
use super::{LIST_OPS, STATE_OPS};
use crate::ir::{
    Function, Kind, ListOp, Module, OpId, RegionId, Resource, ResourceKind, Signature, Type, Value,
};

/// Constants with more elements than this are named, not repeated at each use.
const MAX_INLINE: usize = 8;

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for resource in self.resources.values() {
            writeln!(f, "{resource}")?;
        }
        for signature in &self.signatures {
            writeln!(f, "{signature}")?;
        }

        let has_declarations = !self.resources.is_empty() || !self.signatures.is_empty();
        for (index, (name, func)) in self.functions.iter().enumerate() {
            if has_declarations || index > 0 {
                writeln!(f)?;
            }
            write!(f, "func {}", symbol(name))?;

            let mut printer = Printer {
                module: self,
                func,
                names: FxHashMap::default(),
                defined: 0,
                out: f,
            };
            printer.region(func.body, 0)?;
        }
        Ok(())
    }
}

impl Display for Resource {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let name = symbol(&self.name);
        match &self.kind {
            ResourceKind::Variable { ty, initial: None } => write!(f, "variable {name}: {ty}"),
            ResourceKind::Variable {
                ty,
                initial: Some(initial),
            } => write!(f, "variable {name}: {ty} = {initial}"),
            ResourceKind::Table {
                value_type,
                entries: None,
            } => write!(f, "table {name}: {value_type}"),
            ResourceKind::Table {
                value_type,
                entries: Some((keys, values)),
            } => write!(f, "table {name}: {value_type} = {keys} -> {values}"),
        }
    }
}

impl Display for Signature {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let key = quoted(&self.key);
        let function = symbol(&self.function);
        let inputs = listed(self.inputs.iter().map(quoted));
        let outputs = listed(self.outputs.iter().map(quoted));
        write!(f, "signature {key} = {function}({inputs}) -> ({outputs})")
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
        let mut definitions = Vec::new();
        for &value in values {
            let name = format!("%{}", self.defined);
            self.defined += 1;
            self.names.insert(value, name.clone());

            definitions.push(match &self.func[value].ty {
                Type::Unknown => name,
                ty => format!("{name}: {ty}"),
            });
        }
        listed(definitions)
    }

    fn uses(&self, values: &[Value]) -> String {
        listed(values.iter().map(|value| {
            match (self.names.get(value), self.func.constant(*value)) {
                (Some(name), _) => name.clone(),
                (None, Some(constant)) => constant.to_string(),
                // A broken function must still print, to show how it is broken.
                (None, None) => format!("%undefined_{value}"),
            }
        }))
    }

    fn long_constants(&mut self) -> fmt::Result {
        let func = self.func;
        let mut count = 0;
        for value in func.uses_in(func.body) {
            let Some(constant) = func.constant(value) else {
                continue;
            };
            if constant.count() <= MAX_INLINE
                || constant.splat().is_some()
                || self.names.contains_key(&value)
            {
                continue;
            }

            writeln!(self.out, "  %c{count} = {constant}")?;
            self.names.insert(value, format!("%c{count}"));
            count += 1;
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
        for &op in &region.ops {
            self.op(op, indent + 2)?;
        }

        let yields = format!("yield {}", self.uses(&region.yields));
        writeln!(self.out, "{:indent$}  {}", "", yields.trim_end())?;
        writeln!(self.out, "{:indent$}}}", "")
    }

    fn op(&mut self, id: OpId, indent: usize) -> fmt::Result {
        let op = &self.func[id];
        write!(self.out, "{:indent$}", "")?;
        if !op.results.is_empty() {
            let results = self.define(&op.results);
            write!(self.out, "{results} = ")?;
        }

        let (name, options) = self.head(&op.kind);
        write!(self.out, "{name}({})", self.uses(&op.operands))?;
        if !options.is_empty() {
            write!(self.out, " {{{}}}", listed(options))?;
        }
        if let Some(node) = &op.origin.node {
            write!(self.out, " at {}", quoted(&**node))?;
        }
        writeln!(self.out)?;

        for (label, &region) in op.kind.region_labels().iter().zip(&op.regions) {
            write!(self.out, "{:indent$}  {label}", "")?;
            if let Some(name) = &self.func[region].sealed_as {
                write!(self.out, " {}", symbol(name))?;
            }
            self.region(region, indent + 2)?;
        }
        Ok(())
    }

    /// The op's name, and its options as `key = value`.
    fn head(&self, kind: &Kind) -> (String, Vec<String>) {
        match kind {
            Kind::Onnx(op) => {
                let attrs = op.attrs.iter().map(|(key, attr)| option(key, attr));
                (format!("onnx.{}", op.name.escape_debug()), attrs.collect())
            }
            Kind::StableHlo(op) => {
                let attrs = op.attrs.iter().map(|(key, attr)| option(key, attr));
                let name = op.name.trim_start_matches('@').escape_debug();
                (format!("stablehlo.{name}"), attrs.collect())
            }
            Kind::Tf(op) => {
                let effect = if op.has_effect { "!" } else { "" };
                let attrs = op.attrs.iter().map(|(key, attr)| option(key, attr));
                (
                    format!("tf.{}{effect}", op.name.escape_debug()),
                    attrs.collect(),
                )
            }
            Kind::Tfl(op) | Kind::Quantized(op) => {
                let options = op
                    .options_text()
                    .into_iter()
                    .map(|(key, value)| option(key, value));
                (
                    format!("tfl.{}", op.name().to_lowercase()),
                    options.collect(),
                )
            }
            Kind::Opaque(op) => ("opaque".into(), vec![option("name", quoted(op.name()))]),
            Kind::While => ("tfl.while".into(), vec![]),
            Kind::If => ("tfl.if".into(), vec![]),
            Kind::Call(callee) => (format!("call {}", symbol(callee)), vec![]),
            Kind::List(ListOp::New(dtype)) => ("list.new".into(), vec![option("dtype", dtype)]),
            Kind::List(op) => (format!("list.{}", name_in(&LIST_OPS, op)), vec![]),
            Kind::State(op, id) => {
                let resource = symbol(&self.module.resources[*id].name);
                (
                    format!("state.{} {resource}", name_in(&STATE_OPS, op)),
                    vec![],
                )
            }
            Kind::Check(message) => ("check".into(), vec![option("message", quoted(&**message))]),
            Kind::Refused(None) => ("refused".into(), vec![]),
            Kind::Refused(Some(error)) => (
                "refused".into(),
                vec![option("why", quoted(error.to_string()))],
            ),
        }
    }
}

fn option(key: &str, value: impl Display) -> String {
    format!("{} = {value}", key.escape_debug())
}

fn name_in<T: PartialEq>(table: &[(&'static str, T)], op: &T) -> &'static str {
    let (name, _) = table
        .iter()
        .find(|(_, entry)| entry == op)
        .expect("every op has a name");
    name
}
