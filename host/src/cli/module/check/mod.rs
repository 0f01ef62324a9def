//! `module check`: a package's faults, from its manifest to its behaviour in a real hub.

mod conformance;
mod imports;
mod scripts;
mod stage;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::candidate::Candidate;
use crate::cli::environment::{Environment, block_on};
use crate::cli::terminal::say;
use crate::package::Manifest;
use crate::package::manifest::{Capability, Mode};
use crate::text::quoted;
use scripts::Scripts;
use stage::Stage;

/// Test a package against the contract and its real program, without installing it
#[derive(clap::Args)]
#[command(after_help = "\
The module runs confined, in a throwaway home with no roots. Its log goes to standard error. \
DIR/check.toml replaces the scripts that are tried, which are otherwise Python.

Example:
  libremodular-mcp module check ./demo")]
pub struct Check {
    /// The package's folder
    dir: PathBuf,
    /// The mode to test [default: the first launcher mode]. In a socket mode, this waits for you
    /// to load the bridge into the application
    #[arg(long)]
    mode: Option<String>,
    /// In a socket mode, use this port instead of the manifest's
    #[arg(long, requires = "mode")]
    port: Option<u16>,
    /// The main program's path, if the manifest's names do not find it
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// Save the first target's picture as this PNG file, and fail if there is none
    #[arg(long, value_name = "FILE")]
    capture: Option<PathBuf>,
}

impl Check {
    pub fn run(self, environment: &Environment) -> Result<()> {
        let _shown = tracing::subscriber::set_default(module_log());
        let mut report = Report::default();
        let candidate = Candidate::read(&self.dir, environment)?;
        let manifest = candidate.manifest();
        environment.catalog()?.replace(candidate.module.clone())?;
        let scripts = Scripts::read(&self.dir, manifest)?;
        report.step("manifest", Ok(()))?;

        block_on(async {
            let linked = candidate.compile(&environment.paths).await?;
            report.step("component", Ok(()))?;
            imports::check(&linked.imports(), manifest, &mut report)?;
            let stage = Stage::new(&candidate, self.mode(manifest)?, &self, &environment.paths)?;
            let tried =
                conformance::run(&stage, &scripts, self.capture.as_deref(), &mut report).await;
            stage.hub.close().await;
            let notices = stage.hub.take_notices();
            tried?;
            let saved = match notices.as_slice() {
                [] => Ok(()),
                _ => Err(format!(
                    "{}\nMend the recipe's `checkpoint` operation.",
                    notices.join("\n")
                )),
            };
            report.step("shutdown", saved).map(drop)
        })?;
        ensure!(report.failures == 0, "{} check(s) failed", report.failures);
        say(format!("{} passes", manifest.name))?;
        Ok(())
    }

    fn mode<'a>(&self, manifest: &'a Manifest) -> Result<&'a Mode> {
        let mut modes = manifest.modes.iter();
        if let Some(name) = &self.mode {
            let unknown = || format!("{} is not one of the manifest's [[modes]]", quoted(name));
            return manifest.mode(name).with_context(unknown);
        }
        match modes.find(|mode| mode.capability == Capability::Launcher) {
            Some(mode) => Ok(mode),
            None => bail!(
                "no script was tried, because the module has no confined mode. To test it in your \
                 own application, with your rights, add: --mode {}",
                manifest.modes.first().map_or("", |mode| &mode.name)
            ),
        }
    }
}

/// Prints each result as it comes.
#[derive(Default)]
struct Report {
    failures: usize,
}

impl Report {
    /// A fault says what was seen, then what to change. Returns whether the step passed.
    fn step(&mut self, name: &str, result: Result<(), String>) -> Result<bool> {
        match &result {
            Ok(()) => say(format!("ok    {name}"))?,
            Err(fault) => {
                self.failures += 1;
                say(format!("FAIL  {name}: {}", indented(fault)))?;
            }
        }
        Ok(result.is_ok())
    }

    fn note(&self, text: &str) -> Result<()> {
        say(format!("note  {}", indented(text)))
    }
}

/// Keeps a module's text from passing for a result.
fn indented(text: &str) -> String {
    text.trim_end().replace('\n', "\n      ")
}

fn module_log() -> impl tracing::Subscriber + Send + Sync {
    let format = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .without_time()
        .with_level(false);
    let levels = Targets::new()
        .with_target("module", Level::DEBUG)
        .with_target("libremodular", Level::WARN);
    tracing_subscriber::registry().with(format).with(levels)
}
