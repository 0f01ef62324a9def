//! `types`: the script. Only the guard makes an `Approved`, and running one consumes it.

use libremodular_guard::Approved;
use wasmtime::component::Resource;

use super::Capabilities;
use super::contract::{Refusal, types};
use crate::call::{Call, ScriptProgress};
use crate::outcome::{Failure, Outcome};

pub struct Script {
    pub approved: Approved,
    pub undo: bool,
}

impl types::Host for Capabilities {
    fn convert_failure(&mut self, refusal: Refusal) -> wasmtime::Result<types::Failure> {
        match refusal {
            Refusal::Failure(failure) => Ok(failure.into()),
            Refusal::Trap(trap) => Err(trap),
        }
    }
}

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
    match &record.progress {
        ScriptProgress::Succeeded | ScriptProgress::Failed | ScriptProgress::Stopped => {
            Ok(record.outcome.clone())
        }
        ScriptProgress::Declined(failure) => Err(failure.clone()),
        ScriptProgress::Lost(how) => Err(Failure::Unavailable(how.clone())),
        _ => Err(call.clock.timed_out()),
    }
}
