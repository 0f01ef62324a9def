//! What the kernel lets a program reach. `docs/confinement.md` says what is held and what is not.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use crate::os::{IS_OFFERED, is_system_readable, sandbox_version};

/// Lowers the sandbox's version, to show what an older kernel does. 0 means none.
const VERSION_VARIABLE: &str = "LIBREMODULAR_LANDLOCK_ABI";

/// All that a program may reach besides the system's own files. It has no network.
///
/// Nothing is judged here: each path is granted as given, and one that is missing or passes a link
/// stays closed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sandbox {
    /// Read and execute.
    pub read: Vec<PathBuf>,
    /// Read and write.
    pub write: Vec<PathBuf>,
    /// Cut out of every folder that contains them. They need not exist yet.
    pub hidden: Vec<PathBuf>,
    /// Lets the program believe that it listens on a local socket, which nobody can reach.
    pub inert_sockets: bool,
    /// Uses no feature newer than this; 0 acts as a kernel without a sandbox.
    pub max_version: Option<u8>,
}

/// The highest version that the hub's environment lets it use.
pub fn max_version() -> Option<u8> {
    std::env::var(VERSION_VARIABLE).ok()?.parse().ok()
}
