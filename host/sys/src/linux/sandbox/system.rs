//! The system's files that every confined program may read.
//!
//! `/etc`, `/dev`, `/proc`, `/sys` and `/var` are listed piece by piece: they also hold
//! passwords, keys, terminals and other programs' command lines, and root owns them.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::folders::Route;

/// Pairs of a folder and names in it. A final `*` stands for any ending.
#[rustfmt::skip]
const READABLE: &[(&str, &str)] = &[
    ("/", "usr bin sbin lib lib32 lib64 nix/store gnu/store"),
    ("/etc", "ld.so.cache ld.so.conf ld.so.conf.d ld.so.preload ld-musl-* os-release"),
    ("/etc", "passwd group nsswitch.conf hosts host.conf debian_version mime.types magic"),
    ("/etc", "localtime timezone locale.alias locale.conf papersize paperspecs python*"),
    ("/etc", "fonts xdg gtk-* glvnd drirc vulkan OpenCL ImageMagick-* ghostscript"),
    ("/etc", "ssl/openssl.cnf gnutls/config crypto-policies pki/tls/openssl.cnf pki/tls/openssl.d"),
    ("/etc", "flexiblasrc flexiblasrc.d"),
    ("/var", "cache/fontconfig lib/ghostscript"),
    ("/dev", "zero full random urandom"),
    ("/proc", "cpuinfo meminfo stat loadavg uptime version filesystems sys/vm/overcommit_memory"),
    // With the first two, `bwrap` gets to say that it cannot work, and image loaders go without it.
    ("/proc/sys", "kernel/overflowuid kernel/overflowgid crypto/fips_enabled"),
    ("/sys", "devices/system/cpu devices/system/node kernel/mm/transparent_hugepage"),
];

/// Where software that was installed under `/usr` keeps its keys and its data.
const HIDDEN: [&str; 2] = ["/usr/local/etc", "/usr/local/var"];

/// Names, but no contents. Programs list their prefix, and their own threads and descriptors.
pub const LISTABLE: [&str; 2] = ["/usr", "/proc"];

/// Where a distribution moves the parts of a package that can change.
const SETTINGS: [&str; 3] = ["/etc", "/var/lib", "/var/spool"];

/// Whether a confined program can read `path` without being granted anything.
pub fn is_system_readable(path: &Path) -> bool {
    static PIECES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| readable(&[]));
    let path = Route::to(path).end;
    PIECES.iter().any(|piece| path.starts_with(piece))
}

/// The list as it is on this machine, with links resolved and `protected` cut out.
pub fn readable(protected: &[PathBuf]) -> Vec<PathBuf> {
    let mut hidden = HIDDEN.map(PathBuf::from).to_vec();
    hidden.extend_from_slice(protected);
    READABLE
        .iter()
        .flat_map(|(folder, names)| names.split(' ').flat_map(|name| expand(folder, name)))
        .filter_map(|path| path.canonicalize().ok())
        .flat_map(|path| cut(&path, &hidden))
        .collect()
}

/// The public settings of an installed program: `/etc/NAME` and the like, for
/// `/usr/lib/NAME/...`, `/usr/bin/NAME` or `/usr/bin/NAME-...`.
pub fn settings_of(program: &Path, protected: &[PathBuf]) -> Vec<PathBuf> {
    let program = Route::to(program).end;
    let parts: Vec<_> = program.to_str().unwrap_or_default().split('/').collect();
    let name = match parts[..] {
        ["", "usr", "lib" | "lib64", package, _, ..] => package,
        ["", "usr", "bin", file] => file.split('-').next().unwrap_or(file),
        _ => return Vec::new(),
    };
    SETTINGS
        .iter()
        .map(|folder| Path::new(folder).join(name))
        .filter(|path| !name.is_empty() && path.is_dir())
        .flat_map(|path| cut(&path, protected))
        .collect()
}

/// The largest pieces of `root` that hold nothing in `hidden`. All paths are free of links.
pub fn carve(root: &Path, hidden: &[PathBuf]) -> Vec<PathBuf> {
    if hidden.iter().any(|path| root.starts_with(path)) {
        return Vec::new();
    }
    if !hidden.iter().any(|path| path.starts_with(root)) {
        return vec![root.into()];
    }
    let entries = fs::read_dir(root).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
        .flat_map(|entry| carve(&entry.path(), hidden))
        .collect()
}

/// Among settings, root gets no more than any other user would.
fn cut(path: &Path, hidden: &[PathBuf]) -> Vec<PathBuf> {
    let mut hidden = hidden.to_vec();
    if SETTINGS.iter().any(|folder| path.starts_with(folder)) {
        find_private(path, &mut hidden);
    }
    carve(path, &hidden)
}

fn find_private(path: &Path, found: &mut Vec<PathBuf>) {
    let Ok(file) = path.symlink_metadata() else {
        return;
    };
    let public = if file.is_dir() {
        libc::S_IROTH | libc::S_IXOTH
    } else {
        libc::S_IROTH
    };
    if file.mode() & public != public {
        found.push(path.into());
    } else if file.is_dir() {
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            find_private(&entry.path(), found);
        }
    }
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

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn finds_what_other_users_cannot_read() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().join(name);
        fs::create_dir(at("keys")).unwrap();
        for (name, mode) in [
            ("", 0o755),
            ("keys", 0o754),
            ("open", 0o644),
            ("shut", 0o640),
        ] {
            if !at(name).exists() {
                fs::write(at(name), "").unwrap();
            }
            fs::set_permissions(at(name), fs::Permissions::from_mode(mode)).unwrap();
        }
        let mut found = Vec::new();
        find_private(folder.path(), &mut found);
        found.sort();
        assert_eq!(found, [at("keys"), at("shut")]);
    }
}
