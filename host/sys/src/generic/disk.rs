//! Measures the quota's folders.

use std::path::PathBuf;

use crate::folders::{MAX_DEPTH, Usage};

/// What `folders` hold. Gives up once there are more than `max_files`.
pub fn disk_usage(folders: &[PathBuf], max_files: u64) -> Usage {
    let mut usage = Usage::default();
    let mut pending = Vec::from_iter(folders.iter().map(|folder| (folder.clone(), 0)));
    while let Some((folder, depth)) = pending.pop() {
        usage.depth = usage.depth.max(depth);
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if usage.files > max_files || usage.depth > MAX_DEPTH {
                return usage;
            }
            // On Windows the folder's own record of a file is stale while that is being written.
            let Ok(found) = entry.path().symlink_metadata() else {
                continue;
            };
            usage.bytes = usage.bytes.saturating_add(found.len());
            usage.files += 1;
            if found.is_dir() {
                pending.push((entry.path(), depth + 1));
            }
        }
    }
    usage
}
