//! The many spellings that Windows has for one path, and the names that are not files.

use std::ffi::OsString;
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf, Prefix, PrefixComponent};

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::Storage::FileSystem::{FindClose, FindFirstFileW, WIN32_FIND_DATAW};

use super::{until_zero, wide};
use crate::route::Found;

pub const IGNORES_CASE: bool = true;

/// They part folders, name a drive or a stream, or match other names.
const SPECIAL: [char; 8] = ['\\', ':', '*', '?', '"', '<', '>', '|'];
const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];

/// Whether Windows would take `name` for something other than a file of just that name.
pub fn is_reserved_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name);
    let stem = stem.trim_end_matches(' ').to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_digit = |rest: &str| rest.chars().count() == 1 && "0123456789¹²³".contains(rest);
    name.contains(|c: char| c < ' ' || SPECIAL.contains(&c))
        || name.ends_with(['.', ' '])
        || DEVICES.contains(&&*stem)
        || port.is_some_and(is_digit)
}

/// As Windows reads it: with no `..`, and without the dots and spaces that end a name.
pub fn absolute(path: &Path) -> io::Result<PathBuf> {
    let plain = path.components().map(|part| match part {
        Component::Prefix(prefix) => plain_prefix(prefix),
        _ => part.as_os_str().to_owned(),
    });
    std::path::absolute(PathBuf::from_iter(plain))
}

/// `C:` for `c:`, `\\?\C:` and `\\.\C:`, and likewise for a shared folder.
pub fn plain_prefix(prefix: PrefixComponent) -> OsString {
    match prefix.kind() {
        Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) => {
            format!("{}:", char::from(letter).to_ascii_uppercase()).into()
        }
        Prefix::DeviceNS(name) if matches!(name.as_encoded_bytes(), [_, b':']) => {
            name.to_ascii_uppercase()
        }
        Prefix::VerbatimUNC(server, share) => {
            OsString::from_iter([r"\\".as_ref(), server, r"\".as_ref(), share])
        }
        _ => prefix.as_os_str().to_owned(),
    }
}

/// Finds the long name for a short one too, such as `LIBREM~1`.
pub fn look_up(path: &Path) -> Found {
    // Asking about a path on another machine would log in there, on a script's word.
    let is_local = matches!(
        path.components().next(),
        Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Prefix::Disk(_))
    );
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if !is_local || name.contains(SPECIAL) {
        return Found::Nothing;
    }
    match path.symlink_metadata() {
        Ok(found) if found.is_symlink() => path.read_link().map_or(Found::Nothing, Found::Link),
        Ok(_) => Found::Entry(name_on_disk(path)),
        Err(_) => Found::Nothing,
    }
}

fn name_on_disk(path: &Path) -> Option<OsString> {
    let (path, mut found) = (wide(path), WIN32_FIND_DATAW::default());
    // SAFETY: the path ends in a zero, and the search is closed once, if it was opened.
    unsafe {
        let search = FindFirstFileW(path.as_ptr(), &raw mut found);
        if search == INVALID_HANDLE_VALUE {
            return None;
        }
        FindClose(search);
    }
    Some(OsString::from_wide(until_zero(&found.cFileName)))
}
