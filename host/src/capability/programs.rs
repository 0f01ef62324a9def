//! `programs`: the manifest's recipes, and the manifest's lines to their standard input.

use std::sync::Arc;

use serde_json::Value;
use wasmtime::component::Resource;
use wasmtime::error::Context as _;

use super::contract::{programs, types};
use super::{Answer, Capabilities, Reach, Script, Socket};
use crate::instance::{Launcher, Process};
use crate::outcome::Failure;
use crate::package::fill;
use crate::package::manifest::Recipe;
use crate::text::quoted;

/// Held or kept. Each has limits of its own, so their number must be bounded too.
const MAX_PROCESSES_AT_ONCE: usize = 4;

/// After this many operations, a read lets output gather first, and longer for each one more.
/// A program that prints in small pieces would otherwise use up the call's operations.
const READS_AT_ONCE: u32 = 100;
const READ_DELAY: std::time::Duration = std::time::Duration::from_micros(30);

pub struct LauncherHandle(pub(super) Arc<Launcher>);

/// An index into the instance's processes.
pub struct ProcessHandle(usize);

pub(super) type Held = Option<Lent>;

pub(super) struct Lent {
    process: Process,
    keep: bool,
}

impl Capabilities {
    /// Counts one use of it.
    fn lent(&mut self, handle: &Resource<ProcessHandle>) -> wasmtime::Result<&mut Lent> {
        self.count()?;
        let index = self.table.get(handle)?.0;
        let lent = self.processes.get_mut(index).and_then(Option::as_mut);
        lent.context("it used a process that has ended")
    }

    fn undeclared(&self, kind: &str, name: &str) -> Failure {
        self.call.deny(format!(
            "{kind} {}: the manifest does not declare it",
            quoted(name)
        ))
    }

    /// A guest in a garbage-collected language may never drop its handles.
    pub fn give_back_all(&mut self) {
        for held in std::mem::take(&mut self.processes) {
            self.give_back(held);
        }
    }

    /// A process that was not kept ends here.
    fn give_back(&self, held: Held) {
        if let (Some(lent), Reach::Launcher(launcher)) = (held.filter(|it| it.keep), &self.reach) {
            launcher.keep(lent.process);
        }
    }
}

impl Drop for Capabilities {
    fn drop(&mut self) {
        self.give_back_all();
    }
}

impl programs::Host for Capabilities {}

impl programs::HostLauncher for Capabilities {
    async fn bridge(
        &mut self,
        launcher: Resource<LauncherHandle>,
        recipe: String,
    ) -> Answer<Resource<Socket>> {
        self.count()?;
        let bridge = self.table.get(&launcher)?.0.bridge(&recipe).cloned();
        self.not_in_probe("a launch")?;
        let bridge = bridge.ok_or_else(|| self.undeclared("bridge recipe", &recipe))?;
        let call = self.call.clone();
        call.clock.check()?;
        let _hold = call.clock.hold();
        bridge.greet(&call).await?;
        Ok(self.table.push(Socket::Launched(bridge))?)
    }

    async fn start(
        &mut self,
        launcher: Resource<LauncherHandle>,
        recipe: String,
    ) -> Answer<Resource<ProcessHandle>> {
        self.count()?;
        let (launcher, call) = (self.table.get(&launcher)?.0.clone(), self.call.clone());
        self.not_in_probe("a launch")?;
        let declared = self
            .policy
            .manifest()
            .recipes
            .get(&recipe)
            .filter(|it| !it.bridge);
        declared.ok_or_else(|| self.undeclared("process recipe", &recipe))?;
        call.clock.check()?;
        let process = match launcher.reclaim(&recipe) {
            Some(process) => process,
            None if self.processes.iter().flatten().count() + launcher.kept()
                >= MAX_PROCESSES_AT_ONCE =>
            {
                Err(call.deny(format!(
                    "more than {MAX_PROCESSES_AT_ONCE} processes at once"
                )))?
            }
            None => {
                call.clock
                    .within(Process::start(&launcher.starter, &call, &recipe))
                    .await??
            }
        };
        self.processes.push(Some(Lent {
            process,
            keep: false,
        }));
        Ok(self.table.push(ProcessHandle(self.processes.len() - 1))?)
    }

