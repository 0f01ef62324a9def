//! The user's other processes.

use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::Threading::{
    OpenProcess, PEB, PROCESS_BASIC_INFORMATION, PROCESS_QUERY_INFORMATION, PROCESS_VM_READ,
};

use super::security::{user_id, user_of};
use super::{checked, owned, until_zero};

/// Where a 64-bit process's parameters hold the address and the size of its environment. Windows
/// has no function for this, and has kept these places since Vista.
const ENVIRONMENT_AT: usize = 0x80;
const ENVIRONMENT_SIZE_AT: usize = 0x3f0;
/// Far above any environment.
const MAX_ENVIRONMENT_BYTES: usize = 4 << 20;

/// The user's processes that have one of these names, each with its id and its `NAME=value`s.
pub fn own_processes(names: &[String]) -> impl Iterator<Item = (u32, Vec<String>)> {
    let (user, bare) = (user_id(), |name: &str| {
        name.to_lowercase().trim_end_matches(".exe").to_owned()
    });
    all().into_iter().filter_map(move |(id, name)| {
        names.iter().find(|it| bare(it) == bare(&name))?;
        // SAFETY: the handle is new.
        let process = unsafe {
            owned(OpenProcess(
                PROCESS_QUERY_INFORMATION | PROCESS_VM_READ,
                0,
                id,
            ))
        }
        .ok()?;
        let is_own = user_of(process.as_raw_handle()).ok()? == user;
        Some((id, is_own.then(|| environment(&process))??))
    })
}

/// Each with its id and the name of its file.
fn all() -> Vec<(u32, String)> {
    let mut found = Vec::new();
    let mut entry = PROCESSENTRY32W {
        dwSize: size_of::<PROCESSENTRY32W>() as u32,
        ..Default::default()
    };
    // SAFETY: the handle is new, and the entry states its own size.
    unsafe {
        if let Ok(snapshot) = owned(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0)) {
            let mut more = Process32FirstW(snapshot.as_raw_handle(), &raw mut entry);
            while more != 0 {
                let name = String::from_utf16_lossy(until_zero(&entry.szExeFile));
                found.push((entry.th32ProcessID, name));
                more = Process32NextW(snapshot.as_raw_handle(), &raw mut entry);
            }
        }
    }
    found
}

fn environment(process: &OwnedHandle) -> Option<Vec<String>> {
    let mut basics = PROCESS_BASIC_INFORMATION::default();
    let (handle, size) = (process.as_raw_handle(), size_of_val(&basics) as u32);
    // SAFETY: it writes no more than `size` bytes.
    let status = unsafe {
        let place = (&raw mut basics).cast();
        NtQueryInformationProcess(handle, ProcessBasicInformation, place, size, null_mut())
    };
    let read = |address: usize, length: usize| {
        let mut bytes = vec![0_u8; length];
        let (from, to) = (
            std::ptr::without_provenance(address),
            bytes.as_mut_ptr().cast(),
        );
        // SAFETY: it writes no more than `length` bytes, and a wrong address merely fails.
        checked(unsafe { ReadProcessMemory(handle, from, to, length, null_mut()) }).ok()?;
        Some(bytes)
    };
    let word = |base: usize, offset: usize| {
        let bytes = read(base.checked_add(offset)?, size_of::<usize>())?;
        Some(usize::from_ne_bytes(bytes.try_into().ok()?))
    };
    let block = (status >= 0).then_some(basics.PebBaseAddress.addr())?;
    let parameters = word(block, std::mem::offset_of!(PEB, ProcessParameters))?;
    let length = word(parameters, ENVIRONMENT_SIZE_AT)?.min(MAX_ENVIRONMENT_BYTES);
    let bytes = read(word(parameters, ENVIRONMENT_AT)?, length)?;
    let units = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&pair| u16::from_ne_bytes(pair));
    let text = String::from_utf16_lossy(&Vec::from_iter(units));
    let pairs = text.split('\0').take_while(|pair| !pair.is_empty());
    // Names have no letter case here.
    let pairs = pairs.filter_map(|pair| pair.split_once('='));
    Some(
        pairs
            .map(|(name, value)| format!("{}={value}", name.to_uppercase()))
            .collect(),
    )
}
