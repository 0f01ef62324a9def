//! The files that a script made or changed, in the work directory and the write roots.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use libremodular_sys::folders::{Folder, Mark, file_clock};

use super::roots::Roots;

/// Looking must stay cheap when a root is somebody's whole document folder.
const MAX_ENTRIES_PER_ROOT: usize = 2000;
/// After a script that may save, one longer look is worth its time.
const MAX_ENTRIES_AFTER_SAVING: usize = 500_000;
const MAX_LISTED: usize = 100;

pub struct Changes {
    pub files: Vec<String>,
    pub is_incomplete: bool,
    /// Those of them that the snapshot had, as they were.
    pub written_over: Vec<(PathBuf, Mark)>,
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
        let is_whole = visit_files(roots, MAX_ENTRIES_PER_ROOT, |path, mark| {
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

    /// `is_own` may pass over a changed file.
    pub fn changes(&self, roots: &Roots, is_own: impl Fn(&Path, &Mark) -> bool) -> Changes {
        let limit = if self.may_save {
            MAX_ENTRIES_AFTER_SAVING
        } else {
            MAX_ENTRIES_PER_ROOT
        };
        let mut changed = BTreeSet::new();
        let is_whole = visit_files(roots, limit, |path, mark| {
            let is_changed = match self.files.get(&path) {
                Some(before) => !before.is_same_content(&mark),
                // An old file may only have come into view.
                None => self.is_whole || mark.touched >= self.taken_at,
            };
            if is_changed && is_own(&path, &mark) {
                changed.insert(path);
            }
        });
        let listed = changed.iter().take(MAX_LISTED);
        Changes {
            files: listed
                .map(|path| path.to_string_lossy().into_owned())
                .collect(),
            is_incomplete: !is_whole || changed.len() > MAX_LISTED,
            written_over: changed
                .iter()
                .filter_map(|path| Some((path.clone(), *self.files.get(path)?)))
                .collect(),
        }
    }
}

/// Says whether it saw everything. Journals, checkpoints and caches are hidden, and so left out.
fn visit_files(roots: &Roots, limit: usize, mut visit: impl FnMut(PathBuf, Mark)) -> bool {
    let opened = roots
        .all()
        .filter_map(|root| Some((root, Folder::open_without_links(&root.real).ok()?)));
    let walks = opened
        .map(|(root, folder)| folder.walk(limit, |path, mark| visit(root.named.join(path), mark)));
    walks.filter(|is_whole| !is_whole).count() == 0
}
