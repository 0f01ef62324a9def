//! The command line of `libremodular-launch`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Parser;
use libremodular_sys::folders::real_path;
use libremodular_sys::process_tree;
use tokio::time::{Instant, sleep};

use super::environment::{Environment, block_on};
use super::terminal::{self, note, say, with_progress};
use crate::bridge::{PATIENCE, Port};
use crate::desktop::addon;
use crate::desktop::files::{Content, Record};
use crate::desktop::installation::{self, Cause, Installation};
use crate::desktop::session::{Request, Session};
use crate::desktop::settings_folders::token_copy;
use crate::instance::Programs;
use crate::outcome::Versions;
use crate::package::Bundle;
use crate::package::desktop::{Launch, Step};
use crate::package::manifest::Capability;
use crate::policy::Policy;
use crate::user::{Paths, Token};
use libremodular_sys::private_file;

/// A first start builds caches and databases, which takes minutes on a slow machine.
const START_LIMIT: Duration = Duration::from_secs(300);
/// A bridge answers before its application has finished starting. Longer than this is a dialog.
const SETTLE_LIMIT: Duration = Duration::from_secs(90);
/// An application may take one request and then go on starting, as before it first draws.
const ANSWERS_IN_A_ROW: u32 = 5;
const RETRY: Duration = Duration::from_millis(200);

/// Starts an application with its LibreModular bridge, and waits until the bridge answers.
#[derive(Parser)]
#[command(
    name = "libremodular-launch",
    version,
    after_help = "\
The application runs on by itself, with your rights. One that is already running is never taken \
over or closed.

Example:
  libremodular-launch libreoffice
  libremodular-launch blender --background"
)]
pub struct Cli {
    /// The application's module, or one of its targets
    name: String,
    /// Open no window
    #[arg(long)]
    background: bool,
    /// Run this bridge file instead of the built-in one
    #[arg(long, value_name = "PATH")]
    bridge_file: Option<PathBuf>,
    /// Stop the bridge and leave the application open
    #[arg(long)]
    stop: bool,
}

pub fn main(bundle: &'static Bundle) -> ExitCode {
    let role = std::env::args_os().nth(1);
    if role.is_some_and(|role| role == process_tree::SUPERVISOR_ARG) {
        return process_tree::supervise();
    }
    let cli = Cli::parse();
    terminal::start_logging();
    terminal::exit_code(block_on(async {
        let paths = Paths::from_ambient_environment()?;
        cli.run(&Environment { bundle, paths }).await?;
        Ok(ExitCode::SUCCESS)
    }))
}

impl Cli {
    async fn run(&self, environment: &Environment) -> Result<()> {
        let (paths, (config, _)) = (&environment.paths, environment.configuration()?);
        let app = config.app_of(&self.name)?;
        // Whatever its mode, this is about the user's own application.
        let mut opened = app.clone();
        opened.capability = Capability::Socket;
        let programs = Programs::new(Policy::new(&opened, &config, paths));
        let manifest = programs.policy.manifest();
        let (name, title) = (&manifest.name, &manifest.title);
        let number = app.port.with_context(|| {
            format!(
                "the hub starts {title} itself when a call needs it; there is nothing to launch"
            )
        })?;
        Token::load(&paths.token())?;
        let port = Port::new(app.module.clone(), number, paths.token());
        let address = format!("127.0.0.1:{number}");

        if self.stop {
            if !port.is_taken().await {
                return say(format!("No {title} bridge listens on {address}."));
            }
            port.stop().await?;
            return say(format!("Stopped the {title} bridge on {address}."));
        }
        if let Some(policy) = config.machine.as_ref().filter(|it| it.confined_only) {
            anyhow::bail!(policy.forbids("confined_only", "a bridge in your own application"));
        }
        if let Some(why) = (config.machine.as_ref()).and_then(|it| it.against(&app.module)) {
            anyhow::bail!(why);
        }
        // A second launch waits here, and then finds the first one's bridge.
        let lock = private_file::open_lock(&paths.locks().join(format!("{name}.launch")))?;
        lock.lock()?;
        if port.is_taken().await {
            port.versions(PATIENCE).await?;
            let text = format!("The {title} bridge is already listening on {address}.");
            return say(text);
        }
        let launch = manifest.launch.as_ref().with_context(|| {
            format!("`{name}` cannot be launched; load into {title} the file that this writes: libremodular-mcp module export {name} DIR")
        })?;
        let mut session = self.start(&programs, launch).await?;
        let stage = || format!("waiting for {title}");
        let answered = with_progress(stage, wait(&port, &mut session)).await;
        let log = session.log.display();
        let versions = answered.map_err(|cause| {
            let words = session.last_words();
            anyhow!("{title} did not get ready: {cause}.\n{words}All its output is in {log}")
        })?;
        say(format!(
            "{title} {} is ready (process {}), with its bridge listening on {address}.\nIts output goes to {log}",
            versions.application.unwrap_or_default(),
            session.pid().unwrap_or_default()
        ))?;
        if !app.enabled || app.socket_port().is_none() {
            let mode = manifest.modes.iter().find(|mode| mode.port.is_some());
            note(&format!(
                "the hub does not use this bridge until [apps.{}] in {} has enabled = true and mode = {:?}",
                app.name,
                paths.config_file().display(),
                mode.map_or("", |mode| &mode.name)
            ));
        }
        Ok(())
    }

