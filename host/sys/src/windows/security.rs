//! Who the user is, and folders that only they can use.

use std::io::{self, ErrorKind};
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{HANDLE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::CreateDirectoryW;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{checked, owned, wide};

/// The user whose rights this process has, as the system's commands name them.
pub fn user_id() -> String {
    // SAFETY: this handle is a constant.
    user_of(unsafe { GetCurrentProcess() }).unwrap_or_default()
}

/// The security identifier of the user who runs `process`.
pub(super) fn user_of(process: HANDLE) -> io::Result<String> {
    // Room for a `TOKEN_USER` and the longest identifier, of 68 bytes.
    let mut room = [0_usize; 32];
    let (mut token, mut text, mut length) = (null_mut(), null_mut(), 0);
    // SAFETY: each call writes only to the locals that it is given, within the size named. The
    // identifier lies in `room`, and its text ends in a zero and is freed after it is copied.
    unsafe {
        checked(OpenProcessToken(process, TOKEN_QUERY, &raw mut token))?;
        let (token, bytes) = (owned(token)?, size_of_val(&room) as u32);
        let (handle, place) = (token.as_raw_handle(), room.as_mut_ptr());
        checked(GetTokenInformation(
            handle,
            TokenUser,
            place.cast(),
            bytes,
            &raw mut length,
        ))?;
        checked(ConvertSidToStringSidW(
            (*place.cast::<TOKEN_USER>()).User.Sid,
            &raw mut text,
        ))?;
        let units = (0..).map(|at| *text.add(at)).take_while(|&unit| unit != 0);
        let id = String::from_utf16_lossy(&Vec::from_iter(units));
        LocalFree(text.cast());
        Ok(id)
    }
}

/// What is made in it later is as private, wherever the folder itself lies.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    path.parent().map(create_private_folder).transpose()?;
    match create(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_dir() => Ok(()),
        made => made,
    }
}

fn create(folder: &Path) -> io::Result<()> {
    // The list of a user's own profile: the user, the system and the administrators.
    let user = user_id();
    let list = wide(format!(
        "O:{user}D:P(A;OICI;FA;;;{user})(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)"
    ));
    // In the form that `canonicalize` gives, a path may be longer than 260 characters.
    let folder = std::path::absolute(folder)?;
    let (parent, name) = folder
        .parent()
        .zip(folder.file_name())
        .ok_or(ErrorKind::NotFound)?;
    let path = wide(parent.canonicalize()?.join(name));
    let mut attributes = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        ..Default::default()
    };
    // SAFETY: both texts end in a zero, and the descriptor is freed after its only use.
    unsafe {
        checked(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            list.as_ptr(),
            SDDL_REVISION_1,
            &raw mut attributes.lpSecurityDescriptor,
            null_mut(),
        ))?;
        let made = checked(CreateDirectoryW(path.as_ptr(), &raw const attributes));
        LocalFree(attributes.lpSecurityDescriptor);
        made
    }
}
