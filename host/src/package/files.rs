//! A package's bytes, read once so that what is checked is what is used.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cap_std::fs::Dir;
use libremodular_sys::folders::is_plain_name;
use sha2::{Digest, Sha256};

use super::arguments::is_identifier;
use super::keys::{MAX_TEXT_BYTES, PublicKey, SecretKey};
use super::signing::{SIGNATURE, SIGNER, Signed};
use super::{Embedded, archive};
use crate::text::{quoted, sha256};

pub const MANIFEST: &str = "module.toml";
pub const COMPONENT: &str = "module.wasm";
const BRIDGE: &str = "bridge";

const MAX_MANIFEST_BYTES: u64 = 64 << 10;
/// A Python guest has about 20 MiB.
const MAX_COMPONENT_BYTES: u64 = 64 << 20;
const MAX_BRIDGE_FILE_BYTES: u64 = 1 << 20;
pub const MAX_BRIDGE_ENTRIES: usize = 200;

pub struct Package {
    pub files: BTreeMap<String, Cow<'static, [u8]>>,
    /// No part of the digest.
    pub signed: Option<Signed>,
}

impl Package {
    pub fn embedded(files: Embedded) -> Self {
        let borrowed = files.iter().map(|&(name, it)| (name.to_owned(), it.into()));
        Self {
            files: borrowed.collect(),
            signed: None,
        }
    }

    /// From a folder or a packed file. A signature that does not match is an error.
    pub fn read(path: &Path) -> Result<Self> {
        match path.is_file() {
            true => archive::read(path),
            false => Self::read_folder(path),
        }
    }

    fn read_folder(folder: &Path) -> Result<Self> {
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
                if is_left_out(&name) {
                    continue;
                }
                ensure!(
                    is_plain(&name),
                    "rename {} in {path}: a package's file names hold letters, digits, _, - and dots",
                    quoted(&name)
                );
                entries += 1;
                check_count(entries)?;
                pending.push(format!("{path}/{name}"));
            }
        }
        let mut package = Self {
            files,
            signed: None,
        };
        if dir.symlink_metadata(SIGNATURE).is_ok() {
            let signature = read_file(&dir, SIGNATURE, MAX_TEXT_BYTES)?;
            let signer = read_file(&dir, SIGNER, MAX_TEXT_BYTES)?;
            let signed = Signed::verify(&package.checksums(), &signature, &signer);
            package.signed = Some(signed.with_context(|| {
                format!("sign it anew, or delete {SIGNATURE} to use it unsigned")
            })?);
        }
        Ok(package)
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

    /// What is signed: a line for each file, as `sha256sum` prints it.
    pub(super) fn checksums(&self) -> String {
        let line = |(name, bytes)| format!("{}  {name}\n", sha256(bytes));
        self.files.iter().map(line).collect()
    }

    pub fn sign(&mut self, key: &SecretKey) -> Result<()> {
        self.signed = Some(Signed::new(&self.checksums(), key)?);
        Ok(())
    }

    /// The key that signed it.
    pub fn key(&self) -> Option<&PublicKey> {
        self.signed.as_ref().map(Signed::key)
    }
}

/// The most bytes that the file with this path may have, if a package can have such a file.
pub(super) fn limit_of(path: &str) -> Result<u64> {
    let is_kept = |name| is_plain(name) && !is_left_out(name);
    match path {
        MANIFEST => Ok(MAX_MANIFEST_BYTES),
        COMPONENT => Ok(MAX_COMPONENT_BYTES),
        _ if path.split('/').next() == Some(BRIDGE) && path.split('/').all(is_kept) => {
            Ok(MAX_BRIDGE_FILE_BYTES)
        }
        _ => bail!(
            "{} is no file of a package, which has {MANIFEST}, {COMPONENT} and plain names under {BRIDGE}/",
            quoted(path)
        ),
    }
}

pub(super) fn check_size(name: &str, bytes: u64, limit: u64) -> Result<()> {
    ensure!(
        bytes <= limit,
        "{name} is over its limit of {} KiB",
        limit >> 10
    );
    Ok(())
}

pub(super) fn check_count(entries: usize) -> Result<()> {
    ensure!(
        entries <= MAX_BRIDGE_ENTRIES,
        "{BRIDGE}/ has over {MAX_BRIDGE_ENTRIES} entries"
    );
    Ok(())
}

fn is_left_out(name: &str) -> bool {
    name == "__pycache__" || name.starts_with('.')
}

fn is_plain(name: &str) -> bool {
    is_identifier(&name.replace('_', "a")) && is_plain_name(name)
}

fn open(folder: &Path) -> Result<Dir> {
    Dir::open_ambient_dir(folder, cap_std::ambient_authority())
        .with_context(|| format!("cannot open the package {}", folder.display()))
}

fn read_file(dir: &Dir, name: &str, limit: u64) -> Result<Vec<u8>> {
    let unreadable = || format!("cannot read {name}");
    let metadata = dir.symlink_metadata(name).with_context(unreadable)?;
    ensure!(
        metadata.is_file(),
        "{name} must be a regular file, not a link or a device"
    );
    check_size(name, metadata.len(), limit)?;
    let mut bytes = Vec::new();
    let mut file = dir.open(name).with_context(unreadable)?.take(limit);
    file.read_to_end(&mut bytes).with_context(unreadable)?;
    Ok(bytes)
}
