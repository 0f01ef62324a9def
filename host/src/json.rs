//! Sizing up JSON from outside before it is parsed.

/// About how many values `text` holds: each but the outermost follows a bracket or a comma.
pub fn count_values(text: &[u8]) -> usize {
    count_unquoted(text, b"[{,")
}

/// The same, with the keys.
pub fn count_values_and_keys(text: &[u8]) -> usize {
    count_unquoted(text, b"[{,:")
}

fn count_unquoted(text: &[u8], marks: &[u8]) -> usize {
    let (mut count, mut is_quoted, mut bytes) = (0, false, text.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_quoted = !is_quoted,
            _ if !is_quoted && marks.contains(byte) => count += 1,
            _ => {}
        }
    }
    count
}
