//! The tokens of protobuf's text format.

use crate::error::{Error, Result, bail};

pub(super) struct Lexer<'a> {
    text: &'a [u8],
    position: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, position: 0 }
    }

    pub fn line(&self) -> usize {
        1 + self.text[..self.position]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count()
    }

    fn take_while(&mut self, limit: usize, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.text[self.position..];
        let length = rest
            .iter()
            .take(limit)
            .take_while(|&&byte| wanted(byte))
            .count();
        self.position += length;
        &rest[..length]
    }

    fn next_byte(&mut self) -> Option<u8> {
        self.take_while(1, |_| true).first().copied()
    }

    /// The first byte of the next token.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.position)? {
                b'#' => _ = self.take_while(usize::MAX, |byte| !matches!(byte, b'\n' | b'\r')),
                b' ' | b'\t'..=b'\r' => self.position += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Takes `symbol` if it comes next.
    pub fn eat(&mut self, symbol: u8) -> bool {
        let is_next = self.peek() == Some(symbol);
        if is_next {
            self.position += 1;
        }
        is_next
    }

    pub fn expected(&mut self, what: &str) -> Error {
        match self.peek() {
            Some(byte) => Error::new(format!("expected {what}, found '{}'", byte.escape_ascii())),
            None => Error::new(format!(
                "expected {what}, but the file ends; it may be cut short"
            )),
        }
    }

    /// A name, or a number without its minus sign.
    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        self.peek();
        let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_.+-/".contains(&byte);
        let word = self.take_while(usize::MAX, is_in_word);
        if word.is_empty() {
            return Err(self.expected(what));
        }
        Ok(str::from_utf8(word).expect("it is ASCII"))
    }

    pub fn is_at_string(&mut self) -> bool {
        matches!(self.peek(), Some(b'"' | b'\''))
    }

    /// Appends the contents of adjacent string literals.
    pub fn strings(&mut self, out: &mut Vec<u8>) -> Result<()> {
        if !self.is_at_string() {
            return Err(self.expected("a string"));
        }
        while self.is_at_string() {
            self.string(out)?;
        }
        Ok(())
    }

    fn string(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let quote = self.next_byte();
        let is_plain = |byte| Some(byte) != quote && !b"\\\n".contains(&byte);
        loop {
            out.extend(self.take_while(usize::MAX, is_plain));

            // The end of the line is not taken, so that the error names this line.
            match self.take_while(1, |byte| byte != b'\n') {
                b"\\" => self.escape(out)?,
                [] => bail!("a string is not closed"),
                _quote => return Ok(()),
            }
        }
    }

    fn digits(&mut self, radix: u32, limit: usize) -> Option<u32> {
        let digits = self.take_while(limit, |byte| char::from(byte).is_digit(radix));
        digits
            .iter()
            .filter_map(|&byte| char::from(byte).to_digit(radix))
            .reduce(|sum, digit| sum * radix + digit)
    }

    /// Appends the meaning of what follows a backslash.
    fn escape(&mut self, out: &mut Vec<u8>) -> Result<()> {
        if let Some(code) = self.digits(8, 3) {
            out.push(code as u8);
            return Ok(());
        }

        let invalid = || Error::new("a string has an invalid escape");
        let byte = match self.next_byte().ok_or_else(invalid)? {
            b'a' => 0x07,
            b'b' => 0x08,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 0x0b,
            b'f' => 0x0c,
            b'r' => b'\r',
            b'x' | b'X' => self.digits(16, 2).ok_or_else(invalid)? as u8,
            letter @ (b'u' | b'U') => {
                let code = self.digits(16, if letter == b'u' { 4 } else { 8 });
                let character = code.and_then(char::from_u32).ok_or_else(invalid)?;
                out.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
                return Ok(());
            }
            byte @ (b'\\' | b'\'' | b'"' | b'?') => byte,
            _ => return Err(invalid()),
        };
        out.push(byte);
        Ok(())
    }
}
