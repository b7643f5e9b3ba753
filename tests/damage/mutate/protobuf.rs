//! Changes one field of a binary protobuf message, and keeps the lengths around it right.

use std::sync::LazyLock;

use fastrand::Rng;
use prost::encoding::{decode_varint, encode_varint};

use super::{CONTROL_CODES, number, pick, rearrange, word};

const MAX_DEPTH: usize = 16;

pub(super) static OPS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    tflconv_converter::supported_ops()
        .flat_map(|(_, names)| names)
        .collect()
});

static ONNX_OPS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    tflconv_converter::supported_onnx_ops()
        .flat_map(|(_, names)| names)
        .collect()
});

#[derive(Clone)]
struct Field {
    /// The field's number and wire type.
    tag: u64,
    value: Value,
}

#[derive(Clone)]
enum Value {
    Number(u64),
    Fixed(Vec<u8>),
    Bytes(Vec<u8>),
    Message(Vec<Field>),
}

/// Without the schema, whatever parses and is not plain text is taken for a message.
fn parse(mut bytes: &[u8], depth: usize) -> Option<Vec<Field>> {
    let mut fields = Vec::new();
    while !bytes.is_empty() {
        let tag = decode_varint(&mut bytes)
            .ok()
            .filter(|tag| (8..512).contains(tag))?;
        let value = match tag & 7 {
            0 => Value::Number(decode_varint(&mut bytes).ok()?),
            1 => Value::Fixed(bytes.split_off(..8)?.into()),
            5 => Value::Fixed(bytes.split_off(..4)?.into()),
            2 => {
                let length = decode_varint(&mut bytes).ok()?;
                let content = bytes.split_off(..length as usize)?;
                let is_text = !content.is_empty() && content.iter().all(u8::is_ascii_graphic);
                let inner = if is_text || depth == MAX_DEPTH {
                    None
                } else {
                    parse(content, depth + 1)
                };
                inner.map_or_else(|| Value::Bytes(content.into()), Value::Message)
            }
            _ => return None,
        };
        fields.push(Field { tag, value });
    }
    Some(fields)
}

fn encode(fields: &[Field]) -> Vec<u8> {
    let mut out = Vec::new();
    let delimited = |content: &[u8], out: &mut Vec<u8>| {
        encode_varint(content.len() as u64, out);
        out.extend(content);
    };
    for field in fields {
        encode_varint(field.tag, &mut out);
        match &field.value {
            Value::Number(number) => encode_varint(*number, &mut out),
            Value::Fixed(bytes) => out.extend(bytes),
            Value::Bytes(bytes) => delimited(bytes, &mut out),
            Value::Message(inner) => delimited(&encode(inner), &mut out),
        }
    }
    out
}

/// Where a field is. Fields with one `kind` are reached by the same tags, and so have one meaning.
struct Place<'a> {
    positions: Vec<usize>,
    kind: u64,
    value: &'a Value,
}

fn list_places<'a>(
    fields: &'a [Field],
    positions: &[usize],
    kind: u64,
    places: &mut Vec<Place<'a>>,
) {
    for (position, Field { tag, value }) in fields.iter().enumerate() {
        let positions = [positions, &[position]].concat();
        let kind = kind.wrapping_mul(521).wrapping_add(*tag);
        if let Value::Message(inner) = value {
            list_places(inner, &positions, kind, places);
        }
        places.push(Place {
            positions,
            kind,
            value,
        });
    }
}

pub fn mutate(file: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    mutate_among(file, &OPS, rng)
}

pub fn mutate_onnx(file: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    mutate_among(file, &ONNX_OPS, rng)
}

/// `ops` are those that may take the place of a node's own.
fn mutate_among(file: &[u8], ops: &[&str], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut root = parse(file, 0)?;
    let mut places = Vec::new();
    list_places(&root, &[], 0, &mut places);
    // Choosing the kind first keeps the rare fields from drowning in the frequent ones.
    let mut kinds: Vec<u64> = places.iter().map(|place| place.kind).collect();
    if rng.bool() {
        kinds.sort_unstable();
        kinds.dedup();
    }
    let kind = *pick(&kinds, rng)?;
    places.retain(|place| place.kind == kind);
    let positions = pick(&places, rng)?.positions.clone();
    let donor = pick(&places, rng)?.value.clone();

    let (&last, outer) = positions.split_last()?;
    let siblings = outer.iter().fold(&mut root, |fields, &position| {
        match &mut fields[position].value {
            Value::Message(inner) => inner,
            _ => unreachable!("only messages have fields"),
        }
    });
    match rng.u8(..8) {
        0 => rearrange(siblings, rng)?,
        1..=3 => siblings[last].value = donor,
        _ => change(&mut siblings[last].value, ops, rng)?,
    }
    Some(encode(&root))
}

fn change(value: &mut Value, ops: &[&str], rng: &mut Rng) -> Option<()> {
    match value {
        Value::Number(old) => *old = number(*old as i64, rng) as u64,
        Value::Message(fields) => {
            let tag = rng.u64(1..12) << 3;
            fields.push(match rng.bool() {
                true => Field {
                    tag,
                    value: Value::Number(number(0, rng) as u64),
                },
                false => Field {
                    tag: tag | 2,
                    value: Value::Message(Vec::new()),
                },
            });
        }
        Value::Bytes(name) if name.iter().all(u8::is_ascii_graphic) => match rng.u8(..8) {
            0 => name.extend(CONTROL_CODES.bytes()),
            1 => name.insert(0, b'^'),
            _ if name.first()?.is_ascii_uppercase() => *name = pick(ops, rng)?.as_bytes().into(),
            _ => name.extend(format!(":{}", number(0, rng)).bytes()),
        },
        // A packed list of one number.
        Value::Bytes(packed) if packed.len() < 4 => {
            packed.pop();
            encode_varint(number(0, rng) as u64, packed);
        }
        Value::Bytes(data) | Value::Fixed(data) => word(data, rng)?,
    }
    Some(())
}
