//! What the guard knows of Python and its common libraries.

#[rustfmt::skip]
pub const DELETES: &[&str] = &[
    "os.remove", "os.unlink", "os.rmdir", "os.removedirs", "shutil.rmtree",
    "pathlib.Path.unlink", "pathlib.Path.rmdir",
];

#[rustfmt::skip]
pub const LAUNCHES: &[&str] = &[
    "os.system", "os.popen", "os.exec*", "os.spawn*", "os.posix_spawn*", "os.fork*", "os.kill*",
    "os._exit", "os.abort", "subprocess", "_posixsubprocess", "pty", "multiprocessing", "webbrowser",
    "os.startfile", "_winapi",
    "concurrent.futures.ProcessPoolExecutor", "concurrent.futures.process",
    "asyncio.create_subprocess_*", "asyncio.subprocess", "asyncio.loop.subprocess_*",
];

#[rustfmt::skip]
pub const NETWORK: &[&str] = &[
    "socket", "_socket", "socketserver", "urllib.request", "http.client", "http.server", "xmlrpc",
    "ftplib", "smtplib", "imaplib", "poplib", "telnetlib", "requests", "httpx", "urllib3", "aiohttp",
    "asyncio.open_*connection", "asyncio.start_*server", "asyncio.streams",
    "asyncio.loop.create_*connection", "asyncio.loop.create_*server",
    "asyncio.loop.create_datagram_endpoint",
];

#[rustfmt::skip]
pub const BYPASSES: &[&str] = &[
    "eval", "exec", "compile", "__import__", "__builtins__", "importlib", "ctypes", "_ctypes",
    "runpy", "pickle", "_pickle", "marshal", "sys.modules",
    ".__subclasses__", ".__builtins__", ".__import__",
];

/// Names that mean something without an import. The modules are here so that a script which forgot
/// its import hears of the guard at once, not on its second try.
#[rustfmt::skip]
pub const PREDEFINED: &[&str] = &[
    "eval", "exec", "compile", "__import__", "__builtins__", "open", "getattr", "setattr", "globals",
    "vars", "str", "int", "len", "range", "enumerate", "list", "tuple", "sorted", "reversed",
    "os", "shutil", "subprocess", "sys",
];

/// Modules that other modules import and thereby expose, as in `shutil.os`.
pub const REEXPORTED: &[&str] = &["os", "sys", "shutil", "subprocess", "builtins"];

/// Other names of the same thing.
pub const SYNONYMS: &[(&str, &str)] = &[
    ("posix", "os"),
    ("posixpath", "os.path"),
    ("nt", "os"),
    ("ntpath", "os.path"),
    ("io.open", "open"),
    ("pathlib.PosixPath", "pathlib.Path"),
    ("pathlib.PurePath", "pathlib.Path"),
    ("pathlib.PurePosixPath", "pathlib.Path"),
    ("pathlib.WindowsPath", "pathlib.Path"),
    ("pathlib.PureWindowsPath", "pathlib.Path"),
    ("lxml.etree", "xml.etree.ElementTree"),
];

/// Functions whose result has guarded methods, and the name that the rules give that result.
pub const RESULTS: &[(&str, &str)] = &[
    ("asyncio.get_event_loop", "asyncio.loop"),
    ("asyncio.get_running_loop", "asyncio.loop"),
    ("asyncio.new_event_loop", "asyncio.loop"),
    ("xml.etree.ElementTree.parse", "ElementTree"),
    ("xml.etree.ElementTree.ElementTree", "ElementTree"),
    ("globals", "globals.__dict__"),
    // Named so that its harmless `unlink()` is not taken for that of a path.
    ("xml.dom.minidom.parse", "minidom.Document"),
    ("xml.dom.minidom.parseString", "minidom.Document"),
    ("xml.dom.minidom.Document", "minidom.Document"),
];

