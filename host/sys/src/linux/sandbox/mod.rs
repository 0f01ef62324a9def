//! The confinement: Landlock for files, seccomp for everything else, and no capabilities.

mod bpf;
mod files;
mod harmless;
mod syscalls;
mod system;

use std::error::Error;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

pub use files::sandbox_version;
pub use system::is_system_readable;

use crate::sandbox::Sandbox;

/// The way out that every failure to confine names.
const WAY_OUT: &str =
    "to run programs with all of your own rights instead, set `confine = false` under [security]";

/// A confinement that is prepared in the supervisor and entered by its child.
pub struct Confinement {
    files: files::Rules,
    filter: bpf::Filter,
}

impl Confinement {
    pub fn prepare(program: &Path, sandbox: &Sandbox) -> Result<Self, String> {
        let abi = sandbox_version(sandbox.max_version)?;
        Ok(Self {
            files: files::Rules::new(program, sandbox, abi).map_err(|error| error.to_string())?,
            filter: syscalls::filter(abi, sandbox.inert_sockets),
        })
    }

    /// Confines the calling process for good. Returns the descriptor on which the supervisor
    /// hears the system calls that it must judge.
    pub fn enter(&self) -> Result<OwnedFd, String> {
        self.restrict()
            .map_err(|error| format!("the kernel refused to confine it ({error}); {WAY_OUT}"))
    }

    fn restrict(&self) -> Result<OwnedFd, Box<dyn Error>> {
        // Without this, root would get its capabilities back from `execve`.
        rustix::thread::set_no_new_privs(true)?;
        let none = CapabilitySet::empty();
        let sets = CapabilitySets {
            effective: none,
            permitted: none,
            inheritable: none,
        };
        set_capabilities(None, sets)?;
        self.files.enforce()?;
        Ok(self.filter.install()?)
    }
}
