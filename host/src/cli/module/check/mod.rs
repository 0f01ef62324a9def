//! `module check`: a package's faults, from its manifest to its behaviour in a real hub.

mod advice;
mod answers;
mod conformance;
mod imports;
mod report;
mod scripts;
mod sources;
mod stage;
mod watch;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::candidate::Candidate;
use crate::cli::environment::{Environment, block_on, stop_signal};
use crate::package::Manifest;
use crate::package::manifest::{Capability, Mode};
use crate::text::quoted;
use report::Report;
use scripts::Scripts;
use stage::Stage;
use watch::Watch;

const INTERRUPTED: &str = "interrupted";
/// What a round that was called off may take to end its programs. It has no work to save.
const TIDYING: Duration = Duration::from_secs(1);

/// Test a package against the contract and its real program, without installing it
#[derive(clap::Args)]
#[command(after_help = "\
The module runs confined, in a throwaway home with no roots. Its log goes to standard error. \
DIR/check.toml replaces the scripts that are tried, which are otherwise Python.

Example:
  libremodular-mcp module check ./demo
  libremodular-mcp module check ./demo --watch")]
pub struct Check {
    /// The package's folder, or a packed file
    dir: PathBuf,
    /// The mode to test [default: the first launcher mode]. In a socket mode, this waits for you
    /// to load the bridge into the application
    #[arg(long)]
    mode: Option<String>,
    /// In a socket mode, use this port instead of the manifest's
    #[arg(long, requires = "mode")]
    port: Option<u16>,
    /// Where your running application listens, for a module that speaks its own protocol. The
    /// scripts of check.toml are sent there
    #[arg(long, value_name = "PATH", conflicts_with = "port")]
    socket: Option<PathBuf>,
    /// The main program's path, if the manifest's names do not find it
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// Save the first target's picture as this PNG file, and fail if there is none
    #[arg(long, value_name = "FILE")]
    capture: Option<PathBuf>,
    /// Check again whenever a file of the package changes, until Ctrl-C
    #[arg(long)]
    watch: bool,
}

impl Check {
    pub fn run(self, environment: &Environment) -> Result<()> {
        let _shown = tracing::subscriber::set_default(module_log());
        let scratch = TempDir::with_prefix("libremodular-check-")
            .context("cannot make a temporary folder")?;
        block_on(async {
            let stop = stop_signal()?;
            let round = async |outdated: &CancellationToken| {
                self.round(environment, scratch.path(), &stop, outdated)
                    .await
            };
            if !self.watch {
                return round(&stop).await;
            }
            let watch = Watch::new(&self.dir, self.capture.as_deref())?;
            watch.run(&stop, round).await
        })
    }

    /// Every step, once. Compiling outlasts `outdated`, because the next round needs its result.
    async fn round(
        &self,
        environment: &Environment,
        scratch: &Path,
        stop: &CancellationToken,
        outdated: &CancellationToken,
    ) -> Result<()> {
        let (paths, mut report) = (&environment.paths, Report::default());
        let candidate = Candidate::read(&self.dir, environment)?;
        let manifest = candidate.manifest();
        environment.catalog()?.replace(candidate.module.clone())?;
        let mode = self.mode(manifest);
        let is_endpoint = match &mode {
            Ok(mode) => mode.capability == Capability::Endpoint,
            Err(_) => manifest.protocol.is_some(),
        };
        let scripts = Scripts::read(&self.dir, manifest, is_endpoint)?;
        report.step("manifest", Ok(()))?;
        let built = sources::check_built(&self.dir);
        let has_source = built.is_some();
        if let Some(verdict) = built {
            report.step("build", verdict)?;
        }
        let compiled = stop.run_until_cancelled(candidate.compile(paths)).await;
        let linked = compiled.context(INTERRUPTED)??;
        report.step("component", Ok(()))?;
        imports::check(&linked.imports(), manifest, has_source, &mut report)?;

        let stage = Stage::new(&candidate, mode?, self, paths, scratch)?;
        let trials = conformance::run(&stage, &scripts, self.capture.as_deref(), &mut report);
        let Some(tried) = outdated.run_until_cancelled(trials).await else {
            let _ = tokio::time::timeout(TIDYING, stage.hub.close()).await;
            bail!(INTERRUPTED);
        };
        let closed = outdated.run_until_cancelled(stage.close()).await;
        tried?;
        report.step("shutdown", closed.context(INTERRUPTED)?)?;
        report.conclude(&manifest.name)
    }

    fn mode<'a>(&self, manifest: &'a Manifest) -> Result<&'a Mode> {
        let with = |capability| manifest.modes.iter().find(|it| it.capability == capability);
        let mode = match (&self.mode, &self.socket) {
            (Some(name), _) => manifest.mode(name).with_context(|| {
                format!("{} is not one of the manifest's [[modes]]", quoted(name))
            })?,
            (None, Some(_)) => with(Capability::Endpoint)
                .context("--socket needs a mode with capability = \"endpoint\"")?,
            (None, None) => match with(Capability::Launcher).or(with(Capability::Endpoint)) {
                Some(mode) => mode,
                None => bail!(
                    "no script was tried, because the module has no confined mode. To test it in \
                     your own application, with your rights, add: --mode {}",
                    manifest.modes.first().map_or("", |mode| &mode.name)
                ),
            },
        };
        ensure!(
            mode.capability != Capability::Endpoint || self.socket.is_some(),
            "no script was tried. Start the application, and name the socket that it listens on: \
             --socket PATH"
        );
        Ok(mode)
    }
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
