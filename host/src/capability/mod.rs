//! The trust boundary: every function that a module can call, one file per WIT interface.
//!
//! A module chooses among things that the host made; it never supplies code, a secret or a path.
//! A refusal that a module may expect is a `failure`. A broken contract is a trap.

mod bridges;
mod files;
mod log;
mod programs;
mod script;

use std::path::PathBuf;
use std::sync::Arc;

use wasmtime::component::{Resource, ResourceTable};

pub use bridges::Socket;
pub use files::WorkDirHandle;
pub use log::GuestLog;
pub use programs::{LauncherHandle, ProcessHandle};
pub use script::Script;

use crate::bridge::Port;
use crate::call::Call;
use crate::config::App;
use crate::contract::{Failure, Grants};
use crate::launch::Launcher;
use crate::package::Manifest;

/// Far more than describing a document takes, and few enough to bound a call's work.
const MAX_OPERATIONS: u32 = 1000;
/// A module that is denied this often is not going to recover.
const MAX_DENIALS: u64 = 100;

/// All that one target may reach.
pub struct Authority {
    pub app: App,
    pub work_dir: PathBuf,
    pub reach: Reach,
}

pub enum Reach {
    Port(Arc<Port>),
    Launcher(Arc<Launcher>),
}

/// The host's side of one module instance.
pub struct Capabilities {
    pub table: ResourceTable,
    pub log: GuestLog,
    authority: Arc<Authority>,
    call: Arc<Call>,
    quota: Quota,
    /// A probe may look, but neither start nor change anything.
    is_probe: bool,
    /// Processes that the module holds; those that it kept go back to the launcher.
    processes: Vec<programs::Held>,
}

#[derive(Clone, Copy)]
pub struct Quota {
    pub bytes: u64,
    pub files: u64,
}

/// What an import returns: a trap on the outside, a failure for the module on the inside.
type Answer<T> = wasmtime::Result<Result<T, Failure>>;

impl Capabilities {
    pub fn new(authority: Arc<Authority>, call: Arc<Call>, quota: Quota, is_probe: bool) -> Self {
        let log = GuestLog::new(&authority.app.name);
        Self {
            table: ResourceTable::new(),
            log,
            authority,
            call,
            quota,
            is_probe,
            processes: Vec::new(),
        }
    }

    pub fn grants(&mut self) -> wasmtime::Result<Grants> {
        let (mut socket, mut launcher) = (None, None);
        match &self.authority.reach {
            Reach::Port(port) => socket = Some(self.table.push(Socket::Port(port.clone()))?),
            Reach::Launcher(it) => launcher = Some(self.table.push(LauncherHandle(it.clone()))?),
        }
        Ok(Grants {
            target: self.authority.app.name.clone(),
            mode: self.authority.app.mode.clone(),
            socket,
            launcher,
            work_dir: self.table.push(WorkDirHandle)?,
        })
    }

    fn manifest(&self) -> &Manifest {
        &self.authority.app.module.manifest
    }

    /// Counts one use of a capability, and ends a module that floods the hub.
    fn count(&self) -> wasmtime::Result<()> {
        let mut record = self.call.record();
        record.operations += 1;
        wasmtime::ensure!(
            record.operations <= MAX_OPERATIONS,
            "it asked for more than {MAX_OPERATIONS} operations in one call"
        );
        wasmtime::ensure!(
            record.entry.denials.count() < MAX_DENIALS,
            "it was denied {MAX_DENIALS} times in one call"
        );
        Ok(())
    }

    fn not_in_probe(&self, what: &str) -> Result<(), Failure> {
        if self.is_probe {
            Err(self.call.deny(format!("{what} during probe")))
        } else {
            Ok(())
        }
    }

    fn release<T: 'static>(&mut self, handle: Resource<T>) -> wasmtime::Result<()> {
        self.table.delete(handle)?;
        Ok(())
    }
}
