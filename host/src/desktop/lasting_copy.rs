//! A copy of the programs for clients to start, when these run from the cache of `uvx` or
//! `pipx run`, which may be emptied at any time.

use std::env::{self, consts::EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::files::{Content, Owner, PlannedEdit};
use crate::user::Paths;

const PROGRAMS: [&str; 2] = [crate::PROGRAM, "libremodular-launch"];

pub struct LastingCopy {
    cached: PathBuf,
    pub folder: PathBuf,
}

impl LastingCopy {
    /// `None` when this program is installed for good.
    pub fn needed(paths: &Paths) -> Option<Self> {
        let own = env::current_exe().ok()?;
        let cached = own.parent().filter(|folder| is_in_a_cache(folder))?;
        Some(Self {
            cached: cached.to_owned(),
            folder: paths.programs(),
        })
    }

    pub fn hub(&self) -> PathBuf {
        program_in(&self.folder, crate::PROGRAM)
    }

    pub fn edits(&self) -> Result<Vec<PlannedEdit>> {
        let edit = |name| {
            let source = program_in(&self.cached, name);
            let unreadable = || format!("cannot copy {}; install it again", source.display());
            Ok(PlannedEdit {
                owner: Owner::Hub,
                path: program_in(&self.folder, name),
                content: Content::File {
                    bytes: fs::read(&source).with_context(unreadable)?,
                    executable: true,
                },
            })
        };
        PROGRAMS.into_iter().map(edit).collect()
    }

    /// Whether `program` is the copy, and of this very version.
    pub fn is_current(&self, program: &Path) -> bool {
        let own = program_in(&self.cached, crate::PROGRAM);
        program == self.hub() && fs::read(program).ok() == fs::read(own).ok()
    }
}

fn program_in(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}{EXE_SUFFIX}"))
}

/// Whether `folder` has the programs of a Python environment that lies in a cache. The tag alone
/// says too little: Cargo's target folder has one, and so has each environment that uv makes.
fn is_in_a_cache(folder: &Path) -> bool {
    let mut above = folder.ancestors().skip(1);
    let is_environment = above
        .next()
        .is_some_and(|it| it.join("pyvenv.cfg").exists());
    is_environment && above.any(|it| it.join("CACHEDIR.TAG").exists())
}
