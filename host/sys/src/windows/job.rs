//! A job object: Windows ends every process in it when its last handle closes, as it does when
//! the hub is killed.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};

use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation, QueryInformationJobObject,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, OpenProcess, OpenThread, PROCESS_QUERY_INFORMATION,
    PROCESS_SYNCHRONIZE, PROCESS_VM_READ, ResumeThread, THREAD_SUSPEND_RESUME, WaitForSingleObject,
};

use super::{checked, owned};

/// Far above `max_processes`: a tree that fills the list is over its limit.
const MAX_LISTED: usize = 8192;
/// A killed process goes within milliseconds, unless a driver holds it.
const EXIT_PATIENCE_MS: u32 = 5000;

pub struct Job(OwnedHandle);

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for its ids.
#[repr(C)]
struct IdList {
    assigned: u32,
    listed: u32,
    ids: [usize; MAX_LISTED],
}

impl Job {
    pub fn new() -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // Without the second, a program that crashes waits in a dialog that nobody expects.
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        // SAFETY: the handle is new, and the size is that of `limits`.
        unsafe {
            let job = owned(CreateJobObjectW(null(), null()))?;
            checked(SetInformationJobObject(
                job.as_raw_handle(),
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size_of_val(&limits) as u32,
            ))?;
            Ok(Self(job))
        }
    }

    /// The program is in the job before its first instruction, and so is all that it starts.
    pub fn spawn(&self, mut command: Command) -> io::Result<Child> {
        super::session::keep_own_streams();
        let mut child = command
            .creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW)
            .spawn()?;
        // SAFETY: both handles are open.
        let joined =
            unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), child.as_raw_handle()) };
        match checked(joined).and_then(|()| resume(child.id())) {
            Ok(()) => Ok(child),
            Err(error) => child.kill().and(Err(error)),
        }
    }

    /// The bytes of memory that each of its processes holds.
    pub fn load(&self) -> Vec<u64> {
        let held = |process: OwnedHandle| {
            let mut counters = PROCESS_MEMORY_COUNTERS::default();
            let size = size_of_val(&counters) as u32;
            // SAFETY: it writes no more than `size` bytes, and none if it fails.
            unsafe { K32GetProcessMemoryInfo(process.as_raw_handle(), &raw mut counters, size) };
            counters.WorkingSetSize as u64
        };
        self.processes().map(held).collect()
    }

    /// Returns once its processes have gone, and have let go of their files.
    pub fn end(&self) {
        let processes = Vec::from_iter(self.processes());
        // SAFETY: the handles are open.
        unsafe {
            TerminateJobObject(self.0.as_raw_handle(), 1);
            for process in processes {
                WaitForSingleObject(process.as_raw_handle(), EXIT_PATIENCE_MS);
            }
        }
    }

    fn processes(&self) -> impl Iterator<Item = OwnedHandle> {
        let mut list = IdList {
            assigned: 0,
            listed: 0,
            ids: [0; MAX_LISTED],
        };
        // SAFETY: it writes no more than the size of `list`, and says how many ids it wrote.
        unsafe {
            QueryInformationJobObject(
                self.0.as_raw_handle(),
                JobObjectBasicProcessIdList,
                (&raw mut list).cast(),
                size_of_val(&list) as u32,
                null_mut(),
            )
        };
        let ids = Vec::from_iter(list.ids.iter().copied().take(list.listed as usize));
        let rights = PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | PROCESS_SYNCHRONIZE;
        // SAFETY: each handle is new.
        let open = move |id| unsafe { owned(OpenProcess(rights, 0, id as u32)) }.ok();
        ids.into_iter().filter_map(open)
    }
}

/// The standard library does not give out the handle of a new process's thread.
fn resume(process: u32) -> io::Result<()> {
    let mut entry = THREADENTRY32 {
        dwSize: size_of::<THREADENTRY32>() as u32,
        ..Default::default()
    };
    // SAFETY: the handles are new, and the entry states its own size.
    unsafe {
        let snapshot = owned(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        checked(Thread32First(snapshot.as_raw_handle(), &raw mut entry))?;
        while entry.th32OwnerProcessID != process {
            checked(Thread32Next(snapshot.as_raw_handle(), &raw mut entry))?;
        }
        let thread = owned(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID))?;
        checked((ResumeThread(thread.as_raw_handle()) != u32::MAX).into())
    }
}
