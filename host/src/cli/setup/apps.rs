//! The applications' part of the plan: the configuration's keys and the add-ons.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Setup;
use super::plan::Plan;
use crate::cli::environment::Environment;
use crate::cli::terminal::with_progress;
use crate::config::document::{KeyPath, Syntax};
use crate::config::{App, Config, template};
use crate::desktop::files::{Content, PlannedEdit};
use crate::desktop::running::Running;
use crate::desktop::{addon, installation};
use crate::instance::Programs;
use crate::package::manifest::{Capability, Manifest, SOCKET_KEY};
use crate::policy::Policy;
use crate::user::Paths;
use libremodular_sys::private_file;

impl Setup {
    pub(super) async fn plan_apps(&self, environment: &Environment, plan: &mut Plan) -> Result<()> {
        let (config, catalog) = environment.configuration()?;
        let mut named = Vec::new();
        for name in &self.apps {
            named.extend(config.apps_named(name)?.iter().map(|app| &app.name));
        }
        // Asking a program for its version fills the cache, and a dry run must write nothing.
        let (mut paths, scratch) = (environment.paths.clone(), tempfile::tempdir()?);
        if self.dry_run {
            paths.cache = scratch.path().to_owned();
        }
        let file = paths.config_file();
        let text = private_file::read(&file)?.unwrap_or_else(|| template::initial(&catalog));
        let (mut text, mut may_go_unconfined) = (text.into_bytes(), None);

        for module in &catalog.modules {
            let manifest = &module.manifest;
            let is_own = |app: &&App| Arc::ptr_eq(&app.module, module);
            let own: Vec<_> = config.apps.iter().filter(is_own).collect();
            let mut chosen = own.clone();
            chosen.retain(|app| self.chooses(app, &named, plan, &paths));
            let Some(first) = chosen.first() else {
                continue;
            };
            let examined = async {
                if let Some(why) = (config.machine.as_ref()).and_then(|it| it.against(module)) {
                    anyhow::bail!(why);
                }
                let mut keys = self.keys(manifest, &own, &chosen, &paths)?;
                let with = |keys: &[(KeyPath, Value)]| {
                    let mut edited = text.clone();
                    for (key_path, value) in keys {
                        edited = key_path.set(&edited, Some(value))?;
                    }
                    let config = Config::parse(str::from_utf8(&edited)?, &paths, &catalog)?;
                    let policy = Policy::new(config.app_of(&manifest.name)?, &config, &paths);
                    anyhow::Ok((edited, policy))
                };
                keys.extend(self.waiver(&with(&keys)?.1, &mut may_go_unconfined)?);
                let (edited, policy) = with(&keys)?;
                if let (Some(_), Some(Err(why))) = (&self.socket, &policy.rights().socket) {
                    anyhow::bail!("{why}");
                }
                let programs = Programs::new(policy.clone());
                let stage = || format!("looking for {}", manifest.title);
                let found = with_progress(stage, installation::examine(&programs)).await?;
                let edits = match policy.app.socket_port() {
                    Some(_) => addon::edits(&policy, &found)?,
                    None => Vec::new(),
                };
                anyhow::Ok((keys, edited, policy, found, edits))
            };
            let (keys, edited, policy, found, edits) = match examined.await {
                Ok(examined) => examined,
                Err(error) => {
                    self.skip(&manifest.title, &error, plan);
                    continue;
                }
            };

            plan.heading(&format!("{}: {found}", manifest.title));
            for (key_path, value) in keys {
                if key_path.get(&text)?.as_ref() != Some(&value) {
                    let description = format!("in config.toml, set {} to {value}", key_path.name());
                    let planned = PlannedEdit {
                        owner: addon::owner(first),
                        path: file.clone(),
                        content: Content::Value(key_path, value),
                    };
                    plan.add_unplanned(planned, description);
                }
            }
            text = edited;
            let rival = Running::find(manifest, &paths).map(|open| open.would_overwrite(manifest));
            plan.add(edits, rival.as_deref());
            plan.advice.push(advice(&policy.app));
        }
        plan.text
            .extend(catalog.broken.iter().map(|it| format!("{}\n", it.problem)));
        Ok(())
    }

