//! G-4: which calls write, and where their paths lead.

use crate::support::Guard;
use libremodular_guard::Verdict;
use std::os::unix::fs::symlink;

const IMPORTS: &str =
    "import functools, gzip, io, os, shutil, tarfile, zipfile\nfrom pathlib import Path\n";

/// Each writes to the path in `P`.
const WRITES: &[&str] = &[
    "open(P, 'w')",
    "open(P, 'ab')",
    "open(P, 'r+')",
    "open(mode='x', file=P)",
    "open(*(P, 'w'))",
    "mode = 'w' + 'b'\nwrite = open\nwrite(P, mode)",
    "io.open(P, 'w')",
    "gzip.open(P, 'wt')",
    "tarfile.open(P, 'w:gz')",
    "zipfile.ZipFile(P, mode='w')",
    "os.open(P, os.O_CLOEXEC | os.O_WRONLY)",
    "os.open(P, 1)",
    "os.open(P, 0o100 | 0o2)",
    "os.open(P, flags=os.O_CLOEXEC | 577)",
    "functools.partial(open, P, 'w')",
    "shutil.copy('/in/a', P)",
    "shutil.copy2('/in/a', dst=P)",
    "shutil.copyfile('/in/a', P)",
    "shutil.copytree('/in/a', P)",
    "from shutil import *\ncopy('/in/a', P)",
    "from shutil import move as m\nm('a', P)",
    "shutil.move(P, 'a')",
    "os.rename('a', P)",
    "os.replace(P, 'a')",
    "os.mkdir(P)",
    "os.makedirs(P, exist_ok=True)",
    "os.truncate(P, 0)",
    "os.chmod(P, 0o600)",
    "os.symlink('a', P)",
    "Path(P).write_text('')",
    "Path(P).write_bytes(b'')",
    "Path.write_text(Path(P), '')",
    "write = Path(P).write_text\nwrite('')",
    "Path(P).open('w')",
    "Path(P).touch()",
    "Path(P).mkdir()",
    "Path(P).chmod(0)",
    "Path('a').rename(P)",
    "Path(P).replace('a')",
    "from lxml import etree\netree.parse('/in/a').write(P)",
    "import xml.etree.ElementTree as ET\nET.ElementTree(root).write(P)",
    "def save(path):\n    open(path, 'w')\nsave(P)",
    "def save(data, *, to):\n    open(to, 'w')\ndef export(name):\n    save(1, to=name)\nexport(P)",
    "(lambda path: open(path, 'w'))(P)",
    "class Log:\n    def __init__(self, path):\n        self.path = path\n    def flush(self):\n        open(self.path, 'a')\nLog(P).flush()",
    "class Io:\n    @staticmethod\n    def save(path):\n        open(path, 'w')\nIo().save(P)",
];

/// Each names a file under the folder in `D`.
const PATHS: &[&str] = &[
    "D + '/a.png'",
    "f'{D}/a.png'",
    "f'{D!s}' '/a' f'{1}.png'",
    "rf'''{D}/a\\{2}'''",
    "'%s/frame_%03d.png' % (D, n)",
    "'{}/{name}.png'.format(D, name='a')",
    "'/'.join([D, 'a'])",
    "D + os.sep + 'a'",
    "os.path.join('/in', D, 'new', '..', 'a')",
    "os.path.abspath(os.path.join(os.path.dirname(D + '/b'), 'a'))",
    "os.path.splitext(D + '/a.svg')[0] + '.png'",
    "os.path.join(D, 'copy_' + os.path.basename(source))",
    "(D + '/a.svg').replace('.svg', '.png')",
    "Path(D) / 'a' / 'b'",
    "D / Path('a')",
    "str(Path(D, 'a.svg').with_suffix('.png'))",
    "Path(D).joinpath('a', 'b').parent.with_name('c').resolve()",
    "Path(D, 'a').as_uri()",
    "'file://' + D + '/a%20b'",
    "{'in': '/in/a', 'out': D + '/a'}['out']",
    "['/in/a', D + '/a'][-1]",
    "None or D + '/a' or '/in/a'",
    "[f'{D}/frame_{i:04d}.png' for i in range(9)][k]",
];

#[test]
fn every_way_to_write_is_judged_by_its_path() {
    let guard = Guard::new();
    guard.expect_after(&format!("{IMPORTS}P = '/outside/a'\n"), "G-4", WRITES);
    guard.expect_after(&format!("{IMPORTS}P = LMM_WORK_DIR + '/a'\n"), "ok", WRITES);
    let warned: Vec<_> = WRITES
        .iter()
        .copied()
        .filter(|write| !write.contains("etree"))
        .collect();
    guard.expect_after(&format!("{IMPORTS}P = choose()\n"), "warning", &warned);
}

#[test]
fn every_way_to_build_a_path_is_evaluated() {
    let guard = Guard::new();
    let scripts: Vec<_> = PATHS
        .iter()
        .map(|path| format!("open({path}, 'w')"))
        .collect();
    let scripts: Vec<_> = scripts.iter().map(String::as_str).collect();
    for (folder, outcome) in [
        ("LMM_WORK_DIR", "ok"),
        ("os.environ['LMM_WORK_DIR']", "ok"),
        ("os.getenv('LMM_WORK_DIR', '/outside')", "ok"),
        ("os.path.dirname(os.environ.get('LMM_DOCUMENT'))", "ok"),
        ("os.getcwd()", "ok"),
        ("os.path.expanduser('~/my exports')", "ok"),
        ("'/outside'", "G-4"),
        ("LMM_WORK_DIR + '/..'", "G-4"),
        ("LMM_WORK_DIR + '-old'", "G-4"),
        ("str(Path.home() / 'Desktop')", "G-4"),
        ("os.environ['HOME']", "G-4"),
    ] {
        guard.expect_after(&format!("{IMPORTS}D = {folder}\n"), outcome, &scripts);
    }
}

