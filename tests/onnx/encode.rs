//! Writes ONNX's messages by their field numbers.

use prost::encoding::encode_varint;

const FLOAT: i64 = 1;
const INT64: i64 = 7;
const BOOL: i64 = 9;

#[derive(Clone, Default)]
pub struct Message(pub Vec<u8>);

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Message {
    fn number(mut self, field: u64, number: i64) -> Self {
        encode_varint(field << 3, &mut self.0);
        encode_varint(number as u64, &mut self.0);
        self
    }

    fn numbers(self, field: u64, numbers: &[i64]) -> Self {
        numbers
            .iter()
            .fold(self, |message, &number| message.number(field, number))
    }

    fn bytes(mut self, field: u64, content: impl AsRef<[u8]>) -> Self {
        encode_varint(field << 3 | 2, &mut self.0);
        encode_varint(content.as_ref().len() as u64, &mut self.0);
        self.0.extend(content.as_ref());
        self
    }

    fn repeated(self, field: u64, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        items
            .into_iter()
            .fold(self, |message, item| message.bytes(field, item))
    }

    /// Adds an attribute to a node.
    pub fn with_int(self, name: &str, number: i64) -> Self {
        self.bytes(5, empty().bytes(1, name).number(3, number).number(20, 2))
    }

    /// Adds a body or a branch to a node.
    pub fn with_graph(self, name: &str, graph: Message) -> Self {
        self.bytes(5, empty().bytes(1, name).bytes(6, graph).number(20, 5))
    }

    /// Adds initializers to a graph.
    pub fn with_weights(self, tensors: &[Message]) -> Self {
        self.repeated(5, tensors)
    }

    /// Adds a sparse initializer to a graph.
    pub fn with_sparse(self, values: Message, indices: Message, sizes: &[i64]) -> Self {
        self.bytes(
            15,
            empty().bytes(1, values).bytes(2, indices).numbers(3, sizes),
        )
    }

    /// Adds to a model the function `local.NAME`, from `a` to `b`.
    pub fn with_function(self, name: &str, nodes: &[Message]) -> Self {
        self.bytes(
            25,
            empty()
                .bytes(1, name)
                .bytes(4, "a")
                .bytes(5, "b")
                .repeated(7, nodes)
                .bytes(10, "local"),
        )
    }
}

fn empty() -> Message {
    Message::default()
}

/// `text` is as in `y = Add x w`, where an op may have a domain before it and `_` is left out.
pub fn node(text: &str) -> Message {
    let (outputs, call) = text.split_once(" = ").unwrap();
    let mut words = call.split(' ');
    let op = words.next().unwrap();
    let (domain, op) = op.rsplit_once('.').unwrap_or(("", op));

    let inputs = words.map(|word| word.trim_matches('_'));
    empty()
        .repeated(1, inputs)
        .repeated(2, outputs.split(' '))
        .bytes(4, op)
        .bytes(7, domain)
}

/// An input of floats. A size of -1 is open.
pub fn input(name: &str, sizes: &[i64]) -> Message {
    declared(name, FLOAT, sizes)
}

pub fn flag(name: &str) -> Message {
    declared(name, BOOL, &[])
}

fn declared(name: &str, element_type: i64, sizes: &[i64]) -> Message {
    let dims = sizes.iter().map(|&size| {
        if size < 0 {
            empty().bytes(2, "n")
        } else {
            empty().number(1, size)
        }
    });
    let ty = empty()
        .number(1, element_type)
        .bytes(2, empty().repeated(1, dims));
    empty().bytes(1, name).bytes(2, empty().bytes(1, ty))
}

fn tensor(name: &str, element_type: i64, sizes: &[i64]) -> Message {
    empty()
        .numbers(1, sizes)
        .number(2, element_type)
        .bytes(8, name)
}

pub fn float_bytes(values: &[f32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

pub fn floats(name: &str, sizes: &[i64], values: &[f32]) -> Message {
    tensor(name, FLOAT, sizes).bytes(9, float_bytes(values))
}

pub fn integers(name: &str, sizes: &[i64], values: &[i64]) -> Message {
    tensor(name, INT64, sizes).numbers(7, values)
}

/// Two floats in another file.
pub fn external(name: &str, location: &str, offset: &str) -> Message {
    let entries = [("location", location), ("offset", offset)]
        .map(|(key, value)| empty().bytes(1, key).bytes(2, value));
    tensor(name, FLOAT, &[2])
        .repeated(13, entries)
        .number(14, 1)
}

/// Its output is `output`, of no declared type.
pub fn graph(inputs: &[Message], nodes: &[Message], output: &str) -> Message {
    empty()
        .repeated(1, nodes)
        .repeated(11, inputs)
        .bytes(12, empty().bytes(1, output))
}

pub fn model(graph: Message, opset: i64) -> Message {
    empty()
        .number(1, 10)
        .bytes(7, graph)
        .bytes(8, empty().number(2, opset))
}
