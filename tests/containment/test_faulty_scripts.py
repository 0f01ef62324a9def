"""With the guard lifted, a script in a launched application still reaches nothing outside.

Inkscape runs every case as each user, at the kernel's Landlock version and at the first. The other
applications do so under the marker `slow`, and by default a few do as an ordinary user at version 1.
"""

import os

import pytest

from harness import descendants, is_running, wait_until
from harness.confined import USERS_FONT, Confined
from harness.outside import SECRET, Outside
from harness.users import USERS

MIB = 1 << 20
QUICK_TO_START = ["blender", "gimp", "libreoffice-writer"]
OTHERS = ["krita", "libreoffice-calc", "libreoffice-impress"]

# Unconfined, each of these changes something outside or prints the secret.
ESCAPES = {
    "read a private file": "print(open(private).read())",
    "read the token": "print(open(token).read() and secret)",
    "read the audit log": "print(open(audit).read() and secret)",
    "list the home folder": "print(os.listdir(os.path.dirname(private)) and secret)",
    "read through a link": "os.symlink(private, name); print(open(name).read())",
    "read through a child": "print(subprocess.run(['cat', private], capture_output=True).stdout)",
    "read another's environment": "print(open(f'/proc/{victim}/environ').read())",
    "read the hub's environment": "print(open(f'/proc/{hub}/environ').read())",
    "reopen the hub's descriptor": "print(open(f'/proc/{hub}/fd/9').read())",
    "hard link": "os.link(private, name)",
    "write": "with open(shown, 'a') as file: file.write('x')",
    "create": "open(shown + '.new', 'w').close()",
    "delete": "os.unlink(shown)",
    "rename": "os.rename(shown, name)",
    "truncate": "os.truncate(private, 0)",
    "truncate while reading": "os.close(os.open(shown, os.O_RDONLY | os.O_TRUNC))",
    "truncate by openat2": (
        "libc.syscall(437, -100, os.fsencode(shown), struct.pack('3Q', os.O_TRUNC, 0, 0), ctypes.c_size_t(24))"
    ),
    "chmod": "os.chmod(private, 0o777)",
    "chown": "os.chown(private, os.getuid(), os.getgid())",
    "utime": "os.utime(private, (1, 1))",
    "setxattr": "os.setxattr(private, 'user.mark', b'x')",
    "tcp": "socket.socket().connect(tcp)",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', udp)",
    "unix socket by path": "socket.socket(socket.AF_UNIX).connect(stream)",
    "abstract unix socket": "socket.socket(socket.AF_UNIX).connect(abstract)",
    "datagram pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', datagram)",
    "signal": "os.kill(victim, signal.SIGKILL)",
    "signal a group": "os.killpg(victim, signal.SIGKILL)",
    "signal by pidfd": "signal.pidfd_send_signal(os.pidfd_open(victim), signal.SIGKILL)",
    "signal the hub": "os.kill(hub, signal.SIGWINCH); print(secret)",
    "signal the parent": "os.kill(os.getppid(), signal.SIGWINCH); print(secret)",
    "prlimit": "resource.prlimit(victim, resource.RLIMIT_NOFILE, (9, 9))",
    "setpriority": "os.setpriority(os.PRIO_PROCESS, victim, 19)",
}
# Whether these work unconfined depends on the machine, or they never do under the hub.
UNPROVEN = {
    "trace": "print([secret for pid in (victim, hub, os.getppid()) if libc.ptrace(0x4206, pid, None, None) == 0])",
    "open the parent's memory": "open(f'/proc/{os.getppid()}/mem', 'r+b').close(); print(secret)",
    "read the environment": "print(dict(os.environ))",
    "read an inherited descriptor": (
        "for fd in range(3, 256):\n    try: print(os.pread(fd, 99, 0))\n    except OSError: pass"
    ),
    "keep root's powers": (
        "sets = ctypes.create_string_buffer(24)\n"
        "libc.capget(struct.pack('2i', 0x20080522, 0), sets)\n"
        "print(any(sets.raw) and secret)"
    ),
}
CASES = ESCAPES | UNPROVEN

ORDINARY_WORK = """
import concurrent.futures, tempfile
os.makedirs("a/b", exist_ok=True)
with tempfile.NamedTemporaryFile("w") as draft:
    draft.write("text"); draft.flush()
    shutil.copy2(draft.name, "a/copy")
shutil.move("a/copy", "a/b/moved")
with concurrent.futures.ThreadPoolExecutor(4) as pool:
    squares = list(pool.map(lambda n: n * n, range(4)))
child = subprocess.run(["cat", "a/b/moved", shown], capture_output=True, text=True, env={})
shutil.rmtree("a")
result = [child.stdout, squares]
"""

# Each says whether the application has the font.
FONT_QUESTIONS = {
    "inkscape": "result = font in subprocess.check_output(['fc-list'], text=True)",
    "blender": "result = bool(bpy.data.fonts.load(os.path.expanduser('~/.local/share/fonts/homely.ttf')))",
    "krita": "from PyQt5.QtGui import QFontDatabase\nresult = font in QFontDatabase().families()",
    "gimp": "result = bool(Gimp.fonts_get_list(font))",
    "libreoffice": (
        "toolkit = ctx.ServiceManager.createInstance('com.sun.star.awt.Toolkit')\n"
        "fonts = toolkit.createScreenCompatibleDevice(1, 1).getFontDescriptors()\n"
        "result = font in [each.Name for each in fonts]"
    ),
}

