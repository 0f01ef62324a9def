//! Finds strings, comments and brackets, and makes the copy of the script that the lexer reads.

use super::fstrings::Mark;
use crate::report::Unreadable;

/// Python's own limit on open brackets.
const MAX_BRACKETS: usize = 200;
/// Python's own limit on a decimal literal, whose conversion takes quadratic time.
const MAX_DIGITS: usize = 4_300;

pub(super) type Scanned<T = ()> = Result<T, Unreadable>;

pub(super) struct Scanner<'a> {
    pub text: &'a str,
    pub at: usize,
    /// As long as `text`, with each f-string reduced to its expressions in round brackets.
    pub masked: Vec<u8>,
    /// In order of offset.
    pub marks: Vec<(usize, Mark)>,
    pub brackets: Vec<(usize, u8)>,
}

#[derive(Clone, Copy)]
pub(super) struct Quote {
    pub delimiter: &'static str,
    pub raw: bool,
    /// Where the literal starts, prefix included.
    pub start: usize,
}

impl Quote {
    pub fn is_triple(self) -> bool {
        self.delimiter.len() == 3
    }

    pub fn unterminated(self, what: &str) -> Unreadable {
        let message = match self.is_triple() {
            true => format!("unterminated triple-quoted {what} literal"),
            false => format!("unterminated {what} literal"),
        };
        Unreadable::syntax(self.start, message)
    }
}

pub(super) fn scan(text: &str) -> Scanned<(String, Vec<(usize, Mark)>)> {
    if let Some(at) = text.find('\0') {
        let message = "source code cannot contain null bytes";
        return Err(Unreadable::syntax(at, message));
    }
    let mut scanner = Scanner {
        text,
        at: 0,
        masked: text.into(),
        marks: Vec::new(),
        brackets: Vec::new(),
    };
    scanner.line_start()?;
    while scanner.peek().is_some() {
        scanner.piece_of_code()?;
    }
    if let Some(&(at, bracket)) = scanner.brackets.last() {
        let message = format!("'{}' was never closed", char::from(bracket));
        return Err(Unreadable::syntax(at, message));
    }
    let masked =
        String::from_utf8(scanner.masked).map_err(|_| Unreadable::form(0, "an f-string"))?;
    Ok((masked, scanner.marks))
}

impl<'a> Scanner<'a> {
    pub fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub fn sees(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    pub fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| wanted(**byte)).count();
    }

    /// Hides the text from `start` up to here from the lexer.
    pub fn blank(&mut self, start: usize) {
        let hidden = self.masked.get_mut(start..self.at);
        hidden.unwrap_or_default().fill(b' ');
    }

    pub fn open_bracket(&mut self, bracket: u8) -> Scanned {
        if self.brackets.len() == MAX_BRACKETS {
            let form = format!("brackets nested deeper than {MAX_BRACKETS}");
            return Err(Unreadable::form(self.at, form));
        }
        self.brackets.push((self.at, bracket));
        self.at += 1;
        Ok(())
    }

    /// Passes one word, string, comment or other byte.
    pub fn piece_of_code(&mut self) -> Scanned {
        match self.peek().unwrap_or_default() {
            b'#' => self.skip_while(|byte| byte != b'\n'),
            b'\\' if self.sees("\\\n") => self.at += 2,
            b'\n' => {
                self.at += 1;
                self.line_start()?;
            }
            bracket @ (b'(' | b'[' | b'{') => self.open_bracket(bracket)?,
            bracket @ (b')' | b']' | b'}') => self.close_bracket(bracket)?,
            byte if is_word(byte) || byte == b'"' || byte == b'\'' => self.word_or_string()?,
            _ => self.at += 1,
        }
        Ok(())
    }

    fn line_start(&mut self) -> Scanned {
        let start = self.at;
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\x0c'));
        match self.peek() {
            // The lexer objects to a tab after spaces even where indentation means nothing.
            None | Some(b'\n' | b'#') => self.blank(start),
            // Python may take the indentation from the next line; the lexer never does.
            Some(b'\\') if self.brackets.is_empty() && self.sees("\\\n") => {
                let form = "a statement that starts with a backslash";
                return Err(Unreadable::form(self.at, form));
            }
            _ => {}
        }
        Ok(())
    }

    fn close_bracket(&mut self, closing: u8) -> Scanned {
        let closing = char::from(closing);
        let opening = self.brackets.pop().map(|(_, opening)| char::from(opening));
        let message = match (opening, closing) {
            (Some('('), ')') | (Some('['), ']') | (Some('{'), '}') => {
                self.at += 1;
                return Ok(());
            }
            (Some(opening), _) => format!(
                "closing parenthesis '{closing}' does not match opening parenthesis '{opening}'"
            ),
            (None, _) => format!("unmatched '{closing}'"),
        };
        Err(Unreadable::syntax(self.at, message))
    }

    fn word_or_string(&mut self) -> Scanned {
        let start = self.at;
        self.skip_while(is_word);
        let word = self.text.get(start..self.at).unwrap_or_default();
        if word.len() > MAX_DIGITS && word.starts_with(|first: char| first.is_ascii_digit()) {
            let form = format!("a number of over {MAX_DIGITS} digits");
            return Err(Unreadable::form(start, form));
        }
        let delimiters = ["\"\"\"", "'''", "\"", "'"];
        let Some(delimiter) = delimiters.into_iter().find(|quote| self.sees(quote)) else {
            return Ok(());
        };
        self.at += delimiter.len();
        let is_one_of = |prefixes: &[&str]| prefixes.iter().any(|it| word.eq_ignore_ascii_case(it));
        let quote = Quote {
            delimiter,
            raw: is_one_of(&["rf", "fr", "rt", "tr"]),
            start,
        };
        if quote.raw || is_one_of(&["f", "t"]) {
            self.fstring(quote)
        } else {
            self.plain_string(quote)
        }
    }

    fn plain_string(&mut self, quote: Quote) -> Scanned {
        while !self.sees(quote.delimiter) {
            match self.peek() {
                Some(b'\\') => self.at += 2,
                Some(byte) if byte != b'\n' || quote.is_triple() => self.at += 1,
                _ => return Err(quote.unterminated("string")),
            }
        }
        self.at += quote.delimiter.len();
        Ok(())
    }
}

pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}
