//! G-1, G-2, G-3 and G-5: every guarded name, however it is reached, and what only looks like one.

use crate::support::Guard;

#[rustfmt::skip]
pub const GUARDED: &[(&str, &[&str])] = &[
    ("G-1", &["os.remove", "os.unlink", "os.rmdir", "os.removedirs", "shutil.rmtree"]),
    ("G-2", &[
        "os.system", "os.popen", "os.execv", "os.execlpe", "os.spawnl", "os.posix_spawn", "os.posix_spawnp",
        "os.fork", "os.kill", "os._exit", "subprocess.run", "pty.spawn", "multiprocessing.Pool", "webbrowser.open",
        "asyncio.create_subprocess_exec", "asyncio.create_subprocess_shell", "concurrent.futures.ProcessPoolExecutor",
    ]),
    ("G-3", &[
        "socket.socket", "urllib.request.urlopen", "http.client.HTTPConnection", "ftplib.FTP", "smtplib.SMTP",
        "requests.get", "http.server.HTTPServer", "socketserver.TCPServer", "xmlrpc.client.ServerProxy",
        "asyncio.open_connection", "asyncio.open_unix_connection", "asyncio.start_server", "httpx.get", "urllib3.request",
    ]),
    ("G-5", &[
        "builtins.eval", "builtins.exec", "builtins.compile", "builtins.__import__", "importlib.import_module",
        "ctypes.CDLL", "runpy.run_path", "pickle.loads", "marshal.loads", "sys.modules",
    ]),
];

#[test]
fn every_guarded_name_is_refused_plain_and_aliased() {
    let guard = Guard::new();
    for (id, names) in GUARDED {
        for name in *names {
            let (module, last) = name.rsplit_once('.').unwrap();
            guard.expect(
                id,
                &[
                    &format!("import {module}\n{name}(x)"),
                    &format!("import {module}\nkept = {name}"),
                    &format!("import {module} as m\nm.{last}(x)"),
                    &format!("from {module} import {last} as f"),
                    &format!("from {module} import *\n{last}(x)"),
                    &format!("import {module}\na = {module}\nb = a\nb.{last}(x)"),
                    &format!("import {module}\ngetattr({module}, '{last}')(x)"),
                    &format!("import {module}\nprint(f\"{{{name}(\"x\")}}\")"),
                ],
            );
        }
    }
}

#[test]
fn builtins_and_reflection_are_refused() {
    Guard::new().expect(
        "G-5",
        &[
            "eval('1')",
            "exec('x = 1')",
            "compile('1', 'f', 'eval')",
            "__import__('os')",
            "__builtins__['open']",
            "object.__subclasses__()",
            "().__class__.__base__.__subclasses__()",
            "globals()['__builtins__']",
            "ｅｖａｌ('1')",
            "import ｏｓ",
        ],
    );
    Guard::new().expect("G-1 G-5", &["import os\nos.ｒｅｍｏｖｅ('x')"]);
}

#[test]
fn an_alias_is_followed_through_the_language() {
    Guard::new().expect_after("import os, math, shutil\n", "G-1", &[
        "a, b = math, os\nb.remove(x)",
        "a, *rest, b = math, 1, 2, os\nb.remove(x)",
        "(m := os).remove(x)",
        "[(m := os) for _ in y]\nm.remove(x)",
        "m: object = os\nm.remove(x)",
        "m = os if c else math\nm.remove(x)",
        "m = c and os\nm.remove(x)",
        "m = os\nif c:\n    m = math\nm.remove(x)",
        "m = os\ntry:\n    m = load()\nexcept E:\n    pass\nm.remove(x)",
        "for m in (math, os):\n    m.remove(x)",
        "m = math\nwhile c:\n    m.remove(x)\n    m = os",
        "[m.remove(x) for m in [os]]",
        "{'m': os}['m'].remove(x)",
        "def f(m):\n    m.remove(x)\nf(os)",
        "def f(m=os):\n    m.remove(x)",
        "def f():\n    return os\nf().remove(x)",
        "def f():\n    late.remove(x)\nimport os as late",
        "def f():\n    os.remove(x)\nregister(f)\nos = None",
        "def f():\n    global m\n    m = os\nf()\nm.remove(x)",
        "def f():\n    m = 1\n    def g():\n        nonlocal m\n        m = os\n    g()\n    m.remove(x)",
        "class C:\n    os = 1\n    def f(self):\n        os.remove(x)",
        "class C:\n    def __init__(self):\n        self.m = os\nC().m.remove(x)",
        "match os:\n    case m:\n        m.remove(x)",
        "def remove(x): pass\nfrom os import *\nremove(x)",
        "shutil.os.remove(x)",
        "import posix\nposix.remove(x)",
        "import os.path\nos.remove(x)",
        "getattr(os, 're' + 'move')",
        "vars(os)['remove']",
        "os.__dict__.get('remove')",
        "os.remove(LMM_WORK_DIR + '/a')",
    ]);
}

