//! A package's files on disk, where the programs that it starts can read them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::package::{BridgeSettings, Module};
use crate::text::sha256;
use crate::user::Paths;
use libremodular_sys::folders::Folder;

pub struct Unpacked {
    pub folder: PathBuf,
    files: BTreeMap<String, Vec<u8>>,
}

impl Unpacked {
    pub fn new(module: &Module, settings: &BridgeSettings, paths: &Paths) -> Result<Self> {
        let files = module.unpack(&module.package()?.0, settings)?;
        // Named by its contents, so that hubs of two versions never write over each other.
        let listing: String = files
            .iter()
            .map(|(name, bytes)| format!("{name} {}\n", sha256(bytes)))
            .collect();
        let folder = paths
            .unpacked(&module.manifest.name)
            .join(&sha256(listing)[..16]);
        Ok(Self { folder, files })
    }

    /// Writes each file that is missing or damaged.
    pub fn restore(&self) -> Result<()> {
        let folder = Folder::open_ambient(&self.folder)?;
        for (name, bytes) in &self.files {
            if folder.read(name, bytes.len() as u64).ok().as_ref() != Some(bytes) {
                folder
                    .write(name, bytes)
                    .with_context(|| format!("cannot write in {}", self.folder.display()))?;
            }
        }
        Ok(())
    }

    /// The contents of the file that has this path on disk.
    pub fn file(&self, path: &str) -> Result<&[u8]> {
        let name = std::path::Path::new(path)
            .strip_prefix(&self.folder)
            .ok()
            .and_then(Folder::name_of);
        let bytes = name
            .as_ref()
            .and_then(|name| self.files.get(name))
            .map(Vec::as_slice);
        bytes.with_context(|| {
            format!(
                "the package has no file {}",
                name.as_deref().unwrap_or(path)
            )
        })
    }
}
