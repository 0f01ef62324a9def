//! The supervisor: one process, which starts the program in a session of its own, measures it, and
//! ends that session when the program or the hub has gone.

use std::io::{self, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitCode};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process, kill_process_group, setsid};

use super::processes::family;
use crate::generic::sandbox_version;
use crate::generic::watcher::{Event, watch};
use crate::process_tree::{Ending, Launch, SUPERVISOR_ARG};
use crate::unix::control::{self, GRACE, Report};
use crate::unix::inherited::Inherited;

/// The supervisor's `main`. Call it before any thread exists, and exit with its result.
pub fn supervise() -> ExitCode {
    let inherited = match Inherited::take() {
        Ok(inherited) => inherited,
        Err(error) => {
            eprintln!("{SUPERVISOR_ARG} is for the hub's own use: {error}");
            return ExitCode::FAILURE;
        }
    };
    let ending = run(&inherited).unwrap_or_else(|error| Ending::NotStarted(error.to_string()));
    drop(inherited.hold);
    // The hub may be gone.
    let _ = control::send(&inherited.control, &Report::Ended(ending));
    ExitCode::SUCCESS
}

fn run(inherited: &Inherited) -> io::Result<Ending> {
    let (sender, events) = mpsc::channel();
    let (orders, told) = (
        BufReader::new(inherited.control.try_clone()?),
        sender.clone(),
    );
    thread::Builder::new().spawn(move || {
        for byte in orders.bytes().map_while(Result::ok) {
            let _ = told.send(Event::Told(byte));
        }
        told.send(Event::HungUp)
    })?;
    let program = start(&inherited.launch)?;
    let leader = Pid::from_child(&program);
    let watched = inherited.release_streams().and_then(|()| {
        report_end(program, sender)?;
        let measure = || family(leader).iter().map(|it| it.memory_bytes).collect();
        let passed = || drop(control::send(&inherited.control, &Report::WithinLimits));
        Ok(watch(&inherited.launch.limits, &events, measure, passed))
    });
    // Listed first: once the program has gone, nothing ties another session to it.
    let mut left = family(leader);
    if left.iter().any(|it| it.id == leader) {
        let _ = kill_process(leader, Signal::TERM);
        let deadline = Instant::now() + GRACE;
        while let Ok(event) =
            events.recv_timeout(deadline.saturating_duration_since(Instant::now()))
            && !matches!(event, Event::Ended(_))
        {}
    }
    loop {
        // A whole group dies at once, however fast it forks.
        let _ = kill_process_group(leader, Signal::KILL);
        for process in &left {
            let _ = kill_process(process.id, Signal::KILL);
        }
        left = family(leader);
        // What has taken another user's rights cannot be ended from here.
        left.retain(|process| kill_process(process.id, Signal::KILL).is_ok());
        if left.is_empty() {
            return watched;
        }
    }
}

fn start(launch: &Launch) -> io::Result<Child> {
    if launch.sandbox.is_some() {
        sandbox_version(None).map_err(io::Error::other)?;
    }
    let mut command = Command::new(&launch.program);
    command
        .args(&launch.args)
        .env_clear()
        .envs(launch.env.iter().cloned())
        // On Linux, the bridge core must then do as on macOS too.
        .env("LIBREMODULAR_BRIDGE_SYSTEM", "macos")
        .current_dir(&launch.current_dir);
    // SAFETY: between fork and exec the closure only makes a system call.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
    command.spawn().map_err(|error| {
        let (program, folder) = (launch.program.display(), launch.current_dir.display());
        io::Error::other(format!("running {program} in {folder} failed: {error}"))
    })
}

fn report_end(mut program: Child, events: Sender<Event>) -> io::Result<()> {
    let wait = move || {
        let ending = program.wait().map(|status| match status.signal() {
            Some(signal) => Ending::Signalled(signal),
            None => Ending::Exited(status.code().unwrap_or_default()),
        });
        events.send(Event::Ended(ending.unwrap_or(Ending::Stopped)))
    };
    thread::Builder::new().spawn(wait).map(drop)
}
