//! The seccomp allow-list: it closes whatever the first version of Landlock leaves open.

use libc::*;

use super::bpf::Action::{Allow, Ask, Fail, Pretend};
use super::bpf::{Filter, is, masked};
use super::harmless;

/// From this version on, Landlock judges truncation.
const ABI_WITH_TRUNCATE: u8 = 3;
/// The same on every architecture, but `libc` does not name it on all.
const SYS_FCHMODAT2: c_long = 452;

/// Questions about the caller itself that `libc` does not name everywhere: `PR_GET_AUXV`, and
/// AArch64's `PR_SVE_GET_VL`, `PR_GET_TAGGED_ADDR_CTRL` and `PR_SME_GET_VL`.
const NEWER_QUESTIONS: [i32; 4] = [0x4155_5856, 51, 56, 64];

const SET_ID: i32 = (S_ISUID | S_ISGID) as i32;

pub fn filter(abi: u8, inert_sockets: bool) -> Filter {
    let mut filter = Filter::new();
    filter.always(harmless::EVERYWHERE, Allow);
    filter.always(harmless::ON_THIS_ARCHITECTURE, Allow);
    opening(&mut filter, abi);
    metadata(&mut filter);
    descriptors(&mut filter);
    sockets(&mut filter, inert_sockets);
    own_process(&mut filter);
    other_processes(&mut filter);
    filter
}

fn opening(filter: &mut Filter, abi: u8) {
    let is_fifo = |mode| masked(mode, S_IFMT as i32, S_IFIFO as i32);
    open(filter, SYS_openat, 2);
    filter.when(SYS_mknodat, &[is_fifo(2)], Allow);
    #[cfg(target_arch = "x86_64")]
    {
        open(filter, SYS_open, 1);
        filter.when(SYS_creat, &[masked(1, SET_ID, 0)], Allow);
        filter.when(SYS_mknod, &[is_fifo(1)], Allow);
    }
    let is_judged = abi >= ABI_WITH_TRUNCATE;
    let truncation = if is_judged { Allow } else { Fail(EACCES) };
    filter.always(&[SYS_truncate], truncation);
    // It would fill a disk faster than anyone can watch. The C library writes zeros instead.
    filter.always(&[SYS_fallocate], Fail(EOPNOTSUPP));
}

/// `flags` is the position of that argument; the mode follows it.
fn open(filter: &mut Filter, call: c_long, flags: u32) {
    // Both get past Landlock's check for writing: the second opens for neither direction.
    let truncates_read_only = masked(flags, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC);
    let has_no_direction = masked(flags, O_WRONLY | O_RDWR, O_WRONLY | O_RDWR);
    filter.when(call, &[truncates_read_only], Fail(EACCES));
    filter.when(call, &[has_no_direction], Fail(EACCES));
    // A set-user-ID file would lend this user's rights to whoever runs it.
    let creates_nothing = masked(flags, O_CREAT | (O_TMPFILE & !O_DIRECTORY), 0);
    filter.when(call, &[creates_nothing], Allow);
    filter.when(call, &[masked(flags + 1, SET_ID, 0)], Allow);
    filter.always(&[call], Fail(EPERM));
}

/// Landlock does not see these. Failing them would break every copy that keeps modes and times.
fn metadata(filter: &mut Filter) {
    filter.always(&[SYS_fchmod, SYS_fchmodat, SYS_FCHMODAT2], Pretend);
    filter.always(&[SYS_fchown, SYS_fchownat, SYS_utimensat], Pretend);
    #[cfg(target_arch = "x86_64")]
    {
        filter.always(&[SYS_chmod, SYS_chown, SYS_lchown], Pretend);
        filter.always(&[SYS_utime, SYS_utimes, SYS_futimesat], Pretend);
    }
    // Programs expect file systems without extended attributes.
    for calls in [
        [SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr],
        [SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr],
        [SYS_listxattr, SYS_llistxattr, SYS_flistxattr],
        [SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr],
    ] {
        filter.always(&calls, Fail(EOPNOTSUPP));
    }
}

