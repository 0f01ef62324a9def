//! The system's files that every confined program may read.
//!
//! `/etc`, `/dev`, `/proc`, `/sys` and `/var` are listed piece by piece: they also hold
//! passwords, keys, terminals and other programs' command lines, and root owns them.

use std::fs;
use std::path::{Path, PathBuf};

use crate::roots::{Route, carve};

/// Pairs of a folder and names in it. A final `*` stands for any ending.
const READABLE: &[(&str, &str)] = &[
    ("/", "usr bin sbin lib lib32 lib64 nix/store gnu/store"),
    (
        "/etc",
        "ld.so.cache ld.so.conf ld.so.conf.d ld.so.preload ld-musl-* alternatives",
    ),
    (
        "/etc",
        "passwd group nsswitch.conf hosts host.conf os-release debian_version",
    ),
    (
        "/etc",
        "localtime timezone locale.alias locale.conf papersize paperspecs mime.types magic",
    ),
    (
        "/etc",
        "fonts xdg gtk-* glvnd drirc vulkan OpenCL python* ssl/openssl.cnf crypto-policies",
    ),
    ("/var", "cache/fontconfig lib/ghostscript"),
    ("/dev", "zero full random urandom"),
    (
        "/proc",
        "cpuinfo meminfo stat loadavg uptime version filesystems sys/vm/overcommit_memory",
    ),
    (
        "/sys",
        "devices/system/cpu devices/system/node kernel/mm/transparent_hugepage",
    ),
];

/// Where software that was installed under `/usr` keeps its keys and its data.
const HIDDEN: [&str; 3] = ["/usr/etc", "/usr/local/etc", "/usr/local/var"];

/// Whether a confined program can read `path` without being granted anything.
pub fn is_system_readable(path: &Path) -> bool {
    let path = Route::to(path).end;
    readable(&[]).iter().any(|piece| path.starts_with(piece))
}

/// The list as it is on this machine, with links resolved and `protected` cut out.
pub fn readable(protected: &[PathBuf]) -> Vec<PathBuf> {
    let mut hidden = HIDDEN.map(PathBuf::from).to_vec();
    hidden.extend_from_slice(protected);
    READABLE
        .iter()
        .flat_map(|(folder, names)| names.split(' ').flat_map(|name| expand(folder, name)))
        .filter_map(|path| path.canonicalize().ok())
        .flat_map(|path| carve(&path, &hidden))
        .collect()
}

fn expand(folder: &str, name: &str) -> Vec<PathBuf> {
    let Some(start) = name.strip_suffix('*') else {
        return vec![Path::new(folder).join(name)];
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(start))
        .map(|entry| entry.path())
        .collect()
}
