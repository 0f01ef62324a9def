//! Measures the memory that a tree holds, and the files that only its descriptors keep alive.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::disk::BLOCK_BYTES;
use super::family::Process;
use super::proc::{self, Text};
use crate::folders::Usage;

const HELD: [&str; 3] = ["RssAnon:", "RssShmem:", "VmSwap:"];
const SHARE_OF_HELD: [&str; 3] = ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"];

#[derive(Default)]
pub struct Held {
    pub memory_bytes: u64,
    /// Files that were deleted from the quota's folders but are still open.
    pub deleted: Usage,
}

/// Mapped files do not count, since the kernel can drop them. Exact only when near `cap`.
pub fn measure(tree: &[Process], cap: u64, quota_dirs: &[PathBuf]) -> Held {
    let mut held = Held::default();
    let (mut sizes, mut peak, mut seen) = (Vec::new(), 0, HashSet::new());
    for process in tree {
        // A process whose first thread has exited shows its memory only through another.
        let Some((thread, size, status)) = process.threads.iter().find_map(|&thread| {
            let status = Text::read(thread, "status");
            Some((thread, status.bytes(&HELD)?, status))
        }) else {
            continue;
        };
        sizes.push((thread, size));
        // The kernel remembers a peak that came and went between two looks.
        let [most, files] = ["VmHWM:", "RssFile:"].map(|label| status.bytes(&[label]).unwrap_or(0));
        peak = peak.max(most.saturating_sub(files));
        add_nameless_files(thread, quota_dirs, &mut seen, &mut held);
    }
    let mut sum: u64 = sizes.iter().map(|(_, size)| size).sum();
    if held.memory_bytes + sum > cap && peak <= cap {
        // Forked processes share pages. Counting each once is slow, so it is done last.
        let share = |&(thread, _): &(i32, u64)| {
            let exact = Text::read(thread, "smaps_rollup").bytes(&SHARE_OF_HELD);
            exact.or_else(|| Text::read(thread, "status").bytes(&HELD))
        };
        sum = sizes.iter().filter_map(share).sum();
    }
    held.memory_bytes = peak.max(held.memory_bytes + sum);
    held
}

fn add_nameless_files(
    thread: i32,
    quota_dirs: &[PathBuf],
    seen: &mut HashSet<(u64, u64)>,
    held: &mut Held,
) {
    for fd in proc::numbers(&format!("/proc/{thread}/fd")) {
        let link = format!("/proc/{thread}/fd/{fd}");
        let Ok(file) = fs::metadata(&link) else {
            continue;
        };
        if !file.is_file() || file.nlink() > 0 || !seen.insert((file.dev(), file.ino())) {
            continue;
        }
        let name = fs::read_link(&link).unwrap_or_default();
        if quota_dirs.iter().any(|folder| name.starts_with(folder)) {
            held.deleted.add_file(file.len(), file.blocks());
        } else if name.to_string_lossy().starts_with("/memfd:") {
            held.memory_bytes += file.blocks() * BLOCK_BYTES;
        }
    }
}
