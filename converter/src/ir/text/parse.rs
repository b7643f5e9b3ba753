//! Parses a module. It checks only the syntax; the verifier does the rest.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflconv_schema::Op;

use super::lexer::{Lexer, is_word_byte};
use super::{LIST_OPS, STATE_OPS};
use crate::error::{Error, Result};
use crate::ir::{
    Attr, Function, Kind, ListOp, MAX_NESTING, Module, Origin, RegionId, Resource, ResourceKind,
    Signature, SourceOp, Type, Value,
};

pub(crate) fn parse(text: &str) -> Result<Module> {
    let lexer = &mut Lexer::new(text);
    let mut module = Module::default();
    while !lexer.peek().is_empty() {
        match lexer.take()? {
            keyword @ ("variable" | "table") => {
                _ = module.resources.push(resource(lexer, keyword)?)
            }
            "signature" => module.signatures.push(signature(lexer)?),
            "func" => {
                let name = lexer.symbol()?.into();
                let mut parser = Parser {
                    module: &module,
                    func: Function::default(),
                    names: FxHashMap::default(),
                };
                parser.region(lexer, parser.func.body, 0)?;
                let func = parser.func;
                module.functions.insert(name, func);
            }
            other => return Err(lexer.error(format_args!("expected a declaration, found {other}"))),
        }
    }
    Ok(module)
}

fn resource(lexer: &mut Lexer, keyword: &str) -> Result<Resource> {
    let name = lexer.symbol()?.into();
    lexer.expect(":")?;
    let ty = lexer.tensor_type()?;
    let first = lexer.eat("=").then(|| lexer.constant()).transpose()?;
    let kind = if keyword == "variable" {
        ResourceKind::Variable { ty, initial: first }
    } else {
        let values = first
            .is_some()
            .then(|| lexer.expect("->").and_then(|()| lexer.constant()))
            .transpose()?;
        ResourceKind::Table {
            value_type: ty.dtype,
            entries: first.zip(values),
        }
    };
    Ok(Resource { name, kind })
}

fn signature(lexer: &mut Lexer) -> Result<Signature> {
    let key = lexer.string()?;
    lexer.expect("=")?;
    let function = lexer.symbol()?.into();
    lexer.expect("(")?;
    let inputs = lexer.until(")", Lexer::string)?;
    lexer.expect("->")?;
    lexer.expect("(")?;
    Ok(Signature {
        key,
        function,
        inputs,
        outputs: lexer.until(")", Lexer::string)?,
    })
}

/// The `key = value` pairs in braces, if there are any.
fn options<'t, T>(
    lexer: &mut Lexer<'t>,
    value: fn(&mut Lexer<'t>) -> Result<T>,
) -> Result<Vec<(&'t str, T)>> {
    if !lexer.eat("{") {
        return Ok(Vec::new());
    }
    lexer.until("}", |lexer| {
        let key = lexer.take()?;
        if !key.bytes().all(is_word_byte) {
            return Err(lexer.error(format_args!("expected the name of an option, found {key}")));
        }
        lexer.expect("=")?;
        Ok((key, value(lexer)?))
    })
}

fn builtin(lexer: &mut Lexer, name: &str) -> Result<Option<Op>> {
    let options = options(lexer, |lexer| match lexer.take()? {
        "[" => Ok(format!("[{}]", lexer.until("]", Lexer::take)?.join(","))),
        word => Ok(word.to_owned()),
    })?;
    let options: Vec<_> = options
        .iter()
        .map(|(key, value)| (*key, value.as_str()))
        .collect();
    Ok(Op::from_text(&name.to_uppercase(), &options))
}

fn definition<'t>(lexer: &mut Lexer<'t>) -> Result<(&'t str, Type)> {
    let name = lexer.take()?;
    if !name.starts_with('%') {
        return Err(lexer.error(format_args!("expected a value, found {name}")));
    }
    Ok((
        name,
        if lexer.eat(":") {
            lexer.ty()?
        } else {
            Type::Unknown
        },
    ))
}

struct Parser<'a, 't> {
    module: &'a Module,
    func: Function,
    names: FxHashMap<&'t str, Value>,
}

