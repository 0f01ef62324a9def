//! An interpreter that stays running, and keeps its state from script to script.
//!
//! For each script the hub sends the recipe's line, with a new mark in it. The interpreter ends the
//! script's output with the mark, a status and, for a failure, a message.

use libremodular_sys::channel::Reader;
use libremodular_sys::process_tree::Ending;
use tokio::io::AsyncReadExt;

use super::process::{CHUNK_BYTES, OVERSHOOT};
use super::script::{ScriptFile, failed};
use super::{Launcher, Process, Start};
use crate::call::{Call, ScriptProgress, Stream};
use crate::outcome::Failure;
use crate::package::fill;
use crate::text::{cut, random_hex};

/// The mark, the status and the message.
const MAX_LAST_LINE_BYTES: usize = 4 << 10;
const IS_NEW: &str =
    "This script began a new session, which has nothing that earlier ones defined.";
const HAS_ENDED: &str = "The session has ended, with all that scripts defined in it. Files stay.";

impl Launcher {
    pub(super) async fn run_in_session<'a>(
        &self,
        call: &Call,
        start: &Start,
        line: &str,
        write_file: impl FnOnce() -> anyhow::Result<ScriptFile<'a>>,
    ) -> Result<(), Failure> {
        let mark = random_hex::<16>();
        let line = fill(line, |_| Some(mark.clone()))? + "\n";
        // Before there is a session to lose, or a new one that could read an older file.
        let _file = write_file()?;
        call.before_send()?;
        let mut process = match self.reclaim(start) {
            Some(process) => process,
            None => Process::start(&self.starter, call, start)
                .await
                .inspect_err(|it| call.record().settle(ScriptProgress::Declined(it.clone())))?,
        };
        call.started.raise_for_good();

        let mut output = Output::new(mark, call.max_output_bytes + OVERSHOOT);
        let end = process.converse(call, &line, &mut output).await;
        let stderr = match end {
            Ok(End::Said(_)) => process.take_errors().await.into_bytes(),
            _ => {
                process.tree.stop().await;
                process.stderr.finish().await
            }
        };

        let mut record = call.record();
        record.add_output(Stream::Stdout, &output.finish(), call.max_output_bytes);
        record.add_output(Stream::Stderr, &stderr, call.max_output_bytes);
        let is_alive = matches!(end, Ok(End::Said(_)));
        let warnings = &mut record.outcome.warnings;
        warnings.extend(process.is_new.then(|| IS_NEW.into()));
        warnings.extend((!is_alive).then(|| HAS_ENDED.into()));
        let progress = match end {
            Ok(End::Said(words)) => match words.split_once(' ').unwrap_or((&words, "")) {
                ("0", _) => ScriptProgress::Succeeded,
                (status, "") => failed(
                    &mut record,
                    "Error",
                    format!("it ended with status {status}"),
                ),
                (_, message) => failed(&mut record, "Error", message.into()),
            },
            Ok(End::Program(ending @ (Ending::Exited(_) | Ending::Signalled(_)))) => {
                let message = format!("the interpreter {ending} before the script's end");
                failed(&mut record, "ExitStatus", message)
            }
            Ok(End::Program(ending)) => ScriptProgress::Lost(format!("the interpreter {ending}")),
            Err(_) => ScriptProgress::Stopped,
        };
        record.settle(progress);
        if is_alive {
            self.keep(process);
        }
        Ok(())
    }
}

enum End {
    /// What followed the mark on its line.
    Said(String),
    Program(Ending),
}

impl Process {
    async fn converse(
        &mut self,
        call: &Call,
        line: &str,
        output: &mut Output,
    ) -> Result<End, Failure> {
        // If it has ended, its output and its status say why.
        let _ = self.write(call, line).await;
        while let Some(stdout) = &mut self.stdout {
            // An endless stream is always ready, and would keep the deadline from being seen.
            call.clock.check()?;
            if !call.clock.within(output.read(stdout)).await? {
                break;
            }
            if let Some(words) = output.last_line() {
                return Ok(End::Said(words));
            }
        }
        call.clock.within(self.tree.ended()).await.map(End::Program)
    }
}

/// Looks for the mark in a stream of any length, and keeps the start of what comes before it.
struct Output {
    mark: String,
    max_bytes: usize,
    kept: Vec<u8>,
    /// It begins with the mark, or may yet turn out to hold its start.
    pending: Vec<u8>,
}

impl Output {
    fn new(mark: String, max_bytes: usize) -> Self {
        Self {
            mark,
            max_bytes,
            kept: Vec::new(),
            pending: Vec::new(),
        }
    }

    /// False at the stream's end.
    async fn read(&mut self, stdout: &mut Reader) -> bool {
        self.pending.reserve(CHUNK_BYTES);
        stdout
            .read_buf(&mut self.pending)
            .await
            .is_ok_and(|count| count > 0)
    }

    fn last_line(&mut self) -> Option<String> {
        let mark = self.mark.as_bytes();
        let found = self.pending.windows(mark.len()).position(|it| it == mark);
        let before = found.unwrap_or(self.pending.len().saturating_sub(mark.len()));
        self.kept.extend(self.pending.drain(..before));
        self.kept.truncate(self.max_bytes);
        found?;
        let Some(end) = self.pending.iter().position(|it| *it == b'\n') else {
            // The rest of a long message must not be taken for the next script's output.
            self.pending
                .truncate(mark.len() + MAX_LAST_LINE_BYTES + OVERSHOOT);
            return None;
        };
        let words = String::from_utf8_lossy(&self.pending[mark.len()..end]);
        let words = cut(words.trim(), MAX_LAST_LINE_BYTES);
        self.pending.clear();
        Some(words)
    }

    fn finish(mut self) -> Vec<u8> {
        self.kept.append(&mut self.pending);
        self.kept
    }
}
