//! The operator's consent to one exact package.
//!
//! It lies in the installed package's folder, so that one rename installs both.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::user::private;

pub const FILE: &str = "grant.toml";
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
    pub fn read(folder: &Path) -> Result<Self> {
        let text = private::read(&folder.join(FILE))?.context("it was never granted")?;
        let grant: Self = toml::from_str(&text).context("its grant is damaged")?;
        ensure!(
            grant.format == FORMAT,
            "its grant is from a newer libremodular-mcp"
        );
        Ok(grant)
    }
}
