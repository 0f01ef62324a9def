//! The little that the hub reads or tidies in a bridge's `.checkpoint`. Scripts can write there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

use libremodular_sys::folders::Folder;

const FOLDER: &str = ".checkpoint";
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
            let record = work.read(&format!("{FOLDER}/.files.json"), MAX_RECORD_BYTES);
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

    fn remove(&self, is_meant: impl Fn(&str) -> bool) -> usize {
        let Some(work) = &self.0 else { return 0 };
        let files = work.files(FOLDER, MAX_ENTRIES).unwrap_or_default();
        let meant = files.iter().filter(|(name, _)| is_meant(name));
        meant
            .filter(|(name, _)| work.remove(&format!("{FOLDER}/{name}")).is_ok())
            .count()
    }
}
