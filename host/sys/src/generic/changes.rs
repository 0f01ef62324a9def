//! Noticing that a folder has changed, by listing it again.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// A call reads the settings itself, so only what happens between calls waits this long.
const LOOK_EVERY: Duration = Duration::from_secs(1);

type Listing = BTreeMap<PathBuf, Option<(u64, SystemTime)>>;

/// Tells when an entry of some small folders is made, written, moved or removed.
pub struct Watcher(BTreeMap<PathBuf, Listing>);

impl Watcher {
    /// It watches nothing yet.
    pub fn new() -> io::Result<Self> {
        Ok(Self(BTreeMap::new()))
    }

    /// Adding a folder again changes nothing.
    pub fn add(&mut self, folder: &Path) {
        self.0.entry(folder.into()).or_insert_with(|| list(folder));
    }

    /// Resolves after a change. Dropping it loses none.
    pub async fn next(&mut self) -> io::Result<()> {
        loop {
            for (folder, known) in &mut self.0 {
                if std::mem::replace(known, list(folder)) != *known {
                    return Ok(());
                }
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }
}

fn list(folder: &Path) -> Listing {
    let describe = |path: &Path| {
        let metadata = path.metadata().ok()?;
        Some((metadata.len(), metadata.modified().ok()?))
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .map(|it| (it.path(), describe(&it.path())))
        .collect()
}
