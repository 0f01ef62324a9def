//! `types`: the script. Only the guard makes an `Approved`, and running one consumes it.

use libremodular_guard::Approved;
use wasmtime::component::Resource;

use super::Capabilities;
use crate::call::{Call, Fate};
use crate::contract::{Failure, Outcome, types};

pub struct Script {
    pub approved: Approved,
    pub undo: bool,
}

impl types::Host for Capabilities {}

impl types::HostScript for Capabilities {
    async fn text(&mut self, script: Resource<Script>) -> wasmtime::Result<String> {
        self.count()?;
        Ok(self.table.get(&script)?.approved.text().to_owned())
    }

    async fn drop(&mut self, script: Resource<Script>) -> wasmtime::Result<()> {
        self.release(script)
    }
}

/// What the module is told of a script that was sent.
pub(super) fn outcome(call: &Call) -> Result<Outcome, Failure> {
    let record = call.record();
    match &record.fate {
        Fate::Succeeded | Fate::Failed | Fate::Stopped => Ok(record.outcome.clone()),
        Fate::Declined(failure) => Err(failure.clone()),
        Fate::Lost(how) => Err(Failure::Unavailable(how.clone())),
        _ => Err(call.clock.timed_out()),
    }
}