    async fn start(&self, programs: &Programs, launch: &Launch) -> Result<Session> {
        let (title, paths) = (&programs.policy.manifest().title, &programs.policy.paths);
        ensure!(
            !self.background || launch.steps.iter().any(|step| step.background.is_some()),
            "{title} cannot be launched without a window; leave out --background"
        );
        // Whatever else the confined check dislikes, the application may still start unconfined.
        let found = match installation::examine(programs).await {
            Err(unusable) if unusable.cause != Cause::Other => bail!(unusable),
            found => found.unwrap_or_default(),
        };
        let is_plain = self.can_only_open(launch, &found, paths);
        if let Some(wrapper) = found.wrapper.as_ref().filter(|_| is_plain) {
            ensure!(
                !self.background,
                "{title} is {}, which can be launched only with a window; leave out --background",
                wrapper.noun()
            );
        }
        if is_plain || (launch.needs_addon && !self.background) {
            ensure!(
                self.bridge_file.is_none(),
                "with a window, {title} loads its bridge only from its add-on; leave out --bridge-file"
            );
            require_addon(&programs.policy, &found)?;
        }
        let absolute = |path: &PathBuf| {
            let file = real_path(path).ok().filter(|it| it.is_file());
            file.with_context(|| format!("the bridge file {} does not exist", path.display()))
        };
        let request = Request {
            programs,
            background: self.background,
            bridge_file: self.bridge_file.as_ref().map(absolute).transpose()?,
            wrapper: found.wrapper,
        };
        let plain = [Step::default()];
        request
            .start(if is_plain { &plain } else { &launch.steps })
            .await
    }

    /// Whether the steps are beyond a wrapper, which is one program and may not see the hub's
    /// files. It is then opened as a menu would, and its add-on starts the bridge.
    fn can_only_open(&self, launch: &Launch, found: &Installation, paths: &Paths) -> bool {
        let (wrapper, [step]) = (found.wrapper.as_ref(), launch.steps.as_slice()) else {
            return found.wrapper.is_some();
        };
        let other = step.background.as_ref().filter(|_| self.background);
        let needs_files = self.background || !launch.needs_addon;
        (wrapper.is_some() && other.is_some_and(|it| it.program != step.program))
            || (needs_files && token_copy(wrapper, paths).is_some())
    }
}

/// An older add-on will do, since the launch tells it the port and the token's path.
fn require_addon(policy: &Policy, found: &Installation) -> Result<()> {
    for planned in addon::edits(policy, found)? {
        let is_there = match planned.content {
            Content::File { .. } => planned.path.exists(),
            Content::Value(..) | Content::Token(_) => {
                matches!(planned.plan(&Record::default()), Ok(None))
            }
        };
        ensure!(
            is_there,
            "{} needs its add-on for this; run: libremodular-mcp setup --app {} --no-clients",
            policy.manifest().title,
            policy.manifest().name
        );
    }
    Ok(())
}

async fn wait(port: &Port, session: &mut Session) -> Result<Versions> {
    let limit = Instant::now() + START_LIMIT;
    let versions = loop {
        match port.versions(PATIENCE).await {
            Ok(versions) => break versions,
            Err(_) => sleep(RETRY).await,
        }
        if let Some(cause) = session.failure() {
            bail!(cause);
        }
        ensure!(
            Instant::now() < limit,
            "its bridge did not answer within {START_LIMIT:?}; it is left running"
        );
    };
    let limit = Instant::now() + SETTLE_LIMIT;
    let mut streak = 0;
    while streak < ANSWERS_IN_A_ROW {
        streak = if port.is_free().await { streak + 1 } else { 0 };
        if let Some(cause) = session.failure() {
            bail!(cause);
        }
        if Instant::now() > limit {
            note("it takes no requests yet; see whether it shows a dialog");
            break;
        }
        sleep(RETRY).await;
    }
    Ok(versions)
}
