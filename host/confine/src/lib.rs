//! Starts a program under a supervisor that limits it and ends its whole process tree, and has
//! the kernel confine it. `docs/confinement.md` says what is held and what is not.

mod ending;
mod launch;
mod linux;
mod roots;

pub use ending::{Ending, Limit};
pub use launch::{Descriptors, Launch, Limits, Policy};
pub use linux::{MAX_DEPTH, Tree, Usage, disk_usage, is_system_readable, landlock_abi, supervise};
pub use roots::check_root;

/// The first argument with which the hub's program is started again as a supervisor.
pub const SUPERVISOR_ARG: &str = "__supervise";
