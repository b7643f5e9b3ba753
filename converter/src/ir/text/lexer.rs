//! Splits IR text into tokens.

use std::str::FromStr;

use crate::error::{Error, Result};

/// A token is a quoted string, a bracket or other mark, or a word such as `%x`, `tfl.add`, `?0` or `-1e-9`.
pub(super) struct Lexer<'a> {
    text: &'a str,
    position: usize,
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.%?-+/".contains(&byte)
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(format!(
            "line {}: {message}",
            1 + self.text[..self.position].matches('\n').count()
        ))
    }

    /// The text from the next token on.
    fn rest(&self) -> &'a str {
        let mut rest = &self.text[self.position..];
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',' || c == ';');
            let Some(comment) = rest.strip_prefix("//") else {
                return rest;
            };
            rest = comment.trim_start_matches(|c| c != '\n');
        }
    }

    /// The next token, which is empty at the end.
    pub fn peek(&self) -> &'a str {
        let rest = self.rest();
        let bytes = rest.as_bytes();
        let length = match bytes {
            [b'-', b'>', ..] => 2,
            [b'"', ..] => {
                let mut end = 1;
                while end < bytes.len() && bytes[end] != b'"' {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                bytes.len().min(end + 1)
            }
            [first, ..] if is_word_byte(*first) => {
                bytes.iter().take_while(|&&byte| is_word_byte(byte)).count()
            }
            _ => rest.ceil_char_boundary(1),
        };
        &rest[..length]
    }

    pub fn take(&mut self) -> Result<&'a str> {
        let token = self.peek();
        self.position = self.text.len() - self.rest().len() + token.len();
        if token.is_empty() {
            Err(self.error("the text ends too early"))
        } else {
            Ok(token)
        }
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.take().is_ok()
    }

    pub fn expect(&mut self, wanted: &str) -> Result<()> {
        let found = self.take()?;
        if found == wanted {
            Ok(())
        } else {
            Err(self.error(format_args!("expected {wanted}, found {found}")))
        }
    }

    pub fn parsed<T: FromStr>(&mut self, what: &str) -> Result<T> {
        let token = self.take()?;
        token
            .parse()
            .map_err(|_| self.error(format_args!("expected {what}, found {token}")))
    }

    /// Items up to and including the token `close`.
    pub fn until<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A quoted string, with the escapes that `escape_ascii` writes.
    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let token = self.take()?;
        let inner = token
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        inner
            .and_then(unescape)
            .ok_or_else(|| self.error(format_args!("expected a string, found {token}")))
    }

    pub fn string(&mut self) -> Result<String> {
        String::from_utf8(self.bytes()?).map_err(|_| self.error("the string is not UTF-8"))
    }

    /// `@word` or `@"any text"`.
    pub fn symbol(&mut self) -> Result<String> {
        self.expect("@")?;
        if self.peek().starts_with('"') {
            self.string()
        } else {
            self.take().map(Into::into)
        }
    }
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut bytes = text.bytes();
    let mut plain = Vec::new();
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            plain.push(byte);
            continue;
        }

        plain.push(match bytes.next()? {
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'x' => {
                let digits = [bytes.next()?, bytes.next()?];
                u8::from_str_radix(str::from_utf8(&digits).ok()?, 16).ok()?
            }
            other => other,
        });
    }
    Some(plain)
}
