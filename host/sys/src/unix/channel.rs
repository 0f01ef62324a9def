//! Pipes, socket pairs and FIFOs.

use std::io;
use std::path::Path;

use rustix::fs::{CWD, Mode, mkfifoat};
use tokio::io::Interest;
use tokio::net::unix::pipe::OpenOptions;

/// Something open that a program can inherit.
pub type Handle = std::os::fd::OwnedFd;
/// The hub's end of a program's output.
pub type Reader = tokio::net::unix::pipe::Receiver;
/// The hub's end of a program's input.
pub type Writer = tokio::net::unix::pipe::Sender;
/// The hub's end of a stream in both directions.
pub type Socket = tokio::net::UnixStream;

/// A pipe from a program: the hub's end, and the program's.
pub fn output() -> io::Result<(Reader, io::PipeWriter)> {
    let (ours, theirs) = io::pipe()?;
    Ok((Reader::from_owned_fd(ours.into())?, theirs))
}

/// A pipe to a program: the hub's end, and the program's.
pub fn input() -> io::Result<(Writer, io::PipeReader)> {
    let (theirs, ours) = io::pipe()?;
    Ok((Writer::from_owned_fd(ours.into())?, theirs))
}

/// A stream that has no name, so that only the holders of its two ends can use it.
pub fn socket_pair() -> io::Result<(Socket, Handle)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((Socket::from_std(ours)?, theirs.into()))
}

/// Connects to the Unix socket at `path`, if a process of this user's listens there.
pub async fn connect_to_own(path: &Path) -> io::Result<Socket> {
    let socket = Socket::connect(path).await?;
    match socket.peer_cred()?.uid() {
        user if user == super::files::user_id() => Ok(socket),
        user => Err(io::Error::new(
            io::ErrorKind::PermissionDenied,
            format!("it belongs to a program of another user ({user})"),
        )),
    }
}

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
