//! Standard input and output as an `rmcp` transport, with limits and back-pressure.
//!
//! Each stream has a thread, so that a blocked read or write never holds up a call or the exit.

use std::io::{self, Write};
use std::sync::{Arc, mpsc};
use std::thread;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::inbox::{Inbox, Incoming};

/// With this much unread by the client, the hub reads no more from it.
const MAX_UNWRITTEN_BYTES: usize = 4 << 20;

pub struct Stdio {
    incoming: tokio::sync::mpsc::Receiver<Incoming>,
    outbox: Outbox,
}

#[derive(Clone)]
pub struct Outbox {
    lines: mpsc::Sender<Vec<u8>>,
    unwritten: Arc<watch::Sender<usize>>,
}

/// `stop` is cancelled when the client stops listening.
pub fn open(max_line_bytes: usize, stop: CancellationToken) -> io::Result<(Stdio, Outbox)> {
    let (lines, queued) = mpsc::channel::<Vec<u8>>();
    let unwritten = Arc::new(watch::Sender::new(0));
    let outbox = Outbox {
        lines,
        unwritten: unwritten.clone(),
    };
    thread::Builder::new()
        .name("stdout".into())
        .spawn(move || {
            let mut stdout = io::stdout().lock();
            for line in queued {
                if stdout
                    .write_all(&line)
                    .and_then(|()| stdout.flush())
                    .is_err()
                {
                    stop.cancel();
                }
                unwritten.send_modify(|bytes| *bytes -= line.len());
            }
        })?;

    let (sender, incoming) = tokio::sync::mpsc::channel(1);
    thread::Builder::new().name("stdin".into()).spawn(move || {
        Inbox::new(io::stdin().lock(), max_line_bytes)
            .try_for_each(|message| sender.blocking_send(message).ok())
    })?;
    Ok((
        Stdio {
            incoming,
            outbox: outbox.clone(),
        },
        outbox,
    ))
}

impl Outbox {
    fn push(&self, message: &impl serde::Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.unwritten.send_modify(|bytes| *bytes += line.len());
        self.lines
            .send(line)
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    async fn at_most(&self, limit: usize) {
        let _ = self
            .unwritten
            .subscribe()
            .wait_for(|bytes| *bytes <= limit)
            .await;
    }

    pub async fn flushed(&self) {
        self.at_most(0).await;
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(self.outbox.push(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            self.outbox.at_most(MAX_UNWRITTEN_BYTES).await;
            match self.incoming.recv().await? {
                Incoming::Message(message) => return Some(*message),
                Incoming::Refusal(answer) => self.outbox.push(&answer).ok()?,
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
