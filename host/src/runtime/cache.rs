//! Compiled code on disk: `compiled/MODULE/KEY-CHECKSUM`.
//!
//! It is native code, so the folder is private and outside every grant. The checksum in the name
//! finds damage; it is no defence against someone who can write here.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;
use sha2::{Digest, Sha256};
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::sync::blocking;
use crate::text::sha256;
use libremodular_sys::private_file;

#[derive(Clone)]
pub struct Entry {
    engine: Engine,
    root: PathBuf,
    folder: PathBuf,
    /// Stands for the component and for all that the compiled code depends on.
    key: String,
}

impl Entry {
    pub fn new(root: &Path, engine: &Engine, module: &str, digest: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        let key = format!("{digest}-{:016x}-", hasher.finish());
        Self {
            engine: engine.clone(),
            root: root.to_owned(),
            folder: root.join(module),
            key,
        }
    }

    pub async fn load(&self) -> Option<Component> {
        let entry = self.clone();
        blocking(move || entry.find()).await
    }

    /// Keeps `compiled` for later hubs. A cache that cannot be written only costs them time.
    /// The module's other code goes, except `spared`.
    pub async fn store(self, compiled: Vec<u8>, spared: Option<Self>) -> Result<Component> {
        blocking(move || {
            let path = self.folder.join(self.key.clone() + &sha256(&compiled));
            match private_file::write(&path, &compiled) {
                Ok(()) => self
                    .files()
                    .filter(|other| *other != path)
                    .filter(|other| {
                        spared
                            .as_ref()
                            .is_none_or(|it| it.checksum(other).is_none())
                    })
                    .for_each(|old| drop(fs::remove_file(old))),
                Err(error) => tracing::warn!("{error:#}"),
            }
            match self.find() {
                Some(mapped) => Ok(mapped),
                // SAFETY: these bytes are what this program's own compiler has just produced.
                None => Ok(unsafe { Component::deserialize(&self.engine, &compiled) }?),
            }
        })
        .await
    }

    pub fn discard(&self) {
        for own in self.files().filter(|path| self.checksum(path).is_some()) {
            let _ = fs::remove_file(own);
        }
        let _ = fs::remove_dir(&self.folder);
    }

    /// None for a file of another entry.
    fn checksum<'a>(&self, path: &'a Path) -> Option<&'a str> {
        path.file_name()?.to_str()?.strip_prefix(&self.key)
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    }

    fn find(&self) -> Option<Component> {
        self.files().find_map(|path| {
            let checksum = self.checksum(&path)?;
            for part in [&self.root, &self.folder, &path] {
                private_file::check(part, &part.metadata().ok()?)
                    .inspect_err(|error| tracing::warn!("{error}"))
                    .ok()?;
            }
            let mut hash = Sha256::new();
            std::io::copy(&mut File::open(&path).ok()?, &mut hash).ok()?;
            if hex::encode(hash.finalize()) != checksum {
                return None;
            }
            // SAFETY: only the user can write this file, it is whole as the compiler made it, and
            // the hub replaces such files by rename, never in place.
            unsafe { Component::deserialize_file(&self.engine, &path) }.ok()
        })
    }
}
