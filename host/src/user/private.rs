//! Files that only their owner may use.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::text::shell_word;

/// Far above any configuration, token or grant.
const MAX_TEXT_BYTES: u64 = 1 << 20;

/// Makes `path`, and any folder missing above it, with mode 700.
pub fn create_folder(path: &Path) -> Result<()> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(path);
    made.with_context(|| format!("cannot create the folder {}", path.display()))
}

/// Refuses what belongs to another user or is open to others.
pub fn check(path: &Path, metadata: &Metadata) -> Result<()> {
    let word = shell_word(path);
    let user = rustix::process::geteuid().as_raw();
    if metadata.uid() != user {
        bail!(
            "{} belongs to another user; run: sudo chown {user} {word}",
            path.display()
        );
    }
    if metadata.mode() & 0o077 != 0 {
        let mode = if metadata.is_dir() { 700 } else { 600 };
        bail!(
            "{} is open to other users; run: chmod {mode} {word}",
            path.display()
        );
    }
    Ok(())
}

/// The text of a private file, or `None` when there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    let unreadable = || format!("cannot read {}", path.display());
    let nonblocking = rustix::fs::OFlags::NONBLOCK.bits().cast_signed();
    let file = match File::options()
        .read(true)
        .custom_flags(nonblocking)
        .open(path)
    {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened.with_context(unreadable)?,
    };
    let metadata = file.metadata().with_context(unreadable)?;
    ensure!(
        metadata.is_file() && metadata.len() <= MAX_TEXT_BYTES,
        "{} must be a regular file of at most 1 MiB",
        path.display()
    );
    check(path, &metadata)?;
    let mut text = String::new();
    (&file).read_to_string(&mut text).with_context(unreadable)?;
    Ok(Some(crate::text::without_bom(&text).to_owned()))
}

/// Replaces `path`, or the file that it links to, in one step and with mode 600.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let written = draft(&real, bytes).and_then(|draft| Ok(draft.persist(&real)?));
    written
        .map(drop)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Like [`write`], unless `path` exists. Says whether it wrote.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<bool> {
    if path.symlink_metadata().is_ok() {
        return Ok(false);
    }
    let written = draft(path, bytes).and_then(|draft| Ok(draft.persist_noclobber(path)?));
    written
        .map(|_| true)
        .with_context(|| format!("cannot write {}", path.display()))
}

fn draft(path: &Path, bytes: &[u8]) -> Result<tempfile::NamedTempFile> {
    let folder = path.parent().context("it has no folder")?;
    create_folder(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

/// Opens a file that exists to be locked.
pub fn open_lock(path: &Path) -> Result<File> {
    let open = || {
        let mut options = File::options();
        options
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .open(path)
    };
    let opened = open().or_else(|_| -> Result<File> {
        create_folder(path.parent().unwrap_or(path))?;
        Ok(open()?)
    });
    opened.with_context(|| format!("cannot open {}", path.display()))
}
