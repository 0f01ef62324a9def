//! The operator's consent to one exact package.
//!
//! It lies in the installed package's folder, so that one rename installs both.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{MANIFEST, Manifest, Package};
use crate::format::{self, Versioned};
use crate::text::{sha256, timestamp};
use crate::user::private;

pub const FILE: &str = "grant.toml";
/// A copy of the manifest, to say what was agreed to after the package has changed on disk.
const GRANTED_MANIFEST: &str = "granted.toml";
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Grant {
    pub format: u32,
    pub digest: String,
    /// Lets the hub trust the manifest at start without hashing the whole component.
    pub manifest_sha256: String,
    pub granted_at: String,
}

impl Grant {
    pub fn new(package: &Package) -> Result<Self> {
        Ok(Self {
            format: FORMAT,
            digest: package.digest(),
            manifest_sha256: sha256(package.file(MANIFEST)?),
            granted_at: timestamp(),
        })
    }

    pub fn write(&self, folder: &Path, package: &Package) -> Result<()> {
        private::write(&folder.join(GRANTED_MANIFEST), package.file(MANIFEST)?)?;
        private::write(&folder.join(FILE), toml::to_string(self)?.as_bytes())
    }

    /// The manifest that was granted for the package in `folder`, if any was.
    pub fn manifest(folder: &Path) -> Option<Manifest> {
        let text = private::read(&folder.join(GRANTED_MANIFEST)).ok()??;
        Manifest::parse(text.as_bytes()).ok()
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let text = private::read(&folder.join(FILE))?.context("it was never granted")?;
        let damaged = "its grant is damaged";
        let found: Versioned = toml::from_str(&text).context(damaged)?;
        format::require("its grant", found.format, FORMAT)?;
        toml::from_str(&text).context(damaged)
    }
}
