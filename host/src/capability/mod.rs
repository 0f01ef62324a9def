//! The trust boundary: every function that a module can call, one file per WIT interface.
//!
//! A module chooses among things that the host made; it never supplies code, a secret or a path.
//! A refusal that a module may expect is a `failure`. A broken contract is a trap.

mod bridges;
mod choices;
pub mod contract;
mod endpoints;
mod files;
mod log;
mod programs;
mod script;

use std::sync::Arc;

use wasmtime::component::{Resource, ResourceTable};

pub use bridges::Socket;
use contract::{Grants, Refusal};
pub use endpoints::ConnectionHandle;
pub use files::WorkDirHandle;
pub use log::GuestLog;
pub use programs::{LauncherHandle, ProcessHandle};
pub use script::Script;

use crate::bridge::Port;
use crate::call::Call;
use crate::endpoint::Connection;
use crate::instance::Launcher;
use crate::outcome::Failure;
use crate::policy::Policy;

/// Far more than describing a document takes, and few enough to bound a call's work.
const MAX_OPERATIONS: u32 = 1000;
/// A module that is denied this often is not going to recover.
const MAX_DENIALS: u64 = 100;

/// How a target's application is reached.
#[derive(Clone)]
pub enum Reach {
    Port(Arc<Port>),
    Launcher(Arc<Launcher>),
    /// Each call makes its own connection.
    Endpoint,
}

/// The host's side of one module instance.
pub struct Capabilities {
    pub table: ResourceTable,
    pub log: GuestLog,
    policy: Arc<Policy>,
    reach: Reach,
    call: Arc<Call>,
    /// A probe may look, but neither start nor change anything.
    is_probe: bool,
    /// Processes that the module holds; those that it kept go back to the launcher.
    processes: Vec<programs::Held>,
    connection: Option<Connection>,
}

type Answer<T> = Result<T, Refusal>;

impl Capabilities {
    pub fn new(policy: Arc<Policy>, reach: Reach, call: Arc<Call>, is_probe: bool) -> Self {
        let log = GuestLog::new(&policy.app.name);
        Self {
            table: ResourceTable::new(),
            log,
            policy,
            reach,
            call,
            is_probe,
            processes: Vec::new(),
            connection: None,
        }
    }

    pub fn grants(&mut self) -> wasmtime::Result<Grants> {
        let (mut socket, mut launcher) = (None, None);
        match &self.reach {
            Reach::Port(port) => socket = Some(self.table.push(Socket::Port(port.clone()))?),
            Reach::Launcher(it) => launcher = Some(self.table.push(LauncherHandle(it.clone()))?),
            Reach::Endpoint => {}
        }
        Ok(Grants {
            target: self.policy.app.name.clone(),
            mode: self.policy.app.mode.clone(),
            socket,
            launcher,
            work_dir: self.table.push(WorkDirHandle)?,
        })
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
