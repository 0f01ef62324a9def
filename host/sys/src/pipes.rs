//! Finds named pipes. The sandbox cannot tell them from files, so they lead out of it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use cap_fs_ext::FileTypeExt;

use crate::folders::Folder;

/// About a second's work on a cold disk, and more than a folder of documents holds.
const MAX_ENTRIES: usize = 100_000;

/// The nearest one below `folder`, past no link, and in none of the `closed` folders.
pub fn named_pipe_in(folder: &Path, closed: &[PathBuf]) -> Option<PathBuf> {
    let root = Folder::open_existing(folder).ok()?;
    let (mut pending, mut budget) = (VecDeque::from([PathBuf::new()]), 0..MAX_ENTRIES);
    while let Some(below) = pending.pop_front() {
        let entries = root.0.read_dir(Path::new(".").join(&below));
        for entry in entries.into_iter().flatten().flatten() {
            budget.next()?;
            let name = below.join(entry.file_name());
            match entry.file_type() {
                Ok(kind) if kind.is_fifo() => return Some(folder.join(name)),
                Ok(kind) if kind.is_dir() && !closed.contains(&folder.join(&name)) => {
                    pending.push_back(name)
                }
                _ => {}
            }
        }
    }
    None
}
