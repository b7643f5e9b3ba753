//! The message of a check. The format has no place for one, so it is the name of the tensor that
//! the failing operator would have written.

const PREFIX: &str = "check(";

pub fn tensor_name(message: &str) -> String {
    format!("{PREFIX}{message})")
}

/// The inverse of [`tensor_name`], whatever was appended to make the name unique.
pub fn message(tensor_name: &str) -> Option<&str> {
    Some(tensor_name.strip_prefix(PREFIX)?.rsplit_once(')')?.0)
}
