//! Assembles a seccomp filter. `seccompiler` has one action a filter and cannot ask a supervisor.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter,
};

use crate::linux::checked;

#[cfg(target_arch = "x86_64")]
const AUDIT_ARCH: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const AUDIT_ARCH: u32 = 0xC000_00B7;

// Offsets in `struct seccomp_data`.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const ARGUMENTS: u32 = 16;

#[derive(Clone, Copy)]
pub enum Action {
    Allow,
    /// Succeeds without effect.
    Pretend,
    Fail(i32),
    /// Waits for the supervisor's verdict.
    Ask,
}

/// Holds when the low 32 bits of an argument, masked, have a value. Every argument that is
/// tested is one of which the kernel ignores the rest.
#[derive(Clone, Copy)]
pub struct Test {
    argument: u32,
    mask: u32,
    value: u32,
}

pub fn is(argument: u32, value: i32) -> Test {
    masked(argument, !0, value)
}

pub fn masked(argument: u32, mask: i32, value: i32) -> Test {
    Test {
        argument,
        mask: mask.cast_unsigned(),
        value: value.cast_unsigned(),
    }
}

/// Rules in order: the first that matches decides, and a call that none matches gets `ENOSYS`,
/// on which libraries fall back to an older call.
pub struct Filter(Vec<sock_filter>);

impl Filter {
    pub fn new() -> Self {
        // Another architecture's calls have other numbers, so none of the rules would mean much.
        let kill = statement(BPF_RET, libc::SECCOMP_RET_KILL_PROCESS);
        Self(vec![load(ARCH), jump(AUDIT_ARCH, 1, 0), kill, load(NUMBER)])
    }

    pub fn always(&mut self, calls: &[c_long], action: Action) {
        for &call in calls {
            self.0.extend([jump(call as u32, 0, 1), finish(action)]);
        }
    }

    pub fn when(&mut self, call: c_long, tests: &[Test], action: Action) {
        const STEPS_PER_TEST: usize = 3;
        let steps = |tests: usize| u8::try_from(tests * STEPS_PER_TEST + 1).expect("a short rule");
        self.0.push(jump(call as u32, 0, steps(tests.len()) + 1));
        for (later, test) in (0..tests.len()).rev().zip(tests) {
            self.0.extend([
                load(ARGUMENTS + 8 * test.argument),
                statement(BPF_ALU | BPF_AND, test.mask),
                jump(test.value, 0, steps(later)),
            ]);
        }
        self.0.extend([finish(action), load(NUMBER)]);
    }

    /// Allows `call` when `argument` is one of `values`, and fails it with `errno` otherwise.
    pub fn only(&mut self, call: c_long, argument: u32, values: &[i32], errno: i32) {
        for &value in values {
            self.when(call, &[is(argument, value)], Action::Allow);
        }
        self.always(&[call], Action::Fail(errno));
    }

    /// Binds the calling thread and its descendants. Returns the supervisor's listener.
    pub fn install(&self) -> io::Result<OwnedFd> {
        let mut code = self.0.clone();
        code.push(finish(Action::Fail(libc::ENOSYS)));
        let len = u16::try_from(code.len()).map_err(io::Error::other)?;
        let program = libc::sock_fprog {
            len,
            filter: code.as_mut_ptr(),
        };
        let mode = c_long::from(libc::SECCOMP_SET_MODE_FILTER);
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        // SAFETY: `program` points at `len` instructions that outlive the call, and the result
        // is a new descriptor that nothing else owns.
        unsafe {
            let listener = libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program);
            Ok(OwnedFd::from_raw_fd(checked(listener)? as RawFd))
        }
    }
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter {
        code: code as u16,
        jt: 0,
        jf: 0,
        k,
    }
}

fn load(offset: u32) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset)
}

fn jump(value: u32, if_equal: u8, otherwise: u8) -> sock_filter {
    sock_filter {
        jt: if_equal,
        jf: otherwise,
        ..statement(BPF_JMP | BPF_JEQ, value)
    }
}

fn finish(action: Action) -> sock_filter {
    let verdict = match action {
        Action::Allow => libc::SECCOMP_RET_ALLOW,
        Action::Pretend => libc::SECCOMP_RET_ERRNO,
        Action::Fail(errno) => libc::SECCOMP_RET_ERRNO | errno.cast_unsigned(),
        Action::Ask => libc::SECCOMP_RET_USER_NOTIF,
    };
    statement(BPF_RET, verdict)
}
