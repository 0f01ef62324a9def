//! A launched program that is driven through its standard streams.

use std::time::Duration;

use anyhow::Context;
use libremodular_sys::channel::{self, Reader, Writer};
use libremodular_sys::process_tree::{Descriptors, Ending, Launch, Tree};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::drain::{Drain, Keep, LAST_WORDS_BYTES};
use super::{Start, Starter};
use crate::call::Call;
use crate::outcome::Failure;

pub(super) const CHUNK_BYTES: usize = 64 << 10;
/// The longest UTF-8 character: reading this much past a limit shows that it was passed.
pub(super) const OVERSHOOT: usize = 4;

pub struct Process {
    pub start: Start,
    pub is_new: bool,
    pub(super) tree: Tree,
    pub(super) stdin: Option<Writer>,
    pub(super) stdout: Option<Reader>,
    pub(super) stderr: Drain,
}

impl Process {
    pub async fn start(starter: &Starter, call: &Call, start: &Start) -> Result<Self, Failure> {
        let launch = call.clock.within(starter.prepare(call, start)).await??;
        Self::spawn(&launch, call, start)
    }

    pub(super) fn spawn(launch: &Launch, call: &Call, start: &Start) -> Result<Self, Failure> {
        let (stdin, stdout, stderr, descriptors) = pipes().context("cannot make a pipe")?;
        Ok(Self {
            tree: Tree::spawn(launch, descriptors).context("cannot start the supervisor")?,
            start: start.clone(),
            is_new: true,
            stdin: Some(stdin),
            stdout: Some(stdout),
            stderr: Drain::new(stderr, Keep::First(call.max_output_bytes + OVERSHOOT)),
        })
    }

    /// Readies a kept process for another call. False if it has ended.
    pub(super) fn resume(&mut self) -> bool {
        self.is_new = false;
        self.tree.wake();
        self.tree.try_ended().is_none()
    }

    pub async fn write(&mut self, call: &Call, line: &str) -> Result<(), Failure> {
        let stdin = self
            .stdin
            .as_mut()
            .ok_or_else(|| Failure::Failed("standard input is closed".into()))?;
        if call
            .clock
            .within(stdin.write_all(line.as_bytes()))
            .await?
            .is_ok()
        {
            return Ok(());
        }
        let ending = call.clock.within(self.tree.ended()).await?;
        Err(Failure::Unavailable(format!("the program {ending}")))
    }

    pub async fn read(&mut self, call: &Call) -> Result<Option<Vec<u8>>, Failure> {
        let Some(stdout) = &mut self.stdout else {
            return Ok(None);
        };
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        let count = call
            .clock
            .within(stdout.read_buf(&mut chunk))
            .await?
            .unwrap_or(0);
        Ok((count > 0).then_some(chunk))
    }

    pub async fn take_errors(&self) -> String {
        // Lets the drain catch up with the output that the module has just read.
        tokio::task::yield_now().await;
        String::from_utf8_lossy(&self.stderr.take()).into_owned()
    }

    pub async fn wait(&mut self, call: &Call) -> Result<i32, Failure> {
        self.stdin = None;
        match call.clock.within(self.tree.ended()).await? {
            Ending::Exited(status) => Ok(status),
            ending => Err(Failure::Unavailable(format!("the program {ending}"))),
        }
    }

    pub(super) async fn stop(mut self) {
        self.tree.stop().await;
    }
}

/// Gives a program `input` and waits for its end, which comes with the start of its output and the
/// end of its errors. None if that takes longer than `patience`.
pub async fn run_to_end(
    launch: &Launch,
    input: &[u8],
    max_bytes: usize,
    patience: Duration,
) -> anyhow::Result<Option<(Ending, Vec<u8>, Drain)>> {
    let (mut stdin, stdout, stderr, descriptors) = pipes().context("cannot make a pipe")?;
    let mut tree = Tree::spawn(launch, descriptors).context("cannot start the supervisor")?;
    let mut output = Drain::new(stdout, Keep::First(max_bytes));
    let errors = Drain::new(stderr, Keep::Last(LAST_WORDS_BYTES));
    let exchange = async {
        // If it stops reading, its ending says why.
        let _ = stdin.write_all(input).await;
        drop(stdin);
        tree.ended().await
    };
    let ending = tokio::time::timeout(patience, exchange).await.ok();
    tree.stop().await;
    Ok(Some(output.finish().await)
        .zip(ending)
        .map(|(output, ending)| (ending, output, errors)))
}

/// The hub's ends of a program's three streams, and the program's.
fn pipes() -> std::io::Result<(Writer, Reader, Reader, Descriptors)> {
    let (stdin, stdout, stderr) = (channel::input()?, channel::output()?, channel::output()?);
    Ok((
        stdin.0,
        stdout.0,
        stderr.0,
        Descriptors::streams(stdin.1, stdout.1, stderr.1),
    ))
}
