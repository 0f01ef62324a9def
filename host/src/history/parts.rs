//! The bytes of versions. What several versions have in common is stored once.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use libremodular_sys::folders::{Folder, Mark};
use serde::{Deserialize, Serialize};

use crate::text::sha256;

/// A file up to this size is copied, so that no script can change the version through it.
const MAX_COPIED_BYTES: u64 = 256 << 10;
const MAX_PARTS: usize = 100_000;
const LINKED: &str = "linked-";

/// A part's name in the pool.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Key(String);

pub struct Pool(Folder);

impl Key {
    /// Whether the part is a second name of a checkpoint's file, and not a copy.
    pub fn is_linked(&self) -> bool {
        self.0.starts_with(LINKED)
    }

    fn of_link(name: &str, mark: &Mark) -> Self {
        let since_1970 = mark.modified.duration_since(std::time::UNIX_EPOCH);
        let nanoseconds = since_1970.unwrap_or_default().as_nanos();
        let identity = sha256(format!("{name} {} {nanoseconds}", mark.bytes));
        Self(format!("{LINKED}{identity}"))
    }
}

impl Pool {
    pub(super) fn open(versions: &Path) -> Result<Self> {
        Folder::open_ambient(&versions.join("parts")).map(Self)
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Key> {
        let key = Key(sha256(bytes));
        if self
            .0
            .mark(&key.0)
            .is_none_or(|it| it.bytes != bytes.len() as u64)
        {
            self.0.write(&key.0, bytes)?;
        }
        Ok(key)
    }

    /// What [`Self::put`] was given.
    pub fn get(&self, key: &Key) -> Result<Vec<u8>> {
        let bytes = self
            .0
            .read(&key.0, u64::MAX)
            .context("a part of it is gone")?;
        ensure!(sha256(&bytes) == key.0, "a part of it is damaged");
        Ok(bytes)
    }

    /// Takes a file that is replaced and never rewritten, at a cost that its size does not raise.
    pub fn put_file(&self, folder: &Folder, name: &str) -> Result<Key> {
        let mark = folder.mark(name).context("a file went away")?;
        if mark.bytes <= MAX_COPIED_BYTES {
            return self.put(&folder.read(name, MAX_COPIED_BYTES)?);
        }
        let key = Key::of_link(name, &mark);
        if self.check(&key, name).is_err() {
            folder.share(name, &self.0, &key.0)?;
        }
        Ok(key)
    }

    /// Fails unless the part is as it was when it was taken from the file `name`.
    pub fn check(&self, key: &Key, name: &str) -> Result<()> {
        if !key.is_linked() {
            return self.get(key).map(drop);
        }
        let mark = self.0.mark(&key.0).context("a part of it is gone")?;
        ensure!(
            Key::of_link(name, &mark) == *key,
            "something wrote over {name} while that held it"
        );
        Ok(())
    }

    /// Replaces the file `name` in one step.
    pub fn get_file(&self, key: &Key, folder: &Folder, name: &str) -> Result<()> {
        Ok(if key.is_linked() {
            self.0.share(&key.0, folder, name)
        } else {
            folder.write(name, &self.get(key)?)
        }?)
    }

    pub(super) fn sizes(&self) -> Result<BTreeMap<Key, u64>> {
        let files = self.0.files("", MAX_PARTS)?.into_iter();
        Ok(files.map(|(name, bytes)| (Key(name), bytes)).collect())
    }

    pub(super) fn remove(&self, key: &Key) {
        let _ = self.0.remove(&key.0);
    }
}
