//! The secret that the hub shares with the bridges in the user's own applications.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hmac::{Hmac, Mac};

use libremodular_sys::private_file;

const REDACTED: &str = "[redacted]";
/// A cut that leaves fewer of its digits than this gives nothing away.
const HARMLESS_DIGITS: usize = 8;

/// It has no `Debug` or `Display`, so it cannot slip into a message.
#[derive(Clone, PartialEq, Eq)]
pub struct Token(String);

impl Token {
    /// The contents of a new token file.
    pub fn generate() -> String {
        crate::text::random_hex::<32>() + "\n"
    }

    pub fn load(path: &Path) -> Result<Self> {
        let name = path.display();
        let missing = || format!("{name} does not exist; run: libremodular-mcp init");
        let text = private_file::read(path)?.with_context(missing)?;
        let digits = text.trim();
        ensure!(
            digits.len() == 64 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()),
            "{name} does not hold 64 hex digits; run: libremodular-mcp init --rotate"
        );
        Ok(Self(digits.to_owned()))
    }

    pub fn sign(&self, message: &str) -> Hmac<sha2::Sha256> {
        let keyed = Hmac::new_from_slice(self.0.as_bytes()).expect("HMAC takes a key of any size");
        Mac::chain_update(keyed, message)
    }

    /// In any letter case.
    pub fn redact(&self, text: &mut String) {
        let (lower, secret) = (text.to_ascii_lowercase(), self.0.to_ascii_lowercase());
        if lower.contains(&secret) {
            let (mut clean, mut rest) = (String::new(), text.as_str());
            for piece in lower.split(&secret) {
                clean.extend([&rest[..piece.len()], REDACTED]);
                rest = rest.get(piece.len() + secret.len()..).unwrap_or_default();
            }
            clean.truncate(clean.len() - REDACTED.len());
            *text = clean;
        }
    }

    /// For text that was cut, perhaps in the middle of the token.
    pub fn redact_end(&self, text: &mut String) {
        let is_end = |start: &&str| {
            let end = text.get(text.len().saturating_sub(start.len())..);
            end.is_some_and(|end| end.eq_ignore_ascii_case(start))
        };
        let starts = (HARMLESS_DIGITS..=self.0.len()).map(|end| &self.0[..end]);
        if let Some(length) = starts.rev().find(is_end).map(str::len) {
            let mark = &REDACTED[..length.min(REDACTED.len())];
            text.replace_range(text.len() - length.., mark);
        }
    }
}
