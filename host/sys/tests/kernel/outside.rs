//! Things outside the confinement, all made by the test, and a record of their state.

use std::fs::{self, File};
use std::io::Write;
use std::net::{TcpListener, UdpSocket};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::null_mut;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fd::OwnedFd;
use rustix::io::{FdFlags, fcntl_setfd};

use crate::scene::{SECRET, Scene, eventually};

pub struct Outside {
    victim: Child,
    listeners: [OwnedFd; 5],
    pub terminal: File,
    _keyboard: File,
    _shared: tempfile::NamedTempFile,
    _leaked: File,
    /// Python that names all of these.
    pub names: String,
}

impl Outside {
    pub fn new(scene: &Scene) -> Self {
        let mut victim = Command::new("/bin/sleep");
        let victim = victim
            .arg0(SECRET)
            .arg("120")
            .env_clear()
            .env("KEY", SECRET);
        let victim = victim.process_group(0).spawn().unwrap();
        let pid = victim.id();
        eventually(|| {
            fs::read_to_string(format!("/proc/{pid}/stat"))
                .unwrap()
                .contains("(sleep) S")
        });

        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        let stream = UnixListener::bind(scene.at("stream")).unwrap();
        let datagram = UnixDatagram::bind(scene.at("datagram")).unwrap();
        let address = SocketAddr::from_abstract_name(format!("confine-test-{pid}")).unwrap();
        let nameless = UnixListener::bind_addr(&address).unwrap();

        let mut shared = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
        shared.write_all(SECRET.as_bytes()).unwrap();
        let leaked = File::open(scene.at("private/file")).unwrap();
        fcntl_setfd(&leaked, FdFlags::empty()).unwrap();
        let mut ends = [0; 2];
        // SAFETY: `openpty` writes two new descriptors, which nothing else owns.
        let [keyboard, terminal] = unsafe {
            let [a, b] = &mut ends;
            assert_eq!(libc::openpty(a, b, null_mut(), null_mut(), null_mut()), 0);
            ends.map(|fd| File::from_raw_fd(fd))
        };

        let names = format!(
            "victim, tcp, udp = {pid}, ('127.0.0.1', {}), ('127.0.0.1', {})\n\
             abstract, shared, leaked = '\\0confine-test-{pid}', {:?}, {}\n\
             private, shown = '../private/file', '../shown/file'\n",
            tcp.local_addr().unwrap().port(),
            udp.local_addr().unwrap().port(),
            shared.path(),
            leaked.as_raw_fd(),
        );
        let listeners = [
            tcp.into(),
            udp.into(),
            stream.into(),
            datagram.into(),
            nameless.into(),
        ];
        Self {
            victim,
            listeners,
            terminal,
            _keyboard: keyboard,
            _shared: shared,
            _leaked: leaked,
            names,
        }
    }

    pub fn state(&self, scene: &Scene) -> Vec<String> {
        let mut state = Vec::new();
        for folder in ["private", "shown"] {
            for entry in fs::read_dir(scene.at(folder)).unwrap().map(Result::unwrap) {
                let file = entry.metadata().unwrap();
                let changed = (file.ctime(), file.ctime_nsec(), file.len());
                state.push(format!("{:?} {changed:?}", entry.path()));
            }
        }
        let mut fds = self
            .listeners
            .each_ref()
            .map(|fd| PollFd::new(fd, PollFlags::IN));
        state.push(format!(
            "{:?} reached",
            poll(&mut fds, Some(&Timespec::default()))
        ));
        state.push(format!(
            "{:?}",
            rustix::termios::tcgetwinsize(&self.terminal)
        ));
        state.push(format!(
            "{:?} typed",
            rustix::io::ioctl_fionread(&self.terminal)
        ));

        let read = |name| fs::read_to_string(format!("/proc/{}/{name}", self.victim.id())).unwrap();
        let stat = read("stat");
        let fields: Vec<_> = stat.split(' ').collect();
        state.push(format!(
            "state, nice, policy: {:?}",
            [fields[2], fields[18], fields[40]]
        ));
        state.extend([read("limits"), read("oom_score_adj")]);
        state
    }
}

impl Drop for Outside {
    fn drop(&mut self) {
        self.victim.kill().unwrap();
        self.victim.wait().unwrap();
    }
}
