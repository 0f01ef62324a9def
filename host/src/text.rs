//! Making outside text fit to show.

pub use libremodular_sys::session::shell_word;

pub const TRUNCATED: &str = "[truncated]";
/// The Jaro-Winkler likeness of a slip of the finger, and more than unrelated words reach.
const NEAR: f64 = 0.8;

/// `text`, or as much of it as fits in `max_bytes` together with [`TRUNCATED`].
pub fn cut(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(max_bytes.saturating_sub(TRUNCATED.len()));
    format!("{}{TRUNCATED}", &text[..end])
}

/// A name from outside, short and in quotes, for a message.
pub fn quoted(name: &str) -> String {
    format!("`{}`", one_line(&cut(name, 80)))
}

/// Escapes all that a terminal would act on, keeping line ends and tabs.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && c != '\n' && c != '\t') {
            shown += &format!("\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Like [`printable`], and it cannot start a line of its own.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

/// The known name that `name` likely meant. When none is near, a clause that lists them all.
pub fn nearest<'a>(
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Result<&'a str, String> {
    let (name, mut known) = (cut(name, 80).to_lowercase(), Vec::from_iter(known));
    known.dedup();
    let likeness = |other: &str| match strsim::jaro_winkler(&name, other) {
        alike if name.len() > 3 && other.contains(&name) => alike.max(NEAR),
        alike => alike,
    };
    let best = known
        .iter()
        .copied()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    best.filter(|best| likeness(best) >= NEAR)
        .ok_or_else(|| format!("the names here are: {}", known.join(", ")))
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// The runs of digits in a version or a name, to compare it by.
pub fn numbers_in(text: &str) -> Vec<u64> {
    let runs = text.split(|c: char| !c.is_ascii_digit());
    runs.flat_map(str::parse).collect()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes))
}

/// `2 * N` random hex digits.
pub fn random_hex<const N: usize>() -> String {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the kernel provides random numbers");
    hex::encode(bytes)
}

pub fn timestamp() -> String {
    chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Millis, true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_splits_no_character() {
        assert_eq!(cut(&"é".repeat(20), 16), "éé[truncated]");
        assert_eq!(cut("short", 16), "short");
    }

    #[test]
    fn escapes_do_not_reach_a_terminal() {
        assert_eq!(one_line("a\x1b[2J\u{9b}\nb"), "a\\u001b[2J\\u009b\\nb");
    }
}
