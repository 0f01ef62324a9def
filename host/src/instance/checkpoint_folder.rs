//! The little that the hub reads or tidies in a bridge's `.checkpoint`. Scripts can write there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use libremodular_sys::folders::Folder;
use serde::de::IgnoredAny;

use crate::history::{Parts, Pool};

const FOLDER: &str = ".checkpoint";
/// Of the hidden files, the only one that belongs to a version.
const OPEN_FILES: &str = ".files.json";
const MAX_ENTRIES: usize = 1000;
const MAX_RECORD_BYTES: u64 = 1 << 20;

pub struct CheckpointFolder(Option<Folder>);

impl CheckpointFolder {
    pub fn of(work_dir: &Path) -> Self {
        Self(Folder::open_ambient(work_dir).ok())
    }

    /// The files of the documents that are open, or that the next start opens.
    pub fn open_files(&self) -> Vec<PathBuf> {
        let read = |work: &Folder| {
            let record = work.read(&format!("{FOLDER}/{OPEN_FILES}"), MAX_RECORD_BYTES);
            serde_json::from_slice::<BTreeMap<PathBuf, IgnoredAny>>(&record.ok()?).ok()
        };
        let files = self.0.as_ref().and_then(read).unwrap_or_default();
        files.into_keys().take(MAX_ENTRIES).collect()
    }

    /// Whether the bridge saved everything after its hub had gone. Says so only once.
    pub(super) fn take_saved_at_exit(&self) -> bool {
        self.remove(|name| name == ".saved-at-exit") > 0
    }

    /// What a checkpoint that was cut off has left. It would count against the quota.
    pub(super) fn remove_drafts(&self) {
        self.remove(|name| name.starts_with(".partial-"));
    }

    /// A bridge counts the loads that never ended, and takes the second for damage.
    pub(super) fn forget_unfinished_loads(&self) {
        self.remove(|name| name.ends_with(".loading"));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.content().iter().all(|name| name == OPEN_FILES)
    }

    pub(super) fn put_into(&self, pool: &Pool) -> Result<Parts> {
        let part = |name: String| {
            Ok((
                name.clone(),
                pool.put_file(self.work()?, &format!("{FOLDER}/{name}"))?,
            ))
        };
        self.content().into_iter().map(part).collect()
    }

    pub(super) fn check(pool: &Pool, parts: &Parts) -> Result<()> {
        parts
            .iter()
            .try_for_each(|(name, key)| pool.check(key, &format!("{FOLDER}/{name}")))
    }

    /// New names go first and old ones last, so that a kill leaves no index without its copies.
    pub(super) fn take_from(&self, pool: &Pool, parts: &Parts) -> Result<()> {
        let (present, mut ordered) = (self.content(), Vec::from_iter(parts));
        ordered.sort_by_key(|(name, _)| present.contains(name));
        for (name, key) in ordered {
            pool.get_file(key, self.work()?, &format!("{FOLDER}/{name}"))?;
        }
        self.remove(|name| is_content(name) && !parts.contains_key(name));
        Ok(())
    }

    fn work(&self) -> Result<&Folder> {
        self.0.as_ref().context("cannot open the work directory")
    }

    fn names(&self) -> impl Iterator<Item = String> {
        let files = self
            .0
            .iter()
            .flat_map(|work| work.files(FOLDER, MAX_ENTRIES));
        files.flatten().map(|(name, _)| name)
    }

    fn content(&self) -> Vec<String> {
        self.names().filter(|name| is_content(name)).collect()
    }

    fn remove(&self, is_meant: impl Fn(&str) -> bool) -> usize {
        let Some(work) = &self.0 else { return 0 };
        let is_removed = |name: &String| work.remove(&format!("{FOLDER}/{name}")).is_ok();
        self.names()
            .filter(|name| is_meant(name))
            .filter(is_removed)
            .count()
    }
}

fn is_content(name: &str) -> bool {
    name == OPEN_FILES
        || !(name.starts_with('.') || name.ends_with(".damaged") || name.ends_with(".loading"))
}
