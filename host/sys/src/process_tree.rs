//! Starting a program under a supervisor, which limits it and ends all that it has started.

use std::path::PathBuf;
use std::process::Stdio;

use serde::{Deserialize, Serialize};

use crate::channel::{BridgeEnd, Handle};
pub use crate::ending::{Ending, Limit};
pub use crate::os::{profile_environment, supervise};
use crate::sandbox::Sandbox;
pub use crate::tree::Tree;

/// The first argument with which the hub's program is started again as a supervisor.
pub const SUPERVISOR_ARG: &str = "__supervise";

/// What to start, and within which bounds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<String>,
    /// The whole environment, but for what the system needs in every program.
    pub env: Vec<(String, String)>,
    pub current_dir: PathBuf,
    pub limits: Limits,
    /// `None` runs the program unconfined, but still supervised.
    pub sandbox: Option<Sandbox>,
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

/// The only descriptors that cross into the tree.
#[derive(Debug)]
pub struct Descriptors {
    pub stdin: Stdio,
    pub stdout: Stdio,
    pub stderr: Stdio,
    /// The supervisor keeps no copy of it or of the streams.
    pub bridge: Option<BridgeEnd>,
    /// Kept open by the supervisor alone until the tree is gone: a lock, typically.
    pub hold: Option<Handle>,
}

impl Descriptors {
    /// The three standard streams, and nothing else.
    pub fn streams(
        stdin: impl Into<Stdio>,
        stdout: impl Into<Stdio>,
        stderr: impl Into<Stdio>,
    ) -> Self {
        Self {
            stdin: stdin.into(),
            stdout: stdout.into(),
            stderr: stderr.into(),
            bridge: None,
            hold: None,
        }
    }
}
