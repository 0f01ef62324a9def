//! Tells a real syntax error from a valid form that the parser does not know.

use crate::report::Unreadable;
use rustpython_parser::lexer::LexicalErrorType as Lexical;
use rustpython_parser::{ParseError, ParseErrorType as Kind, Tok};

pub(super) fn explain(text: &str, error: ParseError) -> Unreadable {
    let at = error.offset.to_usize();
    let message = match error.error {
        Kind::Lexical(Lexical::TabsAfterSpaces) => {
            return Unreadable::form(at, "a tab after spaces in indentation; indent with spaces");
        }
        Kind::UnrecognizedToken(Tok::Equal, _)
            if in_type_parameters(text.get(..at).unwrap_or_default()) =>
        {
            return Unreadable::form(at, "a type parameter default");
        }
        Kind::UnrecognizedToken(Tok::Indent, _) => {
            let rest = text.get(at..).unwrap_or_default();
            let indentation = rest.bytes().take_while(u8::is_ascii_whitespace);
            return Unreadable::syntax(at + indentation.count(), "unexpected indent");
        }
        Kind::UnrecognizedToken(_, Some(expected)) if expected == "Indent" => {
            "expected an indented block".into()
        }
        Kind::Lexical(Lexical::IndentationError) if at >= text.len() => {
            "expected an indented block".into()
        }
        Kind::Lexical(Lexical::UnrecognizedToken { tok }) if !tok.is_ascii() => {
            let message = format!("invalid character '{tok}' (U+{:04X})", u32::from(tok));
            return Unreadable::syntax(at.saturating_sub(tok.len_utf8()), message);
        }
        Kind::Lexical(Lexical::UnrecognizedToken { .. }) => "invalid syntax".into(),
        Kind::Lexical(Lexical::UnicodeError) => {
            "invalid escape in a string; double the backslash".into()
        }
        Kind::Lexical(other) => other.to_string(),
        _ => "invalid syntax".into(),
    };
    Unreadable::syntax(at, message)
}

/// Whether `before` ends inside the square brackets of `def f[`, `class C[` or `type T[`.
fn in_type_parameters(before: &str) -> bool {
    let mut depth = 0_isize;
    let opening = before.rfind(|character| {
        depth += isize::from(character == ']') - isize::from(character == '[');
        depth < 0
    });
    let head = opening.and_then(|at| before.get(..at)).unwrap_or_default();
    let keyword = head.split_whitespace().nth_back(1);
    matches!(keyword, Some("def" | "class" | "type"))
}
