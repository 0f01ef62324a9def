//! Owners, modes and links.

use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;
use std::time::{Duration, SystemTime};

use cap_std::fs as handles;
use rustix::fs::{CWD, Mode, RenameFlags, renameat_with};

use crate::folders::{Access, Mark};

/// The user whose rights this process has, as the system's commands name them.
pub fn user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// Reads a file's owner and mode.
pub fn access(metadata: &Metadata) -> Access {
    let has = |bits: u32| metadata.mode() & bits != 0;
    Access {
        is_own: metadata.uid() == user_id(),
        is_private: !has(0o077),
        is_read_only: !has(0o200),
        is_executable: has(0o100),
        anyone_may_write: has(0o002),
    }
}

/// Whether this process may list, enter and write the folder.
pub fn can_use(folder: &Path) -> bool {
    use rustix::fs::Access as May;
    rustix::fs::access(folder, May::READ_OK | May::WRITE_OK | May::EXEC_OK).is_ok()
}

/// What tells the folder's disk from others, and the bytes that this user can still write there.
pub fn disk_of(folder: &Path) -> Option<(u64, u64)> {
    let disk = rustix::fs::statvfs(folder).ok()?;
    let free = disk.f_bavail.saturating_mul(disk.f_frsize);
    Some((folder.metadata().ok()?.dev(), free))
}

/// Those of a file that everybody may read, and only its owner write, if files have modes.
pub fn usual_permissions(is_executable: bool) -> Option<Permissions> {
    Some(Permissions::from_mode(if is_executable {
        0o755
    } else {
        0o644
    }))
}

/// Makes a file that does not exist, as open to others as the user's new files are.
pub fn create_file(path: &Path, is_executable: bool) -> io::Result<File> {
    let mode = if is_executable { 0o777 } else { 0o666 };
    let mut options = File::options();
    options.write(true).create_new(true).mode(mode).open(path)
}

/// Puts `draft` at `folder` in one step. What was there, if anything, is then at `draft`.
pub fn install_folder(draft: &Path, folder: &Path) -> io::Result<()> {
    let flags = match folder.symlink_metadata() {
        Ok(_) => RenameFlags::EXCHANGE,
        Err(_) => RenameFlags::NOREPLACE,
    };
    Ok(renameat_with(CWD, draft, CWD, folder, flags)?)
}

/// Here a file that is open elsewhere never keeps `rename` from working.
pub fn patiently(rename: impl Fn() -> io::Result<()>) -> io::Result<()> {
    rename()
}

/// Gives `file` the mode and group in `mark`, as far as its file system and the user can.
pub fn restore_rights(file: &File, mark: &Mark) {
    let (mode, group) = mark.rights;
    let differs = |now: Metadata| (now.mode() & 0o777, now.gid()) != mark.rights;
    if file.metadata().is_ok_and(differs) {
        let _ = fchown(file, None, Some(group));
        let _ = file.set_permissions(Permissions::from_mode(mode));
    }
}

pub fn mark(metadata: &handles::Metadata) -> Option<Mark> {
    use handles::MetadataExt;
    let since = Duration::new(
        metadata.ctime().try_into().ok()?,
        metadata.ctime_nsec().try_into().ok()?,
    );
    let touched = SystemTime::UNIX_EPOCH + since;
    metadata.is_file().then_some(Mark {
        bytes: metadata.len(),
        modified: metadata.modified().ok()?.into_std(),
        touched,
        created: metadata.created().map_or(touched, |time| time.into_std()),
        rights: (metadata.mode() & 0o777, metadata.gid()),
    })
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn private_options(options: &mut OpenOptions) -> &mut OpenOptions {
    // Without NONBLOCK, opening a FIFO would wait for its other end.
    options
        .mode(0o600)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
}

pub fn create_private_folder_in(dir: &handles::Dir, name: &str) -> io::Result<()> {
    Ok(rustix::fs::mkdirat(dir, name, Mode::RWXU)?)
}

pub fn private_options_in(options: &mut handles::OpenOptions) -> &mut handles::OpenOptions {
    handles::OpenOptionsExt::mode(options, 0o600)
}

pub fn link_in(dir: &handles::Dir, destination: &Path, name: &str) -> io::Result<()> {
    dir.symlink_contents(destination, name)
}

/// Where the administrator keeps settings for all users.
pub const MACHINE_SETTINGS: &str = "/etc";
