//! Reads a program's stream as it comes, so that the program never blocks on it.

use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use libremodular_sys::channel::{self, Reader};
use tokio::io::AsyncReadExt;
use tokio_util::task::AbortOnDropHandle;

use crate::sync::Shared;

/// Enough for a traceback or a loader's complaint.
pub const LAST_WORDS_BYTES: usize = 1500;
/// The stream ends with the program's tree, so this wait is only a backstop.
const CLOSE_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub enum Keep {
    First(usize),
    Last(usize),
}

pub struct Drain {
    bytes: Arc<Shared<Vec<u8>>>,
    reader: AbortOnDropHandle<()>,
}

impl Drain {
    /// One drain behind both of a program's output streams.
    pub fn both() -> io::Result<(Self, Stdio, Stdio)> {
        let (ours, theirs) = channel::output()?;
        Ok((
            Self::new(ours, Keep::Last(LAST_WORDS_BYTES)),
            theirs.try_clone()?.into(),
            theirs.into(),
        ))
    }

    pub fn new(mut pipe: Reader, keep: Keep) -> Self {
        let bytes = Arc::<Shared<Vec<u8>>>::default();
        let shared = bytes.clone();
        let reader = tokio::spawn(async move {
            let mut chunk = Vec::with_capacity(16 << 10);
            while pipe.read_buf(&mut chunk).await.is_ok_and(|count| count > 0) {
                let mut kept = shared.lock();
                kept.append(&mut chunk);
                match keep {
                    Keep::First(limit) => kept.truncate(limit),
                    Keep::Last(limit) => {
                        let extra = kept.len().saturating_sub(limit);
                        kept.drain(..extra);
                    }
                }
            }
        });
        Self {
            bytes,
            reader: AbortOnDropHandle::new(reader),
        }
    }

    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.bytes.lock())
    }

    /// All that is left, once the program has ended.
    pub async fn finish(&mut self) -> Vec<u8> {
        if !self.reader.is_finished() {
            let _ = tokio::time::timeout(CLOSE_WAIT, &mut self.reader).await;
        }
        self.take()
    }

    /// A sentence with what an ended program said last; empty if it said nothing.
    pub async fn last_words(&mut self) -> String {
        let bytes = self.finish().await;
        match String::from_utf8_lossy(&bytes).trim() {
            "" => String::new(),
            words => format!(" Its last words:\n{words}\n"),
        }
    }
}
