//! One line's bytes. The chain's fields come last, so that a writer finds the head in a
//! file's last few bytes however long the line is.

use std::fmt::Write;

use chrono::{SecondsFormat, Utc};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use sha2::{Digest, Sha256};

use crate::Entry;

/// Later versions keep the chain's fields as they are, so that hubs of several can share a log.
pub const FORMAT_VERSION: u32 = 1;
/// Holds `seq`, `prev`, `hash` and the newline with room to spare.
pub const MAX_LINK_BYTES: usize = 256;

/// A line's place in the chain. The newest line's stands for all the lines before it.
#[derive(Debug, Clone, PartialEq)]
pub struct Head {
    pub seq: u64,
    pub hash: String,
}

impl Head {
    /// What the first line of a log follows.
    pub(crate) fn origin() -> Self {
        Self {
            seq: 0,
            hash: "0".repeat(64),
        }
    }
}

/// What the writer found in the file before this line.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Circumstances {
    /// Lets `verify` tell rotation from lines removed at the start of the oldest file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub opens_file: bool,
    /// The chain starts here, after lines from a program that kept none.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub after_unchained: bool,
    /// A half-written line of this length was cut off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub torn_bytes: Option<u64>,
}

#[derive(Serialize)]
struct Body<'a> {
    ts: String,
    v: u32,
    #[serde(flatten)]
    entry: &'a Entry,
    #[serde(flatten)]
    circumstances: &'a Circumstances,
    seq: u64,
    prev: &'a str,
}

/// The line that follows `head`, with its newline.
pub fn encode(
    entry: &Entry,
    circumstances: &Circumstances,
    head: &Head,
) -> serde_json::Result<String> {
    let mut line = ascii_only(&serde_json::to_string(&Body {
        ts: Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true),
        v: FORMAT_VERSION,
        entry,
        circumstances,
        seq: head.seq.saturating_add(1),
        prev: &head.hash,
    })?);
    line.pop(); // The closing brace moves behind the hash.
    let hash = digest(line.as_bytes());
    Ok(format!("{line},\"hash\":\"{hash}\"}}\n"))
}

/// The same JSON value in printable ASCII, on which no terminal or line splitter acts.
pub fn ascii_only(json: &str) -> String {
    let mut ascii = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            // JSON has these only between tokens; in strings they are already escaped.
            ..' ' => {}
            ' '..='~' => ascii.push(character),
            _ => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    let _ = write!(ascii, "\\u{unit:04x}");
                }
            }
        }
    }
    ascii
}

/// The chain's fields, as a line states them.
pub struct Link<'a> {
    pub seq: u64,
    prev: &'a str,
    hash: &'a str,
    hashed: &'a [u8],
}

impl<'a> Link<'a> {
    /// Reads the end of a line, given without its newline.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let (hashed, hash) = strip_digest(line.strip_suffix(b"}")?, b",\"hash\":\"")?;
        let (rest, prev) = strip_digest(hashed, b",\"prev\":\"")?;
        let digits = rest.rsplit(|&byte| byte == b':').next()?;
        rest.strip_suffix(digits)?.strip_suffix(b",\"seq\":")?;
        let seq = str::from_utf8(digits).ok()?.parse().ok()?;
        Some(Self {
            seq,
            prev,
            hash,
            hashed,
        })
    }

    /// Reads a whole line, if it still matches its own hash.
    pub fn verified(line: &'a [u8]) -> Option<Self> {
        Self::parse(line).filter(|link| digest(link.hashed) == link.hash)
    }

    pub fn head(&self) -> Head {
        Head {
            seq: self.seq,
            hash: self.hash.to_owned(),
        }
    }

    /// The head that this line was written after.
    pub fn previous(&self) -> Head {
        Head {
            seq: self.seq.saturating_sub(1),
            hash: self.prev.to_owned(),
        }
    }
}

/// Whether a file's last bytes, which no newline follows, are an interrupted write. An editor
/// that drops the final newline leaves whole JSON; no part of a line is that.
pub fn is_torn(unterminated: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(unterminated).is_err()
}

fn strip_digest<'a>(bytes: &'a [u8], key: &[u8]) -> Option<(&'a [u8], &'a str)> {
    let (rest, digits) = bytes.strip_suffix(b"\"")?.split_last_chunk::<64>()?;
    digits.iter().all(u8::is_ascii_hexdigit).then_some(())?;
    Some((rest.strip_suffix(key)?, str::from_utf8(digits).ok()?))
}

fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
