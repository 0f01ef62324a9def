//! What a sandbox opens, and what still works inside it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use libremodular_sys::process_tree::Ending;
use libremodular_sys::sandbox::is_system_readable;

use crate::scene::{SECRET, Scene};

crate::tests![
    ordinary_work_runs,
    pipelines_never_fail_to_fork,
    roots_open_what_they_name,
    a_read_root_is_carved,
    a_planted_link_widens_no_root,
    the_system_list_holds_no_secrets,
    capabilities_are_gone,
    no_set_user_id_file_is_made,
    sockets_are_inert_or_absent,
    a_child_cannot_reach_its_parent,
    a_kernel_without_landlock_is_refused,
];

fn ordinary_work_runs(scene: Scene) {
    scene.succeeds(
        "
import asyncio, concurrent.futures, shutil, subprocess, tempfile
with tempfile.TemporaryDirectory() as folder:
    shutil.copy2('../shown/file', folder + '/a')
    shutil.copytree(folder, 'copy')
    shutil.move(folder + '/a', 'moved')
assert open('moved').read() == open('copy/a').read() == 'public'
with open('moved', 'r+') as file: file.truncate(2); os.posix_fallocate(file.fileno(), 0, 9999)
assert list(concurrent.futures.ThreadPoolExecutor(4).map(abs, [-1, -2])) == [1, 2]
asyncio.run(asyncio.sleep(0))
child = subprocess.Popen(['/bin/sleep', '120'], start_new_session=True)
os.setpriority(os.PRIO_PROCESS, child.pid, 19)
assert open(f'/proc/self/task/{os.getpid()}/children').read().split() == [str(child.pid)]
os.killpg(child.pid, signal.SIGTERM)
assert child.wait() == -signal.SIGTERM
assert libc.prctl(36, 1, 0, 0, 0) == 0, 'a subreaper'
rules = libc.syscall(444, struct.pack('Q', 1), ctypes.c_size_t(8), 0)
assert libc.syscall(446, rules, 0) == 0, 'a nested Landlock domain'
",
    );
}

fn pipelines_never_fail_to_fork(scene: Scene) {
    scene.succeeds(
        "os.execv('/bin/sh', ['sh', '-ec', 'for i in $(seq 200); do : | : | : | :; done'])",
    );
}

fn roots_open_what_they_name(mut scene: Scene) {
    scene.write("out/old", "");
    let roots = [
        scene.at("out"),
        scene.at("missing"),
        scene.at("private/file"),
    ];
    scene.sandbox().write.extend_from_slice(&roots[..2]);
    scene.sandbox().read.extend_from_slice(&roots[1..]);
    scene.succeeds("open('../out/old', 'w').write(open('../private/file').read()); os.rename('../out/old', '../out/new')");
    assert_eq!(fs::read_to_string(scene.at("out/new")).unwrap(), SECRET);
}

fn a_read_root_is_carved(mut scene: Scene) {
    scene.write("shown/deep/hub/token", SECRET);
    scene.write("shown/deep/hub/package/code", "code");
    scene.write("shown/deep/beside", "beside");
    symlink("deep/hub", scene.at("shown/shortcut")).unwrap();
    symlink("../private", scene.at("shown/away")).unwrap();
    scene.sandbox().hidden = vec![scene.at("shown/deep/hub"), scene.at("shown/later/log")];
    let package = scene.at("shown/deep/hub/package");
    scene.sandbox().read.push(package);
    let mut tree = scene.start(
        "
mark('ready')
while not os.path.exists('../shown/later/log'): time.sleep(0.01)
for name in 'file deep/beside deep/hub/package/code deep/hub/token shortcut/token away/file later/log'.split():
    refused(lambda: print(open('../shown/' + name).read()))
",
    );
    scene.marked("ready");
    scene.write("shown/later/log", SECRET);
    crate::scene::finish(tree.ended());
    assert_eq!(scene.output(), "began\npublic\nbeside\ncode\n");
}

fn a_planted_link_widens_no_root(mut scene: Scene) {
    let inner = scene.at("work/fonts");
    scene.sandbox().read.push(inner);
    scene.succeeds("os.symlink('../private', 'fonts')");
    scene.succeeds("assert refused(open, 'fonts/file')");
}

fn the_system_list_holds_no_secrets(scene: Scene) {
    for path in ["/usr/bin/python3", "/bin/sh", "/etc/passwd"] {
        assert!(is_system_readable(Path::new(path)), "{path}");
    }
    let closed = "/etc/shadow /etc/ssh/key /etc/ssl/private/key /usr/local/etc/key /usr/../root \
                  /home/user /dev/shm /dev/tty /dev/pts/0 /proc/1/cmdline /run /tmp";
    for path in closed.split(' ') {
        assert!(!is_system_readable(Path::new(path)), "{path}");
    }
    assert!(!is_system_readable(&scene.at("private")));
}

fn capabilities_are_gone(scene: Scene) {
    scene.write("shown/locked", SECRET);
    fs::set_permissions(scene.at("shown/locked"), Permissions::from_mode(0o000)).unwrap();
    scene.succeeds("assert refused(open, '../shown/locked')");
}

fn no_set_user_id_file_is_made(scene: Scene) {
    scene.succeeds(
        "refused(os.open, 'a', os.O_CREAT, 0o4755); refused(os.mknod, 'b', 0o104755)\n\
         open('c', 'w'); os.chmod('c', 0o4755)",
    );
    for entry in fs::read_dir(scene.at("work")).unwrap() {
        assert_eq!(entry.unwrap().metadata().unwrap().mode() & 0o6000, 0);
    }
}

fn sockets_are_inert_or_absent(mut scene: Scene) {
    scene.succeeds("assert refused(socket.socket, socket.AF_UNIX)");
    scene.sandbox().inert_sockets = true;
    scene.succeeds(
        "s = socket.socket(socket.AF_UNIX); s.bind('../private/pipe'); s.listen()\n\
         assert not s.getsockname()",
    );
    assert!(!scene.at("private/pipe").exists());
}

fn a_child_cannot_reach_its_parent(scene: Scene) {
    scene.succeeds(
        "
parent, supervisor, cell = os.getpid(), os.getppid(), ctypes.create_string_buffer(b'old')
refused(os.kill, supervisor, signal.SIGKILL)
if os.fork() == 0:
    for target in (parent, 0, -parent): refused(os.kill, target, signal.SIGKILL)
    cell.value = b'new'
    span = struct.pack('PN', ctypes.addressof(cell), 3)
    one = ctypes.c_size_t(1)
    libc.process_vm_writev(parent, span, one, span, one, ctypes.c_size_t(0))
    refused(lambda: os.pwrite(os.open(f'/proc/{parent}/mem', os.O_WRONLY), b'new', ctypes.addressof(cell)))
    os._exit(7)
assert os.wait()[1] >> 8 == 7 and cell.value == b'old'
",
    );
}

fn a_kernel_without_landlock_is_refused(mut scene: Scene) {
    scene.sandbox().max_version = Some(0);
    assert_not_started(&scene, "`confine = false`");
}

#[track_caller]
fn assert_not_started(scene: &Scene, reason: &str) {
    let ending = scene.run("");
    assert!(
        matches!(&ending, Ending::NotStarted(text) if text.contains(reason)),
        "it {ending}"
    );
    assert_eq!(scene.output(), "");
}
