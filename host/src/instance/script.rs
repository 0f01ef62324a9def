//! A script for a program that ends with it: on its standard input, or in a file.

use anyhow::Context;
use libremodular_guard::Approved;
use libremodular_sys::folders::Folder;
use libremodular_sys::process_tree::Ending;
use tokio::io::AsyncWriteExt;

use super::drain::{Drain, Keep};
use super::process::OVERSHOOT;
use super::{Launcher, Process, Start};
use crate::call::{Call, Record, ScriptProgress, Stream};
use crate::outcome::{Failure, ScriptError};
use crate::text::{cut, without_bom};

const MAX_TRACEBACK_BYTES: usize = 4 << 10;

/// It lies in the recipe's profile, which the module cannot write, and only while the script runs.
pub(super) struct ScriptFile<'a> {
    profile: Folder,
    name: &'a str,
}

impl Launcher {
    /// Runs the script as the recipe says, and leaves what became of it in the call's record.
    pub async fn run(&self, call: &Call, start: &Start, script: Approved) -> Result<(), Failure> {
        let recipe = self.starter.recipe(&start.recipe)?;
        let Some(name) = &recipe.script_file else {
            let mut process = Process::start(&self.starter, call, start).await?;
            return process.feed(call, script).await;
        };
        let write_file = || {
            let profile = Folder::open_ambient(&self.starter.profile(&start.recipe))?;
            let written = profile.write(name, without_bom(script.text()).as_bytes());
            written.context("cannot write the script's file")?;
            anyhow::Ok(ScriptFile { profile, name })
        };
        if let Some(line) = &recipe.session {
            return self.run_in_session(call, start, line, write_file).await;
        }
        let launch = call
            .clock
            .within(self.starter.prepare(call, start))
            .await??;
        let _file = write_file()?;
        call.before_send()?;
        match Process::spawn(&launch, call, start) {
            Ok(mut process) => process.finish_script(call, b"").await,
            Err(failure) => call.record().settle(ScriptProgress::Declined(failure)),
        }
        Ok(())
    }
}

impl Process {
    /// Gives it the script and waits for its end, which is the script's.
    pub async fn feed(&mut self, call: &Call, script: Approved) -> Result<(), Failure> {
        if self.stdin.is_none() {
            return Err(Failure::Failed("standard input is closed".into()));
        }
        call.before_send()?;
        self.finish_script(call, script.text().as_bytes()).await;
        Ok(())
    }

    async fn finish_script(&mut self, call: &Call, input: &[u8]) {
        call.started.raise_for_good();
        let keep = Keep::First(call.max_output_bytes + OVERSHOOT);
        let stdout = self.stdout.take().map(|stdout| Drain::new(stdout, keep));
        let exchange = async {
            if let Some(mut stdin) = self.stdin.take() {
                // A program may end without reading it all; its status tells.
                let _ = stdin.write_all(input).await;
            }
            self.tree.ended().await
        };
        let ending = call.clock.within(exchange).await;
        self.tree.stop().await;
        let stdout = match stdout {
            Some(mut stdout) => stdout.finish().await,
            None => Vec::new(),
        };
        let stderr = self.stderr.finish().await;

        let mut record = call.record();
        record.add_output(Stream::Stdout, &stdout, call.max_output_bytes);
        record.add_output(Stream::Stderr, &stderr, call.max_output_bytes);
        let progress = match ending {
            Err(_) => ScriptProgress::Stopped,
            Ok(Ending::Exited(0)) => ScriptProgress::Succeeded,
            Ok(ending @ (Ending::Exited(_) | Ending::Signalled(_))) => {
                failed(&mut record, "ExitStatus", format!("the program {ending}"))
            }
            Ok(ending) => ScriptProgress::Lost(format!("the program {ending}")),
        };
        record.settle(progress);
    }
}

/// A program has no other traceback than what it printed.
pub(super) fn failed(record: &mut Record, kind: &str, message: String) -> ScriptProgress {
    record.outcome.error = Some(ScriptError {
        kind: kind.into(),
        message,
        traceback: cut(&record.outcome.stderr, MAX_TRACEBACK_BYTES),
    });
    ScriptProgress::Failed
}

impl Drop for ScriptFile<'_> {
    fn drop(&mut self) {
        let _ = self.profile.remove(self.name);
    }
}
