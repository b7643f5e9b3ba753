//! Translates protobuf's text format to the binary one, so that the importer has a single reader.
//!
//! Fields that `proto/` does not declare are skipped, as they are in binary files, except within a value.

mod lexer;

use std::borrow::Cow;

use encoding_rs::UTF_8;
use prost::encoding::{WireType, encode_key, encode_varint};

use self::lexer::Lexer;
use super::dtype;
use crate::error::{Error, Result, bail, ensure};

const MAX_DEPTH: usize = 100;

/// The messages that make up an attribute. Were `flaot_val` skipped, a constant would hold zeros.
const VALUES: [&str; 6] = [
    "AttrEntry",
    "AttrValue",
    "Dimension",
    "ListValue",
    "TensorProto",
    "TensorShapeProto",
];

/// The fields of those that need not be read: they are labels, or hold types that are refused.
const IDLE_FIELDS: [&str; 5] = [
    "float8_val",
    "name",
    "resource_handle_val",
    "variant_val",
    "version_number",
];

/// Stands for a message whose fields are all skipped.
const UNDECLARED: Message = Message {
    name: "",
    fields: &[],
};

struct Message {
    name: &'static str,
    fields: &'static [Field],
}

#[derive(Clone, Copy)]
struct Field {
    name: &'static str,
    number: u32,
    kind: FieldKind,
}

#[derive(Clone, Copy)]
enum FieldKind {
    /// An index into [`MESSAGES`].
    Message(usize),
    Bytes,
    Int32,
    Integer,
    Float,
    Double,
    Bool,
    DataType,
}

static MESSAGES: &[Message] = include!(concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/generated/tensorflow_fields.rs"
));

/// The content of a file, or `None` if it is binary. A byte order mark selects UTF-16.
pub(super) fn as_text(bytes: &[u8]) -> Result<Option<Cow<'_, str>>> {
    // Every binary node has the control code 0x12 between its name and its op. Weights need not be decoded.
    let (start, ..) = UTF_8.decode(&bytes[..bytes.len().min(4096)]);
    if start.contains(|c: char| c < ' ' && !('\t'..='\r').contains(&c)) {
        return Ok(None);
    }

    // A replacement character inside a string would change a constant.
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    if is_malformed {
        let before = text
            .split(char::REPLACEMENT_CHARACTER)
            .next()
            .unwrap_or_default();
        let line = before.split('\n').count();
        bail!(
            "line {line} is not valid {}; save the file as UTF-8",
            encoding.name()
        );
    }
    Ok(Some(text))
}

/// The binary form of a GraphDef, MetaGraphDef or SavedModel. `None` if the text starts like none of them.
pub(super) fn to_binary(text: &[u8]) -> Option<Result<Vec<u8>>> {
    let first = Lexer::new(text).word("a field").ok()?;
    let roots = ["GraphDef", "MetaGraphDef", "SavedModel"]
        .map(|name| &MESSAGES[message_index(name).expect("declared")]);
    let root = roots
        .into_iter()
        .find(|root| root.fields.iter().any(|field| field.name == first));
    let root = root.or((first == "debug_info").then_some(roots[0]))?;
    Some(translate(root, text))
}

/// The binary form of the file `checkpoint`.
pub(super) fn checkpoint_state(text: &[u8]) -> Result<Vec<u8>> {
    translate(
        &MESSAGES[message_index("CheckpointState").expect("declared")],
        text,
    )
}

fn translate(root: &Message, text: &[u8]) -> Result<Vec<u8>> {
    let mut translator = Translator {
        lexer: Lexer::new(text),
        out: Vec::new(),
    };
    match translator.fields(root, None, 0) {
        Ok(()) => Ok(translator.out),
        Err(error) => Err(error.within(format_args!("line {}", translator.lexer.line()))),
    }
}

fn message_index(name: &str) -> Option<usize> {
    MESSAGES.iter().position(|message| message.name == name)
}

struct Translator<'a> {
    lexer: Lexer<'a>,
    out: Vec<u8>,
}

