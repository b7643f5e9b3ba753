//! The types that an operator's options can have, with their text form.

use std::hash::{Hash, Hasher};

use crate::{Activation, Combiner, DType, LshKind, Padding};

pub(crate) trait OptionValue: Sized {
    fn to_text(&self) -> String;
    fn from_text(text: &str) -> Option<Self>;
    /// A hash that floats have too.
    fn hash_bits(&self, state: &mut impl Hasher);

    fn as_activation(&self) -> Option<Activation> {
        None
    }
}

macro_rules! displayed {
    ($($ty:ty),*) => {$(
        impl OptionValue for $ty {
            fn to_text(&self) -> String {
                self.to_string()
            }
            fn from_text(text: &str) -> Option<Self> {
                text.parse().ok()
            }
            fn hash_bits(&self, state: &mut impl Hasher) {
                self.hash(state);
            }
        }
    )*};
}
displayed!(bool, i32, i64, DType);

macro_rules! named {
    ($ty:ident { $($variant:ident = $name:literal),* } $($method:item)*) => {
        impl OptionValue for $ty {
            $($method)*
            fn to_text(&self) -> String {
                match self { $(Self::$variant => $name),* }.into()
            }
            fn from_text(text: &str) -> Option<Self> {
                match text { $($name => Some(Self::$variant),)* _ => None }
            }
            fn hash_bits(&self, state: &mut impl Hasher) {
                self.hash(state);
            }
        }
    };
}
named!(Padding { Same = "same", Valid = "valid" });
named!(Combiner { Sum = "sum", Mean = "mean", SqrtN = "sqrt_n" });
named!(LshKind { Unknown = "unknown", Sparse = "sparse", Dense = "dense" });
named! {
    Activation {
        None = "none", Relu = "relu", ReluN1To1 = "relu_n1_to_1", Relu6 = "relu6", Tanh = "tanh"
    }
    fn as_activation(&self) -> Option<Activation> {
        Some(*self)
    }
}

impl OptionValue for f32 {
    fn to_text(&self) -> String {
        format!("{self:?}")
    }

    fn from_text(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    fn hash_bits(&self, state: &mut impl Hasher) {
        // Adding zero gives both zeros, which compare equal, one sign.
        (self + 0.0).to_bits().hash(state);
    }
}

/// Percent-escaped, so that the text has no quotes or spaces inside.
impl OptionValue for String {
    fn to_text(&self) -> String {
        let escape = |byte: u8| match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'/' | b'.' => {
                char::from(byte).to_string()
            }
            _ => format!("%{byte:02x}"),
        };
        format!("\"{}\"", self.bytes().map(escape).collect::<String>())
    }

    fn from_text(text: &str) -> Option<Self> {
        let mut parts = text.strip_prefix('"')?.strip_suffix('"')?.split('%');
        let mut bytes = parts.next()?.as_bytes().to_vec();

        // Each later part starts with the two digits of an escape.
        for part in parts {
            let (code, rest) = part.split_at_checked(2)?;
            bytes.push(u8::from_str_radix(code, 16).ok()?);
            bytes.extend(rest.as_bytes());
        }
        String::from_utf8(bytes).ok()
    }

    fn hash_bits(&self, state: &mut impl Hasher) {
        self.hash(state);
    }
}

impl<T: OptionValue> OptionValue for Vec<T> {
    fn to_text(&self) -> String {
        let items: Vec<String> = self.iter().map(T::to_text).collect();
        format!("[{}]", items.join(", "))
    }

    fn from_text(text: &str) -> Option<Self> {
        let items = text
            .strip_prefix('[')?
            .strip_suffix(']')?
            .split(',')
            .map(str::trim);
        items
            .filter(|item| !item.is_empty())
            .map(T::from_text)
            .collect()
    }

    fn hash_bits(&self, state: &mut impl Hasher) {
        for item in self {
            item.hash_bits(state);
        }
    }
}
