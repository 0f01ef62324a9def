//! A pair of streams as an `rmcp` transport, with limits and back-pressure.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read};
use std::thread;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::inbox::Inbox;
use super::ledger::Ledger;
use super::outbox::Outbox;
use super::parse::Line;

pub struct Streams {
    lines: mpsc::Receiver<Line>,
    /// What is left of a batch.
    entered: VecDeque<ClientJsonRpcMessage>,
    ledger: Ledger,
    outbox: Outbox,
    /// Cancelled at the end of the input.
    ended: CancellationToken,
}

impl Streams {
    /// The input has a thread, so that a blocked read never holds up the exit.
    pub fn open(
        input: impl Read + Send + 'static,
        max_line_bytes: usize,
        outbox: Outbox,
        ended: CancellationToken,
    ) -> io::Result<Self> {
        let (sender, lines) = mpsc::channel(1);
        thread::Builder::new().name("stdin".into()).spawn(move || {
            Inbox::new(BufReader::new(input), max_line_bytes)
                .try_for_each(|line| sender.blocking_send(line).ok())
        })?;
        Ok(Self {
            lines,
            entered: VecDeque::new(),
            ledger: Ledger::new(outbox.clone()),
            outbox,
            ended,
        })
    }
}

impl Transport<RoleServer> for Streams {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(self.ledger.send(message))
    }

    /// `rmcp` drops this future whenever something else is ready, so it holds nothing across a wait.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.entered.is_empty() {
            self.outbox.room().await;
            let Some(line) = self.lines.recv().await else {
                self.ended.cancel();
                return None;
            };
            self.entered = self.ledger.enter(line).into();
        }
        self.entered.pop_front()
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
