//! What Windows and macOS share: it needs only the standard library, and looks from time to time
//! where Linux is told.

mod changes;
mod disk;
mod requests;
pub mod watcher;

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use changes::Watcher;
pub use disk::disk_usage;
pub use requests::Requests;

/// Whether this system has a sandbox at all.
pub const IS_OFFERED: bool = false;
/// The clock that stamps files moves in steps, of 16 ms on Windows.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(20);

/// Says why there is no sandbox.
pub fn sandbox_version(_max_version: Option<u8>) -> Result<u8, String> {
    Err(
        "on this system the hub cannot confine a program, so it starts none. To let private \
         instances run with all of your own rights, set `confine = false` under [security], or \
         run: libremodular-mcp setup --unconfined"
            .into(),
    )
}

/// Whether every confined program can read it. There are none.
pub fn is_system_readable(_: &Path) -> bool {
    false
}

/// What starts this program again.
pub fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

/// No later than the time that is written on a file from now on.
pub fn file_clock() -> SystemTime {
    SystemTime::now() - FILE_CLOCK_LAG
}

/// The system's allocator is left as it is.
pub fn configure_heap() {}

pub fn trim_heap() {}
