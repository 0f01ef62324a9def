//! The folder in which a target's replaced files are kept. Its scripts can read it, and no more.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::text::random_hex;
use libremodular_sys::private_file;

/// The newest files that are kept, if they fit into `max_work_bytes`.
const MAX_KEPT: usize = 500;
/// Leaves room in a file name for the time before it.
const MAX_NAME_BYTES: usize = 200;
/// Holds a record for each running script.
const RUNNING: &str = ".running";

const TIME: &str = "%Y%m%dT%H%M%S%6fZ";

/// The earlier bytes of a file.
#[derive(serde::Serialize)]
pub struct Kept {
    /// When it was written over.
    pub at: String,
    pub name: String,
    pub kept: String,
}

/// The newest first.
pub fn kept_in(folder: &Path) -> Vec<Kept> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let described = entries.filter_map(|entry| {
        let whole = entry.file_name().into_string().ok()?;
        let (time, name) = whole.split_once('-')?;
        let time = chrono::NaiveDateTime::parse_from_str(time, TIME)
            .ok()?
            .and_utc();
        Some(Kept {
            at: time.to_rfc3339_opts(chrono::SecondsFormat::Millis, true),
            name: name.into(),
            kept: entry.path().to_string_lossy().into(),
        })
    });
    let mut files: Vec<_> = described.collect();
    files.sort_by(|a, b| b.kept.cmp(&a.kept));
    files
}

#[derive(Clone)]
pub struct Store {
    folder: PathBuf,
    max_bytes: u64,
}

/// Says what to put back if the hub dies in the script. It is locked while its hub lives.
pub struct Record {
    file: File,
    path: PathBuf,
}

impl Store {
    pub fn new(folder: PathBuf, max_bytes: u64) -> Self {
        Self { folder, max_bytes }
    }

    /// Copies `file`, under a name that sorts by time and ends as that of `path` does.
    pub fn keep(&self, mut file: File, path: &Path) -> Result<PathBuf> {
        ensure!(
            file.metadata()?.len() <= self.max_bytes,
            "it is larger than max_work_bytes"
        );
        private_file::create_folder(&self.folder)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = &name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES))..];
        let time = chrono::Utc::now().format(TIME);
        let kept = self.folder.join(format!("{time}-{name}"));
        let mut copy = tempfile::NamedTempFile::with_prefix_in("0-", &self.folder)?;
        io::copy(&mut file, copy.as_file_mut())?;
        copy.persist_noclobber(&kept)?;
        Ok(kept)
    }

    /// Removes the oldest files that are over the limits, but none of `newest`.
    pub fn prune(&self, newest: &[&Path]) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let sized = entries.filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((entry.path(), metadata.len()))
        });
        let mut files: Vec<_> = sized.collect();
        files.sort();
        let mut total = 0_u64;
        for (count, (path, bytes)) in files.iter().rev().enumerate() {
            total = total.saturating_add(*bytes);
            if (count >= MAX_KEPT || total > self.max_bytes) && !newest.contains(&path.as_path()) {
                let _ = fs::remove_file(path);
            }
        }
    }

    pub fn record(&self, text: &str) -> Result<Record> {
        let path = self.folder.join(RUNNING).join(random_hex::<8>());
        let mut file = private_file::open_lock(&path)?;
        file.lock()?;
        file.write_all(text.as_bytes())?;
        Ok(Record { file, path })
    }

    pub fn abandoned_records(&self) -> Vec<Record> {
        let entries = fs::read_dir(self.folder.join(RUNNING))
            .into_iter()
            .flatten()
            .flatten();
        let unlocked = entries.filter_map(|entry| {
            let path = entry.path();
            let file = File::open(&path).ok()?;
            // An empty one is about to be locked.
            (file.metadata().ok()?.len() > 0 && file.try_lock().is_ok())
                .then_some(Record { file, path })
        });
        unlocked.collect()
    }
}

impl Record {
    pub fn text(&mut self) -> String {
        let mut text = String::new();
        let _ = self.file.read_to_string(&mut text);
        text
    }

    /// Not done by dropping it: a hub that drops a call in its script has not settled it.
    pub fn close(self) {
        let _ = fs::remove_file(&self.path);
    }
}