    async fn version(
        &mut self,
        launcher: Resource<LauncherHandle>,
        program: String,
    ) -> Answer<String> {
        self.count()?;
        let (programs, call) = (
            self.table.get(&launcher)?.0.starter.programs.clone(),
            self.call.clone(),
        );
        let declared = self.policy.manifest().programs.get(&program);
        declared.ok_or_else(|| self.undeclared("program", &program))?;
        call.clock.check()?;
        // Only the first time takes long, and the launch limit bounds how often that is.
        let _pause = call.clock.pause();
        Ok(call
            .clock
            .within(programs.version_aside(program, call.clone()))
            .await??)
    }

    async fn drop(&mut self, launcher: Resource<LauncherHandle>) -> wasmtime::Result<()> {
        self.release(launcher)
    }
}

impl programs::HostProcess for Capabilities {
    async fn is_new(&mut self, process: Resource<ProcessHandle>) -> wasmtime::Result<bool> {
        Ok(self.lent(&process)?.process.is_new)
    }

    async fn command(
        &mut self,
        process: Resource<ProcessHandle>,
        line: String,
        arguments: String,
    ) -> Answer<()> {
        let (call, policy) = (self.call.clone(), self.policy.clone());
        let lent = self.lent(&process)?;
        let text = render(
            &policy.manifest().recipes[&lent.process.recipe],
            &line,
            &arguments,
        );
        let text =
            text.map_err(|problem| call.deny(format!("line {}: {problem}", quoted(&line))))?;
        lent.keep = false;
        Ok(lent.process.write(&call, &text).await?)
    }

    async fn read(&mut self, process: Resource<ProcessHandle>) -> Answer<Option<Vec<u8>>> {
        let call = self.call.clone();
        let beyond = call.record().operations.saturating_sub(READS_AT_ONCE);
        if beyond > 0 {
            tokio::time::sleep(READ_DELAY * beyond).await;
        }
        Ok(self.lent(&process)?.process.read(&call).await?)
    }

    async fn take_errors(&mut self, process: Resource<ProcessHandle>) -> wasmtime::Result<String> {
        Ok(self.lent(&process)?.process.take_errors().await)
    }

    async fn feed(
        &mut self,
        process: Resource<ProcessHandle>,
        script: Resource<Script>,
    ) -> Answer<types::Outcome> {
        let (script, call, policy) = (
            self.table.delete(script)?,
            self.call.clone(),
            self.policy.clone(),
        );
        let process = &mut self.lent(&process)?.process;
        if !policy.manifest().recipes[&process.recipe].script_on_stdin {
            Err(call.deny("feed: the recipe does not have script_on_stdin = true"))?;
        }
        let _hold = call.clock.hold();
        process.feed(&call, script.approved).await?;
        Ok(super::script::outcome(&call)?.into())
    }

    async fn wait(&mut self, process: Resource<ProcessHandle>) -> Answer<i32> {
        let call = self.call.clone();
        Ok(self.lent(&process)?.process.wait(&call).await?)
    }

    async fn keep(&mut self, process: Resource<ProcessHandle>) -> wasmtime::Result<()> {
        self.lent(&process)?.keep = true;
        Ok(())
    }

    async fn drop(&mut self, process: Resource<ProcessHandle>) -> wasmtime::Result<()> {
        let index = self.table.delete(process)?.0;
        let held = self.processes.get_mut(index).and_then(Option::take);
        self.give_back(held);
        Ok(())
    }
}

fn render(recipe: &Recipe, line: &str, arguments: &str) -> Result<String, String> {
    let line = recipe
        .lines
        .get(line)
        .ok_or("the manifest does not declare it")?;
    let arguments = line.arguments.check(arguments)?;
    let word = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let text = fill(&line.text, |name| arguments.get(name).map(word));
    text.map(|text| text + "\n")
        .map_err(|error| error.to_string())
}
