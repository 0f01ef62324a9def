//! Why the log cannot be used. Each message holds its cause and the way out.

use std::{
    io,
    path::{Path, PathBuf},
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the audit file {} belongs to another user; run: sudo chown {user} {}", .path.display(), quoted(.path))]
    OtherOwner { path: PathBuf, user: u32 },
    #[error("the audit file {} is open to other users; run: chmod 600 {}", .0.display(), quoted(.0))]
    OpenToOthers(PathBuf),
    #[error("the audit file {} is a symlink; run: rm {}", .0.display(), quoted(.0))]
    Symlink(PathBuf),
    #[error("the audit file {} is not a regular file; run: mv {word} {word}.old", .0.display(), word = quoted(.0))]
    NotRegular(PathBuf),
    #[error("another process keeps the audit log locked; find it with: fuser -v {}", quoted(.0))]
    Locked(PathBuf),
    #[error("cannot use {} for the audit log: {cause}; {}", .path.display(), advice(.cause))]
    Io { path: PathBuf, cause: io::Error },
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io {
            path: path.to_owned(),
            cause,
        }
    }
}

fn advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "free some space on that disk",
        _ => "check that the file and its folder are yours and writable",
    }
}

/// The path as one shell word.
fn quoted(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"))
}
