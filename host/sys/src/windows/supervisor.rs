//! The supervisor, which here is a thread of the hub: Windows itself ends the tree with the hub.

use std::io;
use std::process::{Child, Command, ExitCode};
use std::sync::mpsc::{self, Sender};
use std::thread;

use tokio::sync::watch;

use super::job::Job;
use crate::generic::sandbox_version;
use crate::generic::watcher::{self, Event};
use crate::process_tree::{Descriptors, Ending, Launch, SUPERVISOR_ARG};
use crate::tree::Heard;

/// They say nothing of the user, and without some of them a program cannot even open a socket.
const SYSTEM_VARIABLES: [&str; 12] = [
    "SystemRoot",
    "SystemDrive",
    "windir",
    "ComSpec",
    "PATHEXT",
    "OS",
    "ProgramData",
    "ProgramFiles",
    "ProgramFiles(x86)",
    "CommonProgramFiles",
    "NUMBER_OF_PROCESSORS",
    "PROCESSOR_ARCHITECTURE",
];

/// No process has this role on Windows.
pub fn supervise() -> ExitCode {
    eprintln!("{SUPERVISOR_ARG} has no use on Windows");
    ExitCode::FAILURE
}

/// The hub's way to the thread that watches one job.
#[derive(Debug)]
pub struct Control(Sender<Event>);

impl Control {
    pub fn start(
        launch: &Launch,
        descriptors: Descriptors,
        heard: watch::Sender<Heard>,
    ) -> io::Result<Self> {
        let (sender, events) = mpsc::channel();
        let (launch, ends) = (launch.clone(), sender.clone());
        let supervise = move || {
            let Descriptors {
                stdin,
                stdout,
                stderr,
                hold,
                ..
            } = descriptors;
            let watched = Job::new().and_then(|job| {
                let mut command = command(&launch)?;
                command.stdin(stdin).stdout(stdout).stderr(stderr);
                report_end(job.spawn(command)?, ends)?;
                let passed = || heard.send_modify(|heard| heard.checks_passed += 1);
                let ending = watcher::watch(&launch.limits, &events, || job.load(), passed);
                job.end();
                Ok(ending)
            });
            let (program, folder) = (launch.program.display(), launch.current_dir.display());
            let ending = watched.unwrap_or_else(|error| {
                Ending::NotStarted(format!("running {program} in {folder} failed: {error}"))
            });
            drop(hold);
            heard.send_modify(|heard| heard.ending = Some(ending));
        };
        thread::Builder::new()
            .name("supervisor".into())
            .spawn(supervise)?;
        Ok(Self(sender))
    }

    /// Never blocks. Says whether the byte went out.
    pub fn tell(&self, byte: u8) -> bool {
        self.0.send(Event::Told(byte)).is_ok()
    }

    pub fn hang_up(&self) {
        // This fails only when the tree has already gone.
        let _ = self.0.send(Event::HungUp);
    }
}

fn command(launch: &Launch) -> io::Result<Command> {
    if launch.sandbox.is_some() {
        sandbox_version(None).map_err(io::Error::other)?;
    }
    let inherited = SYSTEM_VARIABLES.map(|name| Some((name, std::env::var_os(name)?)));
    let mut command = Command::new(&launch.program);
    command
        .args(&launch.args)
        .env_clear()
        .envs(inherited.into_iter().flatten())
        .envs(launch.env.iter().cloned())
        .current_dir(std::path::absolute(&launch.current_dir)?);
    Ok(command)
}

fn report_end(mut program: Child, events: Sender<Event>) -> io::Result<()> {
    let wait = move || {
        let status = program.wait().ok().and_then(|status| status.code());
        events.send(Event::Ended(status.map_or(Ending::Stopped, Ending::Exited)))
    };
    thread::Builder::new().spawn(wait).map(drop)
}
