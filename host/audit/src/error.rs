//! Why the log cannot be used. Each message holds its cause and the way out.

use std::{
    io,
    path::{Path, PathBuf},
};

use libremodular_sys::session::shell_word;

/// Why the log cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the audit file {0}")]
    NotPrivate(anyhow::Error),
    #[error("another process keeps the audit log locked; find it with: fuser -v {}", shell_word(.0))]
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
