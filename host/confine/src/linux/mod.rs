//! Everything that is particular to Linux.
//!
//! ```text
//! hub (tree) ─ control socket ─ keeper ─ watcher ─┊─ program ─ its children
//!                               └─ supervisor ─┘  ┊  sandbox
//! ```

mod control;
mod sandbox;
mod supervisor;
mod tree;

pub use sandbox::{is_system_readable, landlock_abi};
pub use supervisor::disk::{MAX_DEPTH, Usage, walk as disk_usage};
pub use supervisor::supervise;
pub use tree::Tree;

/// Turns the C convention of -1 and `errno` into a `Result`.
fn checked(result: impl Into<i64>) -> std::io::Result<i64> {
    match result.into() {
        -1 => Err(std::io::Error::last_os_error()),
        value => Ok(value),
    }
}
