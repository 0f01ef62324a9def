//! From text to tree. `rustpython-parser` predates Python 3.12's f-strings, so `scanner` takes
//! them apart and `tokens` hands each to the parser as a call. Offsets never change.

mod errors;
mod excepts;
mod fstrings;
mod scanner;
mod tokens;

use crate::report::Unreadable;
use rustpython_parser::{Mode, ast};
pub use tokens::{Tokens, tokenize};

/// The function that an f-string becomes a call of. No script can spell it.
pub const FSTRING: &str = "<f-string>";

pub fn parse(text: &str, tokens: Tokens) -> Result<Vec<ast::Stmt>, Unreadable> {
    match rustpython_parser::parse_tokens(tokens.into_stream(), Mode::Module, "") {
        Ok(ast::Mod::Module(module)) => Ok(module.body),
        Ok(_) => Err(Unreadable::form(0, "not a module")),
        Err(error) => Err(errors::explain(text, error)),
    }
}
