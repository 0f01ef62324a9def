//! The folder of an added module. It appears, changes and goes in one rename, so that a kill
//! leaves the old module or the new one. Callers hold the configuration's lock.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use libremodular_sys::folders::install_folder;
use tempfile::TempDir;

use super::candidate::Candidate;
use crate::cli::terminal::say;
use crate::package::Grant;
use crate::user::Paths;
use libremodular_sys::private_file;

/// No module's name starts with a dot, so the hub passes over these.
const DRAFT_PREFIX: &str = ".draft-";
const PACKAGE: &str = "package";

/// The package and its grant, written out and not yet in place.
pub struct Draft(TempDir);

impl Draft {
    pub fn write(candidate: &Candidate, grant: &Grant, paths: &Paths) -> Result<Self> {
        let draft = empty_draft(paths)?;
        for (name, bytes) in &candidate.package.files {
            private_file::write(&draft.path().join(PACKAGE).join(name), bytes)?;
        }
        grant.write(&draft.path().join(PACKAGE), &candidate.package)?;
        Ok(Self(draft))
    }

    pub fn install(self, folder: &Path) -> Result<()> {
        // After an exchange the draft holds the old package, and takes it along when dropped.
        install_folder(&self.0.path().join(PACKAGE), folder)
            .with_context(|| format!("cannot install {}", folder.display()))
    }
}

pub fn discard(folder: &Path, paths: &Paths) -> Result<()> {
    let bin = empty_draft(paths)?;
    fs::rename(folder, bin.path().join("removed"))
        .with_context(|| format!("cannot remove {}", folder.display()))
}

/// Keeps a new target from what an earlier one of its name has left, unless that was this package's.
pub fn disinherit(target: &str, grant: &Grant, paths: &Paths) -> Result<()> {
    let owner = paths.last_owner(target);
    if private_file::read(&owner)? != Some(grant.owner()) {
        let time = chrono::Utc::now().format("%Y%m%dT%H%M%S%3fZ");
        let folders = [
            paths.work_dir(target),
            paths.replaced(target),
            paths.versions(target),
        ];
        for folder in folders.iter().filter(|it| it.exists()) {
            let aside = folder.with_file_name(format!("{target}.removed-{time}"));
            fs::rename(folder, &aside)
                .with_context(|| format!("cannot move {}", folder.display()))?;
            let aside = aside.display();
            say(format!(
                "moved the files of an earlier `{target}` to {aside}"
            ))?;
        }
        let _ = fs::remove_dir_all(paths.profile(target, ""));
    }
    let _ = fs::remove_file(owner);
    Ok(())
}

/// Also clears away the drafts of commands that were killed.
fn empty_draft(paths: &Paths) -> Result<TempDir> {
    let modules = paths.modules();
    private_file::create_folder(&modules)?;
    for entry in fs::read_dir(&modules)?.flatten() {
        let name = entry.file_name();
        if name.to_string_lossy().starts_with(DRAFT_PREFIX) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    let made = TempDir::with_prefix_in(DRAFT_PREFIX, &modules);
    made.with_context(|| format!("cannot write in {}", modules.display()))
}
