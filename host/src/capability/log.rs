//! `log`, and a guest's standard output and error: capped, escaped, and never the hub's stdout.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

use super::Capabilities;
use super::contract::log;
use crate::sync::Shared;
use crate::text::{one_line, printable};

const MAX_BYTES_PER_CALL: usize = 16 << 10;
/// Enough for a traceback.
const LAST_WORDS_BYTES: usize = 1500;

/// Collects one call's text, and logs it when the call ends.
#[derive(Clone)]
pub struct GuestLog(Arc<Collected>);

struct Collected {
    target: String,
    bytes: Shared<Vec<u8>>,
    /// The end, which `bytes` may have had no room for.
    last: Shared<Vec<u8>>,
}

impl GuestLog {
    pub(super) fn new(target: &str) -> Self {
        Self(Arc::new(Collected {
            target: target.to_owned(),
            bytes: Shared::default(),
            last: Shared::default(),
        }))
    }

    fn add(&self, more: &[u8]) {
        let mut bytes = self.0.bytes.lock();
        let room = MAX_BYTES_PER_CALL.saturating_sub(bytes.len());
        bytes.extend(more.iter().take(room));

        let mut last = self.0.last.lock();
        last.extend(&more[more.len().saturating_sub(LAST_WORDS_BYTES)..]);
        let extra = last.len().saturating_sub(LAST_WORDS_BYTES);
        last.drain(..extra);
    }

    pub fn last_words(&self) -> String {
        printable(String::from_utf8_lossy(&self.0.last.lock()).trim())
    }
}

impl Drop for Collected {
    fn drop(&mut self) {
        for line in String::from_utf8_lossy(&self.bytes.lock())
            .lines()
            .filter(|line| !line.is_empty())
        {
            tracing::debug!(target: "module", "{}: {}", self.target, one_line(line));
        }
    }
}

impl log::Host for Capabilities {
    async fn write(&mut self, message: String) -> wasmtime::Result<()> {
        self.log.add(message.as_bytes());
        self.log.add(b"\n");
        Ok(())
    }
}

impl IsTerminal for GuestLog {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for GuestLog {
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for GuestLog {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.add(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_BYTES_PER_CALL)
    }

    /// The default would allocate as many bytes as the guest names.
    fn write_zeroes(&mut self, _count: usize) -> StreamResult<()> {
        Ok(())
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for GuestLog {
    async fn ready(&mut self) {}
}

impl tokio::io::AsyncWrite for GuestLog {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.add(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
