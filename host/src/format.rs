//! The version that each stored format carries. `docs/compatibility.md` lists them.

use anyhow::{Result, ensure};
use serde::Deserialize;

/// A file's version alone, which can be read whatever else a later release has changed.
#[derive(Deserialize)]
pub struct Versioned {
    pub format: u32,
}

/// Refuses to guess at `what`, a file from a later release.
pub fn require(what: &str, found: u32, known: u32) -> Result<()> {
    ensure!(
        found == known,
        "{what} has format {found}, and this hub reads format {known}; upgrade libremodular-mcp"
    );
    Ok(())
}
