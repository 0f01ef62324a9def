//! Pipes, and a loopback connection in place of a socket pair, which Python could not inherit.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

/// Something open that a supervisor can keep.
pub type Handle = std::os::windows::io::OwnedHandle;
/// The hub's end of a program's output. A pipe without a name can only be waited on by a thread.
pub type Reader = tokio::fs::File;
/// The hub's end of a program's input.
pub type Writer = tokio::fs::File;
/// The hub's end of a stream in both directions.
pub type Socket = tokio::net::TcpStream;

/// Connections that have not yet sent the secret. One more drops the oldest.
const MAX_STRANGERS: usize = 64;
/// After a failure to accept, so that one which lasts does not take a whole core.
const ACCEPT_PAUSE: Duration = Duration::from_millis(10);

/// A pipe from a program: the hub's end, and the program's.
pub fn output() -> io::Result<(Reader, io::PipeWriter)> {
    let (ours, theirs) = io::pipe()?;
    Ok((File::from(Handle::from(ours)).into(), theirs))
}

/// A pipe to a program: the hub's end, and the program's.
pub fn input() -> io::Result<(Writer, io::PipeReader)> {
    let (theirs, ours) = io::pipe()?;
    Ok((File::from(Handle::from(ours)).into(), theirs))
}

/// A stream to a bridge that the hub starts. Only who knows a new secret can be its other end.
pub fn bridge_pair() -> io::Result<(HubEnd, BridgeEnd)> {
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let mut random = [0_u8; 32];
    getrandom::fill(&mut random).map_err(|error| io::Error::other(error.to_string()))?;
    let secret = random.map(|byte| format!("{byte:02x}")).concat();
    let theirs = BridgeEnd(format!("{}:{secret}", listener.local_addr()?.port()));
    let (listener, line) = (TcpListener::from_std(listener)?, secret + "\n");
    Ok((HubEnd { listener, line }, theirs))
}

/// Windows cannot say whose program listens on a Unix socket.
pub async fn connect_to_own(_: &std::path::Path) -> io::Result<Socket> {
    let why = "an application's own socket is not offered on Windows";
    Err(io::Error::new(io::ErrorKind::Unsupported, why))
}

pub struct HubEnd {
    listener: TcpListener,
    line: String,
}

impl HubEnd {
    /// Resolves once the bridge has connected, and closes the port. The caller limits the wait.
    pub async fn connected(self) -> io::Result<Socket> {
        let (mut proofs, mut strangers) = (JoinSet::new(), VecDeque::new());
        loop {
            tokio::select! {
                biased;
                Some(proof) = proofs.join_next() => if let Ok(Some(socket)) = proof {
                    return Socket::set_nodelay(&socket, true).map(|()| socket);
                },
                accepted = self.listener.accept() => match accepted {
                    Ok((socket, _)) => {
                        strangers.push_back(proofs.spawn(proven(socket, self.line.clone())));
                        strangers.retain(|it| !it.is_finished());
                        if strangers.len() > MAX_STRANGERS {
                            strangers.pop_front().inspect(|oldest| oldest.abort());
                        }
                    }
                    // A peer may give up before it is accepted.
                    Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
                },
            }
        }
    }
}

async fn proven(mut socket: Socket, line: String) -> Option<Socket> {
    let mut sent = vec![0; line.len()];
    socket.read_exact(&mut sent).await.ok()?;
    // Every byte is compared, so that the time taken tells nothing.
    let differences = sent.iter().zip(line.bytes()).map(|(a, b)| a ^ b);
    (differences.fold(0, |all, one| all | one) == 0).then_some(socket)
}

/// The port and the secret.
pub struct BridgeEnd(String);

impl BridgeEnd {
    /// What tells the bridge where its end is.
    pub fn variable(&self) -> (String, String) {
        ("LIBREMODULAR_BRIDGE_CONNECT".into(), self.0.clone())
    }
}

impl std::fmt::Debug for BridgeEnd {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("BridgeEnd").finish_non_exhaustive()
    }
}
