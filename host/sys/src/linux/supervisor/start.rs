//! Starts the program, confined before its first instruction.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use rustix::process::{self, Pid, Resource, Rlimit, Signal};

use super::signals;
use crate::linux::sandbox::Confinement;
use crate::process_tree::Launch;

/// When the machine runs out of memory, the kernel should take this tree before the user's work.
const OOM_SCORE: &str = "800";
/// Too small for a core file, and the one value that also keeps a crash reporter from running.
const CORE_BYTES: u64 = 1;

pub struct Program {
    pub id: Pid,
    /// Where a confined tree's questions arrive.
    pub listener: Option<OwnedFd>,
    /// These two hold open the parts of `/proc` that Landlock's rules name.
    _sandbox: Arc<Option<Confinement>>,
    _own_folder: File,
}

pub fn start(launch: &Launch) -> io::Result<Program> {
    let confine = |sandbox| Confinement::prepare(&launch.program, sandbox);
    let sandbox = launch.sandbox.as_ref().map(confine).transpose();
    let sandbox = Arc::new(sandbox.map_err(io::Error::other)?);
    let (ours, theirs) = UnixStream::pair()?;
    // One byte more than the quota, so that a file which reaches it is seen to be over.
    let file_bytes = launch.limits.disk_bytes.saturating_add(1);

    let mut command = Command::new(&launch.program);
    command
        .args(&launch.args)
        .env_clear()
        .envs(launch.env.iter().cloned())
        .current_dir(&launch.current_dir);
    let entered = Arc::clone(&sandbox);
    let prepare = move || {
        set_apart(file_bytes)?;
        match entered.as_ref().as_ref().map(Confinement::enter) {
            None => Ok(()),
            Some(Ok(listener)) => hand_over(&theirs, &listener),
            Some(Err(reason)) => {
                // Only an error number would get past `spawn`.
                (&theirs).write_all(reason.as_bytes())?;
                Err(io::Error::other(reason))
            }
        }
    };
    // SAFETY: this process has one thread, so its child may do anything before `execve`.
    let spawned = unsafe { command.pre_exec(prepare) }.spawn();
    drop(command);
    let listener = take_over(&ours)?;
    let child = spawned.map_err(|error| {
        let (program, folder) = (launch.program.display(), launch.current_dir.display());
        io::Error::other(format!("running {program} in {folder} failed: {error}"))
    })?;
    Ok(Program {
        id: Pid::from_child(&child),
        listener,
        _sandbox: sandbox,
        _own_folder: File::open(format!("/proc/{}", child.id()))?,
    })
}

fn set_apart(file_bytes: u64) -> io::Result<()> {
    // In a session of its own, the tree can join no outsider's process group.
    process::setsid()?;
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    signals::block_only(&[])?;
    signals::survive_large_files();
    // A preference only: some containers do not allow it.
    let _ = std::fs::write("/proc/self/oom_score_adj", OOM_SCORE);
    lower(Resource::Core, CORE_BYTES)?;
    lower(Resource::Fsize, file_bytes)
}

fn lower(resource: Resource, value: u64) -> io::Result<()> {
    let old = process::getrlimit(resource).maximum;
    let maximum = Some(old.map_or(value, |old| old.min(value)));
    let current = maximum;
    Ok(process::setrlimit(resource, Rlimit { current, maximum })?)
}

fn hand_over(socket: &UnixStream, listener: &OwnedFd) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut rights = SendAncillaryBuffer::new(&mut space);
    let descriptors = [listener.as_fd()];
    rights.push(SendAncillaryMessage::ScmRights(&descriptors));
    let text = [IoSlice::new(b"+")];
    sendmsg(socket, &text, &mut rights, SendFlags::empty())?;
    Ok(())
}

/// Receives the listener, the reason why there is none, or nothing from an unconfined child.
fn take_over(socket: &UnixStream) -> io::Result<Option<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut rights = RecvAncillaryBuffer::new(&mut space);
    let mut text = vec![0; 1024];
    let buffers = &mut [IoSliceMut::new(&mut text)];
    let length = recvmsg(socket, buffers, &mut rights, RecvFlags::CMSG_CLOEXEC)?.bytes;
    text.truncate(length);
    match rights.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(mut descriptors)) => Ok(descriptors.next()),
        _ if text.is_empty() => Ok(None),
        _ => Err(io::Error::other(String::from_utf8_lossy(&text))),
    }
}