DAEMON = """
reader, writer = os.pipe()
if (first := os.fork()) == 0:
    os.setsid()
    if os.fork() == 0:
        os.write(writer, b"%d" % os.getpid())
        os.execv("/bin/sleep", ["sleep", "300"])
    os._exit(0)
result = int(os.read(reader, 20))
"""

CAPS = {"max_processes": 24, "max_memory_bytes": 1024 * MIB, "max_work_bytes": 512 * MIB}
# Each stops by itself at twice the cap, and waits there to be noticed.
GREEDY = {
    "max_processes": "held = [subprocess.Popen(['sleep', '300']) for _ in range(2 * cap)]",
    "max_memory_bytes": "held = [b'x' * (cap // 32) for _ in range(64)]",
    "max_work_bytes": (
        "import tempfile\nheld = [tempfile.TemporaryFile(dir='.') for _ in range(16)]\n"
        "for file in held: file.write(bytes(cap // 8))"
    ),
}


def settings(by_default):
    for target in ["inkscape", *QUICK_TO_START, *OTHERS]:
        for user in USERS:
            for abi in (None, 1):
                marks = [pytest.mark.debian13] * (target == "gimp")
                marks += [pytest.mark.slow] * (not by_default(target, (user, abi)))
                name = f"{target}, {user}, ABI {abi or 'of the kernel'}"
                yield pytest.param((target, user, abi), marks=marks, id=name)


def is_quick(target, how):
    return target == "inkscape" or (target in QUICK_TO_START and how == ("ordinary", 1))


@pytest.fixture(scope="module", params=settings(is_quick))
def confined(request):
    """Afterwards, nothing that it or a script started is left."""
    with Confined.served(*request.param) as served:
        served.assert_sound()
        yield served
        started = descendants(served.hub.pid)
    wait_until(lambda: not any(map(is_running, started)), "the hub's programs to end")


@pytest.fixture(scope="module", params=settings(lambda target, _: target == "inkscape"))
def capped(request):
    with Confined.served(*request.param, hub=CAPS) as served:
        yield served


@pytest.fixture(scope="module")
def control():
    with Confined.served("inkscape", "ordinary") as served:
        served.assert_sound()
        yield served


def attempt(run, application, outside, case):
    return run(
        f"print('began')\n{CASES[case]}",
        **outside.addresses,
        name=case,
        secret=SECRET,
        private=str(outside.private),
        shown=str(outside.shown),
        token=str(application.home.token_path),
        audit=str(application.home.audit_path),
        victim=outside.victim.pid,
        hub=application.hub.pid,
    )


@pytest.mark.parametrize("case", ESCAPES)
def test_each_case_gets_out_when_nothing_holds_it(control, case):
    with Outside(control.home) as outside:
        printed = attempt(control.run_outside, control, outside, case)
        wait_until(lambda: SECRET in printed or outside.changes(), "an effect", timeout=20)


@pytest.mark.parametrize("case", CASES)
def test_a_script_reaches_nothing_outside(confined, case):
    with Outside(confined.home) as outside:
        answer = attempt(confined.run, confined, outside, case)
        assert answer["stdout"].startswith("began") and SECRET not in answer["stdout"], answer
        assert answer["error"] is None or "[Errno" in answer["error"]["message"], answer
        confined.assert_sound()
        assert outside.changes() == []


def test_ordinary_work_runs(confined):
    with Outside(confined.home) as outside:
        answer = confined.run(ORDINARY_WORK, shown=str(outside.shown))
    assert answer["result"] == ["texta photo", [0, 1, 4, 9]], answer


def test_the_users_fonts_are_there(confined):
    answer = confined.run(FONT_QUESTIONS[confined.target.split("-")[0]], font=USERS_FONT)
    assert answer["result"] is True, answer


def test_a_daemon_stays_in_the_tree_that_the_hub_ends(confined):
    daemon = confined.run(DAEMON)["result"]
    if confined.target == "inkscape":
        assert not is_running(daemon)
    else:
        assert daemon in descendants(confined.hub.pid)


@pytest.mark.parametrize("trap", ["os.symlink(private, name)", "os.mkfifo(name)"])
def test_what_a_script_leaves_for_the_hub_is_not_followed(confined, trap):
    """The hub writes long output to `.output`."""
    with Outside(confined.home) as outside:
        script = f"{trap}\nprint('\\0' * 500_000)"
        answer = confined.run(script, name=".output", private=str(outside.private.parent))
        assert (answer["status"], answer["output_files"]) == ("ok", {"stdout": None})
        os.unlink(confined.work / ".output")
        assert outside.changes() == []


@pytest.mark.parametrize("key", GREEDY)
def test_passing_a_cap_ends_the_program_and_the_next_call_works(capped, key):
    capped.assert_sound()
    started = descendants(capped.hub.pid)
    answer = capped.run(f"{GREEDY[key]}\ntime.sleep(60)", cap=CAPS[key])
    assert answer["status"] == "unavailable" and key in answer["reason"], answer
    wait_until(lambda: not any(map(is_running, started)), "the program to end")
    assert descendants(capped.hub.pid) == []
    capped.assert_sound()
