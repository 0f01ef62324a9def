//! A package in a folder or a file, read once and checked as far as is possible without compiling it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::cli::environment::Environment;
use crate::cli::terminal::with_progress;
use crate::package::{COMPONENT, Grant, MANIFEST, Manifest, Module, Origin, Package};
use crate::runtime::{Linked, Runtime};
use crate::user::Paths;

pub struct Candidate {
    pub package: Package,
    /// The module as it would be once granted.
    pub module: Arc<Module>,
    pub grant: Grant,
}

impl Candidate {
    pub fn read(folder: &Path, environment: &Environment) -> Result<Self> {
        let read = || -> Result<Self> {
            let package = Package::read(folder)?;
            let manifest = Manifest::parse(package.file(MANIFEST)?)?;
            crate::package::check_every_system(package.file(MANIFEST)?)?;
            let grant = Grant::new(&package)?;
            let module = Module {
                manifest,
                origin: Origin::Added {
                    folder: std::path::absolute(folder)?,
                    grant: grant.clone(),
                },
                bundle: environment.bundle,
            };
            check_files(&module, &package)?;
            Ok(Self {
                package,
                module: Arc::new(module),
                grant,
            })
        };
        read().with_context(|| folder.display().to_string())
    }

    pub fn manifest(&self) -> &Manifest {
        &self.module.manifest
    }

    pub fn installed_folder(&self, paths: &Paths) -> PathBuf {
        paths.modules().join(&self.manifest().name)
    }

    /// Compiles under limits, holds the result against the contract, and keeps it for the hub.
    pub async fn compile(&self, paths: &Paths) -> Result<Linked> {
        let (runtime, wasm) = (
            Runtime::new(paths.compiled.clone())?,
            self.package.component()?,
        );
        let started = std::time::Instant::now();
        let stage = || {
            let (size, seconds) = (wasm.len() >> 10, started.elapsed().as_secs());
            format!("compiling module.wasm ({size} KiB), {seconds} s")
        };
        let installed = || std::fs::read(self.installed_folder(paths).join(COMPONENT)).ok();
        let link = runtime.link_beside(&self.manifest().name, wasm, installed);
        with_progress(stage, link).await
    }
}

/// Every file that the manifest copies must be one of the package's own.
fn check_files(module: &Module, package: &Package) -> Result<()> {
    let files = module.unpack(package, &Default::default())?;
    let manifest = &module.manifest;
    let recipes = manifest.recipes.values();
    let profile = recipes.flat_map(|recipe| recipe.profile_files.values());
    let addon = manifest.addon.iter().flat_map(|addon| &addon.files);
    for source in profile.chain(addon.map(|file| &file.source)) {
        let name = match source.as_str() {
            "{bridge}" => manifest.bridge.as_ref().map(|bridge| bridge.file.as_str()),
            other => other.strip_prefix("{package}/"),
        };
        anyhow::ensure!(
            name.is_some_and(|name| files.contains_key(name)),
            "{} is not a file of the package; a source is {{bridge}} or a file under {{package}}/bridge/",
            crate::text::quoted(source)
        );
    }
    Ok(())
}
