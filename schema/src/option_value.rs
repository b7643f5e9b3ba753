//! The types that an operator's options can have, with their text form.

use std::hash::{Hash, Hasher};

use crate::{Activation, DType, Padding};

pub(crate) trait OptionValue: Sized {
    fn to_text(&self) -> String;
    fn from_text(text: &str) -> Option<Self>;
    /// A hash that floats have too.
    fn hash_bits(&self, state: &mut impl Hasher);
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
    ($ty:ident { $($variant:ident = $name:literal),* }) => {
        impl OptionValue for $ty {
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
named!(Activation { None = "none", Relu = "relu", ReluN1To1 = "relu_n1_to_1", Relu6 = "relu6", Tanh = "tanh" });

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
        format!(
            "[{}]",
            self.iter().map(T::to_text).collect::<Vec<_>>().join(", ")
        )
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
        self.iter().for_each(|item| item.hash_bits(state));
    }
}
