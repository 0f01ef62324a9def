//! Everything that is particular to Linux.
//!
//! ```text
//! hub (tree) ─ control socket ─ keeper ─ watcher ─┊─ program ─ its children
//!                               └─ supervisor ─┘  ┊  sandbox
//! ```

mod changes;
mod control;
mod heap;
mod sandbox;
mod supervisor;
mod system;
mod tree;

pub use changes::Watcher;
pub use heap::{configure_heap, trim_heap};
pub use sandbox::{is_system_readable, sandbox_version};
pub use supervisor::disk::walk as disk_usage;
pub use supervisor::supervise;
pub use system::{OWN_PROGRAM, file_clock, install_folder, own_processes};
pub use tree::Tree;

/// Turns the C convention of -1 and `errno` into a `Result`.
fn checked(result: impl Into<i64>) -> std::io::Result<i64> {
    match result.into() {
        -1 => Err(std::io::Error::last_os_error()),
        value => Ok(value),
    }
}
