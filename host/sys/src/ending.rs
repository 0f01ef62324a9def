//! Why a tree ended, in words that follow the program's name.

use serde::{Deserialize, Serialize};

/// Why a tree ended. It is shown as words that follow the program's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Ending {
    #[error("exited with status {0}")]
    Exited(i32),
    #[error("was ended by signal {0}")]
    Signalled(i32),
    #[error("was stopped")]
    Stopped,
    #[error(transparent)]
    OverLimit(#[from] Limit),
    #[error("could not be started: {0}")]
    NotStarted(String),
}

/// A cap that was passed, with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Limit {
    #[error("used more than {} of memory (max_memory_bytes)", size(*.0))]
    Memory(u64),
    #[error("ran more than {0} processes (max_processes)")]
    Processes(u64),
    #[error("ran more than {0} threads (set by max_processes)")]
    Threads(u64),
    #[error("kept more than {} on disk (max_work_bytes)", size(*.0))]
    Disk(u64),
    #[error("kept more than {0} files (max_work_files)")]
    Files(u64),
    #[error("nested folders more than {0} deep")]
    Depth(u64),
}

pub fn at_most(used: u64, cap: u64, limit: fn(u64) -> Limit) -> Result<(), Limit> {
    if used > cap { Err(limit(cap)) } else { Ok(()) }
}

fn size(bytes: u64) -> String {
    const MIB: u64 = 1 << 20;
    if bytes.is_multiple_of(MIB) {
        format!("{} MiB", bytes / MIB)
    } else {
        format!("{bytes} bytes")
    }
}
