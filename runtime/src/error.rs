//! The one error type.

use std::fmt;

use tflconv_schema::FormatError;
use tflconv_schema::shape::ShapeError;

/// Why a model could not be loaded or run. Its text is a message for the user.
// Boxed, so that the result of a kernel fits in a register.
#[derive(Debug)]
pub struct Error(Box<(ErrorKind, String)>);

/// The cases of [`Error`] that a host may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused a file or a thread.
    Io,
    /// The file is damaged, or means nothing.
    InvalidModel,
    /// The model needs an operator, a type or a size that this build lacks.
    Unsupported,
    /// The call names an unknown signature or tensor, or an input is missing or does not fit.
    InvalidInput,
    /// An operator refused its operands, such as an index out of range.
    Operator,
    /// The run needs more memory than it may have.
    OutOfMemory,
    /// The run passed its deadline.
    TimedOut,
    /// The run was cancelled.
    Cancelled,
}

pub(crate) type Result<T = (), E = Error> = std::result::Result<T, E>;

impl Error {
    /// Which case this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments) -> Self {
        Self(Box::new((kind, message.to_string())))
    }

    /// Says where the error arose.
    #[cold]
    pub(crate) fn within(self, place: &dyn fmt::Display) -> Self {
        Self::new(self.kind(), format_args!("{place}: {self}"))
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.0 = kind;
        self
    }
}

macro_rules! error {
    ($kind:ident, $($message:tt)*) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)*))
    };
}

macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)*) => {
        if !$condition {
            return Err($crate::error::error!($kind, $($message)*));
        }
    };
}
pub(crate) use {ensure, error};

/// For what a Cargo feature has left out.
#[allow(dead_code, reason = "unused when all features are on")]
pub(crate) fn lacking(feature: &str) -> Error {
    error!(Unsupported, "this build lacks the feature `{feature}`")
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl std::error::Error for Error {}

// These are not `From`, which would make the schema's errors a part of the stable interface.
impl Error {
    pub(crate) fn of_shapes(error: ShapeError) -> Self {
        error!(Operator, "{error}")
    }

    pub(crate) fn of_format(error: FormatError) -> Self {
        match error {
            FormatError::Unsupported(_) => error!(Unsupported, "{error}"),
            FormatError::NotTflite | FormatError::Damaged(_) => error!(InvalidModel, "{error}"),
        }
    }
}
