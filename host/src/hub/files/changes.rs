//! The files that a script made or changed, in the work directory and the write roots.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cap_std::fs::{Dir, MetadataExt};

use crate::capability::Authority;
use crate::user::folder::{Walk, walk};

/// Looking must stay cheap when a root is somebody's whole document folder.
const MAX_ENTRIES_PER_ROOT: usize = 2000;
const MAX_LISTED: usize = 100;

#[derive(Default)]
pub struct Changes {
    pub files: Vec<String>,
    /// There were more files than are looked at or listed.
    pub is_incomplete: bool,
}

pub struct Snapshot {
    /// Each file's size and time of change.
    files: BTreeMap<PathBuf, (u64, i64, i64)>,
    is_whole: bool,
    taken_at: i64,
}

impl Snapshot {
    pub fn take(authority: &Authority) -> Self {
        let mut snapshot = Self {
            files: BTreeMap::new(),
            is_whole: true,
            taken_at: chrono::Utc::now().timestamp(),
        };
        for root in [&authority.work_dir]
            .into_iter()
            .chain(&authority.app.roots.write)
        {
            let Ok(dir) = Dir::open_ambient_dir(root, cap_std::ambient_authority()) else {
                continue;
            };
            let mut entries = 0;
            snapshot.is_whole &= walk(&dir, |path, metadata| {
                entries += 1;
                if entries > MAX_ENTRIES_PER_ROOT {
                    return Walk::Stop;
                }
                // Journals, checkpoints and caches are hidden, and are not the script's work.
                if path
                    .file_name()
                    .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
                {
                    return Walk::Skip;
                }
                if metadata.is_file() {
                    snapshot.files.insert(
                        root.join(path),
                        (metadata.len(), metadata.mtime(), metadata.mtime_nsec()),
                    );
                }
                Walk::Enter
            });
        }
        snapshot
    }

    pub fn changes(self, authority: &Authority) -> Changes {
        let now = Self::take(authority);
        let changed = now
            .files
            .iter()
            .filter(|(path, mark)| match self.files.get(*path) {
                Some(before) => before != *mark,
                // An old file may only have come into view.
                None => self.is_whole || mark.1 >= self.taken_at,
            });
        let mut files: Vec<_> = changed
            .map(|(path, _)| path.to_string_lossy().into_owned())
            .collect();
        let is_incomplete = !now.is_whole || files.len() > MAX_LISTED;
        files.truncate(MAX_LISTED);
        Changes {
            files,
            is_incomplete,
        }
    }
}
