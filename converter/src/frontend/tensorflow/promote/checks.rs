//! The author's checks, as a chain of values.
//!
//! ```text
//! tf.Assert!(%positive, "x must be positive")      %1 = tf.Assert(%positive, true) {message = "x must be positive"}
//! yield %y                                         %2 = check(%1, %y); yield %2
//! ```
//!
//! Each check passes on a token that is always true, which loops and branches carry as they do a variable. A result
//! of the function depends on the last token, and that keeps the chain alive.

use smallvec::smallvec;
use tflconv_schema::DType;

use super::{Cell, Promoter};
use crate::error::{Result, bail};
use crate::ir::{Attr, Constant, Kind, SourceOp, Type, Value, Values};

/// Longer messages are cut short.
const MAX_MESSAGE: usize = 400;

impl Promoter<'_> {
    pub(super) fn start_checks(&mut self) {
        let token = self.scalar(DType::Bool, 1);
        self.state.insert(Cell::Checks, token);
    }

    pub(super) fn check_op(&mut self, op: &SourceOp, operands: &[Value]) -> Result<Values> {
        let Some((&tested, shown)) = operands.split_first() else {
            bail!("it has no input")
        };
        let mut message = match op.attr("message") {
            Some(Attr::Text(text)) => String::from_utf8_lossy(text).into_owned(),
            _ => self.constant_words(shown),
        };
        message.truncate(message.floor_char_boundary(MAX_MESSAGE));

        let before = self.read(&Cell::Checks)?;
        let attrs = [("message", Attr::Text(message.into()))];
        let after = self.tf_with(&op.name, &[tested, before], attrs);
        self.state.insert(Cell::Checks, after);

        // CheckNumerics passes its operand on, and Assert has no result to take it.
        Ok(smallvec![tested])
    }

    /// What an Assert shows. A message is fixed when the file is written, so tensors are left out of it.
    fn constant_words(&self, shown: &[Value]) -> String {
        let mut words = Vec::new();
        for &value in shown {
            match self.target.constant(value).and_then(Constant::strings) {
                Some(texts) => words.extend(texts.into_iter().map(String::from_utf8_lossy)),
                None => words.push("...".into()),
            }
        }

        // A message is one line.
        let text = words.join(" ");
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// `value`, once all checks so far have passed.
    pub(super) fn after_checks(&mut self, value: Value) -> Value {
        let token = self.state.values()[&Cell::Checks];
        if self.target.constant(token).is_some() {
            return value;
        }
        self.emit(Kind::Check("".into()), &[token, value], [Type::Unknown])[0]
    }
}