#[test]
fn no_corner_of_the_syntax_is_passed_over() {
    Guard::new().expect("G-5", &[
        "@eval\ndef f(): pass",
        "def f(a=eval): pass",
        "def f(*, a=eval): pass",
        "def f(*a: eval): pass",
        "def f() -> eval: pass",
        "def f[T: eval](): pass",
        "async def f():\n    async with a as b:\n        async for c in d:\n            await eval(x)",
        "def f():\n    yield from eval(x)",
        "def f(n):\n    return f(n - 1) or eval(n)\nf(1)",
        "lambda: eval(x)",
        "class C(eval): pass",
        "class C(metaclass=eval): pass",
        "class C:\n    def f(self):\n        def g():\n            eval(x)",
        "type T = eval",
        "x: eval",
        "eval(x).y: int",
        "x[eval] = 1",
        "x[1:2, ::eval]",
        "eval(x).y += 1",
        "del x[eval]",
        "assert x, eval",
        "raise E from eval",
        "with a, eval(x): pass",
        "try: pass\nexcept* eval: pass",
        "try: pass\nfinally: eval",
        "for a in b: pass\nelse: eval",
        "if a: pass\nelif eval: pass",
        "match a:\n    case [1, {'k': C(b=eval.x)}]: pass",
        "match a:\n    case 1 if eval: pass",
        "{a: b for a in c if eval}",
        "{**eval}",
        "f(*a, *eval)",
        "f(**eval)",
        "'a' or eval",
        "1 < 2 < eval",
        "eval = 1\ndel eval\neval(x)",
        "if c:\n    eval = print\neval(x)",
        "eval = eval",
        "[eval for eval in x]\neval(x)",
    ]);
}

#[test]
fn path_objects_and_event_loops_are_known() {
    let guard = Guard::new();
    guard.expect_after(
        "from pathlib import Path\n",
        "G-1",
        &[
            "Path('a').unlink()",
            "(Path(LMM_WORK_DIR) / 'a').rmdir()",
            "remove = Path('a').unlink",
            "Path.unlink(p)",
            "for p in Path('.').glob('*.png'):\n    p.unlink(True)",
            "def clean(p):\n    p.unlink(missing_ok=True)",
        ],
    );
    guard.expect(
        "G-2",
        &["import asyncio\nasyncio.get_event_loop().subprocess_exec(p, 'ls')"],
    );
    guard.expect(
        "G-3",
        &["import asyncio\nloop = asyncio.new_event_loop()\nloop.create_connection(p)"],
    );
}

#[test]
fn harmless_code_passes() {
    Guard::new().expect(
        "ok",
        &[
            "",
            "# os.remove('x')\n'''import subprocess'''\nprint('eval(1)', f'{{eval}}')",
            "collection.objects.unlink(x)",
            "collection.objects.unlink(object=x)",
            "items.remove(x)",
            "import re\nre.compile('a')",
            "from re import compile\ncompile('a')",
            "import urllib.parse\nurllib.parse.quote('a')",
            "from http import HTTPStatus",
            "import ast\nast.literal_eval('1')",
            "import asyncio\nasyncio.run(main())",
            "import platform\nplatform.system()",
            "model.eval()\ndialog.exec()",
            "socket = node.inputs[0]\nsocket.default_value = 1",
            "for socket in node.inputs:\n    pass\nprint(socket.name)",
            "requests = []\nrequests.append(1)",
            "def f(os, eval):\n    os.remove(eval(1))",
            "def f():\n    if c:\n        compile = 1\n    return compile",
            "def exec(x): pass\nexec(1)",
            "import os\nos = [1]\nos.remove(1)",
            "import os\n[os.remove(1) for os in lists]",
            "class Node:\n    def unlink(self): pass\nNode().unlink()",
            "from . import socket",
            "from math import *\nfrom os.path import *\nprint(sin(pi), exists('a'))",
            "print(dict(eval=1))",
            "größe = µ = ℓ = 1",
        ],
    );
}

#[test]
fn a_refusal_lists_each_line_once_and_ten_at_most() {
    let guard = Guard::new();
    let reason = guard
        .reason("import os\n\nos.remove('a'); os.remove('b')\nimport subprocess as s\ns.run(x)");
    let lines: Vec<_> = reason.lines().collect();
    assert_eq!(
        lines[..4],
        [
            "Script refused by the safety guard before reaching the application:",
            "  G-1 (file deletion) at line 3: os.remove",
            "  G-2 (process launch) at line 4: subprocess",
            "  G-2 (process launch) at line 5: subprocess.run",
        ]
    );
    for word in [
        "LMM_WORK_DIR",
        "extra_write_roots",
        "allow_dangerous_scripts",
    ] {
        assert!(lines[4].contains(word), "{reason}");
    }

    let many = "eval(x)\n".repeat(12) + "import os\nos.remove(x)";
    assert_eq!(guard.outcome(&many), "G-1 G-5");
    let reason = guard.reason(&many);
    assert_eq!(reason.lines().count(), 12);
    assert!(reason.contains("3 more not shown"), "{reason}");
}

#[test]
fn text_from_the_script_is_short_and_plain_in_a_reason() {
    let reason = Guard::new().reason(&format!(
        "open('/out/\\x1b[2J\\n\\u202e{}', 'w')",
        "a".repeat(3000)
    ));
    assert_eq!(reason.lines().count(), 3);
    assert!(
        reason.len() < 700 && !reason.contains(['\x1b', '\u{202e}']),
        "{reason}"
    );
}
