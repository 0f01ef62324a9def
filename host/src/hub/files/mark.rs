//! What shows that a file has changed, and what must come back with its bytes.

use std::time::{Duration, SystemTime};

use cap_std::fs::{Metadata, MetadataExt};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Mark {
    pub bytes: u64,
    pub modified: SystemTime,
    pub mode: u32,
    pub group: u32,
}

impl Mark {
    /// None for anything but a regular file.
    pub fn of(metadata: &Metadata) -> Option<Self> {
        metadata.is_file().then_some(Self {
            bytes: metadata.len(),
            modified: metadata.modified().ok()?.into_std(),
            mode: metadata.mode() & 0o777,
            group: metadata.gid(),
        })
    }

    pub fn is_same_content(&self, other: &Self) -> bool {
        (self.bytes, self.modified) == (other.bytes, other.modified)
    }
}

/// The time as the kernel writes it on files, which lags behind the exact one.
pub fn file_clock() -> SystemTime {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
    SystemTime::UNIX_EPOCH + Duration::try_from(now).unwrap_or_default()
}

/// When the file was last made, written or moved. Unlike `modified`, a copy cannot carry it over.
pub fn touched_at(metadata: &Metadata) -> SystemTime {
    let (seconds, nanoseconds) = (
        metadata.ctime().try_into(),
        metadata.ctime_nsec().try_into(),
    );
    SystemTime::UNIX_EPOCH + Duration::new(seconds.unwrap_or(0), nanoseconds.unwrap_or(0))
}
