//! Sleeping until a folder changes.

use std::io;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

/// Tells when an entry of some folders is made, written, moved, removed or given other rights.
pub struct Watcher(Receiver);

impl Watcher {
    /// It watches nothing yet.
    pub fn new() -> io::Result<Self> {
        let descriptor = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        // It is read just as a pipe is.
        Receiver::from_owned_fd_unchecked(descriptor).map(Self)
    }

    /// Passes over a folder that cannot be watched. Adding one again changes nothing.
    pub fn add(&mut self, folder: &Path) {
        let written = WatchFlags::CREATE | WatchFlags::CLOSE_WRITE | WatchFlags::ATTRIB;
        let _ = inotify::add_watch(
            &self.0,
            folder,
            written | WatchFlags::MOVE | WatchFlags::DELETE,
        );
    }

    /// Resolves after a change. Dropping it loses none.
    pub async fn next(&mut self) -> io::Result<()> {
        self.0.read(&mut [0; 4096]).await.map(drop)
    }
}
