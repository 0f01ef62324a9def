//! What a confined program may read of the place where it is installed.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use libremodular_confine as confine;

use super::site::{Plan, Site};

impl Site {
    /// What the programs need of their own installations, where those are not the system's.
    pub(super) fn install_folders(&self, plan: &Plan) -> Result<Vec<PathBuf>> {
        let resolved = plan.path.canonicalize()?;
        let wrapped =
            |path: &Path| path.starts_with("/snap") || path.iter().any(|part| part == "flatpak");
        if self.confine && (wrapped(plan.path) || wrapped(&resolved)) {
            bail!(
                "{} is a Flatpak or a Snap, whose sandbox cannot start inside the hub's. Install the \
                 distribution's package, name another copy with `program`, or set confine = false",
                plan.path.display()
            );
        }
        let mut programs: Vec<_> = self.found.lock().values().cloned().collect();
        programs.push(plan.path.to_owned());
        let mut folders = Vec::new();
        for path in programs {
            let is_operators = self.app.program.as_ref() == Some(&path);
            for file in path.canonicalize().into_iter().chain([path]) {
                folders.extend(self.installation(file, is_operators));
            }
        }
        folders.retain(|folder| !confine::is_system_readable(folder));
        Ok(folders)
    }

    /// A manifest chooses the program's name, so this must never open a folder of private things.
    fn installation(&self, file: PathBuf, is_operators: bool) -> Vec<PathBuf> {
        let is_private = |folder: &Path| {
            self.paths.data_home.starts_with(folder) || self.paths.home.starts_with(folder)
        };
        let folder = file.parent().unwrap_or(&file);
        match folder.parent() {
            Some(prefix) if folder.ends_with("bin") && !is_private(prefix) => {
                ["bin", "lib", "lib64", "libexec", "share", "pyvenv.cfg"]
                    .map(|part| prefix.join(part))
                    .into()
            }
            _ if (is_operators || folder.starts_with("/opt")) && !is_private(folder) => {
                vec![folder.to_owned()]
            }
            _ => vec![file],
        }
    }
}