/// What a star import must bring for paths to be evaluated.
#[rustfmt::skip]
pub const PATH_SOURCES: &[&str] = &[
    "os.environ", "os.getenv", "os.getcwd", "os.chdir", "os.O_*", "os.path.join", "os.path.dirname",
    "os.path.abspath", "os.path.expanduser", "pathlib.Path",
];

/// One path argument of a function that writes.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub function: &'a str,
    pub position: Option<usize>,
    pub keyword: Option<&'a str>,
    pub condition: Condition,
}

impl Writer<'_> {
    /// Whether the path is assigned to it, and no argument.
    pub fn is_attribute(self) -> bool {
        self.position.is_none() && self.keyword.is_none()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    Always,
    /// The second argument is a mode such as `"w"`.
    Mode,
    /// The second argument holds flags such as `os.O_WRONLY`.
    Flags,
    /// An open file is as likely as a path, so an unknown value earns no warning.
    PathOrFile,
    /// From a manifest. Applications give a leading `//` a meaning of their own.
    Application,
}

const fn writer(
    function: &'static str,
    position: usize,
    keyword: &'static str,
    condition: Condition,
) -> Writer<'static> {
    Writer {
        function,
        position: Some(position),
        keyword: Some(keyword),
        condition,
    }
}

use Condition::{Always, Flags, Mode, PathOrFile};

/// A method of `pathlib.Path` counts its object as argument 0.
pub const WRITERS: &[Writer<'static>] = &[
    writer("open", 0, "file", Mode),
    writer("io.FileIO", 0, "file", Mode),
    writer("codecs.open", 0, "filename", Mode),
    writer("gzip.open", 0, "filename", Mode),
    writer("gzip.GzipFile", 0, "filename", Mode),
    writer("bz2.open", 0, "filename", Mode),
    writer("lzma.open", 0, "filename", Mode),
    writer("tarfile.open", 0, "name", Mode),
    writer("zipfile.ZipFile", 0, "file", Mode),
    writer("wave.open", 0, "f", Mode),
    writer("os.open", 0, "path", Flags),
    // A file that is moved is written at both ends.
    writer("os.rename", 0, "src", Always),
    writer("os.rename", 1, "dst", Always),
    writer("os.renames", 0, "old", Always),
    writer("os.renames", 1, "new", Always),
    writer("os.replace", 0, "src", Always),
    writer("os.replace", 1, "dst", Always),
    writer("shutil.move", 0, "src", Always),
    writer("shutil.move", 1, "dst", Always),
    writer("os.link", 1, "dst", Always),
    writer("os.symlink", 1, "dst", Always),
    writer("os.mkdir", 0, "path", Always),
    writer("os.makedirs", 0, "name", Always),
    writer("os.truncate", 0, "path", Always),
    writer("os.chmod", 0, "path", Always),
    writer("os.chown", 0, "path", Always),
    writer("shutil.copy", 1, "dst", Always),
    writer("shutil.copy2", 1, "dst", Always),
    writer("shutil.copyfile", 1, "dst", Always),
    writer("shutil.copymode", 1, "dst", Always),
    writer("shutil.copystat", 1, "dst", Always),
    writer("shutil.copytree", 1, "dst", Always),
    writer("shutil.make_archive", 0, "base_name", Always),
    writer("shutil.unpack_archive", 1, "extract_dir", Always),
    writer("pathlib.Path.open", 0, "self", Mode),
    writer("pathlib.Path.write_text", 0, "self", Always),
    writer("pathlib.Path.write_bytes", 0, "self", Always),
    writer("pathlib.Path.touch", 0, "self", Always),
    writer("pathlib.Path.mkdir", 0, "self", Always),
    writer("pathlib.Path.chmod", 0, "self", Always),
    writer("pathlib.Path.*link_to", 0, "self", Always),
    writer("pathlib.Path.rename", 0, "self", Always),
    writer("pathlib.Path.rename", 1, "target", Always),
    writer("pathlib.Path.replace", 0, "self", Always),
    writer("pathlib.Path.replace", 1, "target", Always),
    writer("ElementTree.write", 0, "file_or_filename", PathOrFile),
];
