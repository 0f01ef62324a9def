//! What a path's names stand for.

use std::ffi::OsString;
use std::io::ErrorKind;
pub use std::path::absolute;
use std::path::{Path, PrefixComponent};

use crate::route::Found;

/// As on the disks that the system comes with.
pub const IGNORES_CASE: bool = cfg!(target_os = "macos");

pub fn is_reserved_name(_: &str) -> bool {
    false
}

pub fn plain_prefix(prefix: PrefixComponent) -> OsString {
    prefix.as_os_str().to_owned()
}

pub fn look_up(path: &Path) -> Found {
    let name = || Some(path.canonicalize().ok()?.file_name()?.to_owned());
    match path.read_link() {
        Ok(target) => Found::Link(target),
        Err(error) if error.kind() == ErrorKind::InvalidInput => {
            Found::Entry(IGNORES_CASE.then(name).flatten())
        }
        Err(_) => Found::Nothing,
    }
}
