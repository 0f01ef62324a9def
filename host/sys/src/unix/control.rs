//! What the hub and a supervisor say to each other.
//!
//! The hub sends an [`Order`] as one line of JSON, then single bytes; closing its side means
//! "stop". The supervisor sends one [`Report`] a line, and closes once the tree is gone.

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_setfd};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::watch;

use crate::process_tree::{Descriptors, Ending, Launch, SUPERVISOR_ARG};
use crate::tree::{Heard, LOST};

/// Unlike the hub's name, so that killing the hub by name leaves someone to clean up.
pub const NAME: &str = "lmm-supervisor";
/// Time for a worker to put its document back, too short for anyone to wait on.
pub const GRACE: Duration = Duration::from_millis(300);

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub launch: Launch,
    pub bridge: Option<RawFd>,
    pub hold: Option<RawFd>,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    WithinLimits,
    Ended(Ending),
}

/// The hub's end of the socket to a supervisor.
#[derive(Debug)]
pub struct Control(UnixStream);

impl Control {
    /// Starts this executable again as the supervisor of `launch`.
    pub fn start(
        launch: &Launch,
        descriptors: Descriptors,
        heard: watch::Sender<Heard>,
    ) -> io::Result<Self> {
        let (control, theirs) = UnixStream::pair()?;
        let bridge = descriptors.bridge.as_ref().map(|end| end.0.as_raw_fd());
        let hold = descriptors.hold.as_ref().map(AsRawFd::as_raw_fd);
        let inherited = [Some(theirs.as_raw_fd()), bridge, hold];

        let mut command = Command::new(crate::os::own_program()?);
        command
            .arg0(NAME)
            .args([SUPERVISOR_ARG, &theirs.as_raw_fd().to_string()])
            .env_clear()
            .stdin(descriptors.stdin)
            .stdout(descriptors.stdout)
            .stderr(descriptors.stderr);
        // SAFETY: the closure only makes system calls, on descriptors that outlive the spawn.
        unsafe {
            command.pre_exec(move || {
                rustix::process::setsid()?;
                for fd in inherited.into_iter().flatten() {
                    fcntl_setfd(BorrowedFd::borrow_raw(fd), FdFlags::empty())?;
                }
                Ok(())
            });
        }
        let supervisor = command.spawn()?;
        drop(theirs);

        let order = Order {
            launch: launch.clone(),
            bridge,
            hold,
        };
        send(&control, &order)?;
        control.set_nonblocking(true)?;
        let reports = tokio::net::UnixStream::from_std(control.try_clone()?)?;
        tokio::spawn(listen(reports, supervisor, heard));
        Ok(Self(control))
    }

    /// Never blocks. Says whether the byte went out.
    pub fn tell(&self, byte: u8) -> bool {
        (&self.0).write(&[byte]).is_ok()
    }

    pub fn hang_up(&self) {
        // This fails only when the supervisor has already gone.
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

async fn listen(
    reports: tokio::net::UnixStream,
    mut supervisor: Child,
    heard: watch::Sender<Heard>,
) {
    let mut lines = BufReader::new(reports).lines();
    let mut ending = LOST;
    while let Ok(Some(line)) = lines.next_line().await {
        match serde_json::from_str(&line) {
            Ok(Report::WithinLimits) => heard.send_modify(|heard| heard.checks_passed += 1),
            Ok(Report::Ended(reported)) => ending = reported,
            Err(_) => {}
        }
    }
    let _ = supervisor.wait().await;
    heard.send_modify(|heard| heard.ending = Some(ending));
}

pub fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}
