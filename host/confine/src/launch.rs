//! What to start, and within which bounds.

use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::Stdio;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<String>,
    /// The whole environment: nothing is inherited.
    pub env: Vec<(String, String)>,
    pub current_dir: PathBuf,
    pub limits: Limits,
    /// `None` runs the program unconfined, but still supervised.
    pub policy: Option<Policy>,
}

/// Caps on the whole tree. Passing one ends it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Limits {
    pub memory_bytes: u64,
    pub processes: u32,
    pub disk_bytes: u64,
    pub files: u64,
    /// The folders whose sum `disk_bytes` and `files` cap.
    pub quota_dirs: Vec<PathBuf>,
}

/// What a confined program may reach besides the system's own files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Policy {
    /// Read and write, exempt from `protected`.
    pub own: Vec<PathBuf>,
    /// Read and execute, exempt from `protected`.
    pub own_read: Vec<PathBuf>,
    /// Read and execute. A root that does not exist is left out.
    pub read: Vec<PathBuf>,
    /// Read and write. A root that does not exist is left out.
    pub write: Vec<PathBuf>,
    /// What no root may expose. These need not exist yet.
    pub protected: Vec<PathBuf>,
    /// Lets the program believe that it listens on a Unix socket, which nobody can reach.
    pub inert_sockets: bool,
    /// Uses no Landlock feature newer than this; 0 acts as a kernel without Landlock.
    pub max_abi: Option<u8>,
}

/// The only descriptors that cross into the tree.
#[derive(Debug)]
pub struct Descriptors {
    pub stdin: Stdio,
    pub stdout: Stdio,
    pub stderr: Stdio,
    /// Becomes the program's descriptor 3. The supervisor keeps no copy of it or of the streams.
    pub bridge: Option<OwnedFd>,
    /// Kept open by the supervisor alone until the tree is gone: a lock, typically.
    pub hold: Option<OwnedFd>,
}
