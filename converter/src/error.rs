//! Why a model is refused.

use std::fmt;

use tflconv_schema::shape::ShapeError;

/// A model or an option that cannot be converted. The message says what is wrong, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    /// A shape rule objected, which types that are less exact might avoid.
    pub(crate) is_about_shapes: bool,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: printable(message.into()),
            is_about_shapes: false,
        }
    }

    /// Puts the place or the activity before the message.
    pub(crate) fn within(self, context: impl fmt::Display) -> Self {
        Self {
            message: printable(format!("{context}: {}", self.message)),
            ..self
        }
    }
}

/// Escapes the control codes that names from a model may hold, on which a terminal would act.
fn printable(text: String) -> String {
    let is_code = |c: char| c.is_control() && c != '\n';
    if !text.contains(is_code) {
        return text;
    }
    text.chars()
        .map(|c| {
            if is_code(c) {
                c.escape_debug().to_string()
            } else {
                c.into()
            }
        })
        .collect()
}

/// Lets `?` work on shape rules without making the conversion part of the public interface.
pub(crate) trait OrRefuse<T> {
    fn or_refuse(self) -> Result<T>;
}

impl<T> OrRefuse<T> for Result<T, ShapeError> {
    fn or_refuse(self) -> Result<T> {
        self.map_err(|error| Error {
            message: error.0,
            is_about_shapes: true,
        })
    }
}

/// Returns an [`Error`] with a formatted message.
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::error::Error::new(format!($($message)*)))
    };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            $crate::error::bail!($($message)*);
        }
    };
}

pub(crate) use {bail, ensure};
