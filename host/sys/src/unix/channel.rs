//! Pipes and socket pairs.

use std::io;
use std::path::Path;

use super::inherited::BRIDGE;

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

/// A stream to a bridge that the hub starts. It has no name, so that nobody else can use it.
pub fn bridge_pair() -> io::Result<(HubEnd, BridgeEnd)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((HubEnd(Socket::from_std(ours)?), BridgeEnd(theirs.into())))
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

pub struct HubEnd(Socket);

impl HubEnd {
    /// Resolves once the bridge has its end, which here it has from the start.
    pub async fn connected(self) -> io::Result<Socket> {
        Ok(self.0)
    }
}

/// Becomes the program's descriptor 3.
#[derive(Debug)]
pub struct BridgeEnd(pub Handle);

impl BridgeEnd {
    /// What tells the bridge where its end is.
    pub fn variable(&self) -> (String, String) {
        ("LIBREMODULAR_BRIDGE_FD".into(), BRIDGE.to_string())
    }
}