fn descriptors(filter: &mut Filter) {
    // Left out: `F_SETOWN` and its kin, which aim signals, and leases, which stall other programs.
    #[rustfmt::skip]
    let commands = [
        F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD, F_DUPFD_CLOEXEC, F_GETPIPE_SZ, F_SETPIPE_SZ,
        F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW, F_ADD_SEALS, F_GET_SEALS,
    ];
    filter.only(SYS_fcntl, 1, &commands, EINVAL);
    // Left out: typing into a terminal, and file flags, which a read-only descriptor can set.
    let requests = [TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX];
    filter.only(SYS_ioctl, 1, &requests.map(|it| it as i32), ENOTTY);
}

fn sockets(filter: &mut Filter, inert: bool) {
    let without_flags = !(SOCK_CLOEXEC | SOCK_NONBLOCK);
    let unix = |kind| [is(0, AF_UNIX), masked(1, without_flags, kind)];
    // No datagram pair: either end could send to any address.
    filter.when(SYS_socketpair, &unix(SOCK_STREAM), Allow);
    filter.when(SYS_socketpair, &unix(SOCK_SEQPACKET), Allow);
    if inert {
        filter.when(SYS_socket, &unix(SOCK_STREAM), Allow);
        filter.always(&[SYS_bind, SYS_listen], Pretend);
    }
    filter.always(&[SYS_socket, SYS_socketpair], Fail(EACCES));
    filter.always(&[SYS_connect, SYS_bind, SYS_listen], Fail(EACCES));
}

fn own_process(filter: &mut Filter) {
    // `clone3` keeps its flags in memory, out of a filter's sight, so it is not on the list.
    let namespaces = CLONE_NEWUSER
        | CLONE_NEWNS
        | CLONE_NEWPID
        | CLONE_NEWNET
        | CLONE_NEWIPC
        | CLONE_NEWUTS
        | CLONE_NEWCGROUP;
    filter.when(SYS_clone, &[masked(0, namespaces | CLONE_PARENT, 0)], Allow);
    filter.always(&[SYS_clone, SYS_unshare, SYS_setns, SYS_mount], Fail(EPERM));
    // The C library makes this call first in every new process and thread, which so waits to be
    // counted. Holding `fork` itself would let a signal fail it with `EINTR`, which shells take
    // for fatal.
    filter.always(&[SYS_set_robust_list], Ask);

    // An undumpable process would hide its descriptors from the supervisor.
    filter.when(SYS_prctl, &[is(0, PR_SET_DUMPABLE)], Pretend);
    #[rustfmt::skip]
    let options = [
        PR_SET_NAME, PR_GET_NAME, PR_SET_PDEATHSIG, PR_GET_PDEATHSIG, PR_GET_DUMPABLE,
        PR_SET_CHILD_SUBREAPER, PR_GET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS, PR_GET_NO_NEW_PRIVS,
        PR_SET_TIMERSLACK, PR_GET_TIMERSLACK, PR_CAPBSET_READ, PR_SET_VMA, PR_GET_KEEPCAPS,
        PR_GET_SECUREBITS, PR_GET_SECCOMP, PR_GET_THP_DISABLE, PR_GET_TID_ADDRESS,
    ];
    let options = [&options[..], &NEWER_QUESTIONS].concat();
    filter.only(SYS_prctl, 0, &options, EINVAL);
}

/// The supervisor lets these reach only the caller and its descendants.
fn other_processes(filter: &mut Filter) {
    filter.always(&[SYS_kill, SYS_tkill, SYS_tgkill], Ask);
    filter.always(&[SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo], Ask);
    for call in [
        SYS_prlimit64,
        SYS_sched_setaffinity,
        SYS_sched_setparam,
        SYS_sched_setscheduler,
        SYS_sched_setattr,
    ] {
        filter.when(call, &[is(0, 0)], Allow);
        filter.always(&[call], Ask);
    }
    let one_process = is(0, PRIO_PROCESS as i32);
    filter.when(SYS_setpriority, &[one_process, is(1, 0)], Allow);
    filter.when(SYS_setpriority, &[one_process], Ask);
    filter.always(&[SYS_setpriority, SYS_ptrace], Fail(EPERM));
    filter.always(&[SYS_process_vm_readv, SYS_process_vm_writev], Fail(EPERM));
}