impl Translator<'_> {
    /// Reads fields up to the closing bracket, or to the end of the text.
    fn fields(&mut self, declared: &Message, closing: Option<u8>, depth: usize) -> Result<()> {
        ensure!(
            depth <= MAX_DEPTH,
            "messages nest more than {MAX_DEPTH} deep"
        );
        while self.lexer.peek() != closing {
            let field = self.field_name(declared)?;
            self.lexer.eat(b':');
            if !self.lexer.eat(b'[') {
                self.value(field, depth)?;
            } else if !self.lexer.eat(b']') {
                self.value(field, depth)?;
                while self.lexer.eat(b',') {
                    self.value(field, depth)?;
                }
                self.expect(b']')?;
            }
            _ = self.lexer.eat(b',') || self.lexer.eat(b';');
        }
        closing.map_or(Ok(()), |bracket| self.expect(bracket))
    }

    fn expect(&mut self, symbol: u8) -> Result<()> {
        if self.lexer.eat(symbol) {
            Ok(())
        } else {
            Err(self.lexer.expected(&format!("'{}'", char::from(symbol))))
        }
    }

    fn field_name(&mut self, declared: &Message) -> Result<Option<Field>> {
        let find = |name: &str| {
            declared
                .fields
                .iter()
                .find(|field| field.name == name)
                .copied()
        };
        if !self.lexer.eat(b'[') {
            let name = self.lexer.word("a field")?;
            let field = find(name);
            let is_understood =
                field.is_some() || !VALUES.contains(&declared.name) || IDLE_FIELDS.contains(&name);
            ensure!(is_understood, "{} has no field {name:.40}", declared.name);
            return Ok(field);
        }
        // The value of an `Any` is written as a message, after the URL of its type.
        let message = self
            .lexer
            .word("a type")?
            .rsplit('.')
            .next()
            .and_then(message_index);
        self.expect(b']')?;
        Ok(find("value").zip(message).map(|(field, index)| Field {
            kind: FieldKind::Message(index),
            ..field
        }))
    }

    fn value(&mut self, field: Option<Field>, depth: usize) -> Result<()> {
        let Some(Field { name, number, kind }) = field else {
            return self.skip_value(depth);
        };
        match kind {
            FieldKind::Message(index) => {
                self.delimited(number, |this| this.message(&MESSAGES[index], depth))
            }
            FieldKind::Bytes => self.delimited(number, |this| this.lexer.strings(&mut this.out)),
            _ => {
                let is_negative = self.lexer.eat(b'-');
                let word = self.lexer.word("a value")?;
                self.scalar(number, kind, is_negative, word)
                    .ok_or_else(|| Error::new(format!("{word:.40} is not a value for {name}")))
            }
        }
    }

    fn skip_value(&mut self, depth: usize) -> Result<()> {
        match self.lexer.peek() {
            Some(b'{' | b'<') => self.message(&UNDECLARED, depth),
            Some(b'"' | b'\'') => self.lexer.strings(&mut Vec::new()),
            _ => {
                self.lexer.eat(b'-');
                self.lexer.word("a value").map(drop)
            }
        }
    }

    fn message(&mut self, declared: &Message, depth: usize) -> Result<()> {
        let closing = if self.lexer.eat(b'<') {
            b'>'
        } else {
            self.expect(b'{').map(|()| b'}')?
        };
        self.fields(declared, Some(closing), depth + 1)
    }

    /// Writes the content first, then turns its length to the front.
    fn delimited(
        &mut self,
        number: u32,
        content: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        encode_key(number, WireType::LengthDelimited, &mut self.out);
        let start = self.out.len();
        content(self)?;
        let length = self.out.len() - start;
        encode_varint(length as u64, &mut self.out);
        self.out[start..].rotate_left(length);
        Ok(())
    }

    fn scalar(
        &mut self,
        number: u32,
        kind: FieldKind,
        is_negative: bool,
        word: &str,
    ) -> Option<()> {
        let out = &mut self.out;
        let real = || float(word).map(|value| if is_negative { -value } else { value });
        let whole = || {
            integer(word).map(|value| {
                if is_negative {
                    value.wrapping_neg()
                } else {
                    value
                }
            })
        };
        let varint = match (kind, word) {
            (FieldKind::Float, _) => {
                return real().map(|x| prost::encoding::float::encode(number, &(x as f32), out));
            }
            (FieldKind::Double, _) => {
                return real().map(|x| prost::encoding::double::encode(number, &x, out));
            }
            (FieldKind::Bool, "true" | "True" | "t") => 1,
            (FieldKind::Bool, "false" | "False" | "f") => 0,
            (FieldKind::DataType, _) => dtype::code(word).map(|code| code as u64).or_else(whole)?,
            (FieldKind::Int32, _) => i32::try_from(whole()? as i64).ok()? as u64,
            _ => whole()?,
        };
        prost::encoding::uint64::encode(number, &varint, out);
        Some(())
    }
}

fn integer(word: &str) -> Option<u64> {
    match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&word[2..], 16).ok(),
        [b'0', ..] => u64::from_str_radix(word, 8).ok(),
        _ => word.parse().ok(),
    }
}

fn float(word: &str) -> Option<f64> {
    word.parse()
        .ok()
        .or_else(|| word.strip_suffix(['f', 'F'])?.parse().ok())
}
