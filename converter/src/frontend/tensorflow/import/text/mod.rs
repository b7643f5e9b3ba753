//! Translates protobuf's text format to the binary one, so that the importer has a single reader.
//!
//! Fields that `proto/` does not declare are skipped, as they are in binary files, except within a value.

mod lexer;

use std::borrow::Cow;

use encoding_rs::UTF_8;
use prost::encoding::{WireType, double, encode_key, encode_varint, float, uint64};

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
pub(super) fn to_binary(text: &[u8]) -> Result<Option<Vec<u8>>> {
    let Ok(first) = Lexer::new(text).word("a field") else {
        return Ok(None);
    };

    // The text does not say which message it is, but its first field does.
    for root in ["GraphDef", "MetaGraphDef", "SavedModel"].map(declared) {
        // `proto/` leaves out a graph's debug information, which is never read.
        if root.field(first).is_some() || first == "debug_info" {
            return translate(root, text).map(Some);
        }
    }
    Ok(None)
}

/// The binary form of the file `checkpoint`.
pub(super) fn checkpoint_state(text: &[u8]) -> Result<Vec<u8>> {
    translate(declared("CheckpointState"), text)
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

fn declared(name: &str) -> &'static Message {
    &MESSAGES[message_index(name).expect("`proto/` declares it")]
}

impl Message {
    fn field(&self, name: &str) -> Option<Field> {
        self.fields.iter().find(|field| field.name == name).copied()
    }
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
            if self.lexer.eat(b'[') {
                self.list(field, depth)?;
            } else {
                self.value(field, depth)?;
            }

            // Either separator may follow a field.
            if !self.lexer.eat(b',') {
                self.lexer.eat(b';');
            }
        }

        if let Some(bracket) = closing {
            self.expect(bracket)?;
        }
        Ok(())
    }

    /// The values of a repeated field, after their opening bracket.
    fn list(&mut self, field: Option<Field>, depth: usize) -> Result<()> {
        if self.lexer.eat(b']') {
            return Ok(());
        }

        self.value(field, depth)?;
        while self.lexer.eat(b',') {
            self.value(field, depth)?;
        }
        self.expect(b']')
    }

    fn expect(&mut self, symbol: u8) -> Result<()> {
        if self.lexer.eat(symbol) {
            Ok(())
        } else {
            Err(self.lexer.expected(&format!("'{}'", char::from(symbol))))
        }
    }

    /// `None` for a field that is to be skipped.
    fn field_name(&mut self, declared: &Message) -> Result<Option<Field>> {
        if self.lexer.eat(b'[') {
            return self.packed_type(declared);
        }

        let name = self.lexer.word("a field")?;
        let field = declared.field(name);
        let may_skip = !VALUES.contains(&declared.name) || IDLE_FIELDS.contains(&name);
        ensure!(
            field.is_some() || may_skip,
            "{} has no field {name:.40}",
            declared.name
        );
        Ok(field)
    }

    /// The value of an `Any` is written as a message, after the URL of its type in brackets.
    fn packed_type(&mut self, any: &Message) -> Result<Option<Field>> {
        let url = self.lexer.word("a type")?;
        self.expect(b']')?;

        let name = url.rsplit('.').next().unwrap_or(url);
        let (Some(mut field), Some(index)) = (any.field("value"), message_index(name)) else {
            return Ok(None);
        };
        field.kind = FieldKind::Message(index);
        Ok(Some(field))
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
        if self.lexer.eat(b'<') {
            return self.fields(declared, Some(b'>'), depth + 1);
        }
        self.expect(b'{')?;
        self.fields(declared, Some(b'}'), depth + 1)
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

    /// `None` if `word` is no value of that kind.
    fn scalar(
        &mut self,
        number: u32,
        kind: FieldKind,
        is_negative: bool,
        word: &str,
    ) -> Option<()> {
        let out = &mut self.out;
        match kind {
            FieldKind::Float => float::encode(number, &(real(is_negative, word)? as f32), out),
            FieldKind::Double => double::encode(number, &real(is_negative, word)?, out),
            _ => uint64::encode(number, &varint(kind, is_negative, word)?, out),
        }
        Some(())
    }
}

/// A bool, a type or an integer, in two's complement.
fn varint(kind: FieldKind, is_negative: bool, word: &str) -> Option<u64> {
    match (kind, word) {
        (FieldKind::Bool, "true" | "True" | "t") => Some(1),
        (FieldKind::Bool, "false" | "False" | "f") => Some(0),
        (FieldKind::DataType, _) if word.starts_with("DT_") => Some(dtype::code(word)? as u64),
        (FieldKind::Int32, _) => {
            let value = i32::try_from(integer(is_negative, word)? as i64).ok()?;
            Some(value as u64)
        }
        _ => integer(is_negative, word),
    }
}

fn integer(is_negative: bool, word: &str) -> Option<u64> {
    let magnitude = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&word[2..], 16).ok()?,
        [b'0', ..] => u64::from_str_radix(word, 8).ok()?,
        _ => word.parse().ok()?,
    };
    Some(if is_negative {
        magnitude.wrapping_neg()
    } else {
        magnitude
    })
}

fn real(is_negative: bool, word: &str) -> Option<f64> {
    // `inf` ends in what is otherwise a suffix, so the whole word is tried first.
    let magnitude: f64 = match word.parse() {
        Ok(magnitude) => magnitude,
        Err(_) => word.strip_suffix(['f', 'F'])?.parse().ok()?,
    };
    Some(if is_negative { -magnitude } else { magnitude })
}
