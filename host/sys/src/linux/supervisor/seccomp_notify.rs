//! Judges the system calls that the filter cannot: those that name another process.
//!
//! Only numbers in registers are judged, which the caller cannot change while it waits.

use std::os::fd::{AsRawFd, OwnedFd};

use rustix::io::Errno;
use rustix::process::{Pid, getpgid};

use super::family;
use super::proc::Text;

/// A system call that waits for an answer.
pub struct Question<'a> {
    listener: &'a OwnedFd,
    call: libc::seccomp_notif,
}

impl<'a> Question<'a> {
    /// `None` when the caller has died or been interrupted.
    pub fn receive(listener: &'a OwnedFd) -> Option<Self> {
        // SAFETY: the kernel wants this plain struct zeroed, and writes only within it.
        unsafe {
            let mut call: libc::seccomp_notif = std::mem::zeroed();
            let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
            let received = libc::ioctl(listener.as_raw_fd(), request, &raw mut call) == 0;
            received.then_some(Self { listener, call })
        }
    }

    /// Whether the caller is a process or thread that has just begun.
    pub fn is_birth(&self) -> bool {
        i64::from(self.call.data.nr) == libc::SYS_set_robust_list
    }

    pub fn answer(self, program: Pid) {
        let (error, flags) = match self.judge(program) {
            Ok(()) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Err(errno) => (-errno.raw_os_error(), 0),
        };
        let answer = libc::seccomp_notif_resp {
            id: self.call.id,
            val: 0,
            error,
            flags,
        };
        let request = libc::SECCOMP_IOCTL_NOTIF_SEND;
        // SAFETY: the kernel only reads `answer`. It fails only if nobody waits any more.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), request, &raw const answer) };
    }

    fn judge(&self, program: Pid) -> Result<(), Errno> {
        if self.is_birth() {
            return Ok(());
        }
        let [first, second, ..] = self.call.data.args.map(|argument| argument as i32);
        let (caller, _) = process_and_parent(self.call.pid.cast_signed())?;
        // The program may also clean up the orphans that the supervisor adopted.
        let head = if caller == program.as_raw_pid() {
            family::own_id()
        } else {
            caller
        };
        match (i64::from(self.call.data.nr), first) {
            (libc::SYS_kill, -1) => Err(Errno::PERM),
            (libc::SYS_kill, 0) => group_within(group_of(caller).ok_or(Errno::SRCH)?, head),
            (libc::SYS_kill, ..0) => group_within(first.wrapping_neg(), head),
            (libc::SYS_setpriority, _) => within(second, head),
            _ => within(first, head),
        }
    }
}

/// Passes if the thread or process `id` is in the tree, and is `head` or descends from it.
fn within(id: i32, head: i32) -> Result<(), Errno> {
    let (mut process, mut parent) = process_and_parent(id)?;
    if process == family::own_id() {
        return Err(Errno::PERM);
    }
    while process != head {
        (process, parent) = process_and_parent(parent).map_err(|_| Errno::PERM)?;
    }
    Ok(())
}

/// A group never spans sessions, so one with a member in the tree has no member outside.
fn group_within(group: i32, head: i32) -> Result<(), Errno> {
    let mut members = family::descendants();
    members.retain(|process| group_of(process.id) == Some(group));
    if members.is_empty() {
        return Err(Errno::SRCH);
    }
    let is_foreign = |member: &family::Process| within(member.id, head) == Err(Errno::PERM);
    let foreign = members.iter().any(is_foreign);
    if foreign { Err(Errno::PERM) } else { Ok(()) }
}

fn group_of(id: i32) -> Option<i32> {
    Some(getpgid(Some(Pid::from_raw(id)?)).ok()?.as_raw_pid())
}

fn process_and_parent(id: i32) -> Result<(i32, i32), Errno> {
    let status = Text::read(id, "status");
    let field = |label| status.field(label).ok_or(Errno::SRCH);
    Ok((field("Tgid:")?, field("PPid:")?))
}
