//! Signals as a descriptor, so that one `poll` hears everything.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, RawFd};

use crate::linux::checked;

pub struct Signals(File);

impl Signals {
    /// Catches the death of a child and the requests to stop.
    pub fn catch() -> io::Result<Self> {
        let set = block_only(&[libc::SIGCHLD, libc::SIGTERM, libc::SIGINT, libc::SIGHUP])?;
        // SAFETY: `set` is initialised, and nothing else owns the new descriptor.
        unsafe {
            let fd = checked(libc::signalfd(-1, &raw const set, libc::SFD_CLOEXEC))?;
            Ok(Self(File::from_raw_fd(fd as RawFd)))
        }
    }

    /// Waits for a signal and returns its number.
    pub fn next(&self) -> io::Result<i32> {
        let mut info = [0; size_of::<libc::signalfd_siginfo>()];
        (&self.0).read_exact(&mut info)?;
        let [a, b, c, d, ..] = info;
        Ok(i32::from_ne_bytes([a, b, c, d]))
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Blocks exactly these signals, and undoes any inherited order to ignore them.
pub fn block_only(signals: &[i32]) -> io::Result<libc::sigset_t> {
    // SAFETY: zeroed memory is a valid set, and no handler is installed.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&raw mut set);
        for &signal in signals {
            libc::sigaddset(&raw mut set, signal);
            libc::signal(signal, libc::SIG_DFL);
        }
        let no_old_set = std::ptr::null_mut();
        checked(libc::sigprocmask(libc::SIG_SETMASK, &set, no_old_set))?;
        Ok(set)
    }
}

/// Makes a write past the size limit fail, where it would end the program and its unsaved work.
pub fn survive_large_files() {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}
