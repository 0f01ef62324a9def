//! However a tree ends, nothing of it stays.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use libremodular_sys::channel::BridgeEnd;
use libremodular_sys::process_tree::{Ending, Tree};
use rustix::process::{Pid, Signal, kill_process};

use crate::scene::{Scene, eventually, finish};

crate::tests![
    endings_are_reported,
    a_daemon_dies_with_the_program,
    a_stopped_program_may_tidy_up,
    dropping_ends_the_tree_and_leaves_no_zombie,
    a_killed_supervisor_takes_the_tree_along,
    descriptors_go_where_they_belong,
];

/// Leaves a grandchild in a session of its own, deaf to `SIGTERM`.
const DAEMON: &str = "
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0: mark('daemon', os.getpid()); rest()
    os._exit(0)
while not os.path.exists('daemon'): time.sleep(0.01)
";

fn is_gone(pid: &str) -> bool {
    !fs::exists(format!("/proc/{pid}")).unwrap()
}

/// Returns the tree, and the numbers of the daemon, the watcher and the keeper.
fn start_daemon(scene: &Scene) -> (Tree, [String; 3]) {
    let tree = scene.start(&format!("{DAEMON}mark('watcher', os.getppid()); rest()"));
    let watcher = scene.marked("watcher");
    let stat = fs::read_to_string(format!("/proc/{watcher}/stat")).unwrap();
    let keeper = stat.split(' ').nth(3).unwrap().into();
    (tree, [scene.marked("daemon"), watcher, keeper])
}

fn endings_are_reported(mut scene: Scene) {
    scene.expect("sys.exit(3)", Ending::Exited(3));
    scene.expect("os.abort()", Ending::Signalled(libc::SIGABRT));
    scene.launch.program = scene.at("missing");
    let mut tree = scene.start("");
    let ending = finish(tree.ended());
    assert!(ending.to_string().contains("No such file"), "it {ending}");
    assert_eq!(tree.try_ended(), Some(ending.clone()));
    assert_eq!(finish(tree.stop()), ending);
}

fn a_daemon_dies_with_the_program(mut scene: Scene) {
    for policy in [scene.launch.sandbox.take(), None] {
        scene.launch.sandbox = policy;
        scene.succeeds(DAEMON);
        assert!(is_gone(&scene.marked("daemon")));
        fs::remove_file(scene.at("work/daemon")).unwrap();
    }
}

fn a_stopped_program_may_tidy_up(scene: Scene) {
    let mut tree = scene
        .start("signal.signal(signal.SIGTERM, lambda *_: mark('tidy')); mark('ready'); rest()");
    scene.marked("ready");
    assert_eq!(tree.try_ended(), None);
    assert_eq!(finish(tree.stop()), Ending::Stopped);
    assert!(scene.at("work/tidy").exists());
}

fn dropping_ends_the_tree_and_leaves_no_zombie(scene: Scene) {
    let (tree, processes) = start_daemon(&scene);
    drop(tree);
    eventually(|| processes.iter().all(|pid| is_gone(pid)));
}

fn a_killed_supervisor_takes_the_tree_along(mut scene: Scene) {
    for signal in [Signal::KILL, Signal::TERM] {
        for half in [1, 2] {
            let (mut tree, processes) = start_daemon(&scene);
            kill_process(
                Pid::from_raw(processes[half].parse().unwrap()).unwrap(),
                signal,
            )
            .unwrap();
            finish(tree.ended());
            assert!(is_gone(&processes[0]));
            scene = Scene::new(scene.sandbox().max_version);
        }
    }
}

fn descriptors_go_where_they_belong(scene: Scene) {
    let (mut bridge, theirs) = UnixStream::pair().unwrap();
    let (mut stdout, their_stdout) = UnixStream::pair().unwrap();
    let [held, rival] = [(); 2].map(|()| File::create(scene.at("lock")).unwrap());
    held.lock().unwrap();
    let mut descriptors = scene.descriptors();
    descriptors.stdout = std::os::fd::OwnedFd::from(their_stdout).into();
    (descriptors.bridge, descriptors.hold) = (Some(BridgeEnd(theirs.into())), Some(held.into()));
    let script = "os.write(3, ' '.join(os.listdir('/proc/self/fd')).encode()); os.close(3); os.close(1); rest()";
    let mut tree = scene.start_with(script, descriptors);

    // Descriptor 4 is the listing's own.
    for (stream, expected) in [(&mut bridge, "0 1 2 3 4"), (&mut stdout, "began\n")] {
        let mut text = String::new();
        stream
            .set_read_timeout(Some(Duration::from_secs(30)))
            .unwrap();
        stream.read_to_string(&mut text).unwrap();
        assert_eq!(text, expected);
    }
    assert!(rival.try_lock().is_err());
    finish(tree.stop());
    rival.try_lock().unwrap();
}
