//! Every module that the hub knows: the bundled ones and those that the operator added.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::files::MANIFEST;
use super::grant::Grant;
use super::{Bundle, Embedded, Manifest, Package, PublicKey};
use crate::text::{sha256, shell_word};
use crate::user::Paths;

const CHANGED: &str = "it changed on disk after it was granted";

pub struct Module {
    pub manifest: Manifest,
    pub origin: Origin,
    pub bundle: &'static Bundle,
}

pub enum Origin {
    Bundled(Embedded),
    Added { folder: PathBuf, grant: Grant },
}

/// An added module that cannot be used. It stops nothing else.
pub struct Broken {
    pub name: String,
    pub problem: String,
    /// As it was granted them. They keep their settings and their work.
    pub targets: Vec<String>,
}

#[derive(Default)]
pub struct Catalog {
    pub modules: Vec<Arc<Module>>,
    pub broken: Vec<Broken>,
}

impl Module {
    pub fn is_bundled(&self) -> bool {
        matches!(self.origin, Origin::Bundled(_))
    }

    /// Whether both are one package, under one grant.
    pub fn is_same(&self, other: &Self) -> bool {
        let digest = |it: &Self| match &it.origin {
            Origin::Added { grant, .. } => Some(grant.digest.clone()),
            Origin::Bundled(_) => None,
        };
        self.manifest.name == other.manifest.name
            && digest(self) == digest(other)
            && self.key() == other.key()
            && self.shown_program_folders() == other.shown_program_folders()
    }

    /// The key that signed it. [`Self::package`] gives no files that this key did not sign.
    pub fn key(&self) -> Option<&PublicKey> {
        match &self.origin {
            Origin::Added { grant, .. } => grant.key.as_ref(),
            Origin::Bundled(_) => None,
        }
    }

    /// The folders outside the system's that its programs may lie in. None for any.
    pub fn shown_program_folders(&self) -> Option<&[PathBuf]> {
        match &self.origin {
            Origin::Added { grant, .. } => grant.program_folders.as_deref(),
            Origin::Bundled(_) => None,
        }
    }

    /// The package's files and their digest, if they are the ones that were granted.
    pub fn package(&self) -> Result<(Package, String)> {
        let (folder, grant) = match &self.origin {
            Origin::Added { folder, grant } => (folder, grant),
            Origin::Bundled(files) => {
                let package = Package::embedded(files);
                let digest = package.digest();
                return Ok((package, digest));
            }
        };
        let granted = Package::read(folder).and_then(|package| {
            ensure!(grant.covers(&package), CHANGED);
            Ok((package, grant.digest.clone()))
        });
        granted.map_err(|error| anyhow::Error::msg(refusal(&self.manifest.name, folder, &error)))
    }

    fn added(bundle: &'static Bundle, folder: &Path, name: &str) -> Result<Self> {
        let grant = Grant::read(folder)?;
        let bytes = Package::read_manifest(folder)?;
        ensure!(sha256(&bytes) == grant.manifest_sha256, CHANGED);
        let manifest = Manifest::parse(&bytes)?;
        ensure!(manifest.name == name, "its folder is not named after it");
        let origin = Origin::Added {
            folder: folder.to_owned(),
            grant,
        };
        Ok(Self {
            manifest,
            origin,
            bundle,
        })
    }
}

impl Catalog {
    pub fn load(bundle: &'static Bundle, paths: &Paths) -> Result<Self> {
        let mut catalog = Self::default();
        for files in bundle.packages {
            let manifest = Manifest::parse(Package::embedded(files).file(MANIFEST)?)
                .context("a bundled module is broken")?;
            catalog.insert(Module {
                manifest,
                origin: Origin::Bundled(files),
                bundle,
            })?;
        }
        for name in Self::added_names(paths) {
            let folder = paths.modules().join(&name);
            let added = Module::added(bundle, &folder, &name);
            if let Err(error) = added.and_then(|module| catalog.insert(module)) {
                let problem = refusal(&name, &folder, &error);
                let granted = Grant::manifest(&folder);
                let targets = granted.iter().flat_map(Manifest::target_names);
                let targets = targets.map(Into::into).collect();
                catalog.broken.push(Broken {
                    name,
                    problem,
                    targets,
                });
            }
        }
        Ok(catalog)
    }

    pub fn added_names(paths: &Paths) -> Vec<String> {
        let entries = fs::read_dir(paths.modules()).into_iter().flatten();
        let names = entries.flatten().map(|entry| entry.file_name());
        let mut names: Vec<_> = names.flat_map(OsString::into_string).collect();
        // An install in progress has a name that no module can have.
        names.retain(|name| super::validate::name(name).is_ok());
        names.sort();
        names
    }

    pub fn module(&self, name: &str) -> Option<&Arc<Module>> {
        self.modules.iter().find(|it| it.manifest.name == name)
    }

    pub fn module_of_target(&self, target: &str) -> Option<&Arc<Module>> {
        self.modules
            .iter()
            .find(|module| module.manifest.target(target).is_some())
    }

    pub fn target_names(&self) -> impl Iterator<Item = &str> {
        let modules = self.modules.iter();
        modules.flat_map(|module| module.manifest.target_names())
    }

    /// Refuses a manifest that claims what another module has. An update may keep its own.
    pub fn check_free(&self, new: &Manifest) -> Result<()> {
        for module in &self.modules {
            let (other, name) = (&module.manifest, &module.manifest.name);
            if *name == new.name {
                ensure!(
                    !module.is_bundled(),
                    "`{name}` is a bundled module; choose another name"
                );
                continue;
            }
            if let Some(target) = new.target_names().find(|it| other.target(it).is_some()) {
                bail!("the target `{target}` belongs to module `{name}`; rename it");
            }
            if let Some(port) = new.port().map(|it| it.default)
                && other.port().is_some_and(|taken| taken.default == port)
            {
                bail!("port {port} belongs to module `{name}`; choose another");
            }
        }
        Ok(())
    }

    /// The catalog as it will be once `module` is added or updated.
    pub fn replace(&mut self, module: Arc<Module>) -> Result<()> {
        self.check_free(&module.manifest)?;
        self.check_admissible(&module.manifest)?;
        self.forget(&module.manifest.name);
        self.modules.push(module);
        Ok(())
    }

    /// The catalog as it will be once an added module is removed.
    pub fn forget(&mut self, name: &str) {
        self.modules
            .retain(|it| it.is_bundled() || it.manifest.name != name);
        self.broken.retain(|it| it.name != name);
    }

    fn insert(&mut self, module: Module) -> Result<()> {
        self.check_free(&module.manifest)?;
        self.modules.push(Arc::new(module));
        Ok(())
    }
}

fn refusal(name: &str, folder: &Path, error: &anyhow::Error) -> String {
    // Granting it again would fail: only its author can sign what is there now.
    if Grant::read(folder).is_ok_and(|grant| grant.key.is_some()) {
        return format!(
            "module `{name}` is refused: {}. To mend it, add its signed file again: libremodular-mcp module add FILE",
            error.root_cause()
        );
    }
    format!(
        "module `{name}` is refused: {error:#}. To review and grant it, run: libremodular-mcp module add {}",
        shell_word(folder)
    )
}
