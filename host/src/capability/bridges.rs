//! `bridges`: the approved script and the manifest's operations, to the target's own bridge.

use std::sync::Arc;

use wasmtime::component::Resource;

use super::{Answer, Capabilities, Script};
use crate::bridge::{Job, Place, Port};
use crate::contract::{Outcome, Reply, Versions, bridges};
use crate::launch::Slot;
use crate::text::quoted;

/// Describing the hub must not wait for an application.
const PROBE_PATIENCE: std::time::Duration = std::time::Duration::from_millis(200);

#[derive(Clone)]
pub enum Socket {
    Port(Arc<Port>),
    Launched(Arc<Slot>),
}

impl Capabilities {
    fn place(&self) -> Place<'_> {
        Place {
            target: &self.authority.app.name,
            work_dir: &self.authority.work_dir,
        }
    }
}

impl bridges::Host for Capabilities {}

impl bridges::HostSocket for Capabilities {
    async fn greet(&mut self, socket: Resource<Socket>) -> Answer<Versions> {
        self.count()?;
        let (socket, call) = (self.table.get(&socket)?.clone(), self.call.clone());
        let _hold = call.clock.hold();
        Ok(match (call.clock.check(), socket) {
            (Err(failure), _) => Err(failure),
            (_, Socket::Port(port)) if self.is_probe => port.versions(PROBE_PATIENCE).await,
            (_, Socket::Port(port)) => port.greet(&call).await,
            (_, Socket::Launched(slot)) => slot.greet(&call).await,
        })
    }

    async fn run(
        &mut self,
        socket: Resource<Socket>,
        script: Resource<Script>,
        options: String,
    ) -> Answer<Outcome> {
        self.count()?;
        let (socket, call) = (self.table.get(&socket)?.clone(), self.call.clone());
        let Script { approved, undo } = self.table.delete(script)?;
        let options = self.manifest().run_options.check(&options);
        let place = self.place();
        let run = async {
            let options = options.map_err(|problem| call.deny(format!("run: {problem}")))?;
            let job = Job {
                script: approved,
                options,
                undo,
            };
            call.clock.check()?;
            let _hold = call.clock.hold();
            match socket {
                Socket::Port(port) => port.run(&call, place, job).await?,
                Socket::Launched(slot) => slot.run(&call, job).await?,
            }
            super::script::outcome(&call)
        };
        Ok(run.await)
    }

    async fn call(
        &mut self,
        socket: Resource<Socket>,
        operation: String,
        arguments: String,
    ) -> Answer<Reply> {
        self.count()?;
        let (socket, call) = (self.table.get(&socket)?.clone(), self.call.clone());
        let allowed = self.not_in_probe("an operation");
        let (signature, place) = (self.manifest().operations.get(&operation), self.place());
        let exchange = async {
            allowed?;
            let deny =
                |problem: &str| call.deny(format!("operation {}: {problem}", quoted(&operation)));
            let signature = signature.ok_or_else(|| deny("the manifest does not declare it"))?;
            let arguments = signature
                .check(&arguments)
                .map_err(|problem| deny(&problem))?;
            call.clock.check()?;
            let _hold = call.clock.hold();
            match socket {
                Socket::Port(port) => port.call(&call, place, &operation, arguments).await,
                Socket::Launched(slot) => slot.call(&call, &operation, arguments).await,
            }
        };
        Ok(exchange.await)
    }

    async fn drop(&mut self, socket: Resource<Socket>) -> wasmtime::Result<()> {
        self.release(socket)
    }
}
