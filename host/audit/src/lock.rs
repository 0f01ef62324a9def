//! The lock that hubs share. It has a file of its own, because rotation renames the log.

use std::{
    fs::{File, TryLockError},
    path::Path,
    thread,
    time::{Duration, Instant},
};

use crate::{Error, private_file};

/// A holder needs microseconds. One that takes this long is suspended or its disk hangs.
const MAX_WAIT: Duration = Duration::from_secs(5);
/// `flock` has no timeout, so a waiter tries again at this interval.
const RETRY_INTERVAL: Duration = Duration::from_micros(500);

pub struct Lock(File);

impl Lock {
    pub fn for_writing(log: &Path, waiting_since: Instant) -> Result<Self, Error> {
        let path = log.with_added_extension("lock");
        let file = private_file::open_to_append(&path)?;
        Self::take(file, File::try_lock, &path, waiting_since)
    }

    /// A log that was copied elsewhere has no lock file, and no writer to keep out.
    pub fn for_reading(log: &Path) -> Result<Option<Self>, Error> {
        let path = log.with_added_extension("lock");
        private_file::open_if_present(&path)?
            .map(|file| Self::take(file, File::try_lock_shared, &path, Instant::now()))
            .transpose()
    }

    fn take(
        file: File,
        attempt: fn(&File) -> Result<(), TryLockError>,
        path: &Path,
        waiting_since: Instant,
    ) -> Result<Self, Error> {
        loop {
            match attempt(&file) {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(cause)) => return Err(Error::at(path)(cause)),
                Err(TryLockError::WouldBlock) if waiting_since.elapsed() > MAX_WAIT => {
                    return Err(Error::Locked(path.to_owned()));
                }
                Err(TryLockError::WouldBlock) => thread::sleep(RETRY_INTERVAL),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child forked meanwhile shares the descriptor.
        let _ = self.0.unlock();
    }
}
