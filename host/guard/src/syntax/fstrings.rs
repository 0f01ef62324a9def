//! Takes an f-string apart by the rules of Python 3.12, which accept every older f-string.
//!
//! `f"a{x!r:>{w}}"` is masked as `(  (x)   (w) )`: the expressions stay where they are, and the
//! marks record what the brackets stand for and the text between them.

use super::scanner::{Quote, Scanned, Scanner, is_word};
use crate::report::Unreadable;

pub(super) enum Mark {
    Open,
    /// Literal text with its escapes still in it.
    Text {
        value: String,
        raw: bool,
    },
    /// `formatted` says that the field's text is not simply `str()` of its value.
    FieldOpen {
        formatted: bool,
    },
    FieldClose,
    Close,
}

impl Scanner<'_> {
    /// Starts after the opening quote.
    pub fn fstring(&mut self, quote: Quote) -> Scanned {
        self.blank(quote.start);
        self.bracket(quote.start, b'(', Mark::Open);
        loop {
            let start = self.at;
            let value = self.literal_text(quote, false)?;
            if !value.is_empty() {
                let raw = quote.raw;
                self.marks.push((start, Mark::Text { value, raw }));
            }
            match self.peek() {
                Some(b'{') => self.field(quote, false)?,
                Some(b'}') => return Err(self.error("single '}' is not allowed")),
                _ => break,
            }
        }
        let closing = self.at;
        self.at += quote.delimiter.len();
        self.blank(closing);
        self.bracket(closing, b')', Mark::Close);
        Ok(())
    }

    /// Reads and blanks text up to a brace or the closing quote.
    fn literal_text(&mut self, quote: Quote, in_format: bool) -> Scanned<String> {
        let start = self.at;
        let mut value = Vec::new();
        while !self.sees(quote.delimiter) {
            let rest = self.rest();
            let (taken, kept) = match rest {
                [b'{', b'{', ..] | [b'}', b'}', ..] if !in_format => (2, 1),
                // Versions of Python disagree on whether this is a brace or code.
                [b'{', b'{', ..] => {
                    return Err(Unreadable::form(self.at, "'{{' in an f-string's format"));
                }
                [b'{' | b'}', ..] => break,
                // A backslash does not escape a brace. Doubled, it escapes nothing else either.
                [b'\\', b'{' | b'}', ..] => {
                    value.extend(if quote.raw { &b""[..] } else { b"\\" });
                    (1, 1)
                }
                [b'\\', b'N', b'{', name @ ..] if !quote.raw => {
                    let in_name = |byte: &&u8| is_word(**byte) || b" -".contains(byte);
                    let length = name.iter().take_while(in_name).count();
                    if name.get(length) != Some(&b'}') {
                        return Err(self.error("malformed \\N character escape"));
                    }
                    (length + 4, length + 4)
                }
                [b'\\', _, ..] => (2, 2),
                [byte, ..] if *byte != b'\n' || quote.is_triple() => (1, 1),
                _ => return Err(quote.unterminated("f-string")),
            };
            value.extend(rest.iter().take(kept));
            self.at += taken;
        }
        self.blank(start);
        Ok(String::from_utf8_lossy(&value).into_owned())
    }

    /// Reads `{expression=!conversion:format}`.
    fn field(&mut self, quote: Quote, in_format: bool) -> Scanned {
        let opening_mark = self.marks.len();
        self.bracket(self.at, b'(', Mark::FieldOpen { formatted: true });
        self.open_bracket(b'{')?;
        self.field_expression()?;
        let end = self.at;
        if !in_format
            && (self.sees("}") || self.sees("!s}"))
            && let Some((_, mark)) = self.marks.get_mut(opening_mark)
        {
            *mark = Mark::FieldOpen { formatted: false };
        }
        self.marks.push((end, Mark::FieldClose));
        self.pass("=");
        if self.pass("!") && !(self.pass("s") || self.pass("r") || self.pass("a")) {
            return Err(self.error("invalid conversion character: expected 's', 'r', or 'a'"));
        }
        let has_format = self.sees(":");
        self.blank(end);
        while has_format && {
            self.literal_text(quote, true)?;
            self.sees("{")
        } {
            self.field(quote, true)?;
        }
        if !self.sees("}") {
            return Err(self.error("expecting '}'"));
        }
        self.at += 1;
        self.blank(self.at - 1);
        self.mask(end, b')');
        self.brackets.pop();
        Ok(())
    }

    fn field_expression(&mut self) -> Scanned {
        let depth = self.brackets.len();
        self.pass_space();
        let start = self.at;
        loop {
            match self.rest() {
                [] => return Err(self.error("expecting '}'")),
                [b'=' | b'!' | b'<' | b'>', b'=', ..] => self.at += 2,
                [b'}' | b':' | b'!' | b'=', ..] if self.brackets.len() == depth => break,
                _ => self.piece_of_code()?,
            }
        }
        if self.at == start {
            return Err(self.error("valid expression required"));
        }
        Ok(())
    }

    /// Passes `text`, if it comes next, and the space after it.
    fn pass(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        if seen {
            self.at += text.len();
            self.pass_space();
        }
        seen
    }

    fn pass_space(&mut self) {
        loop {
            self.skip_while(|byte| byte.is_ascii_whitespace());
            match self.rest() {
                [b'#', ..] => self.skip_while(|byte| byte != b'\n'),
                [b'\\', b'\n', ..] => self.at += 2,
                _ => return,
            }
        }
    }

    fn bracket(&mut self, at: usize, bracket: u8, mark: Mark) {
        self.mask(at, bracket);
        self.marks.push((at, mark));
    }

    fn mask(&mut self, at: usize, bracket: u8) {
        if let Some(byte) = self.masked.get_mut(at) {
            *byte = bracket;
        }
    }

    fn error(&self, message: &str) -> Unreadable {
        Unreadable::syntax(self.at, format!("f-string: {message}"))
    }
}
