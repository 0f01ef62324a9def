//! A package's signature: minisign's, over the list of its files' checksums.

use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use blake2::{Blake2b512, Digest};

use super::keys::{COMMENT, PublicKey, SecretKey, content_lines};

pub const SIGNATURE: &str = "SHA256SUMS.minisig";
pub const SIGNER: &str = "signer.pub";

const DAMAGED: &str = "its signature is damaged";
/// Marks a signature of the message's BLAKE2b hash.
const PREHASHED: &[u8] = b"ED";
/// Fixed, as a time would make each pack differ.
const TRUSTED_COMMENT: &str = "libremodular-mcp module";
const ED25519_BYTES: usize = 64;
/// With the algorithm and the key's id before it.
const SIGNATURE_BYTES: usize = 10 + ED25519_BYTES;

/// A signature that was found to be this key's, for the checksums that it was made with.
pub struct Signed {
    key: PublicKey,
    /// In one spelling, so that a packed file has no byte that could change unnoticed.
    text: String,
}

impl Signed {
    pub fn new(checksums: &str, secret: &SecretKey) -> Result<Self> {
        let key = secret.public()?;
        let signature = secret.sign(&Blake2b512::digest(checksums))?;
        let of_comment = secret.sign(&[&signature[..], TRUSTED_COMMENT.as_bytes()].concat())?;
        let text = format!(
            "{}\ntrusted comment: {TRUSTED_COMMENT}\n{}\n",
            BASE64_STANDARD.encode([PREHASHED, key.0.keynum(), &signature[..]].concat()),
            BASE64_STANDARD.encode(of_comment)
        );
        let signed = Self::verify(checksums, text.as_bytes(), key.to_string().as_bytes());
        signed.ok().context("the secret key is damaged")
    }

    /// From the contents of [`SIGNATURE`] and [`SIGNER`].
    pub fn verify(checksums: &str, signature: &[u8], signer: &[u8]) -> Result<Self> {
        let key = PublicKey::parse(&String::from_utf8_lossy(signer))
            .with_context(|| format!("its signature cannot be checked with {SIGNER}"))?;
        let lines = content_lines(str::from_utf8(signature).ok().context(DAMAGED)?);
        let [signature, comment, of_comment] = lines[..] else {
            bail!(DAMAGED);
        };
        // The crate panics on a short one.
        let has = |line, length| (BASE64_STANDARD.decode(line)).is_ok_and(|it| it.len() == length);
        ensure!(
            has(signature, SIGNATURE_BYTES) && has(of_comment, ED25519_BYTES),
            DAMAGED
        );
        let text = format!("{COMMENT}minisign signature\n{signature}\n{comment}\n{of_comment}\n");
        let parsed = minisign::SignatureBox::from_string(&text).ok();
        let (parsed, message) = (parsed.context(DAMAGED)?, Cursor::new(checksums));
        let (is_quiet, prints, allows_legacy) = (true, false, false);
        ensure!(
            minisign::verify(&key.0, &parsed, message, is_quiet, prints, allows_legacy).is_ok(),
            "its signature does not match: a file or the signature changed after it was signed"
        );
        Ok(Self { key, text })
    }

    pub fn key(&self) -> &PublicKey {
        &self.key
    }

    /// What lies beside the package's own files, in a folder and in a packed file.
    pub fn files(&self) -> [(&'static str, String); 2] {
        [
            (SIGNATURE, self.text.clone()),
            (SIGNER, self.key.file_text()),
        ]
    }
}
