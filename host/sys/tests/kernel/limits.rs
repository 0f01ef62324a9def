//! Every script stops itself at twice the cap.

use std::fs;

use libremodular_sys::process_tree::{Ending, Limit};

use crate::scene::{MIB, Scene, finish};

crate::tests![
    memory_is_capped,
    memory_is_summed_over_processes,
    memory_in_nameless_files_counts,
    memory_shared_by_forks_counts_once,
    processes_are_capped_exactly,
    processes_are_capped_unconfined,
    processes_that_have_ended_do_not_count,
    threads_have_a_wider_cap,
    disk_is_capped,
    disk_in_one_file_stops_at_the_cap,
    disk_in_deleted_files_counts,
    disk_in_unreadable_folders_counts,
    disk_cannot_be_reserved,
    files_are_capped,
    depth_is_capped,
    a_check_answers_for_this_moment,
    a_worker_may_tidy_up_after_its_child,
];

const MEMORY: u64 = 128 * MIB;
const DISK: u64 = 8 * MIB;

#[track_caller]
fn expect(mut scene: Scene, limit: Limit, script: &str) -> Scene {
    let limits = &mut scene.launch.limits;
    match limit {
        Limit::Memory(cap) => limits.memory_bytes = cap,
        Limit::Processes(cap) => limits.processes = cap.try_into().unwrap(),
        Limit::Disk(cap) => limits.disk_bytes = cap,
        Limit::Files(cap) => limits.files = cap,
        Limit::Threads(_) | Limit::Depth(_) => {}
    }
    scene.expect(script, Ending::OverLimit(limit));
    scene
}

fn memory_is_capped(scene: Scene) {
    expect(scene, Limit::Memory(MEMORY), "b'x' * (256 << 20)");
    assert_eq!(
        Ending::OverLimit(Limit::Memory(MEMORY)).to_string(),
        "used more than 128 MiB of memory (max_memory_bytes)"
    );
}

fn memory_is_summed_over_processes(scene: Scene) {
    expect(
        scene,
        Limit::Memory(MEMORY),
        "os.fork(); os.fork(); kept = b'x' * (64 << 20); rest()",
    );
}

fn memory_in_nameless_files_counts(scene: Scene) {
    let script = "for _ in range(256): os.write(os.memfd_create('m'), bytes(1 << 20))\nrest()";
    expect(scene, Limit::Memory(MEMORY), script);
}

fn memory_shared_by_forks_counts_once(mut scene: Scene) {
    scene.launch.limits.memory_bytes = MEMORY;
    let mut tree = scene.start(
        "kept = b'x' * (64 << 20)\nif os.fork() and os.fork() and os.fork(): mark('ready')\nrest()",
    );
    scene.marked("ready");
    assert_eq!(finish(tree.check()), None);
    finish(tree.stop());
}

const FORKS: &str = "
for n in range(16):
    if os.fork() == 0: mark(str(n)); rest()
    while not os.path.exists(str(n)): time.sleep(0.001)
";

fn processes_are_capped_exactly(scene: Scene) {
    let scene = expect(scene, Limit::Processes(8), FORKS);
    assert_eq!(fs::read_dir(scene.at("work")).unwrap().count(), 7);
}

fn processes_are_capped_unconfined(mut scene: Scene) {
    scene.launch.sandbox = None;
    expect(scene, Limit::Processes(8), &format!("{FORKS}rest()"));
}

fn processes_that_have_ended_do_not_count(mut scene: Scene) {
    scene.launch.limits.processes = 8;
    scene.succeeds("for _ in range(16): os.waitid(os.P_PID, os.fork() or os._exit(0), os.WEXITED | os.WNOWAIT)");
}

fn threads_have_a_wider_cap(mut scene: Scene) {
    scene.launch.limits.processes = 2;
    let cap = 2 * 16 + 8 * std::thread::available_parallelism().unwrap().get() as u64;
    let threads = |count| {
        format!("import _thread\nfor _ in range({count}): _thread.start_new_thread(rest, ())\n")
    };
    // Python before 3.11.6 can crash if it shuts down while a thread is still starting.
    scene.succeeds(&(threads(cap - 1) + "os._exit(0)"));
    expect(scene, Limit::Threads(cap), &(threads(2 * cap) + "rest()"));
}

fn disk_is_capped(scene: Scene) {
    expect(
        scene,
        Limit::Disk(DISK),
        "for n in range(16): open(str(n), 'wb').write(bytes(1 << 20))\nrest()",
    );
}

fn disk_in_one_file_stops_at_the_cap(scene: Scene) {
    let scene = expect(
        scene,
        Limit::Disk(DISK),
        "open('big', 'wb').write(bytes(16 << 20))",
    );
    assert!(scene.at("work/big").metadata().unwrap().len() <= DISK + 1);
}

fn disk_in_deleted_files_counts(scene: Scene) {
    let script = "for _ in range(16): os.write(os.open('.', os.O_TMPFILE | os.O_WRONLY), bytes(1 << 20))\nrest()";
    expect(scene, Limit::Disk(DISK), script);
}

fn disk_in_unreadable_folders_counts(scene: Scene) {
    let script = "os.mkdir('dark', 0o300)\nfor n in range(16): open(f'dark/{n}', 'wb').write(bytes(1 << 20))";
    expect(scene, Limit::Disk(DISK), script);
}

fn disk_cannot_be_reserved(scene: Scene) {
    scene.succeeds(
        "fd = os.open('big', os.O_CREAT | os.O_WRONLY)\n\
         libc.fallocate(fd, 1, ctypes.c_long(0), ctypes.c_long(512 << 20))\n\
         assert os.fstat(fd).st_blocks == 0",
    );
}

const FILES: &str = "for n in range(100): open(str(n), 'w')\n";

fn files_are_capped(scene: Scene) {
    expect(scene, Limit::Files(50), FILES);
}

fn depth_is_capped(scene: Scene) {
    expect(scene, Limit::Depth(200), "os.makedirs('d/' * 400)");
}

fn a_check_answers_for_this_moment(mut scene: Scene) {
    scene.launch.limits.files = 50;
    let mut tree = scene.start("mark('ready'); rest()");
    scene.marked("ready");
    tree.wake();
    assert_eq!(finish(tree.check()), None);
    (0..100).for_each(|n| scene.write(&format!("work/{n}"), ""));
    assert_eq!(
        finish(tree.check()),
        Some(Ending::OverLimit(Limit::Files(50)))
    );
}

fn a_worker_may_tidy_up_after_its_child(scene: Scene) {
    let script = "
signal.signal(signal.SIGTERM, lambda *_: mark('tidy'))
if os.fork() == 0: kept = b'x' * (256 << 20)
rest()";
    let scene = expect(scene, Limit::Memory(MEMORY), script);
    assert!(scene.at("work/tidy").exists());
}
