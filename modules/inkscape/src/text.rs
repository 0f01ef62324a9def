//! A document's bytes as text, and its text as a short excerpt.

use std::borrow::Cow;

use encoding_rs::UTF_8;

/// Enough to recognise an object by; a script can read the rest.
const MAX_EXCERPT_CHARS: usize = 200;

pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    match xmldecl::parse(bytes).unwrap_or(UTF_8).decode(bytes) {
        (text, _, false) => Ok(text),
        (_, encoding, true) => Err(format!("it is not {}", encoding.name())),
    }
}

pub fn excerpt(text: &str) -> String {
    let mut characters = text.chars();
    let mut start: String = characters.by_ref().take(MAX_EXCERPT_CHARS).collect();
    if characters.next().is_some() {
        start += "[truncated]";
    }
    start
}
