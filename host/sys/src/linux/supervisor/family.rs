//! Finds, reaps and kills this process's descendants.

use std::collections::HashSet;
use std::io;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitOptions, WaitStatus, getpgid, getpgrp, getpid, kill_process,
    kill_process_group, set_child_subreaper, wait,
};

use super::proc::{self, Text};

/// How long killed processes get to die before the next round looks for their orphans.
const KILL_ROUND: Duration = Duration::from_millis(1);

pub struct Process {
    pub id: i32,
    pub threads: Vec<i32>,
}

impl Process {
    fn find(id: i32) -> Self {
        let threads = proc::numbers(&format!("/proc/{id}/task"));
        Self { id, threads }
    }

    fn children(&self) -> Vec<i32> {
        let mut children = Vec::new();
        for thread in &self.threads {
            children.extend(Text::read(self.id, &format!("task/{thread}/children")).numbers());
        }
        children
    }

    pub fn is_zombie(&self) -> bool {
        let state = || Text::read(self.id, "status").field("State:");
        self.threads.len() <= 1 && matches!(state(), Some('Z' | 'X') | None)
    }

    /// The processor time used so far, in nanoseconds. Much cheaper to get than any file.
    pub fn cpu_time(&self) -> Option<i64> {
        let mut clock = 0;
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: both calls write only to the local that they are given.
        let known = unsafe {
            libc::clock_getcpuclockid(self.id, &raw mut clock) == 0
                && libc::clock_gettime(clock, &raw mut time) == 0
        };
        known.then(|| time.tv_sec * 1_000_000_000 + time.tv_nsec)
    }
}

/// Makes this process the parent of every descendant that loses its own.
pub fn adopt_orphans() -> io::Result<()> {
    if !std::fs::exists("/proc/thread-self/children")? {
        return Err(io::Error::other(
            "the kernel does not list a process's children, so they could not be supervised: \
             it needs /proc and CONFIG_PROC_CHILDREN",
        ));
    }
    Ok(set_child_subreaper(Some(getpid()))?)
}

pub fn own_id() -> i32 {
    getpid().as_raw_pid()
}

/// The descendants of this process, parents first.
pub fn descendants() -> Vec<Process> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut waiting = Process::find(own_id()).children();
    while let Some(id) = waiting.pop() {
        if seen.insert(id) {
            let process = Process::find(id);
            waiting.extend(process.children());
            found.push(process);
        }
    }
    found
}

/// Collects every child that has died. Returns the status of `wanted` if it is among them.
pub fn reap(wanted: Pid) -> Option<WaitStatus> {
    let mut found = None;
    while let Ok(Some((child, status))) = wait(WaitOptions::NOHANG) {
        if child == wanted {
            found = Some(status);
        }
    }
    found
}

/// Returns once no descendant is left.
pub fn kill_all() {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => continue,
            Err(Errno::CHILD) => return,
            _ => {}
        }
        // Only children: until they are reaped, their numbers cannot pass to a stranger.
        let children = Process::find(own_id()).children();
        for child in children.into_iter().filter_map(Pid::from_raw) {
            // A whole group dies at once, however fast it forks.
            if let Ok(group) = getpgid(Some(child))
                && group != getpgrp()
            {
                let _ = kill_process_group(group, Signal::KILL);
            }
            let _ = kill_process(child, Signal::KILL);
        }
        std::thread::sleep(KILL_ROUND);
    }
}
