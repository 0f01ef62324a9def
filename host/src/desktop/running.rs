//! Finds an application that this user has open.

use std::path::PathBuf;

use libremodular_sys::session::{HOME_VARIABLE, own_processes};

use crate::package::Manifest;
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
        let folder = self.config_home();
        let sandboxes = [FLATPAKS, SNAPS].map(|it| paths.home.join(it));
        folder == paths.config_home || sandboxes.iter().any(|it| folder.starts_with(it))
    }

    fn config_home(&self) -> PathBuf {
        let folder =
            |name: &str| Some(PathBuf::from(self.variable(name)?)).filter(|it| it.is_absolute());
        Paths::under(folder(HOME_VARIABLE).unwrap_or_default(), folder).config_home
    }
}
