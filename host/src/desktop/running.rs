//! Finds an application that this user has open.

use std::path::{Path, PathBuf};

use libremodular_sys::session::own_processes;

use crate::package::{Manifest, THIS_SYSTEM};
use crate::user::Paths;
use crate::user::token_copies::{FLATPAKS, SNAPS};

pub struct Running {
    pub pid: u32,
    variables: Vec<String>,
}

impl Running {
    /// One of the manifest's `processes` that uses the user's own settings, as those that the hub
    /// starts do not.
    pub fn find(manifest: &Manifest, paths: &Paths) -> Option<Self> {
        let processes = own_processes(&manifest.launch.as_ref()?.processes);
        let mut named = processes.map(|(pid, variables)| Self { pid, variables });
        named.find(|process| process.is_users(paths))
    }

    pub fn would_overwrite(&self, manifest: &Manifest) -> String {
        format!(
            "{} is running (process {}) and would overwrite the change. Close it and run this again",
            manifest.title, self.pid
        )
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        let mut pairs = self.variables.iter();
        pairs.find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    fn is_users(&self, paths: &Paths) -> bool {
        if THIS_SYSTEM != "linux" {
            // Where the system does not show a process's variables, this errs on the safe side.
            return self.variable("LMM_TARGET").is_none();
        }
        let sandboxes = [FLATPAKS, SNAPS].map(|it| paths.home.join(it));
        self.config_home().is_some_and(|folder| {
            folder == paths.config_home || sandboxes.iter().any(|it| folder.starts_with(it))
        })
    }

    fn config_home(&self) -> Option<PathBuf> {
        let moved = self.variable("XDG_CONFIG_HOME").map(PathBuf::from);
        let usual = || Some(Path::new(self.variable("HOME")?).join(".config"));
        moved.filter(|path| path.is_absolute()).or_else(usual)
    }
}
