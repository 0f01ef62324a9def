//! A document's bytes as text, and its text as a short excerpt.

use std::borrow::Cow;

/// Enough to recognise an object by; a script can read the rest.
const MAX_EXCERPT_CHARS: usize = 200;

pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => decode_narrow(rest),
        [0xFF, 0xFE, rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
        _ => decode_narrow(bytes),
    }
}

fn decode_narrow(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    str::from_utf8(bytes).map(Cow::from).or_else(|error| {
        let declaration = bytes.split(|&byte| byte == b'>').next().unwrap_or_default();
        let declaration = String::from_utf8_lossy(declaration).to_ascii_lowercase();
        if declaration.contains("encoding") && !declaration.contains("utf-8") {
            // Exact for Latin-1. Other old encodings keep their structure, with wrong letters.
            Ok(bytes.iter().copied().map(char::from).collect())
        } else {
            Err(format!("byte {} is not UTF-8", error.valid_up_to()))
        }
    })
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'_, str>, String> {
    char::decode_utf16(bytes.as_chunks().0.iter().copied().map(unit))
        .collect::<Result<_, _>>()
        .map_err(|error| error.to_string())
}

pub fn excerpt(text: &str) -> String {
    let mut characters = text.chars();
    let mut start: String = characters.by_ref().take(MAX_EXCERPT_CHARS).collect();
    if characters.next().is_some() {
        start += "[truncated]";
    }
    start
}
