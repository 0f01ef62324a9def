//! The hub's handle on a supervised program.

use std::io;
use std::net::Shutdown;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::SendFlags;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::watch;

use super::control::{self, Order, Report};
use super::supervisor::NAME;
use crate::process_tree::{Descriptors, Ending, Launch, SUPERVISOR_ARG};

/// What is known of a tree whose supervisor died without a word.
const LOST: Ending = Ending::Signalled(libc::SIGKILL);

/// A program and everything that it starts. Dropping it ends them all, without waiting.
#[derive(Debug)]
pub struct Tree {
    control: UnixStream,
    heard: watch::Receiver<Heard>,
    checks_asked: u64,
}

#[derive(Debug, Default)]
struct Heard {
    checks_passed: u64,
    ending: Option<Ending>,
}

impl Tree {
    /// Starts this executable again as the supervisor of `launch`. Needs a tokio runtime.
    pub fn spawn(launch: &Launch, descriptors: Descriptors) -> io::Result<Self> {
        let (control, theirs) = UnixStream::pair()?;
        let bridge = descriptors.bridge.as_ref().map(AsRawFd::as_raw_fd);
        let hold = descriptors.hold.as_ref().map(AsRawFd::as_raw_fd);
        let inherited = [Some(theirs.as_raw_fd()), bridge, hold];

        let mut command = Command::new(super::OWN_PROGRAM);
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
        control::send(&control, &order)?;
        control.set_nonblocking(true)?;
        let reports = tokio::net::UnixStream::from_std(control.try_clone()?)?;
        let (sender, heard) = watch::channel(Heard::default());
        tokio::spawn(listen(reports, supervisor, sender));
        Ok(Self {
            control,
            heard,
            checks_asked: 0,
        })
    }

    /// Says that a call begins, so that the limits are watched closely. Never blocks.
    pub fn wake(&self) {
        self.tell(control::WAKE);
    }

    /// Says whether the program is saving its work. Meanwhile it may pass its disk quota, since
    /// the old copy stays until the new one is whole, and only [`Self::stop`] ends it at once.
    pub fn set_saving(&self, is_saving: bool) {
        self.tell(match is_saving {
            true => control::SAVING,
            false => control::SAVED,
        });
    }

    /// Has every limit measured now. Returns the ending if the tree did not survive that.
    ///
    /// This ties a cap to the call that passed it, however short the call was.
    pub async fn check(&mut self) -> Option<Ending> {
        self.checks_asked += u64::from(self.tell(control::CHECK));
        let asked = self.checks_asked;
        self.hear(|heard| heard.checks_passed >= asked).await
    }

    /// Waits until the whole tree is gone. Cancel-safe and repeatable.
    pub async fn ended(&mut self) -> Ending {
        self.hear(|_| false).await.unwrap_or(LOST)
    }

    /// The ending, if the whole tree is gone already.
    pub fn try_ended(&mut self) -> Option<Ending> {
        self.heard.borrow().ending.clone()
    }

    /// Asks the program to leave, kills what is left after a moment, and waits for that.
    pub async fn stop(&mut self) -> Ending {
        self.set_saving(false);
        self.hang_up();
        self.ended().await
    }

    async fn hear(&mut self, enough: impl Fn(&Heard) -> bool) -> Option<Ending> {
        let heard = self
            .heard
            .wait_for(|heard| heard.ending.is_some() || enough(heard));
        heard.await.map_or(Some(LOST), |heard| heard.ending.clone())
    }

    fn tell(&self, byte: u8) -> bool {
        rustix::net::send(&self.control, &[byte], SendFlags::NOSIGNAL).is_ok()
    }

    fn hang_up(&self) {
        // This fails only when the supervisor has already gone.
        let _ = self.control.shutdown(Shutdown::Write);
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.hang_up();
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