#[test]
fn reads_and_sinks_pass() {
    Guard::new().expect_after(
        IMPORTS,
        "ok",
        &[
            "open('/in/a')",
            "open('/in/a', 'rb')",
            "open(choose(), encoding='utf-8')",
            "Path('/in/a').read_text()",
            "Path('/in/a').open()",
            "tarfile.open('/in/a', 'r:xz')",
            "os.open('/in/a', os.O_RDONLY | os.O_CLOEXEC)",
            "os.open('/in/a', 0o2000000 | 0o4000)",
            "shutil.copyfileobj(a, b)",
            "'/in/a'.replace('a', 'b')",
            "open(os.devnull, 'w')",
            "open(1, 'w')",
            "os.makedirs(LMM_WORK_DIR, exist_ok=True)",
        ],
    );
}

#[test]
fn a_variable_holds_what_it_holds_at_that_line() {
    let guard = Guard::new();
    guard.expect_after(IMPORTS, "ok", &[
        "p = '/in/a'\nopen(p)\np = 'a'\nopen(p, 'w')\np = '/in/b'",
        "for i in x:\n    p = '/in/a'\n    open(p)\n    p = 'a'\n    open(p, 'w')",
        "p = '/in/a'\nif c:\n    p = 'a'\nelif d:\n    p = 'b'\nelse:\n    p = 'c'\nopen(p, 'w')",
        "def use(path, mode):\n    open(path, mode)\nuse('/in/a', 'r')\nuse('a', 'w')",
        "for source, target in [('/in/a', 'a'), ('/in/b', 'b')]:\n    shutil.copy(source, target)",
        "def save(path=None):\n    open(path or 'a', 'w')\nsave()",
    ]);
    guard.expect_after(
        IMPORTS,
        "G-4",
        &[
            "p = '/outside/a'\nif c:\n    p = 'a'\nopen(p, 'w')",
            "p = LMM_WORK_DIR\np += '/../a'\nopen(p, 'w')",
            "for p in ['a', '/outside/a']:\n    open(p, 'w')",
            "LMM_WORK_DIR = '/outside'\nopen(LMM_WORK_DIR + '/a', 'w')",
            "os.chdir('/outside')\nopen('a', 'w')",
            "def save(path='/outside/a'):\n    open(path, 'w')",
            "open(f'/outside/{name}', 'w')",
            "open('../a', 'w')",
            "open('~/a', 'w')",
            "open(f'file://{LMM_WORK_DIR}/%2e%2e/a', 'w')",
        ],
    );
}

#[test]
fn what_cannot_be_evaluated_is_a_warning() {
    let mut guard = Guard::new();
    guard.expect_after(
        IMPORTS,
        "warning",
        &[
            "open(os.path.join(LMM_WORK_DIR, name), 'w')",
            "open(f'{LMM_WORK_DIR}/{len(x)}/../../a', 'w')",
            "open(Path.home() / name, 'w')",
            "open('/outside/a', mode)",
            "open(os.environ['OUT'], 'w')",
            "os.environ['LMM_WORK_DIR'] = x\nopen(os.environ['LMM_WORK_DIR'] + '/a', 'w')",
            "os.chdir('/outside')\nos.chdir(x)\nopen('a', 'w')",
            "paths = ['a']\npaths.append(x)\nopen(paths[1], 'w')",
            "paths = {'out': '/in/a'}\npaths['out'] = x\nopen(paths['out'], 'w')",
            "def save(path):\n    open(path, 'w')",
            "target.write_text('')",
        ],
    );
    guard.policy.current_dir = None;
    let Verdict::Approved { warnings, .. } = guard.check("\nopen('a', 'w')") else {
        panic!()
    };
    assert_eq!(warnings.len(), 1);
    assert!(
        warnings[0].starts_with("libremodular-mcp guard warning: line 2: "),
        "{warnings:?}"
    );

    let Verdict::Approved { warnings, .. } = guard.check(&"open(x, 'w')\n".repeat(50)) else {
        panic!()
    };
    assert_eq!(warnings.len(), 11);
}

#[test]
fn symbolic_links_are_resolved() {
    let mut guard = Guard::new();
    let (home, work) = (guard.home.path().to_owned(), guard.policy.work_dir.clone());
    symlink("..", work.join("up")).unwrap();
    symlink(home.join("missing"), work.join("dangling")).unwrap();
    symlink("loop", work.join("loop")).unwrap();
    symlink(&work, home.join("shortcut")).unwrap();
    guard.expect(
        "G-4",
        &[
            "open('up/a', 'w')",
            "open('dangling', 'w')",
            "open('new/../up/a', 'w')",
            "open('up/../work/a', 'w')",
        ],
    );
    guard.expect(
        "ok",
        &["open('<HOME>/shortcut/a', 'w')", "open('up/work/a', 'w')"],
    );
    guard.expect("warning", &["open('loop/a', 'w')"]);
    let resolved = home.canonicalize().unwrap().join("a");
    assert!(
        guard
            .reason("open('up/a', 'w')")
            .contains(&format!("at line 1: open to {}\n", resolved.display()))
    );

    guard.policy.work_dir = home.join("shortcut");
    guard.expect(
        "ok",
        &[
            "open('<HOME>/work/a', 'w')",
            "open(LMM_WORK_DIR + '/a', 'w')",
        ],
    );
    guard.expect("warning", &["open(LMM_WORK_DIR + tail, 'w')"]);
}
