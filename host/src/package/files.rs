//! A package's bytes, read once so that what is checked is what is used.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cap_std::fs::Dir;
use sha2::{Digest, Sha256};

use super::Embedded;
use super::arguments::is_identifier;
use crate::text::quoted;

pub const MANIFEST: &str = "module.toml";
pub const COMPONENT: &str = "module.wasm";
const BRIDGE: &str = "bridge";

const MAX_MANIFEST_BYTES: u64 = 64 << 10;
/// A Python guest has about 20 MiB.
const MAX_COMPONENT_BYTES: u64 = 64 << 20;
const MAX_BRIDGE_FILE_BYTES: u64 = 1 << 20;
const MAX_BRIDGE_ENTRIES: usize = 200;

pub struct Package {
    pub files: BTreeMap<String, Cow<'static, [u8]>>,
}

impl Package {
    pub fn embedded(files: Embedded) -> Self {
        let borrowed = files.iter().map(|&(name, it)| (name.to_owned(), it.into()));
        let files = borrowed.collect();
        Self { files }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let dir = open(folder)?;
        ensure!(
            dir.symlink_metadata(COMPONENT).is_ok() || !dir.exists(MANIFEST),
            "there is no {COMPONENT}; build it first"
        );
        let mut files = BTreeMap::new();
        for (name, limit) in [
            (MANIFEST, MAX_MANIFEST_BYTES),
            (COMPONENT, MAX_COMPONENT_BYTES),
        ] {
            files.insert(name.to_owned(), read_file(&dir, name, limit)?.into());
        }
        let mut pending = Vec::from_iter(dir.symlink_metadata(BRIDGE).map(|_| BRIDGE.to_owned()));
        let mut entries = 0;
        while let Some(path) = pending.pop() {
            if !dir.symlink_metadata(&path)?.is_dir() {
                let bytes = read_file(&dir, &path, MAX_BRIDGE_FILE_BYTES)?;
                files.insert(path, bytes.into());
                continue;
            }
            for entry in dir.read_dir(&path)? {
                let name = entry?.file_name().to_string_lossy().into_owned();
                if name == "__pycache__" || name.starts_with('.') {
                    continue;
                }
                ensure!(
                    is_identifier(&name.replace('_', "a")),
                    "rename {} in {path}: a package's file names hold letters, digits, _, - and dots",
                    quoted(&name)
                );
                entries += 1;
                ensure!(
                    entries <= MAX_BRIDGE_ENTRIES,
                    "{BRIDGE}/ has over {MAX_BRIDGE_ENTRIES} entries"
                );
                pending.push(format!("{path}/{name}"));
            }
        }
        Ok(Self { files })
    }

    /// The manifest alone: all that starting the hub needs.
    pub fn read_manifest(folder: &Path) -> Result<Vec<u8>> {
        read_file(&open(folder)?, MANIFEST, MAX_MANIFEST_BYTES)
    }

    pub fn file(&self, name: &str) -> Result<&[u8]> {
        let bytes = self.files.get(name).map(AsRef::as_ref);
        bytes.with_context(|| format!("the package has no file {}", quoted(name)))
    }

    pub fn component(&self) -> Result<&[u8]> {
        self.file(COMPONENT)
    }

    /// SHA-256 over each file's path and contents, in order, each after its length.
    pub fn digest(&self) -> String {
        let mut hash = Sha256::new();
        for (name, bytes) in &self.files {
            for part in [name.as_bytes(), bytes] {
                hash.update((part.len() as u64).to_be_bytes());
                hash.update(part);
            }
        }
        hex::encode(hash.finalize())
    }
}

fn open(folder: &Path) -> Result<Dir> {
    Dir::open_ambient_dir(folder, cap_std::ambient_authority())
        .with_context(|| format!("cannot open the package folder {}", folder.display()))
}

fn read_file(dir: &Dir, name: &str, limit: u64) -> Result<Vec<u8>> {
    let unreadable = || format!("cannot read {name}");
    let metadata = dir.symlink_metadata(name).with_context(unreadable)?;
    ensure!(
        metadata.is_file(),
        "{name} must be a regular file, not a link or a device"
    );
    ensure!(
        metadata.len() <= limit,
        "{name} is over its limit of {} KiB",
        limit >> 10
    );
    let mut bytes = Vec::new();
    let mut file = dir.open(name).with_context(unreadable)?.take(limit);
    file.read_to_end(&mut bytes).with_context(unreadable)?;
    Ok(bytes)
}
