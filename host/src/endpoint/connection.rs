//! One call's connection. It ends with the call, so a late reply reaches no other.

use std::io;

use futures::StreamExt;
use libremodular_sys::channel::{Socket, connect_to_own};
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio_util::codec::FramedRead;

use super::lines::JsonLines;
use crate::call::Call;
use crate::outcome::Failure;
use crate::package::protocol::{Admitted, Pattern, Protocol};
use crate::policy::Policy;
use crate::text::cut;

/// What a peer may send before one command has ended: events, mostly.
const MAX_LINES: usize = 100_000;
const MAX_BYTES: usize = 32 << 20;
const MAX_ERROR_BYTES: usize = 2 << 10;

pub struct Connection {
    /// None once an exchange has broken off, which leaves the stream in doubt.
    lines: Option<FramedRead<Socket, JsonLines>>,
    sent: u64,
}

/// What the application said of a command: its result, or its error.
pub type Reply = Result<Value, String>;

impl Connection {
    pub async fn open(policy: &Policy, call: &Call) -> Result<Self, Failure> {
        let Some(socket) = policy.decide_anew().socket.clone() else {
            return Err(call.deny("a connection: the target is not in an endpoint mode"));
        };
        let path = socket.map_err(Failure::Unavailable)?;
        let socket = call.clock.within(connect_to_own(&path)).await?;
        let socket = socket.map_err(|error| {
            Failure::Unavailable(format!(
                "cannot use the socket {}: {error}. Start {} as this user, with that socket",
                path.display(),
                policy.manifest().title
            ))
        })?;
        Ok(Self {
            lines: Some(FramedRead::new(socket, JsonLines::default())),
            sent: 0,
        })
    }

    pub(super) fn check(&self) -> Result<(), Failure> {
        self.lines.as_ref().map(drop).ok_or_else(broken)
    }

    /// Sends one message, and waits for the end of its command.
    pub async fn exchange(
        &mut self,
        call: &Call,
        protocol: &Protocol,
        message: Admitted<'_>,
    ) -> Result<Reply, Failure> {
        call.clock.check()?;
        let mut lines = self.lines.take().ok_or_else(broken)?;
        self.sent += 1;
        let command = message.command.clone();
        let ended = call
            .clock
            .within(ask(&mut lines, protocol, message, self.sent));
        let reply = match ended.await {
            Ok(Ok(reply)) => reply,
            Ok(Err(error)) => Err(Failure::Unavailable(format!(
                "the application did not finish `{command}`: {error}"
            )))?,
            Err(expired) => Err(Failure::TimedOut(format!(
                "{expired} before the application had finished `{command}`"
            )))?,
        };
        self.lines = Some(lines);
        Ok(reply.map_err(|error| cut(&error, MAX_ERROR_BYTES)))
    }
}

async fn ask(
    lines: &mut FramedRead<Socket, JsonLines>,
    protocol: &Protocol,
    message: Admitted<'_>,
    id: u64,
) -> io::Result<Reply> {
    let done = message.rule.and_then(|rule| rule.done.as_ref());
    let failed = message.rule.and_then(|rule| rule.failed.as_ref());
    let line = message.into_line(&protocol.id, id);
    lines.get_mut().write_all(line.as_bytes()).await?;

    let (mut result, mut is_done, mut bytes) = (None, done.is_none(), 0);
    for _ in 0..MAX_LINES {
        let closed = || io::Error::other("it closed the connection");
        let (line, length) = lines.next().await.ok_or_else(closed)??;
        if line[&protocol.id] == id {
            match protocol.read(&line) {
                Ok(value) => result = Some(value),
                error => return Ok(error),
            }
        } else if matches(failed, &line) {
            return Ok(Err(line.to_string()));
        }
        is_done |= matches(done, &line);
        if let Some(result) = result.take_if(|_| is_done) {
            return Ok(Ok(result));
        }
        bytes += length;
        if bytes > MAX_BYTES {
            break;
        }
    }
    Err(io::Error::other(format!(
        "it sent over {MAX_LINES} other lines or {} MiB",
        MAX_BYTES >> 20
    )))
}

fn matches(pattern: Option<&Pattern>, line: &Value) -> bool {
    pattern.is_some_and(|pattern| pattern.iter().all(|(key, value)| line[key] == *value))
}

fn broken() -> Failure {
    Failure::Unavailable("the connection broke off earlier in this call".into())
}
