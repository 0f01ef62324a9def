//! Lines to the client. They have a thread, so that a blocked write never holds up a call or the exit.

use std::io::{self, Write};
use std::sync::{Arc, mpsc};
use std::thread;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::sync::Shared;

/// With this much unread by the client, the hub reads no more from it.
const MAX_UNWRITTEN_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub struct Outbox {
    lines: mpsc::Sender<Vec<u8>>,
    unwritten: watch::Sender<usize>,
}

/// The answers to one batch, which leave as one array when this is dropped.
pub struct Batch {
    outbox: Outbox,
    line: Shared<Vec<u8>>,
}

impl Outbox {
    /// `stop` is cancelled when the client stops listening.
    pub fn open(
        mut output: impl Write + Send + 'static,
        stop: CancellationToken,
    ) -> io::Result<Self> {
        let (lines, queued) = mpsc::channel::<Vec<u8>>();
        let unwritten = watch::Sender::new(0);
        let outbox = Self {
            lines,
            unwritten: unwritten.clone(),
        };
        let write = move || {
            for mut line in queued {
                let counted = line.len();
                line.push(b'\n');
                let written = output.write_all(&line).and_then(|()| output.flush());
                if written.is_err() {
                    stop.cancel();
                }
                unwritten.send_modify(|bytes| *bytes -= counted);
            }
        };
        thread::Builder::new().name("stdout".into()).spawn(write)?;
        Ok(outbox)
    }

    pub fn push(&self, message: Vec<u8>) {
        self.count(message.len());
        self.send(message);
    }

    pub fn batch(&self) -> Arc<Batch> {
        Arc::new(Batch {
            outbox: self.clone(),
            line: Shared::default(),
        })
    }

    pub fn is_full(&self) -> bool {
        *self.unwritten.borrow() > MAX_UNWRITTEN_BYTES
    }

    pub async fn room(&self) {
        self.at_most(MAX_UNWRITTEN_BYTES).await;
    }

    pub async fn flushed(&self) {
        self.at_most(0).await;
    }

    async fn at_most(&self, limit: usize) {
        let mut unwritten = self.unwritten.subscribe();
        let _ = unwritten.wait_for(|bytes| *bytes <= limit).await;
    }

    fn count(&self, more: usize) {
        self.unwritten.send_modify(|bytes| *bytes += more);
    }

    fn send(&self, counted: Vec<u8>) {
        // The thread ends only after its last sender.
        let _ = self.lines.send(counted);
    }
}

impl Batch {
    pub fn push(&self, message: Vec<u8>) {
        self.outbox.count(1 + message.len());
        let mut line = self.line.lock();
        let separator = if line.is_empty() { b'[' } else { b',' };
        line.push(separator);
        line.extend(message);
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let mut line = std::mem::take(&mut *self.line.lock());
        // JSON-RPC answers a batch of notifications with nothing, not with an empty array.
        if !line.is_empty() {
            self.outbox.count(1);
            line.push(b']');
            self.outbox.send(line);
        }
    }
}
