//! Files, which here have no modes: each takes the access list of its folder.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use cap_std::fs as handles;
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ADD_FILE, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_LIST_DIRECTORY,
    GetDiskFreeSpaceExW,
};

use super::{checked, wide};
use crate::folders::{Access, Mark};

/// Where the administrator keeps settings for all users.
pub const MACHINE_SETTINGS: &str = r"C:\ProgramData";
/// Longer than a virus scanner or an indexer holds a new file.
const RENAME_PATIENCE: Duration = Duration::from_secs(1);
const RENAME_RETRY: Duration = Duration::from_millis(10);

/// Access lists are not read, so every file counts as the user's own and as private.
pub fn access(metadata: &Metadata) -> Access {
    Access {
        is_own: true,
        is_private: true,
        is_read_only: metadata.permissions().readonly(),
        is_executable: true,
        anyone_may_write: false,
    }
}

/// Whether this process may list and write the folder.
pub fn can_use(folder: &Path) -> bool {
    let mut options = File::options();
    options.access_mode(FILE_LIST_DIRECTORY | FILE_ADD_FILE);
    options
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
        .open(folder)
        .is_ok()
}

/// What tells the folder's disk from others, and the bytes that this user can still write there.
pub fn disk_of(folder: &Path) -> Option<(u64, u64)> {
    let (path, mut free, mut drive) = (wide(folder), 0, DefaultHasher::new());
    // SAFETY: the path ends in a zero, and the numbers that are not wanted may be null.
    checked(unsafe { GetDiskFreeSpaceExW(path.as_ptr(), &raw mut free, null_mut(), null_mut()) })
        .ok()?;
    folder.components().next().hash(&mut drive);
    Some((drive.finish(), free))
}

/// Those of a file that everybody may read, and only its owner write, if files have modes.
pub fn usual_permissions(_is_executable: bool) -> Option<Permissions> {
    None
}

/// Makes a file that does not exist, as open to others as the user's new files are.
pub fn create_file(path: &Path, _is_executable: bool) -> io::Result<File> {
    File::create_new(path)
}

/// Puts `draft` at `folder`. What was there, if anything, is then beside `draft`.
///
/// Windows cannot exchange two folders, so for a moment there is none.
pub fn install_folder(draft: &Path, folder: &Path) -> io::Result<()> {
    let old = draft.with_added_extension("old");
    if folder.symlink_metadata().is_ok() {
        patiently(|| fs::rename(folder, &old))?;
    }
    patiently(|| fs::rename(draft, folder)).inspect_err(|_| drop(fs::rename(&old, folder)))
}

/// Tries `rename` again while another program has one of the two files open.
pub fn patiently(rename: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let began = Instant::now();
    loop {
        let result = rename();
        let code = result.as_ref().err().and_then(io::Error::raw_os_error);
        let is_in_use = matches!(
            code.map(i32::cast_unsigned),
            Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION)
        );
        if !is_in_use || began.elapsed() > RENAME_PATIENCE {
            return result;
        }
        std::thread::sleep(RENAME_RETRY);
    }
}

/// A file that is written in place keeps its access list, so there is nothing to give back.
pub fn restore_rights(_: &File, _: &Mark) {}

pub fn mark(metadata: &handles::Metadata) -> Option<Mark> {
    let modified = metadata.modified().ok()?.into_std();
    let created = metadata.created().map_or(modified, |time| time.into_std());
    metadata.is_file().then_some(Mark {
        bytes: metadata.len(),
        modified,
        // A copy keeps the time of modification, but is created anew.
        touched: modified.max(created),
        created,
        rights: (0, 0),
    })
}

pub fn private_options(options: &mut OpenOptions) -> &mut OpenOptions {
    options.custom_flags(FILE_FLAG_OPEN_REPARSE_POINT)
}

pub fn create_private_folder_in(dir: &handles::Dir, name: &str) -> io::Result<()> {
    dir.create_dir(name)
}

pub fn private_options_in(options: &mut handles::OpenOptions) -> &mut handles::OpenOptions {
    options
}

/// Most users may make no links. The hub wants them only for fonts, which programs find here anyway.
pub fn link_in(_: &handles::Dir, _destination: &Path, _name: &str) -> io::Result<()> {
    Ok(())
}