impl<'t> Parser<'_, 't> {
    fn region(&mut self, lexer: &mut Lexer<'t>, region: RegionId, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(lexer.error(format_args!("regions nest more than {MAX_NESTING} deep")));
        }
        lexer.expect("(")?;
        for (name, ty) in lexer.until(")", definition)? {
            self.names.insert(name, self.func.add_argument(region, ty));
        }
        lexer.expect("{")?;
        while !lexer.eat("yield") {
            self.statement(lexer, region, depth)?;
        }
        self.func[region].yields = lexer.until("}", |lexer| self.operand(lexer))?;
        Ok(())
    }

    fn operand(&mut self, lexer: &mut Lexer<'t>) -> Result<Value> {
        if !lexer.peek().starts_with('%') {
            return Ok(self.func.add_constant(lexer.constant()?));
        }
        let name = lexer.take()?;
        self.names
            .get(name)
            .copied()
            .ok_or_else(|| lexer.error(format_args!("{name} is not defined")))
    }

    fn statement(&mut self, lexer: &mut Lexer<'t>, region: RegionId, depth: usize) -> Result<()> {
        let results = if lexer.peek().starts_with('%') {
            lexer.until("=", definition)?
        } else {
            Vec::new()
        };
        if let ([(name, _)], Ok(_)) = (&results[..], lexer.peek().parse::<tflconv_schema::DType>())
        {
            self.names
                .insert(name, self.func.add_constant(lexer.constant()?));
            return Ok(());
        }
        let name = lexer.take()?;
        let has_effect = lexer.eat("!");
        let symbol = (lexer.peek() == "@").then(|| lexer.symbol()).transpose()?;
        lexer.expect("(")?;
        let operands = lexer.until(")", |lexer| self.operand(lexer))?;
        let kind = self.kind(lexer, name, symbol, has_effect)?;
        let kind = kind
            .ok_or_else(|| lexer.error(format_args!("{name} is unknown, or has wrong options")))?;
        let kind = match kind {
            Kind::Tfl(op) => {
                self.func
                    .builtin_kind(op, &operands, results.iter().map(|(_, ty)| ty))
            }
            other => other,
        };
        let node = lexer
            .eat("at")
            .then(|| lexer.string())
            .transpose()?
            .map(Into::into);
        let labels: &[&str] = match kind {
            Kind::While => &["cond", "body"],
            Kind::If => &["then", "else"],
            _ => &[],
        };
        let op = self.func.append(
            region,
            kind,
            &operands,
            [],
            Origin {
                node,
                function: None,
            },
        );
        for label in labels {
            lexer.expect(label)?;
            let inner = self.func.add_region();
            self.func[inner].sealed_as = (lexer.peek() == "@")
                .then(|| lexer.symbol())
                .transpose()?
                .map(Into::into);
            self.func[op].regions.push(inner);
            self.region(lexer, inner, depth + 1)?;
        }
        for (name, ty) in results {
            self.names.insert(name, self.func.add_result(op, ty));
        }
        Ok(())
    }

    fn kind(
        &self,
        lexer: &mut Lexer<'t>,
        name: &str,
        symbol: Option<String>,
        has_effect: bool,
    ) -> Result<Option<Kind>> {
        fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
            table
                .iter()
                .find(|entry| entry.0 == name)
                .map(|entry| entry.1)
        }
        Ok(match name.split_once('.').unwrap_or((name, "")) {
            ("tf", name) => Some(Kind::tf(SourceOp {
                has_effect,
                ..SourceOp::new(name, options(lexer, Lexer::attr)?)
            })),
            ("tfl", "while") => Some(Kind::While),
            ("tfl", "if") => Some(Kind::If),
            ("tfl", name) => builtin(lexer, name)?.map(Kind::Tfl),
            ("call", "") => symbol.map(|callee| Kind::Call(callee.into())),
            ("list", "new") => match options(lexer, Lexer::attr)?[..] {
                [("dtype", Attr::Type(dtype))] => Some(Kind::List(ListOp::New(dtype))),
                _ => None,
            },
            ("list", name) => find(&LIST_OPS, name).map(Kind::List),
            ("state", name) => {
                let resource = self
                    .module
                    .resources
                    .iter()
                    .find(|entry| Some(&*entry.1.name) == symbol.as_deref());
                find(&STATE_OPS, name)
                    .zip(resource)
                    .map(|(op, (id, _))| Kind::State(op, id))
            }
            ("check", "") => match &options(lexer, Lexer::string)?[..] {
                [("message", message)] => Some(Kind::Check(message.as_str().into())),
                _ => None,
            },
            ("refused", "") => Some(Kind::Refused(
                options(lexer, Lexer::string)?
                    .pop()
                    .map(|(_, why)| Arc::new(Error::new(why))),
            )),
            _ => None,
        })
    }
}
