//! Requests through a file, which the asker makes and the listener removes.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Short beside the save and the start that follow a request.
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// Where the user's other processes can ask this one for something.
pub struct Requests(PathBuf);

impl Requests {
    /// Hears every [`Self::send`] to `path` from now on.
    pub fn listen(path: &Path) -> io::Result<Self> {
        // What is there was meant for an earlier listener.
        let _ = fs::remove_file(path);
        Ok(Self(path.to_owned()))
    }

    /// Never waits, and has no effect if nobody listens.
    pub fn send(path: &Path) {
        let _ = crate::private_file::open_lock(path);
    }

    /// Resolves at the next request. Cancel-safe.
    pub async fn next(&self) {
        while fs::remove_file(&self.0).is_err() {
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }
}
