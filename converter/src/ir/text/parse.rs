//! Parses a module. It checks only the syntax; the verifier does the rest.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Op};

use super::lexer::{Lexer, is_word_byte};
use super::{LIST_OPS, STATE_OPS};
use crate::error::{Error, Result};
use crate::ir::{
    Attr, Function, Kind, ListOp, MAX_NESTING, Module, Name, Origin, RegionId, Resource,
    ResourceKind, Signature, SourceOp, Type, Value,
};

pub(crate) fn parse(text: &str) -> Result<Module> {
    let lexer = &mut Lexer::new(text);
    let mut module = Module::default();
    while !lexer.peek().is_empty() {
        match lexer.take()? {
            "variable" => _ = module.resources.push(variable(lexer)?),
            "table" => _ = module.resources.push(table(lexer)?),
            "signature" => module.signatures.push(signature(lexer)?),
            "func" => {
                let name = lexer.symbol()?.into();
                let func = function(lexer, &module)?;
                module.functions.insert(name, func);
            }
            other => return Err(lexer.error(format_args!("expected a declaration, found {other}"))),
        }
    }
    Ok(module)
}

fn variable(lexer: &mut Lexer) -> Result<Resource> {
    let name = lexer.symbol()?.into();
    lexer.expect(":")?;
    let ty = lexer.tensor_type()?;
    let initial = if lexer.eat("=") {
        Some(lexer.constant()?)
    } else {
        None
    };
    Ok(Resource {
        name,
        kind: ResourceKind::Variable { ty, initial },
    })
}

fn table(lexer: &mut Lexer) -> Result<Resource> {
    let name = lexer.symbol()?.into();
    lexer.expect(":")?;
    let value_type = lexer.parsed("an element type")?;

    let mut entries = None;
    if lexer.eat("=") {
        let keys = lexer.constant()?;
        lexer.expect("->")?;
        entries = Some((keys, lexer.constant()?));
    }
    Ok(Resource {
        name,
        kind: ResourceKind::Table {
            value_type,
            entries,
        },
    })
}

fn signature(lexer: &mut Lexer) -> Result<Signature> {
    let key = lexer.string()?;
    lexer.expect("=")?;
    let function = lexer.symbol()?.into();

    lexer.expect("(")?;
    let inputs = lexer.until(")", Lexer::string)?;
    lexer.expect("->")?;
    lexer.expect("(")?;
    let outputs = lexer.until(")", Lexer::string)?;
    Ok(Signature {
        key,
        function,
        inputs,
        outputs,
    })
}

fn function(lexer: &mut Lexer, module: &Module) -> Result<Function> {
    let mut parser = Parser {
        module,
        func: Function::default(),
        names: FxHashMap::default(),
    };
    parser.region(lexer, parser.func.body, 0)?;
    Ok(parser.func)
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

/// The table of builtins parses the options, from the text of each.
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

fn optional_symbol(lexer: &mut Lexer) -> Result<Option<Name>> {
    if lexer.peek() != "@" {
        return Ok(None);
    }
    Ok(Some(lexer.symbol()?.into()))
}

fn named<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    let (_, op) = table.iter().find(|(key, _)| *key == name)?;
    Some(*op)
}

/// What stands between an op's results and its operands.
struct Head<'t> {
    name: &'t str,
    has_effect: bool,
    /// The function or resource that it refers to.
    symbol: Option<Name>,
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
        match self.names.get(name) {
            Some(&value) => Ok(value),
            None => Err(lexer.error(format_args!("{name} is not defined"))),
        }
    }

    fn statement(&mut self, lexer: &mut Lexer<'t>, region: RegionId, depth: usize) -> Result<()> {
        let results = if lexer.peek().starts_with('%') {
            lexer.until("=", definition)?
        } else {
            Vec::new()
        };

        // A named constant starts with its type, where an op has its name.
        if let [(name, _)] = results[..]
            && lexer.peek().parse::<DType>().is_ok()
        {
            self.names
                .insert(name, self.func.add_constant(lexer.constant()?));
            return Ok(());
        }

        let head = Head {
            name: lexer.take()?,
            has_effect: lexer.eat("!"),
            symbol: optional_symbol(lexer)?,
        };
        lexer.expect("(")?;
        let operands = lexer.until(")", |lexer| self.operand(lexer))?;
        let kind = match self.kind(lexer, &head)? {
            Some(Kind::Tfl(op)) => {
                self.func
                    .builtin_kind(op, &operands, results.iter().map(|(_, ty)| ty))
            }
            Some(kind) => kind,
            None => {
                return Err(lexer.error(format_args!(
                    "{} is unknown, or has wrong options",
                    head.name
                )));
            }
        };
        let origin = if lexer.eat("at") {
            Origin::of_node(lexer.string()?)
        } else {
            Origin::default()
        };

        let labels = kind.region_labels();
        let op = self.func.append(region, kind, &operands, [], origin);
        for label in labels {
            lexer.expect(label)?;
            let inner = self.func.add_region();
            self.func[inner].sealed_as = optional_symbol(lexer)?;
            self.func[op].regions.push(inner);
            self.region(lexer, inner, depth + 1)?;
        }

        // Only now, so that the regions may use the same names.
        for (name, ty) in results {
            self.names.insert(name, self.func.add_result(op, ty));
        }
        Ok(())
    }

    /// Also reads the op's options.
    fn kind(&self, lexer: &mut Lexer<'t>, head: &Head) -> Result<Option<Kind>> {
        let &Head {
            name,
            has_effect,
            ref symbol,
        } = head;
        Ok(match name.split_once('.').unwrap_or((name, "")) {
            ("tf", name) => Some(Kind::tf(SourceOp {
                has_effect,
                ..SourceOp::new(name, options(lexer, Lexer::attr)?)
            })),
            ("onnx", name) => Some(Kind::Onnx(
                SourceOp::new(name, options(lexer, Lexer::attr)?).into(),
            )),
            ("stablehlo", name) => Some(Kind::StableHlo(
                SourceOp::new(name, options(lexer, Lexer::attr)?).into(),
            )),
            ("tfl", "while") => Some(Kind::While),
            ("tfl", "if") => Some(Kind::If),
            ("tfl", name) => builtin(lexer, name)?.map(Kind::Tfl),
            ("call", "") => symbol.clone().map(Kind::Call),
            ("list", "new") => match options(lexer, Lexer::attr)?[..] {
                [("dtype", Attr::Type(dtype))] => Some(Kind::List(ListOp::New(dtype))),
                _ => None,
            },
            ("list", name) => named(&LIST_OPS, name).map(Kind::List),
            ("state", name) => {
                let mut resources = self.module.resources.iter();
                let resource =
                    resources.find(|(_, resource)| Some(&resource.name) == symbol.as_ref());
                named(&STATE_OPS, name)
                    .zip(resource)
                    .map(|(op, (id, _))| Kind::State(op, id))
            }
            ("check", "") => match &options(lexer, Lexer::string)?[..] {
                [("message", message)] => Some(Kind::Check(message.as_str().into())),
                _ => None,
            },
            ("refused", "") => {
                let reason = options(lexer, Lexer::string)?.pop();
                Some(Kind::Refused(
                    reason.map(|(_, why)| Arc::new(Error::new(why))),
                ))
            }
            _ => None,
        })
    }
}
