//! Requests through a FIFO.

use std::io;
use std::path::Path;

use rustix::fs::{CWD, Mode, mkfifoat};
use tokio::io::Interest;
use tokio::net::unix::pipe::OpenOptions;

use crate::channel::Reader;

/// Where the user's other processes can ask this one for something.
pub struct Requests(Reader);

impl Requests {
    /// Hears every [`Self::send`] to `path` from now on.
    pub fn listen(path: &Path) -> io::Result<Self> {
        // Opening it tells whether this mattered.
        let _ = mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR);
        OpenOptions::new()
            .read_write(true)
            .open_receiver(path)
            .map(Self)
    }

    /// Never waits, and does nothing if nobody listens.
    pub fn send(path: &Path) {
        if let Ok(listener) = OpenOptions::new().open_sender(path) {
            let _ = rustix::io::write(&listener, b"?");
        }
    }

    /// Resolves at the next request. Cancel-safe.
    pub async fn next(&self) {
        while self.0.ready(Interest::READABLE).await.is_ok() {
            if self.0.try_read(&mut [0; 64]).is_ok() {
                return;
            }
        }
        std::future::pending().await
    }
}
