use anyhow::{Result, ensure};
use libremodular_sys::private_file;

use super::installed;
use crate::cli::environment::Environment;
use crate::cli::terminal::say;
use crate::config::Edit;
use crate::desktop::files::{Owner, Record};
use crate::package::Grant;
use crate::text::one_line;

/// Uninstall an added module, keeping its work directories
#[derive(clap::Args)]
#[command(after_help = "\
Its blocks leave the configuration, and with them the folders that it was granted. Its add-on is taken back.

Example:
  libremodular-mcp module remove demo")]
pub struct Remove {
    /// The module
    name: String,
}

impl Remove {
    pub fn run(self, environment: &Environment) -> Result<()> {
        let (paths, name) = (&environment.paths, &self.name.to_ascii_lowercase());
        let mut edit = Edit::open(paths, &environment.catalog()?)?;
        let mut catalog = environment.catalog()?;
        let mut targets = vec![name.clone()];
        if !catalog.broken.iter().any(|broken| broken.name == *name) {
            let module = super::find(&catalog, name)?;
            ensure!(
                !module.is_bundled(),
                "`{name}` is bundled and cannot be removed; disable its targets in {}",
                paths.config_file().display()
            );
            targets = module.manifest.target_names().map(Into::into).collect();
        }
        let folder = paths.modules().join(name);
        if let Some(granted) = Grant::manifest(&folder) {
            targets = granted.target_names().map(Into::into).collect();
        }
        catalog.forget(name);
        // A module can be broken because another has its target.
        targets.retain(|target| catalog.module_of_target(target).is_none());

        let digest = Grant::read(&folder)
            .map(|grant| grant.digest)
            .unwrap_or_default();
        for target in &targets {
            edit.set(&["apps"], target, None)?;
            private_file::write(&paths.last_owner(target), digest.as_bytes())?;
        }
        edit.save(&catalog)?;
        // Its code must not go on running in the user's own application.
        let mut record = Record::load(paths)?;
        let is_ours = |owner: &Owner| *owner == Owner::Module(name.clone());
        for path in record.paths(&is_ours) {
            let reversal = record.plan_undo(&path, &is_ours)?.describe(&path);
            record.undo(&path, &is_ours)?;
            if path != paths.config_file() {
                say(one_line(&reversal))?;
            }
        }
        installed::discard(&folder, paths)?;
        // Caches: the next module of this name must not start from this one's profile.
        let profiles = targets.iter().map(|target| paths.profile(target, ""));
        for cache in profiles.chain([paths.compiled().join(name)]) {
            let _ = std::fs::remove_dir_all(cache);
        }

        say(format!("removed {name}"))?;
        let work_dirs = targets.iter().map(|target| paths.work_dir(target));
        for work_dir in work_dirs.filter(|folder| folder.exists()) {
            say(format!("kept {}", work_dir.display()))?;
        }
        Ok(())
    }
}
