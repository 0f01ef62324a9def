//! The files that a script made or changed, in the work directory and the write roots.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_std::fs::{Dir, Metadata};

use super::mark::{Mark, file_clock, touched_at};
use super::roots::Roots;
use crate::user::folder::{Walk, walk};

/// Looking must stay cheap when a root is somebody's whole document folder.
const MAX_ENTRIES_PER_ROOT: usize = 2000;
/// After a script that may save, one longer look is worth its time.
const MAX_ENTRIES_AFTER_SAVING: usize = 500_000;
const MAX_LISTED: usize = 100;

pub struct Changes {
    pub files: Vec<String>,
    pub is_incomplete: bool,
    /// Those of them that the snapshot had, as they were and are.
    pub written_over: Vec<(PathBuf, Mark, Mark)>,
}

pub struct Snapshot {
    pub may_save: bool,
    files: BTreeMap<PathBuf, Mark>,
    is_whole: bool,
    taken_at: SystemTime,
}

impl Snapshot {
    pub fn take(roots: &Roots, may_save: bool) -> Self {
        let mut files = BTreeMap::new();
        let is_whole = visit_files(roots, MAX_ENTRIES_PER_ROOT, |path, mark, _| {
            files.insert(path, mark);
        });
        Self {
            may_save,
            files,
            is_whole,
            taken_at: file_clock(),
        }
    }

    pub fn include(&mut self, files: impl Iterator<Item = (PathBuf, Mark)>) {
        self.files.extend(files);
    }

    pub fn changes(&self, roots: &Roots) -> Changes {
        let limit = if self.may_save {
            MAX_ENTRIES_AFTER_SAVING
        } else {
            MAX_ENTRIES_PER_ROOT
        };
        let mut changed = BTreeMap::new();
        let is_whole = visit_files(roots, limit, |path, mark, metadata| {
            let is_changed = match self.files.get(&path) {
                Some(before) => !before.is_same_content(&mark),
                // An old file may only have come into view.
                None => self.is_whole || touched_at(metadata) >= self.taken_at,
            };
            if is_changed {
                changed.insert(path, mark);
            }
        });
        let listed = changed.keys().take(MAX_LISTED);
        Changes {
            files: listed
                .map(|path| path.to_string_lossy().into_owned())
                .collect(),
            is_incomplete: !is_whole || changed.len() > MAX_LISTED,
            written_over: changed
                .into_iter()
                .filter_map(|(path, after)| {
                    let before = *self.files.get(&path)?;
                    Some((path, before, after))
                })
                .collect(),
        }
    }
}

/// Says whether it saw everything.
fn visit_files(
    roots: &Roots,
    limit: usize,
    mut visit: impl FnMut(PathBuf, Mark, &Metadata),
) -> bool {
    let mut is_whole = true;
    for root in roots.all() {
        let Ok(dir) = Dir::open_ambient_dir(root, cap_std::ambient_authority()) else {
            continue;
        };
        let mut entries = 0;
        is_whole &= walk(&dir, |path, metadata| {
            entries += 1;
            if entries > limit {
                return Walk::Stop;
            }
            if is_hidden(path) {
                return Walk::Skip;
            }
            if let Some(mark) = Mark::of(metadata) {
                visit(root.join(path), mark, metadata);
            }
            Walk::Enter
        });
    }
    is_whole
}

/// Journals, checkpoints and caches are hidden, and are not the script's work.
fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
