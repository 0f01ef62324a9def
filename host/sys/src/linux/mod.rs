//! Everything that is particular to Linux.
//!
//! ```text
//! hub (tree) ─ control socket ─ keeper ─ watcher ─┊─ program ─ its children
//!                               └─ supervisor ─┘  ┊  sandbox
//! ```

mod changes;
mod heap;
mod requests;
mod sandbox;
mod supervisor;
mod system;

pub use changes::Watcher;
pub use heap::{configure_heap, trim_heap};
pub use requests::Requests;
pub use sandbox::{is_system_readable, sandbox_version};
pub use supervisor::disk::walk as disk_usage;
pub use supervisor::supervise;
pub use system::{file_clock, own_processes, own_program};

use crate::unix::checked;
pub use crate::unix::control::Control;
pub use crate::unix::{channel::*, files::*, names::*, session::*};

/// Whether this system has a sandbox at all. Its kernel may still lack what that needs.
pub const IS_OFFERED: bool = true;
