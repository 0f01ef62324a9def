//! The folders that a script was once allowed to write. A link there may be that script's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use libremodular_sys::private_file;

use super::Edit;
use crate::user::Paths;

pub fn read(paths: &Paths) -> Result<Vec<PathBuf>> {
    let file = paths.written_once();
    let parsed = private_file::read(&file)?.map(|text| serde_json::from_str(&text));
    let folders = parsed
        .transpose()
        .with_context(|| format!("{} is damaged; remove it", file.display()))?;
    Ok(folders.unwrap_or_default())
}

/// An open `Edit` keeps other hubs from doing so at once.
pub fn add(folder: &Path, paths: &Paths, _: &Edit) -> Result<()> {
    let mut folders = read(paths)?;
    if folders.iter().any(|known| folder.starts_with(known)) {
        return Ok(());
    }
    folders.push(folder.to_owned());
    private_file::write(&paths.written_once(), &serde_json::to_vec(&folders)?)
}
