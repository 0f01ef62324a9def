//! Starts an application in the user's session, as the manifest's `[launch]` says, and lets go.

use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use super::running::Running;
use super::settings_folders::token_copy;
use crate::instance::{Programs, Unpacked};
use crate::package::desktop::Step;
use crate::package::{THIS_SYSTEM, fill};
use crate::policy::wrapper::Wrapper;
use crate::text::random_hex;
use libremodular_sys::private_file;
use libremodular_sys::session::{detach, has_display};

/// Marks what was started from here, and holds that launch's `{unique}`.
const MARK: &str = "LIBREMODULAR_LAUNCH";
/// What an add-on prints when the application goes on without its bridge.
const GAVE_UP: &str = "bridge did not start";
/// Enough for the end of a traceback.
const LAST_LINES: usize = 15;

pub struct Request<'a> {
    pub programs: &'a Programs,
    pub background: bool,
    pub bridge_file: Option<PathBuf>,
    /// It is started in place of each step's program.
    pub wrapper: Option<Wrapper>,
}

pub struct Session {
    pub log: PathBuf,
    children: Vec<(PathBuf, Child)>,
}

impl Request<'_> {
    pub async fn start(&self, steps: &[Step]) -> Result<Session> {
        let (policy, manifest) = (&self.programs.policy, self.programs.policy.manifest());
        let (skipped, unique) = match Running::find(manifest, &policy.paths) {
            None => (0, random_hex::<12>()),
            // Our own application, whose bridge is a later step and was stopped.
            Some(open) if steps.len() > 1 && open.variable(MARK).is_some() => {
                (1, open.variable(MARK).unwrap_or_default().to_owned())
            }
            Some(open) => bail!(
                "{} is already running without its bridge (process {}), and is left as it is. Save \
                 your work, close it and try again, or load into it the file that this writes: \
                 libremodular-mcp module export {} DIR",
                manifest.title,
                open.pid,
                manifest.name
            ),
        };
        ensure!(
            self.background || skipped > 0 || has_display(),
            "there is no display for a window; add --background, or set DISPLAY"
        );
        let settings = policy.app.bridge_settings(&policy.paths);
        let unpacked = Unpacked::new(&policy.app.module, &settings, &policy.paths)?;
        unpacked.restore()?;

        // Nothing starts unless every step can.
        let mut commands = Vec::new();
        for step in steps.iter().skip(skipped) {
            let other = step.background.as_deref().filter(|_| self.background);
            let command = self.command(other.unwrap_or(step), &unpacked.folder, &unique);
            commands.push(command.await?);
        }
        let log = policy.paths.state.join(format!("{}.log", manifest.name));
        private_file::write(&log, b"")?;
        let output = File::options().append(true).open(&log)?;
        let mut children = Vec::new();
        for mut command in commands {
            let program = PathBuf::from(command.get_program());
            command
                .stdout(output.try_clone()?)
                .stderr(output.try_clone()?);
            let child = command.spawn();
            let child = child.with_context(|| format!("cannot start {}", program.display()))?;
            children.push((program, child));
        }
        Ok(Session { log, children })
    }

    async fn command(&self, step: &Step, package: &Path, unique: &str) -> Result<Command> {
        let (app, paths) = (&self.programs.policy.app, &self.programs.policy.paths);
        let program = match &self.wrapper {
            Some(wrapper) => wrapper.command.clone(),
            None => self.programs.find(&step.program, None).await?,
        };
        let own = self.programs.policy.manifest().bridge.as_ref();
        let bridge = self.bridge_file.clone();
        let bridge = bridge.or(own.map(|bridge| package.join(&bridge.file)));
        let fill = |template: &str| {
            fill(template, |name| match name {
                "unique" => Some(unique.to_owned()),
                "package" => package.to_str().map(Into::into),
                _ => bridge.as_ref()?.to_str().map(Into::into),
            })
        };

        let mut command = Command::new(&program);
        for template in &step.args {
            command.arg(fill(template)?);
        }
        // An application that embeds Python takes the first one on PATH for its own.
        let inherited = env::var_os("PATH").unwrap_or_default();
        let beside = program.parent().map(Path::to_owned).into_iter();
        let path = env::join_paths(beside.chain(env::split_paths(&inherited)))?;
        command.env("PATH", path);
        // With no locale at all, that Python cannot name a file with an accent.
        let is_unset = |name: &&str| env::var_os(name).is_none_or(|it| it.is_empty());
        if THIS_SYSTEM == "linux" && ["LC_ALL", "LC_CTYPE", "LANG"].iter().all(is_unset) {
            command.env("LANG", "C.UTF-8");
        }
        // These win over what an older add-on or another bridge file has built in.
        command.env(MARK, unique);
        let token = token_copy(self.wrapper.as_ref(), paths).unwrap_or_else(|| paths.token());
        command.env("LIBREMODULAR_TOKEN_PATH", token);
        if let Some(port) = app.port {
            command.env("LIBREMODULAR_BRIDGE_PORT", port.to_string());
        }
        for (key, port) in &app.settings {
            let name = format!("LIBREMODULAR_{}", key.to_uppercase());
            command.env(name, port.to_string());
        }
        for (key, template) in &step.env {
            command.env(key, fill(template)?);
        }
        command.current_dir(&paths.home).stdin(Stdio::null());
        detach(&mut command, step.private_socket);
        Ok(command)
    }
}

impl Session {
    /// Why waiting longer for the bridge is pointless, if it is.
    pub fn failure(&mut self) -> Option<String> {
        let mut are_all_gone = true;
        for (program, child) in &mut self.children {
            match child.try_wait().ok().flatten() {
                Some(status) if !status.success() => {
                    return Some(format!("{} ended ({status})", program.display()));
                }
                status => are_all_gone &= status.is_some(),
            }
        }
        if are_all_gone {
            return Some("it ended before its bridge answered".into());
        }
        let has_given_up = self.output().contains(GAVE_UP);
        has_given_up.then(|| "it is running, but without its bridge".into())
    }

    pub fn last_words(&self) -> String {
        let output = self.output();
        let lines: Vec<_> = output.lines().filter(|it| !it.trim().is_empty()).collect();
        let gave_up = lines.iter().position(|line| line.contains(GAVE_UP));
        let first = gave_up.unwrap_or(lines.len().saturating_sub(LAST_LINES));
        let shown = lines.iter().skip(first).take(LAST_LINES);
        shown.map(|line| format!("  {line}\n")).collect()
    }

    pub fn pid(&self) -> Option<u32> {
        self.children.first().map(|(_, child)| child.id())
    }

    fn output(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap_or_default()).into_owned()
    }
}
