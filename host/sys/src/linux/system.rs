//! Small things that only Linux does this way.

use std::fs;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::{CWD, RenameFlags, renameat_with};

/// Starts this very program again, even if its file has been replaced.
pub const OWN_PROGRAM: &str = "/proc/self/exe";
/// The kernel keeps this much of a process's name.
const NAME_BYTES: usize = 15;

/// The time as it is written on files, which lags behind the exact one.
pub fn file_clock() -> SystemTime {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
    SystemTime::UNIX_EPOCH + Duration::try_from(now).unwrap_or_default()
}

/// Puts `draft` at `folder` in one step. What was there, if anything, is then at `draft`.
pub fn install_folder(draft: &Path, folder: &Path) -> io::Result<()> {
    let flags = match folder.symlink_metadata() {
        Ok(_) => RenameFlags::EXCHANGE,
        Err(_) => RenameFlags::NOREPLACE,
    };
    Ok(renameat_with(CWD, draft, CWD, folder, flags)?)
}

/// The user's processes that have one of these names, each with its id and its `NAME=value`s.
pub fn own_processes(names: &[String]) -> impl Iterator<Item = (u32, Vec<String>)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(move |entry| {
        let (folder, id) = (entry.path(), entry.file_name().to_str()?.parse().ok()?);
        let name = fs::read_to_string(folder.join("comm")).ok()?;
        let is_called = |it: &String| it.get(..NAME_BYTES).unwrap_or(it) == name.trim_end();
        let is_own = crate::os::access(&folder.metadata().ok()?).is_own;
        let variables =
            (is_own && names.iter().any(is_called)).then(|| fs::read(folder.join("environ")))?;
        let variables = String::from_utf8_lossy(&variables.ok()?).into_owned();
        Some((id, variables.split('\0').map(Into::into).collect()))
    })
}
