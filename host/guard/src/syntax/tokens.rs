//! The tokens that the parser gets: names as Python spells them, and f-strings as calls.
//!
//! `"a" f"b{x}{y:03}"` arrives as `<f-string>("a", "b", (x), ~(y),)`. The `~` makes the analysis
//! forget a formatted value's text, though not that it is a number.

use super::FSTRING;
use super::fstrings::Mark;
use super::scanner::scan;
use crate::report::{Findings, Unreadable};
use crate::rules::Rule;
use rustpython_parser::lexer::{LexResult, LexicalError, Spanned, lex};
use rustpython_parser::text_size::TextRange;
use rustpython_parser::{Mode, StringKind, Tok};
use unicode_normalization::UnicodeNormalization;

#[derive(Default)]
pub struct Tokens {
    /// What the spelling alone shows.
    pub findings: Findings,
    list: Vec<Spanned>,
    /// Kept for the end, so that the parser reports an earlier error first.
    error: Option<LexicalError>,
    after_fstring: bool,
}

pub fn tokenize(text: &str) -> Result<Tokens, Unreadable> {
    let (masked, marks) = scan(text)?;
    let mut marks = marks.into_iter().peekable();
    let mut tokens = Tokens::default();
    for lexed in lex(&masked, Mode::Module) {
        let (token, range) = match lexed {
            Ok(spanned) => spanned,
            Err(error) => {
                tokens.error = Some(error);
                break;
            }
        };
        // A dedent is empty and shares its offset with the token after it.
        let reached = |(at, _): &(usize, Mark)| *at < range.end().to_usize();
        let mut replaced = false;
        while let Some((_, mark)) = marks.next_if(reached) {
            tokens.push_mark(mark, TextRange::empty(range.start()));
            replaced = true;
        }
        if !replaced {
            tokens.push(token, range);
        }
    }
    Ok(tokens)
}

impl Tokens {
    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub(super) fn into_stream(self) -> impl Iterator<Item = LexResult> {
        let list = super::excepts::with_parentheses(self.list);
        list.into_iter().map(Ok).chain(self.error.map(Err))
    }

    fn push(&mut self, token: Tok, range: TextRange) {
        match token {
            Tok::String { .. } if self.after_fstring => {
                self.list.pop();
                self.add([token, Tok::Comma, Tok::Rpar], range);
                return;
            }
            Tok::Name { name } if !name.is_ascii() => {
                let name = self.normalized(&name, range);
                self.add([Tok::Name { name }], range);
            }
            _ => self.add([token], range),
        }
        self.after_fstring = false;
    }

    fn normalized(&mut self, written: &str, range: TextRange) -> String {
        let name: String = written.nfkc().collect();
        // One letter, such as a script l for a length, disguises nothing.
        if name.is_ascii() && name.len() > 1 {
            let what = format!("{name} spelled in look-alike letters");
            self.findings
                .refuse(range.start().into(), Rule::Bypass, &what);
        }
        name
    }

    fn push_mark(&mut self, mark: Mark, range: TextRange) {
        let after_fstring = std::mem::replace(&mut self.after_fstring, matches!(mark, Mark::Close));
        match mark {
            Mark::Open if after_fstring => drop(self.list.pop()),
            Mark::Open => self.open_call(range),
            Mark::Text { value, raw } => {
                let kind = match raw {
                    true => StringKind::RawString,
                    false => StringKind::String,
                };
                let text = Tok::String {
                    value,
                    kind,
                    triple_quoted: false,
                };
                self.add([text, Tok::Comma], range);
            }
            Mark::FieldOpen { formatted: true } => self.add([Tok::Tilde, Tok::Lpar], range),
            Mark::FieldOpen { formatted: false } => self.add([Tok::Lpar], range),
            Mark::FieldClose => self.add([Tok::Rpar, Tok::Comma], range),
            Mark::Close => self.add([Tok::Rpar], range),
        }
    }

    /// Plain strings just before an f-string are part of it.
    fn open_call(&mut self, range: TextRange) {
        let is_string = |(token, _): &&Spanned| matches!(token, Tok::String { .. });
        let count = self.list.iter().rev().take_while(is_string).count();
        let strings = self.list.split_off(self.list.len() - count);
        let start = strings
            .first()
            .map_or(range, |(_, first)| TextRange::empty(first.start()));
        let name = FSTRING.into();
        self.add([Tok::Name { name }, Tok::Lpar], start);
        if count > 0 {
            self.list.extend(strings);
            self.add([Tok::Comma], range);
        }
    }

    fn add<const N: usize>(&mut self, tokens: [Tok; N], range: TextRange) {
        self.list.extend(tokens.map(|token| (token, range)));
    }
}
