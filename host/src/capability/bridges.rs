//! `bridges`: the approved script and the manifest's operations, to the target's own bridge.

use std::sync::Arc;

use wasmtime::component::Resource;

use super::contract::{bridges, types};
use super::{Answer, Capabilities, Script};
use crate::bridge::{Job, Operation, Place, Port};
use crate::instance::WarmBridge;
use crate::text::quoted;

/// Describing the hub must not wait for an application.
const PROBE_PATIENCE: std::time::Duration = std::time::Duration::from_millis(200);

#[derive(Clone)]
pub enum Socket {
    Port(Arc<Port>),
    Launched(Arc<WarmBridge>),
}

impl bridges::Host for Capabilities {}

impl bridges::HostSocket for Capabilities {
    async fn greet(&mut self, socket: Resource<Socket>) -> Answer<types::Versions> {
        self.count()?;
        let (socket, call) = (self.table.get(&socket)?.clone(), self.call.clone());
        call.clock.check()?;
        let _hold = call.clock.hold();
        let versions = match socket {
            Socket::Port(port) if self.is_probe => port.versions(PROBE_PATIENCE).await,
            Socket::Port(port) => port.greet(&call).await,
            Socket::Launched(bridge) => bridge.greet(&call).await,
        };
        Ok(versions?.into())
    }

    async fn run(
        &mut self,
        socket: Resource<Socket>,
        script: Resource<Script>,
        options: String,
    ) -> Answer<types::Outcome> {
        self.count()?;
        let (socket, call) = (self.table.get(&socket)?.clone(), self.call.clone());
        let Script { approved, undo } = self.table.delete(script)?;
        let options = self.policy.manifest().run_options.check(&options);
        let job = Job {
            script: approved,
            options: options.map_err(|problem| call.deny(format!("run: {problem}")))?,
            undo,
        };
        call.clock.check()?;
        let _hold = call.clock.hold();
        match socket {
            Socket::Port(port) => port.run(&call, Place::of(&self.policy), job).await?,
            Socket::Launched(bridge) => bridge.run(&call, job).await?,
        }
        Ok(super::script::outcome(&call)?.into())
    }

    async fn call(
        &mut self,
        socket: Resource<Socket>,
        operation: String,
        arguments: String,
    ) -> Answer<types::Reply> {
        self.count()?;
        let (socket, call) = (self.table.get(&socket)?.clone(), self.call.clone());
        self.not_in_probe("an operation")?;
        let deny =
            |problem: &str| call.deny(format!("operation {}: {problem}", quoted(&operation)));
        let signature = self.policy.manifest().operations.get(&operation);
        let signature = signature.ok_or_else(|| deny("the manifest does not declare it"))?;
        let arguments = signature
            .check(&arguments)
            .map_err(|problem| deny(&problem))?;
        call.clock.check()?;
        let (_hold, place) = (call.clock.hold(), Place::of(&self.policy));
        let choice = call.record().choice.clone();
        let operation = Operation {
            name: operation,
            arguments,
            choice,
        };
        let mut reply = match socket {
            Socket::Port(port) => port.call(&call, place, operation).await?,
            Socket::Launched(bridge) => bridge.call(&call, operation).await?,
        };
        if reply.picture.is_some() {
            let mut record = call.record();
            (record.page_count, record.label) = (reply.page_count, reply.label.take());
        }
        Ok(reply.into())
    }

    async fn drop(&mut self, socket: Resource<Socket>) -> wasmtime::Result<()> {
        self.release(socket)
    }
}
