//! Signing keys, in minisign's formats.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::text::without_bom;

pub const COMMENT: &str = "untrusted comment: ";
/// A key or a signature has some 300 bytes, and minisign's comments add at most 9 KiB.
pub const MAX_TEXT_BYTES: u64 = 16 << 10;
const ED25519: &[u8] = b"Ed";
const SECRET_KEY_BYTES: usize = 158;
/// Where the Ed25519 key lies among them.
const SIGNING_KEY: std::ops::Range<usize> = 62..126;

/// Always shown and compared whole: whoever makes a key can choose its short id.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey(pub(super) minisign::PublicKey);

pub struct SecretKey(minisign::SecretKey);

impl PublicKey {
    /// From a `.pub` file's text, or from its second line alone.
    pub fn parse(text: &str) -> Result<Self> {
        let key = only_line(text).and_then(|line| minisign::PublicKey::from_base64(line).ok());
        let key = key.filter(|key| key.to_bytes().starts_with(ED25519));
        key.map(Self).context(
            "it is not a minisign public key, which is 56 characters that start with RW, as in a .pub file",
        )
    }

    /// From a file or, since that is how keys are shown, from a name that is a key itself.
    pub fn read(file: &Path) -> Result<Self> {
        let key = Self::parse(&file.to_string_lossy())
            .or_else(|_| read_text(file).and_then(|text| Self::parse(&text)));
        key.with_context(|| format!("cannot use the key in {}", file.display()))
    }

    /// What its `.pub` file holds.
    pub fn file_text(&self) -> String {
        let id = hex::encode_upper(Vec::from_iter(self.0.keynum().iter().rev().copied()));
        format!("{COMMENT}minisign public key {id}\n{self}\n")
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.to_base64())
    }
}

impl TryFrom<String> for PublicKey {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        key.to_string()
    }
}

impl SecretKey {
    /// A new key's file, and its public key.
    pub fn generate(password: Option<String>) -> Result<(String, PublicKey)> {
        let pair = match password {
            Some(_) => minisign::KeyPair::generate_encrypted_keypair(password)?,
            None => minisign::KeyPair::generate_unencrypted_keypair()?,
        };
        let text = pair.sk.to_box(Some("minisign secret key"))?.into_string();
        Ok((text, PublicKey(pair.pk)))
    }

    /// Calls `password` only for a key that has one.
    pub fn read(file: &Path, password: impl FnOnce() -> Result<String>) -> Result<Self> {
        let key = read_text(file).and_then(|text| Self::parse(&text, password));
        key.with_context(|| format!("cannot use the key in {}", file.display()))
    }

    fn parse(text: &str, password: impl FnOnce() -> Result<String>) -> Result<Self> {
        let line = only_line(text).unwrap_or_default();
        let bytes = BASE64_STANDARD.decode(line).unwrap_or_default();
        ensure!(
            bytes.len() == SECRET_KEY_BYTES && bytes.starts_with(ED25519),
            "it is not a minisign secret key; give the file that `module keygen` made, without .pub"
        );
        // Not by its box, which needs a checksum that `minisign -G -W` leaves out.
        let key = minisign::SecretKey::from_bytes(&bytes)?;
        if !key.is_encrypted() {
            return Ok(Self(key));
        }
        let locked = minisign::SecretKeyBox::from(format!("{COMMENT}\n{line}\n"));
        Ok(Self(locked.into_secret_key(Some(password()?))?))
    }

    pub fn public(&self) -> Result<PublicKey> {
        Ok(PublicKey(minisign::PublicKey::from_secret_key(&self.0)?))
    }

    /// Plain Ed25519. The `minisign` crate mixes random bytes in, so no two packs would be alike.
    pub(super) fn sign(&self, message: &[u8]) -> Result<[u8; 64]> {
        let key = ed25519_compact::SecretKey::from_slice(&self.0.to_bytes()[SIGNING_KEY]);
        Ok(*key.map_err(anyhow::Error::msg)?.sign(message, None))
    }
}

/// The lines of a key or a signature that count, however an editor or a mailer saved them.
pub fn content_lines(text: &str) -> Vec<&str> {
    let lines = without_bom(text).lines().map(str::trim);
    let counts = |line: &&str| !line.is_empty() && !line.starts_with(COMMENT.trim_end());
    lines.filter(counts).collect()
}

fn only_line(text: &str) -> Option<&str> {
    let [line] = content_lines(text).try_into().ok()?;
    Some(line)
}

fn read_text(file: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    (File::open(file)?.take(MAX_TEXT_BYTES)).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
