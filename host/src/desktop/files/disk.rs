//! Reading and replacing a file that belongs to another program.

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use libremodular_sys::folders::access;
use libremodular_sys::private_file;

/// One client keeps its history beside its servers, which reaches tens of megabytes.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// `None` when there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let metadata = match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            ensure!(!path.is_symlink(), "it is a link to nothing");
            return Ok(None);
        }
        found => found?,
    };
    ensure!(
        metadata.is_file() && metadata.len() <= MAX_FILE_BYTES,
        "it is not a regular file of at most {} MiB",
        MAX_FILE_BYTES >> 20
    );
    Ok(Some(fs::read(path)?))
}

/// A rename would get around both of these, and so overrule whoever arranged them.
pub fn check_replaceable(path: &Path) -> Result<()> {
    if let Ok(access) = path.metadata().map(|it| access(&it)) {
        ensure!(access.is_own, "it belongs to another user");
        ensure!(!access.is_read_only, "it is read-only");
    }
    Ok(())
}

/// The folders that [`write`] would make.
pub fn missing_folders(path: &Path) -> impl Iterator<Item = PathBuf> {
    let above = path.ancestors().skip(1);
    above.take_while(|it| !it.exists()).map(Path::to_owned)
}

/// Replaces `path`, or the file that it links to, in one step. Without `permissions` it keeps its own.
pub fn write(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> Result<()> {
    let own = || Some(path.metadata().ok()?.permissions());
    private_file::replace(path, bytes, permissions.or_else(own))
}

/// Removes a file, and what Python compiled from it.
pub fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path)?;
    let cache = path.with_file_name("__pycache__");
    let stem = format!("{}.", path.file_stem().unwrap_or_default().display());
    for compiled in fs::read_dir(&cache).into_iter().flatten().flatten() {
        if compiled.file_name().to_string_lossy().starts_with(&stem) {
            fs::remove_file(compiled.path())?;
        }
    }
    // It stays if it holds anything else.
    let _ = fs::remove_dir(cache);
    Ok(())
}
