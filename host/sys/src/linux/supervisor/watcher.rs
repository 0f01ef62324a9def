//! The watcher's loop: it sleeps until the hub, a signal, the tree or the clock wants something.

use std::io::Read;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};

use super::family;
use super::meter::Meter;
use super::seccomp_notify::Question;
use super::signals::Signals;
use super::start::Program;
use crate::process_tree::{Ending, Limit};
use crate::tree::{CHECK, SAVED, SAVING, SAVING_GRACE};
use crate::unix::control::{self, GRACE, Report};
use crate::unix::inherited::Inherited;

struct Watcher<'a> {
    program: Program,
    /// False once the program is reaped, after which its number may be a stranger's.
    running: bool,
    /// Set when the hub has gone during a save.
    orphaned_until: Option<Instant>,
    control: &'a UnixStream,
    signals: &'a Signals,
    meter: Meter,
}

/// Returns once the whole tree is gone.
pub fn watch(program: Program, inherited: &Inherited, signals: &Signals) -> Ending {
    let meter = Meter::new(&inherited.launch.limits);
    let mut watcher = Watcher {
        program,
        running: true,
        orphaned_until: None,
        control: &inherited.control,
        signals,
        meter,
    };
    let ending = watcher.until_the_end();
    if watcher.running {
        watcher.take_leave(&ending);
    }
    // The listener is still open and unanswered, so newborn processes cannot run meanwhile.
    family::kill_all();
    match ending {
        Ending::Exited(_) | Ending::Signalled(_) if let Err(limit) = watcher.meter.check() => {
            limit.into()
        }
        _ => ending,
    }
}

impl Watcher<'_> {
    fn until_the_end(&mut self) -> Ending {
        let mut looked = Instant::now();
        loop {
            if self.orphaned_until.is_some_and(|end| Instant::now() >= end) {
                return Ending::Stopped;
            }
            let mut step = self.serve(looked + self.meter.pause(), self.orphaned_until.is_none());
            if step.is_ok() && looked.elapsed() >= self.meter.pause() {
                step = self.meter.glance().map_err(Ending::from);
                looked = Instant::now();
            }
            if let Err(ending) = step {
                return ending;
            }
        }
    }

    /// Gives the program a moment to tidy up, unless it must be the one that passed a limit.
    fn take_leave(&mut self, ending: &Ending) {
        let mut culprits = Vec::new();
        if matches!(ending, Ending::OverLimit(_)) {
            let tree = family::descendants();
            culprits.extend(tree.iter().filter_map(|child| Pid::from_raw(child.id)));
            culprits.retain(|&id| id != self.program.id);
            if culprits.is_empty() {
                return;
            }
        }
        let _ = kill_process(self.program.id, Signal::TERM);
        for culprit in culprits {
            let _ = kill_process(culprit, Signal::KILL);
        }
        let deadline = Instant::now() + GRACE;
        while self.running && Instant::now() < deadline {
            if let Err(Ending::OverLimit(_)) = self.serve(deadline, false) {
                return;
            }
        }
    }

    /// Waits for something to happen and deals with it. `Err` is a reason to end the tree.
    fn serve(&mut self, deadline: Instant, hear_hub: bool) -> Result<(), Ending> {
        let sources = [
            Some(self.signals.as_fd()),
            self.program.listener.as_ref().map(AsFd::as_fd),
            hear_hub.then(|| self.control.as_fd()),
        ];
        let polled = sources.iter().flatten();
        let mut fds: Vec<_> = polled.map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
        let timeout = Timespec::try_from(deadline.saturating_duration_since(Instant::now()));
        // After a failure nothing is marked as ready, and the caller comes again.
        let _ = poll(&mut fds, Some(&timeout.unwrap_or_default()));
        let mut events = fds.iter().map(PollFd::revents);
        let ready = sources.map(|source| source.and_then(|_| events.next()));
        let [signal, question, hub] = ready.map(|flags| flags.unwrap_or(PollFlags::empty()));

        if !signal.is_empty() {
            self.on_signal()?;
        }
        if question.contains(PollFlags::IN) {
            self.on_question()?;
        } else if !question.is_empty() {
            // The last confined process is exiting.
            self.program.listener = None;
        }
        if !hub.is_empty() {
            self.on_hub()?;
        }
        Ok(())
    }

    fn on_signal(&mut self) -> Result<(), Ending> {
        if self.signals.next().ok() != Some(libc::SIGCHLD) {
            return Err(Ending::Stopped);
        }
        let Some(status) = family::reap(self.program.id) else {
            return Ok(());
        };
        self.running = false;
        Err(match status.terminating_signal() {
            Some(signal) => Ending::Signalled(signal),
            None => Ending::Exited(status.exit_status().unwrap_or_default()),
        })
    }

    fn on_question(&mut self) -> Result<(), Limit> {
        if let Some(question) = self.program.listener.as_ref().and_then(Question::receive) {
            if question.is_birth() {
                self.meter.birth()?;
            }
            question.answer(self.program.id);
        }
        Ok(())
    }

    fn on_hub(&mut self) -> Result<(), Ending> {
        let mut bytes = [0; 256];
        let count = self.control.read(&mut bytes).unwrap_or(0);
        if count == 0 && !self.meter.is_saving() {
            return Err(Ending::Stopped);
        } else if count == 0 {
            self.orphaned_until = Some(Instant::now() + SAVING_GRACE);
        }
        self.meter.wake();
        for &byte in bytes.iter().take(count) {
            match byte {
                SAVING | SAVED => self.meter.set_saving(byte == SAVING),
                CHECK => {
                    self.meter.check()?;
                    // If the hub has gone, the next read says so.
                    let _ = control::send(self.control, &Report::WithinLimits);
                }
                _ => {}
            }
        }
        Ok(())
    }
}
