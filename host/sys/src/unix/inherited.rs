//! Takes over what the hub passed, and closes whatever else came along.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;

use rustix::io::fcntl_dupfd_cloexec;
use rustix::net::RecvFlags;

use super::checked;
use super::control::Order;
use crate::process_tree::Launch;

/// Where the program finds its bridge.
pub const BRIDGE: RawFd = 3;
const OPEN_DESCRIPTORS: &str = match cfg!(target_os = "linux") {
    true => "/proc/self/fd",
    false => "/dev/fd",
};

pub struct Inherited {
    pub launch: Launch,
    pub control: UnixStream,
    pub hold: Option<OwnedFd>,
    has_bridge: bool,
}

impl Inherited {
    /// Leaves the three streams and the bridge as the only descriptors that survive `execve`.
    pub fn take() -> io::Result<Self> {
        let number = std::env::args().nth(2).and_then(|text| text.parse().ok());
        let control = UnixStream::from(copy(number.unwrap_or(-1))?);
        let order: Order = serde_json::from_slice(&first_line(&control)?)?;
        let hold = order.hold.map(copy).transpose()?;
        let bridge = order.bridge.map(copy).transpose()?;

        let kept = [hold.as_ref(), bridge.as_ref()].map(|fd| fd.map(AsRawFd::as_raw_fd));
        let entries = std::fs::read_dir(OPEN_DESCRIPTORS)?.flatten();
        let open = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        for fd in Vec::<RawFd>::from_iter(open) {
            if fd >= BRIDGE && fd != control.as_raw_fd() && !kept.contains(&Some(fd)) {
                // SAFETY: nothing in this process owns the descriptor.
                unsafe { libc::close(fd) };
            }
        }
        if let Some(bridge) = &bridge {
            // SAFETY: the target was closed above.
            checked(unsafe { libc::dup2(bridge.as_raw_fd(), BRIDGE) })?;
        }
        Ok(Self {
            launch: order.launch,
            control,
            hold,
            has_bridge: bridge.is_some(),
        })
    }

    /// Lets go of the program's descriptors, so that the hub sees when the program does.
    pub fn release_streams(&self) -> io::Result<()> {
        let null = File::options().read(true).write(true).open("/dev/null")?;
        for fd in 0..BRIDGE + RawFd::from(self.has_bridge) {
            // SAFETY: nothing in this process owns these descriptors, and they stay open.
            checked(unsafe { libc::dup2(null.as_raw_fd(), fd) })?;
        }
        Ok(())
    }
}

/// A private copy, above the numbers that the program gets.
fn copy(fd: RawFd) -> io::Result<OwnedFd> {
    if fd < 0 {
        return Err(io::Error::other("no control socket was named"));
    }
    // SAFETY: the only thread closes nothing meanwhile, and a wrong number merely fails.
    let original = unsafe { BorrowedFd::borrow_raw(fd) };
    Ok(fcntl_dupfd_cloexec(original, BRIDGE + 1)?)
}

/// Reads one line and not a byte more: the rest is the watcher's.
fn first_line(mut socket: &UnixStream) -> io::Result<Vec<u8>> {
    let (mut line, mut ahead) = (Vec::new(), [0; 4096]);
    while line.last() != Some(&b'\n') {
        let (seen, _) = rustix::net::recv(socket, &mut ahead, RecvFlags::PEEK)?;
        let end = ahead.iter().take(seen).position(|&byte| byte == b'\n');
        let wanted = end.map_or(seen, |end| end + 1);
        if Read::take(&mut socket, wanted as u64).read_to_end(&mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(line)
}
