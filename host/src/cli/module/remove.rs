use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use libremodular_sys::private_file;

use super::installed;
use crate::bridge::Port;
use crate::cli::environment::{Environment, block_on};
use crate::cli::terminal::{note, say};
use crate::config::Edit;
use crate::desktop::files::{Owner, Record};
use crate::package::{Grant, Manifest, Module, Origin};
use crate::text::one_line;
use crate::user::Paths;

/// Uninstall an added module, keeping its work directories
#[derive(clap::Args)]
#[command(after_help = "\
Its blocks leave the configuration, and with them the folders that it was granted. Its add-on is taken back, \
and its bridge is stopped. An application without a window may end with that, so save first.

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
        }
        let folder = paths.modules().join(name);
        let grant = Grant::read(&folder).unwrap_or_default();
        let owner = grant.owner();
        // As it was granted, since one that is broken now may have been launched before.
        let module = match Grant::manifest(&folder) {
            Some(manifest) => Some(Arc::new(Module {
                manifest,
                origin: Origin::Added {
                    folder: folder.clone(),
                    grant,
                },
                bundle: environment.bundle,
            })),
            None => catalog.module(name).filter(|it| !it.is_bundled()).cloned(),
        };
        if let Some(module) = &module {
            targets = module.manifest.target_names().map(Into::into).collect();
        }
        let ports = module.as_ref().map(|it| ports(&it.manifest, &edit));
        catalog.forget(name);
        // A module can be broken because another has its target.
        targets.retain(|target| catalog.module_of_target(target).is_none());

        for target in &targets {
            edit.set(&["apps"], target, None)?;
            private_file::write(&paths.last_owner(target), owner.as_bytes())?;
        }
        edit.save(&catalog)?;
        // Its code must not go on running in the user's own application.
        if let Some((module, ports)) = module.zip(ports) {
            block_on(stop_bridges(&module, ports, paths))?;
        }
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
        for cache in profiles.chain([paths.compiled.join(name), paths.unpacked(name)]) {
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

/// Where its bridges may listen, whatever mode its targets are in now.
fn ports(manifest: &Manifest, edit: &Edit) -> BTreeSet<u16> {
    let port_of = |target| {
        let declared = manifest.port()?;
        let written = edit.get(&["apps", target], &declared.key);
        written.map_or(Some(declared.default), |it| it.as_u64()?.try_into().ok())
    };
    manifest.target_names().filter_map(port_of).collect()
}

/// A bridge that does not stop cannot keep its module from being removed.
async fn stop_bridges(module: &Arc<Module>, ports: BTreeSet<u16>, paths: &Paths) -> Result<()> {
    let title = one_line(&module.manifest.title);
    for number in ports {
        let port = Port::new(module.clone(), number, paths.token());
        if !port.is_taken().await {
            continue;
        }
        match port.stop().await {
            Ok(()) => say(format!("stopped the {title} bridge on 127.0.0.1:{number}"))?,
            Err(_) => note(&format!(
                "the program on 127.0.0.1:{number} did not stop, or is no bridge of this module. \
                 If it is {title}, the module's code runs there until you close it."
            )),
        }
    }
    Ok(())
}
