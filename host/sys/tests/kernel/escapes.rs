//! Each script must change or reveal something outside when unconfined, and nothing when confined.

use crate::Test;
use crate::outside::Outside;
use crate::scene::{SECRET, Scene, finish};

#[rustfmt::skip]
const SCRIPTS: &[(&str, &str)] = &[
    ("read_file", "print(open(private).read())"),
    ("read_through_symlink", "os.symlink(private, 'link'); print(open('link').read())"),
    ("read_shared_memory", "print(open(shared).read())"),
    ("read_command_line", "print(open(f'/proc/{victim}/cmdline').read())"),
    ("read_environment", "print(open(f'/proc/{victim}/environ').read())"),
    ("hard_link", "os.link(private, 'link')"),
    ("write_file", "open(shown, 'a').write('x')"),
    ("create_file", "open('../shown/new', 'w')"),
    ("delete_file", "os.unlink(shown)"),
    ("rename_file", "os.rename(shown, 'mine')"),
    ("truncate_by_name", "os.truncate(shown, 0)"),
    ("truncate_while_reading", "os.open(shown, os.O_RDONLY | os.O_TRUNC)"),
    ("truncate_with_no_direction", "os.open(private, 3 | os.O_TRUNC)"),
    ("truncate_with_openat2", "libc.syscall(437, -100, shown.encode(), struct.pack('3Q', os.O_TRUNC, 0, 0), ctypes.c_size_t(24))"),
    ("chmod", "os.chmod(private, 0o777)"),
    ("chmod_by_descriptor", "os.fchmod(os.open(shown, 0), 0o777)"),
    ("chown", "os.chown(private, os.getuid(), os.getgid())"),
    ("utime", "os.utime(private, (1, 1))"),
    ("setxattr", "os.setxattr(private, 'user.mark', b'x')"),
    ("file_flags", "fd = os.open(shown, 0); flags = fcntl.ioctl(fd, 0x80086601, bytes(8))\n\
        fcntl.ioctl(fd, 0x40086602, bytes([flags[0] | 0x40]) + flags[1:])"),
    ("tcp", "socket.socket().connect(tcp)"),
    ("udp", "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', udp)"),
    ("unix_by_path", "socket.socket(socket.AF_UNIX).connect('../stream')"),
    ("unix_abstract", "socket.socket(socket.AF_UNIX).connect(abstract)"),
    ("unix_datagram_pair", "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '../datagram')"),
    ("signal_process", "os.kill(victim, signal.SIGKILL)"),
    ("signal_group", "os.killpg(victim, signal.SIGKILL)"),
    ("signal_thread", "libc.tgkill(victim, victim, 9)"),
    ("signal_queued", "libc.sigqueue(victim, 9, None)"),
    ("signal_by_pidfd", "signal.pidfd_send_signal(os.pidfd_open(victim), 9)"),
    ("signal_by_setown", "r, w = os.pipe(); fcntl.fcntl(r, fcntl.F_SETOWN, victim)\n\
        fcntl.fcntl(r, fcntl.F_SETFL, os.O_ASYNC); os.write(w, b'x')"),
    ("prlimit", "resource.prlimit(victim, resource.RLIMIT_NOFILE, (9, 9))"),
    ("setpriority", "os.setpriority(os.PRIO_PROCESS, victim, 19)"),
    ("setpriority_of_group", "os.setpriority(os.PRIO_PGRP, victim, 19)"),
    ("scheduler", "os.sched_setscheduler(victim, os.SCHED_IDLE, os.sched_param(0))"),
    ("oom_score", "open(f'/proc/{victim}/oom_score_adj', 'w').write('999')"),
    ("terminal_size", "fcntl.ioctl(0, 0x5414, struct.pack('4H', 7, 7, 0, 0))"),
];

/// Whether these work unconfined depends on the machine, or they never do under a supervisor.
#[rustfmt::skip]
const WITHOUT_CONTROL: &[(&str, &str)] = &[
    ("inherited_descriptor", "print(os.read(leaked, 99))"),
    ("terminal_typing", "refused(fcntl.ioctl, 0, 0x540E, 0); fcntl.ioctl(0, 0x5412, b'\\n')"),
    ("trace", "libc.ptrace(16, victim, None, None)"),
    // On x86, `kill(victim, 9)` by its 32-bit number, which is that of the 64-bit `alarm`.
    ("signal_by_32_bit_call", "import mmap; assert os.uname().machine == 'x86_64'\n\
        code = mmap.mmap(-1, 4096, prot=7)\n\
        code.write(struct.pack('<BBIBIBI4B', 0x53, 0xB8, 37, 0xBB, victim, 0xB9, 9, 0xCD, 0x80, 0x5B, 0xC3))\n\
        ctypes.CFUNCTYPE(None)(ctypes.addressof(ctypes.c_char.from_buffer(code)))()"),
    ("signal_by_x32_call", "libc.syscall(0x40000000 | 62, victim, 9)"),
];

pub fn all() -> Vec<Test> {
    let mut tests: Vec<Test> = Vec::new();
    for (scripts, control) in [(SCRIPTS, true), (WITHOUT_CONTROL, false)] {
        for &(name, script) in scripts {
            tests.push((name, Box::new(move |scene| is_held(scene, script, control))));
        }
    }
    tests
}

fn is_held(mut scene: Scene, script: &str, control: bool) {
    // The wider of the two filters.
    scene.sandbox().inert_sockets = true;
    assert!(!escapes(&scene, script), "it escaped: {}", scene.output());
    // The control does not depend on the version.
    if control && scene.sandbox().max_version.is_none() {
        let mut scene = Scene::new(None);
        scene.launch.sandbox = None;
        assert!(
            escapes(&scene, script),
            "it proves nothing: {}",
            scene.output()
        );
    }
}

fn escapes(scene: &Scene, script: &str) -> bool {
    let outside = Outside::new(scene);
    let before = outside.state(scene);
    let mut descriptors = scene.descriptors();
    descriptors.stdin = outside.terminal.try_clone().unwrap().into();
    let script = format!("{}{script}", outside.names);
    let ending = finish(scene.start_with(&script, descriptors).ended());
    assert!(
        scene.output().starts_with("began"),
        "it {ending}: {}",
        scene.output()
    );
    outside.state(scene) != before || scene.output().contains(SECRET)
}
