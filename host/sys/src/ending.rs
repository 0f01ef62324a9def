//! Why a tree ended, in words that follow the program's name.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a tree ended. It is shown as words that follow the program's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    Stopped,
    OverLimit(Limit),
    NotStarted(String),
}

/// A cap that was passed, with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    Memory(u64),
    Processes(u64),
    Threads(u64),
    Disk(u64),
    Files(u64),
    Depth(u64),
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(f, "exited with status {status}"),
            Self::Signalled(signal) => write!(f, "was ended by signal {signal}"),
            Self::Stopped => f.write_str("was stopped"),
            Self::OverLimit(limit) => limit.fmt(f),
            Self::NotStarted(reason) => write!(f, "could not be started: {reason}"),
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match *self {
            Self::Memory(n) => format!("used more than {} of memory (max_memory_bytes)", size(n)),
            Self::Processes(n) => format!("ran more than {n} processes (max_processes)"),
            Self::Threads(n) => format!("ran more than {n} threads (set by max_processes)"),
            Self::Disk(n) => format!("kept more than {} on disk (max_work_bytes)", size(n)),
            Self::Files(n) => format!("kept more than {n} files (max_work_files)"),
            Self::Depth(n) => format!("nested folders more than {n} deep"),
        })
    }
}

fn size(bytes: u64) -> String {
    const MIB: u64 = 1 << 20;
    if bytes.is_multiple_of(MIB) {
        format!("{} MiB", bytes / MIB)
    } else {
        format!("{bytes} bytes")
    }
}
