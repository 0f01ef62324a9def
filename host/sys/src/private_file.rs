//! Files that only their owner may use, and replacing a file in one step.
//!
//! A refusal begins with the path and ends in `; run: ` and the command that mends it.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

use crate::folders::real_path;
use crate::os::{self, shell_word};

/// Far above any configuration, token or grant.
const MAX_TEXT_BYTES: u64 = 1 << 20;

/// Makes `path`, and any folder missing above it, closed to other users.
pub fn create_folder(path: &Path) -> Result<()> {
    os::create_private_folder(path)
        .with_context(|| format!("cannot create the folder {}", path.display()))
}

/// Refuses what belongs to another user or is open to others.
pub fn check(path: &Path, metadata: &Metadata) -> Result<()> {
    let (name, word, access) = (path.display(), shell_word(path), os::access(metadata));
    let (user, mode) = (os::user_id(), if metadata.is_dir() { 700 } else { 600 });
    ensure!(
        access.is_own,
        "{name} belongs to another user; run: sudo chown {user} {word}"
    );
    ensure!(
        access.is_private,
        "{name} is open to other users; run: chmod {mode} {word}"
    );
    Ok(())
}

/// Like [`check`], for what must be a regular file itself.
pub fn check_file(path: &Path, metadata: &Metadata) -> Result<()> {
    let (name, word) = (path.display(), shell_word(path));
    ensure!(
        !metadata.is_symlink(),
        "{name} is a symlink; run: rm {word}"
    );
    ensure!(
        metadata.is_file(),
        "{name} is not a regular file; run: {}",
        rename_command(path)
    );
    check(path, metadata)
}

/// Opens `path` itself, never through a link and without waiting. A new file is private.
pub fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    os::private_options(options).open(path)
}

/// The text of a private file or of the one that it links to. `None` when there is nothing there.
pub fn read(path: &Path) -> Result<Option<String>> {
    let name = path.display();
    let unreadable = || format!("cannot read {name}");
    let real = path.canonicalize();
    let file = match real.and_then(|real| open(&real, File::options().read(true))) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            return Err(error).with_context(unreadable);
        }
        Err(_) if path.is_symlink() => {
            bail!("{name} is a link to nothing; run: {}", rename_command(path))
        }
        Err(_) => return Ok(None),
        Ok(file) => file,
    };
    let metadata = file.metadata().with_context(unreadable)?;
    ensure!(
        metadata.is_file() && metadata.len() <= MAX_TEXT_BYTES,
        "{name} must be a regular file of at most 1 MiB"
    );
    check(path, &metadata)?;
    let mut text = String::new();
    (&file).read_to_string(&mut text).with_context(unreadable)?;
    Ok(Some(text.trim_start_matches('\u{feff}').to_owned()))
}

/// Like [`replace`], with a private file.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, None).with_context(|| format!("cannot write {}", path.display()))
}

/// Replaces `path`, or the file that it links to. A kill or a loss of power leaves one of the two.
pub fn replace(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> Result<()> {
    let real = real_path(path).unwrap_or_else(|_| path.to_owned());
    let (_, draft) = draft(&real, bytes, permissions)?.keep()?;
    let renamed = os::patiently(|| fs::rename(&draft, &real));
    Ok(renamed.inspect_err(|_| drop(fs::remove_file(&draft)))?)
}

/// Shortens a file. Not every system can do that through a handle that only appends.
pub fn truncate(path: &Path, length: u64) -> io::Result<()> {
    open(path, File::options().write(true))?.set_len(length)
}

/// Like [`write`], unless `path` exists. Says whether it wrote.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<bool> {
    if path.symlink_metadata().is_ok() {
        return Ok(false);
    }
    let written = draft(path, bytes, None).and_then(|draft| match draft.persist_noclobber(path) {
        Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        persisted => Ok(persisted.map(|_| true)?),
    });
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Opens a file that exists to be locked, and makes it if need be.
pub fn open_lock(path: &Path) -> Result<File> {
    let attempt = || open(path, File::options().read(true).write(true).create(true));
    let opened = attempt().or_else(|_| -> Result<File> {
        create_folder(path.parent().unwrap_or(path))?;
        Ok(attempt()?)
    });
    opened.with_context(|| format!("cannot open {}", path.display()))
}

/// The command that gives `path` the ending `.old`.
pub fn rename_command(path: &Path) -> String {
    let old = path.with_added_extension("old");
    format!("mv {} {}", shell_word(path), shell_word(&old))
}

fn draft(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> Result<NamedTempFile> {
    let folder = path.parent().context("it has no folder")?;
    create_folder(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    permissions
        .map(|it| draft.as_file().set_permissions(it))
        .transpose()?;
    draft.as_file().sync_all()?;
    Ok(draft)
}