    /// Unless it is named, a target that the user disabled stays so. An added one began enabled.
    fn chooses(&self, app: &App, named: &[&String], plan: &Plan, paths: &Paths) -> bool {
        if !named.is_empty() {
            return named.contains(&&app.name);
        }
        let on_record = plan
            .record
            .value(&paths.config_file(), &key_path(app, "enabled"));
        app.enabled || (app.module.is_bundled() && on_record.is_none())
    }

    /// What `config.toml` should say. All of a module's targets share its program and its port.
    fn keys(
        &self,
        manifest: &Manifest,
        own: &[&App],
        chosen: &[&App],
        paths: &Paths,
    ) -> Result<Vec<(KeyPath, Value)>> {
        let mut keys = Vec::new();
        for app in chosen {
            keys.push((key_path(app, "enabled"), true.into()));
            if let Some(socket) = &self.socket {
                ensure!(manifest.protocol.is_some(), "it uses no socket of its own");
                let path = serde_json::to_value(std::path::absolute(paths.expand(socket))?)?;
                keys.push((key_path(app, SOCKET_KEY), path));
            }
            if self.headless && !app.is_launched() {
                let mut modes = manifest.modes.iter();
                let mode = modes.find(|mode| mode.capability == Capability::Launcher);
                let mode = mode.context("its module has no mode without a window")?;
                keys.push((key_path(app, "mode"), mode.name.as_str().into()));
            }
            // An application that has no other way keeps its private instance.
            let in_window = manifest
                .modes
                .iter()
                .find(|mode| mode.capability != Capability::Launcher);
            if let Some(mode) = in_window.filter(|_| self.window && app.is_launched()) {
                keys.push((key_path(app, "mode"), mode.name.as_str().into()));
            }
        }
        for app in own {
            if let Some(number) = self.port {
                let port = manifest.port().context("it uses no port")?;
                keys.push((key_path(app, &port.key), number.into()));
            }
            if let Some(program) = &self.program {
                let program = std::path::absolute(paths.expand(program))?;
                ensure!(
                    !program.is_dir(),
                    "{} is a folder; give --program the program's own file in it",
                    program.display()
                );
                keys.push((key_path(app, "program"), serde_json::to_value(program)?));
            }
        }
        Ok(keys)
    }

    /// Only an application that the user asked for has to be there.
    fn skip(&self, title: &str, error: &anyhow::Error, plan: &mut Plan) {
        let unusable = error.downcast_ref::<installation::Unusable>();
        if !self.apps.is_empty() {
            plan.problems
                .push(format!("cannot set up {title}: {error:#}"));
        } else if unusable.is_some_and(|it| it.cause == installation::Cause::Absent) {
            plan.heading(&format!("{title}: not found"));
        } else {
            plan.heading(&format!("{title}: skipped"));
            plan.remark(format!("{error:#}"));
        }
    }
}

fn key_path(app: &App, key: &str) -> KeyPath {
    KeyPath::new(Syntax::Toml, &["apps", &app.name], key)
}

fn advice(app: &App) -> String {
    let (manifest, target) = (&app.module.manifest, &app.name);
    let (title, name) = (&manifest.title, &manifest.name);
    let describe = format!("libremodular-mcp state {target}");
    let look = format!("{describe} --capture {target}.png");
    match (app.socket_port(), &manifest.addon, &manifest.launch) {
        _ if app.capability == Capability::Endpoint => {
            format!("To try {title}, start it with that socket and run: {describe}")
        }
        (None, ..) if !app.module.is_bundled() => format!("To try {title}, run: {describe}"),
        (None, ..) => format!(
            "To try {title}, run: echo pass | libremodular-mcp run {target} - --capture {target}.png"
        ),
        (_, Some(_), _) => {
            format!("To try {title}, start it afresh, open a document and run: {look}")
        }
        (_, _, Some(_)) => format!("To try {title}, run: libremodular-launch {name} && {look}"),
        _ => format!(
            "To try {title}, load into it the file that this writes: libremodular-mcp module export {name} DIR"
        ),
    }
}
