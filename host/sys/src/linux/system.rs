//! Small things that only Linux does this way.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// The kernel keeps this much of a process's name.
const NAME_BYTES: usize = 15;

/// Starts this very program again, even if its file has been replaced.
pub fn own_program() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// The time as it is written on files, which lags behind the exact one.
pub fn file_clock() -> SystemTime {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
    SystemTime::UNIX_EPOCH + Duration::try_from(now).unwrap_or_default()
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
