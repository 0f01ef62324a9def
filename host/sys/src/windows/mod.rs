//! The back end of Windows. It confines nothing.
//!
//! ```text
//! hub ─ a thread that watches ─ job object ─ program ─ its children
//! ```

mod channel;
mod files;
mod job;
mod names;
mod processes;
mod security;
mod session;
mod supervisor;

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{FromRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};

pub use processes::own_processes;
pub use security::{create_private_folder, user_id};
pub use supervisor::{Control, supervise};
pub use {channel::*, files::*, names::*, session::*};

pub use crate::generic::*;

/// Turns the convention of 0 and `GetLastError` into a `Result`.
fn checked(result: i32) -> io::Result<()> {
    match result {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// # Safety
///
/// `handle` must be what a call has just returned, and be one that `CloseHandle` closes.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: it is open, and the caller says that nothing else owns it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// With the zero that ends it.
fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

fn until_zero(units: &[u16]) -> &[u16] {
    units.split(|&unit| unit == 0).next().unwrap_or_default()
}
