//! What `setup` has written, and what was there before.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::document::KeyPath;
use crate::format::{self, Versioned};
use crate::text::sha256;
use crate::user::Paths;
use libremodular_sys::private_file;

const FORMAT: u32 = 1;
const FILE: &str = "record.json";

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Record {
    format: u32,
    pub(super) files: BTreeMap<PathBuf, Trace>,
    /// The folders that did not exist.
    pub(super) folders: BTreeSet<PathBuf>,
    /// Holds the record and the backups. Those may hold other servers' keys, so it is private.
    #[serde(skip)]
    folder: PathBuf,
}

/// Whom a change is for.
#[derive(Clone, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Owner {
    Module(String),
    Client(String),
    /// The copy of its own programs.
    Hub,
}

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Trace {
    /// A copy from before the first change; none if there was no file.
    pub original: Option<PathBuf>,
    /// Of the last write; none once that took in somebody else's changes.
    pub sha256: Option<String>,
    pub parts: Vec<Part>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Part {
    pub owner: Owner,
    /// None for a whole file.
    #[serde(rename = "slot")]
    pub key_path: Option<KeyPath>,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

impl Record {
    pub fn load(paths: &Paths) -> Result<Self> {
        let folder = paths.state.join("setup");
        let file = folder.join(FILE);
        let mut record = Self::default();
        if let Some(text) = private_file::read(&file)? {
            let mend = private_file::rename_command(&file);
            let damaged = || format!("{} is damaged; run: {mend}", file.display());
            let found: Versioned = serde_json::from_str(&text).ok().with_context(damaged)?;
            format::require(&file.to_string_lossy(), found.format, FORMAT)?;
            record = serde_json::from_str(&text).ok().with_context(damaged)?;
        }
        Ok(Self {
            format: FORMAT,
            folder,
            ..record
        })
    }

    pub(super) fn save(&self) -> Result<()> {
        private_file::write(&self.folder.join(FILE), &serde_json::to_vec_pretty(self)?)
    }

    pub(super) fn back_up(&self, path: &Path, bytes: &[u8]) -> Result<PathBuf> {
        let name = path.file_name().unwrap_or_default().display();
        let name = format!("{}-{name}", &sha256(bytes)[..16]);
        let copy = self.folder.join("backups").join(name);
        private_file::write(&copy, bytes)?;
        Ok(copy)
    }

    /// Whether `setup` has changed `path` for `owner`.
    pub fn has(&self, owner: &Owner, path: &Path) -> bool {
        self.files.get(path).is_some_and(|it| it.is_for(owner))
    }

    pub fn has_files(&self, owner: &Owner) -> bool {
        let mut traces = self.files.values();
        traces.any(|trace| trace.is_for(owner) && trace.is_whole_file())
    }

    /// Whether `setup` has set something for `owner` inside a file other than `except`.
    pub fn has_settings(&self, owner: &Owner, except: &Path) -> bool {
        let mut others = self.files.iter().filter(|(path, _)| *path != except);
        others.any(|(_, trace)| trace.is_for(owner) && !trace.is_whole_file())
    }

    /// What `setup` last put in this key_path.
    pub fn value(&self, path: &Path, key_path: &KeyPath) -> Option<&Value> {
        let mut parts = self.files.get(path)?.parts.iter();
        let part = parts.find(|part| part.key_path.as_ref() == Some(key_path))?;
        part.after.as_ref()
    }

    /// Whether `setup` wrote these very bytes as a file of `owner`, here or elsewhere: an
    /// application may copy its add-ons into a new version's folder.
    pub(super) fn wrote(&self, owner: &Owner, bytes: &[u8]) -> bool {
        let mut whole = self.files.values().filter(|trace| trace.is_whole_file());
        whole.any(|trace| trace.is_for(owner) && trace.is_untouched(bytes))
    }
}

impl Trace {
    pub fn is_untouched(&self, bytes: &[u8]) -> bool {
        self.sha256 == Some(sha256(bytes))
    }

    pub fn is_whole_file(&self) -> bool {
        self.parts.iter().any(|part| part.key_path.is_none())
    }

    fn is_for(&self, owner: &Owner) -> bool {
        self.parts.iter().any(|part| part.owner == *owner)
    }
}
