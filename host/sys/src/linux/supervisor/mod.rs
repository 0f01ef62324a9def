//! The supervisor: two processes outside the confinement, each of which ends the tree if the
//! other is killed. The watcher starts the program and enforces the limits; its parent, the
//! keeper, only waits.

pub mod disk;
mod family;
mod memory;
mod meter;
mod proc;
mod seccomp_notify;
mod signals;
mod start;
mod watcher;

use std::ffi::CString;
use std::io;
use std::process::ExitCode;

use rustix::process::{Pid, Signal, getpid, kill_process, set_parent_process_death_signal};

use super::checked;
use crate::process_tree::{Ending, SUPERVISOR_ARG};
use crate::unix::control::{self, NAME, Report};
use crate::unix::inherited::Inherited;
use signals::Signals;

/// The supervisor's `main`. Call it before any thread exists, and exit with its result.
pub fn supervise() -> ExitCode {
    let inherited = match Inherited::take() {
        Ok(inherited) => inherited,
        Err(error) => {
            eprintln!("{SUPERVISOR_ARG} is for the hub's own use: {error}");
            return ExitCode::FAILURE;
        }
    };
    let ending =
        run(&inherited).unwrap_or_else(|error| Some(Ending::NotStarted(error.to_string())));
    family::kill_all();
    drop(inherited.hold);
    if let Some(ending) = ending {
        // The hub may be gone.
        let _ = control::send(&inherited.control, &Report::Ended(ending));
    }
    ExitCode::SUCCESS
}

/// Returns twice: in the watcher with the ending, and in the keeper without.
fn run(inherited: &Inherited) -> io::Result<Option<Ending>> {
    rustix::thread::set_name(&CString::new(NAME)?)?;
    let signals = Signals::catch()?;
    family::adopt_orphans()?;
    let keeper = getpid();
    // SAFETY: this process has one thread, so the child may do anything.
    let forked = checked(unsafe { libc::fork() })?;
    if let Some(watcher) = Pid::from_raw(forked as i32) {
        inherited.release_streams()?;
        keep(watcher, &signals)?;
        return Ok(None);
    }
    set_parent_process_death_signal(Some(Signal::TERM))?;
    if rustix::process::getppid() != Some(keeper) {
        return Ok(Some(Ending::Stopped));
    }
    family::adopt_orphans()?;
    let program = start::start(&inherited.launch)?;
    inherited.release_streams()?;
    Ok(Some(watcher::watch(program, inherited, &signals)))
}

fn keep(watcher: Pid, signals: &Signals) -> io::Result<()> {
    while family::reap(watcher).is_none() {
        if signals.next()? != libc::SIGCHLD {
            kill_process(watcher, Signal::TERM)?;
        }
    }
    Ok(())
}
