//! `programs`: the manifest's recipes, and the manifest's lines to their standard input.

use std::sync::Arc;

use serde_json::Value;
use wasmtime::component::Resource;
use wasmtime::error::Context as _;

use super::{Answer, Capabilities, Reach, Script, Socket};
use crate::contract::{Failure, Outcome, programs};
use crate::launch::{Launcher, Process};
use crate::package::fill;
use crate::package::manifest::Recipe;
use crate::text::quoted;

/// Each has limits of its own, so their number must be bounded too.
const MAX_PROCESSES_AT_ONCE: usize = 4;

pub struct LauncherHandle(pub(super) Arc<Launcher>);

/// An index into the instance's processes.
pub struct ProcessHandle(usize);

pub(super) type Held = Option<Lent>;

pub(super) struct Lent {
    process: Process,
    keep: bool,
}

impl Capabilities {
    fn lent(&mut self, handle: &Resource<ProcessHandle>) -> wasmtime::Result<&mut Lent> {
        let index = self.table.get(handle)?.0;
        self.processes
            .get_mut(index)
            .and_then(Option::as_mut)
            .context("it used a process that has ended")
    }

    fn recipe_of(&mut self, handle: &Resource<ProcessHandle>) -> wasmtime::Result<&Recipe> {
        let name = self.lent(handle)?.process.recipe.clone();
        self.manifest()
            .recipes
            .get(&name)
            .context("its recipe is gone")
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
        if let (
            Some(Lent {
                process,
                keep: true,
            }),
            Reach::Launcher(launcher),
        ) = (held, &self.authority.reach)
        {
            launcher.keep(process);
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
        let slot = self.table.get(&launcher)?.0.bridge(&recipe).cloned();
        let slot = self
            .not_in_probe("a launch")
            .and_then(|()| slot.ok_or_else(|| self.undeclared("bridge recipe", &recipe)));
        let call = self.call.clone();
        let started = async {
            let slot = slot?;
            call.clock.check()?;
            let _hold = call.clock.hold();
            slot.greet(&call).await.map(|_| Socket::Launched(slot))
        };
        Ok(match started.await {
            Ok(socket) => Ok(self.table.push(socket)?),
            Err(failure) => Err(failure),
        })
    }

    async fn start(
        &mut self,
        launcher: Resource<LauncherHandle>,
        recipe: String,
    ) -> Answer<Resource<ProcessHandle>> {
        self.count()?;
        let (launcher, call) = (self.table.get(&launcher)?.0.clone(), self.call.clone());
        let allowed = self.not_in_probe("a launch").and_then(|()| {
            if self
                .manifest()
                .recipes
                .get(&recipe)
                .is_none_or(|recipe| recipe.bridge)
            {
                return Err(self.undeclared("process recipe", &recipe));
            }
            if self.processes.iter().flatten().count() >= MAX_PROCESSES_AT_ONCE {
                return Err(call.deny(format!(
                    "more than {MAX_PROCESSES_AT_ONCE} processes at once"
                )));
            }
            call.clock.check()
        });
        let started = async {
            allowed?;
            match launcher.reclaim(&recipe) {
                Some(process) => Ok(process),
                None => {
                    call.clock
                        .within(Process::start(&launcher.site, &call, &recipe))
                        .await?
                }
            }
        };
        Ok(match started.await {
            Ok(process) => {
                self.processes.push(Some(Lent {
                    process,
                    keep: false,
                }));
                Ok(self.table.push(ProcessHandle(self.processes.len() - 1))?)
            }
            Err(failure) => Err(failure),
        })
    }

    async fn version(
        &mut self,
        launcher: Resource<LauncherHandle>,
        program: String,
    ) -> Answer<String> {
        self.count()?;
        let (launcher, call) = (self.table.get(&launcher)?.0.clone(), self.call.clone());
        if !self.manifest().programs.contains_key(&program) {
            return Ok(Err(self.undeclared("program", &program)));
        }
        if let Err(expired) = call.clock.check() {
            return Ok(Err(expired));
        }
        // Only the first time takes long, and the launch limit bounds how often that is.
        let _pause = call.clock.pause();
        Ok(call
            .clock
            .within(launcher.site.version(&program, Some(&call)))
            .await
            .flatten())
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
        self.count()?;
        let call = self.call.clone();
        let text = match render(self.recipe_of(&process)?, &line, &arguments) {
            Ok(text) => text,
            Err(problem) => {
                return Ok(Err(call.deny(format!("line {}: {problem}", quoted(&line)))));
            }
        };
        let lent = self.lent(&process)?;
        lent.keep = false;
        Ok(lent.process.write(&call, &text).await)
    }

    async fn read(&mut self, process: Resource<ProcessHandle>) -> Answer<Option<Vec<u8>>> {
        let call = self.call.clone();
        Ok(self.lent(&process)?.process.read(&call).await)
    }

    async fn take_errors(&mut self, process: Resource<ProcessHandle>) -> wasmtime::Result<String> {
        Ok(self.lent(&process)?.process.take_errors().await)
    }

    async fn feed(
        &mut self,
        process: Resource<ProcessHandle>,
        script: Resource<Script>,
    ) -> Answer<Outcome> {
        self.count()?;
        let (script, call) = (self.table.delete(script)?, self.call.clone());
        if !self.recipe_of(&process)?.script_on_stdin {
            return Ok(Err(
                call.deny("feed: the recipe does not have script_on_stdin = true")
            ));
        }
        let _hold = call.clock.hold();
        let fed = self
            .lent(&process)?
            .process
            .feed(&call, script.approved)
            .await;
        Ok(fed.and_then(|()| super::script::outcome(&call)))
    }

    async fn wait(&mut self, process: Resource<ProcessHandle>) -> Answer<i32> {
        let call = self.call.clone();
        Ok(self.lent(&process)?.process.wait(&call).await)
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
