//! Measures the quota's folders, which the program may be rearranging meanwhile.

use std::ffi::CStr;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, chmod, open, openat, statat, statvfs};

use crate::folders::{MAX_DEPTH, Usage};

/// The unit of `st_blocks`.
pub const BLOCK_BYTES: u64 = 512;

const FOLDER: OFlags = OFlags::DIRECTORY
    .union(OFlags::NOFOLLOW)
    .union(OFlags::CLOEXEC);

impl Usage {
    /// A sparse file counts in full, since it can be filled through a mapping.
    pub(crate) fn add_file(&mut self, length: u64, blocks: u64) {
        self.bytes = self.bytes.saturating_add(length.max(blocks * BLOCK_BYTES));
        self.files += 1;
    }
}

/// What `folders` hold. Gives up once there are more than `max_files`.
pub fn walk(folders: &[PathBuf], max_files: u64) -> Usage {
    let mut usage = Usage::default();
    for folder in folders
        .iter()
        .filter_map(|path| open(path, FOLDER, Mode::empty()).ok())
    {
        add_folder(folder, 0, max_files, &mut usage);
    }
    usage
}

/// What is in use on the whole file system of each folder: a hint, at the price of one call.
pub fn file_systems(folders: &[PathBuf]) -> Vec<Usage> {
    let used = |system: rustix::fs::StatVfs| Usage {
        bytes: (system.f_blocks.saturating_sub(system.f_bfree)).saturating_mul(system.f_frsize),
        files: system.f_files.saturating_sub(system.f_ffree),
        depth: 0,
    };
    let usage = |folder| statvfs(folder).map(used).unwrap_or_default();
    folders.iter().map(usage).collect()
}

fn add_folder(folder: OwnedFd, depth: u64, max_files: u64, usage: &mut Usage) {
    usage.depth = usage.depth.max(depth);
    let Ok(mut entries) = Dir::new(folder) else {
        return;
    };
    while usage.files <= max_files
        && usage.depth <= MAX_DEPTH
        && let Some(Ok(entry)) = entries.read()
        && let Ok(parent) = entries.fd()
    {
        let name = entry.file_name();
        if name == c"." || name == c".." {
            continue;
        }
        let Ok(file) = statat(parent, name, AtFlags::SYMLINK_NOFOLLOW) else {
            continue;
        };
        usage.add_file(file.st_size as u64, file.st_blocks as u64);
        if FileType::from_raw_mode(file.st_mode) == FileType::Directory
            && let Ok(child) = enter(parent, name, Mode::from_raw_mode(file.st_mode))
        {
            add_folder(child, depth + 1, max_files, usage);
        }
    }
}

/// A folder can be made writable but unreadable, which would hide what is in it.
fn enter(parent: BorrowedFd<'_>, name: &CStr, mode: Mode) -> rustix::io::Result<OwnedFd> {
    if !mode.contains(Mode::RWXU) {
        let handle = openat(parent, name, FOLDER | OFlags::PATH, Mode::empty())?;
        let path = format!("/proc/self/fd/{}", handle.as_raw_fd());
        chmod(path, mode | Mode::RWXU)?;
    }
    openat(parent, name, FOLDER, Mode::empty())
}
