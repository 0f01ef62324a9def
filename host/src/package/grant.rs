//! The operator's consent to one exact package.
//!
//! It lies in the installed package's folder, so that one rename installs both.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::signing::{SIGNER, Signed};
use super::{MANIFEST, Manifest, Package, PublicKey};
use crate::format::{self, Versioned};
use crate::text::{sha256, timestamp};
use libremodular_sys::private_file;

pub const FILE: &str = "grant.toml";
/// A copy of the manifest, to say what was agreed to after the package has changed on disk.
const GRANTED_MANIFEST: &str = "granted.toml";
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Grant {
    pub format: u32,
    pub digest: String,
    /// Lets the hub trust the manifest at start without hashing the whole component.
    pub manifest_sha256: String,
    pub granted_at: String,
    /// What consent showed of its programs' installations. Older grants do not say.
    pub program_folders: Option<Vec<PathBuf>>,
    /// What signed the package. Its name is pinned to this key until it is removed.
    pub key: Option<PublicKey>,
}

impl Grant {
    pub fn new(package: &Package) -> Result<Self> {
        Ok(Self {
            format: FORMAT,
            digest: package.digest(),
            manifest_sha256: sha256(package.file(MANIFEST)?),
            granted_at: timestamp(),
            program_folders: None,
            key: package.key().cloned(),
        })
    }

    pub fn write(&self, folder: &Path, package: &Package) -> Result<()> {
        for (name, text) in package.signed.iter().flat_map(Signed::files) {
            private_file::write(&folder.join(name), text.as_bytes())?;
        }
        private_file::write(&folder.join(GRANTED_MANIFEST), package.file(MANIFEST)?)?;
        private_file::write(&folder.join(FILE), toml::to_string(self)?.as_bytes())
    }

    /// The manifest that was granted for the package in `folder`, if any was.
    pub fn manifest(folder: &Path) -> Option<Manifest> {
        let text = private_file::read(&folder.join(GRANTED_MANIFEST)).ok()??;
        Manifest::parse(text.as_bytes()).ok()
    }

    /// The only key that may replace the package in `folder`. Damage to its grant frees no name.
    pub fn pinned_key(folder: &Path) -> Result<Option<PublicKey>> {
        let signer = folder.join(SIGNER);
        match Self::read(folder) {
            Ok(grant) => Ok(grant.key),
            Err(_) => signer
                .exists()
                .then(|| PublicKey::read(&signer))
                .transpose(),
        }
    }

    /// Whose a work directory is. With the key, as anyone can sign a copy and then update that.
    pub fn owner(&self) -> String {
        match &self.key {
            Some(key) => format!("{} {key}", self.digest),
            None => self.digest.clone(),
        }
    }

    /// Whether `package` is the one that was granted.
    pub fn covers(&self, package: &Package) -> bool {
        package.digest() == self.digest
            && package.key() == self.key.as_ref()
            && (package.file(MANIFEST)).is_ok_and(|it| sha256(it) == self.manifest_sha256)
    }

    pub fn file_in(folder: &Path) -> PathBuf {
        folder.join(FILE)
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let text = private_file::read(&folder.join(FILE))?.context("it was never granted")?;
        let damaged = "its grant is damaged";
        let found: Versioned = toml::from_str(&text).context(damaged)?;
        format::require("its grant", found.format, FORMAT)?;
        toml::from_str(&text).context(damaged)
    }
}
