//! `programs`: the manifest's recipes, and the manifest's lines to their standard input.

use std::sync::Arc;

use wasmtime::component::Resource;
use wasmtime::error::Context as _;

use super::contract::{programs, types};
use super::{Answer, Capabilities, Reach, Script, Socket};
use crate::instance::{Launcher, Process, Start};
use crate::outcome::Failure;
use crate::package::manifest::Recipe;
use crate::package::{fill, word};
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

    /// Checks a start against the manifest, and `is_fit` against its recipe.
    fn checked_start(
        &self,
        name: String,
        arguments: &str,
        (kind, is_fit): (&str, fn(&Recipe) -> bool),
    ) -> Answer<Start> {
        self.count()?;
        self.not_in_probe("a launch")?;
        let recipe = self.policy.manifest().recipes.get(&name);
        let recipe = recipe
            .filter(|it| is_fit(it))
            .ok_or_else(|| self.undeclared(kind, &name))?;
        let values = recipe.arguments.check_all(arguments);
        let values =
            values.map_err(|problem| self.call.deny(format!("recipe `{name}`: {problem}")))?;
        self.call.clock.check()?;
        Ok(Start {
            arguments: values
                .iter()
                .map(|(key, it)| (key.clone(), word(it)))
                .collect(),
            recipe: name,
        })
    }

    /// A kept process of the same recipe is reused or ended, so it does not count.
    fn room_for(&self, launcher: &Launcher, start: &Start) -> Result<(), Failure> {
        let others = self.processes.iter().flatten().count() + launcher.kept_besides(&start.recipe);
        if others >= MAX_PROCESSES_AT_ONCE {
            let what = format!("more than {MAX_PROCESSES_AT_ONCE} processes at once");
            return Err(self.call.deny(what));
        }
        Ok(())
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
        self.start_with(launcher, recipe, "{}".into()).await
    }

    async fn start_with(
        &mut self,
        launcher: Resource<LauncherHandle>,
        recipe: String,
        arguments: String,
    ) -> Answer<Resource<ProcessHandle>> {
        // A program that reads a script's file would run whatever lies there, off the record.
        let is_fit = |it: &Recipe| !it.bridge && it.script_file.is_none();
        let start = self.checked_start(recipe, &arguments, ("process recipe", is_fit))?;
        let (launcher, call) = (self.table.get(&launcher)?.0.clone(), self.call.clone());
        self.room_for(&launcher, &start)?;
        let process = match launcher.reclaim(&start) {
            Some(process) => process,
            None => Process::start(&launcher.starter, &call, &start).await?,
        };
        self.processes.push(Some(Lent {
            process,
            keep: false,
        }));
        Ok(self.table.push(ProcessHandle(self.processes.len() - 1))?)
    }

    async fn run(
        &mut self,
        launcher: Resource<LauncherHandle>,
        recipe: String,
        arguments: String,
        script: Resource<Script>,
    ) -> Answer<types::Outcome> {
        let script = self.table.delete(script)?;
        let start =
            self.checked_start(recipe, &arguments, ("script recipe", Recipe::takes_script))?;
        let (launcher, call) = (self.table.get(&launcher)?.0.clone(), self.call.clone());
        self.room_for(&launcher, &start)?;
        let _hold = call.clock.hold();
        launcher.run(&call, &start, script.approved).await?;
        Ok(super::script::outcome(&call)?.into())
    }

    async fn recipes(&mut self, _: Resource<LauncherHandle>) -> wasmtime::Result<Vec<String>> {
        self.count()?;
        Ok(self.policy.manifest().recipes.keys().cloned().collect())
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
            &policy.manifest().recipes[&lent.process.start.recipe],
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
        if !policy.manifest().recipes[&process.start.recipe].script_on_stdin {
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
    let text = fill(&line.text, |name| arguments.get(name).map(word));
    text.map(|text| text + "\n")
        .map_err(|error| error.to_string())
}
