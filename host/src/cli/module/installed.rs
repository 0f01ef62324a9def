//! The folder of an added module. It appears, changes and goes in one rename, so that a kill
//! leaves the old module or the new one. Callers hold the configuration's lock.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::TempDir;

use super::candidate::Candidate;
use crate::user::{Paths, private};

/// No module's name starts with a dot, so the hub passes over these.
const DRAFT_PREFIX: &str = ".draft-";

/// The package and its grant, written out and not yet in place.
pub struct Draft(TempDir);

impl Draft {
    pub fn write(candidate: &Candidate, paths: &Paths) -> Result<Self> {
        let draft = empty_draft(paths)?;
        for (name, bytes) in &candidate.package.files {
            private::write(&draft.path().join(name), bytes)?;
        }
        candidate.grant.write(draft.path(), &candidate.package)?;
        Ok(Self(draft))
    }

    pub fn install(self, folder: &Path) -> Result<()> {
        // After an exchange the draft holds the old package, and takes it along when dropped.
        let flags = match folder.symlink_metadata() {
            Ok(_) => RenameFlags::EXCHANGE,
            Err(_) => RenameFlags::NOREPLACE,
        };
        renameat_with(CWD, self.0.path(), CWD, folder, flags)
            .with_context(|| format!("cannot install {}", folder.display()))
    }
}

pub fn discard(folder: &Path, paths: &Paths) -> Result<()> {
    let bin = empty_draft(paths)?;
    fs::rename(folder, bin.path().join("removed"))
        .with_context(|| format!("cannot remove {}", folder.display()))
}

/// Also clears away the drafts of commands that were killed.
fn empty_draft(paths: &Paths) -> Result<TempDir> {
    let modules = paths.modules();
    private::create_folder(&modules)?;
    for entry in fs::read_dir(&modules)?.flatten() {
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(DRAFT_PREFIX)
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    let mode = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let mut builder = tempfile::Builder::new();
    let made = builder
        .prefix(DRAFT_PREFIX)
        .permissions(mode)
        .tempdir_in(&modules);
    made.with_context(|| format!("cannot write in {}", modules.display()))
}
