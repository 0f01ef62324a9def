//! `endpoints`: the approved script and the manifest's messages, to the operator's socket.

use wasmtime::component::Resource;
use wasmtime::error::Context as _;

use super::contract::{endpoints, types};
use super::{Answer, Capabilities, Script};
use crate::endpoint::Connection;
use crate::outcome::Failure;
use crate::package::protocol::{Admitted, Author, Protocol};
use crate::policy::Policy;
use crate::text::quoted;

/// What it takes to ask an application for its version.
const IN_PROBE: [&str; 2] = ["open", "version"];

/// It carries nothing: a call has one connection, however many handles to it.
pub struct ConnectionHandle;

impl Capabilities {
    /// Counts one use of it.
    fn connected(&mut self) -> wasmtime::Result<(&mut Connection, &Protocol)> {
        self.count()?;
        let both = self
            .connection
            .as_mut()
            .zip(self.policy.manifest().protocol.as_ref());
        both.context("it used a connection that it never made")
    }
}

impl endpoints::Host for Capabilities {
    async fn connect(&mut self) -> Answer<Resource<ConnectionHandle>> {
        self.count()?;
        if self.connection.is_none() {
            self.connection = Some(Connection::open(&self.policy, &self.call).await?);
        }
        Ok(self.table.push(ConnectionHandle)?)
    }
}

impl endpoints::HostConnection for Capabilities {
    async fn run(
        &mut self,
        _: Resource<ConnectionHandle>,
        script: Resource<Script>,
    ) -> Answer<types::Outcome> {
        let (script, call) = (self.table.delete(script)?, self.call.clone());
        let (connection, protocol) = self.connected()?;
        connection.run(&call, protocol, script.approved).await?;
        Ok(super::script::outcome(&call)?.into())
    }

    async fn send(
        &mut self,
        _: Resource<ConnectionHandle>,
        name: String,
        arguments: String,
    ) -> Answer<String> {
        let (call, policy, what) = (self.call.clone(), self.policy.clone(), quoted(&name));
        if !IN_PROBE.contains(&name.as_str()) {
            self.not_in_probe(&format!("message {what}"))?;
        }
        let (connection, protocol) = self.connected()?;
        let message = render(&policy, protocol, &name, &arguments);
        let message = message.map_err(|problem| call.deny(format!("message {what}: {problem}")))?;
        let reply = connection.exchange(&call, protocol, message).await?;
        Ok(reply.map_err(Failure::Failed)?.to_string())
    }

    async fn messages(&mut self, _: Resource<ConnectionHandle>) -> wasmtime::Result<Vec<String>> {
        Ok(self.connected()?.1.messages.keys().cloned().collect())
    }

    async fn drop(&mut self, connection: Resource<ConnectionHandle>) -> wasmtime::Result<()> {
        self.release(connection)
    }
}

fn render<'a>(
    policy: &Policy,
    protocol: &'a Protocol,
    name: &str,
    arguments: &str,
) -> Result<Admitted<'a>, String> {
    let template = protocol.messages.get(name);
    let template = template.ok_or("the manifest does not declare it")?;
    let mut values = template.arguments.check_all(arguments)?;
    values.insert("work".into(), policy.work_dir.to_string_lossy().into());
    let message = template
        .filled(&values)
        .map_err(|error| error.to_string())?;
    protocol.admit(message, Author::Manifest)
}
