//! The applications' part of the plan: the configuration's keys and the add-ons.

use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::Value;

use super::Setup;
use super::plan::Plan;
use crate::cli::environment::Environment;
use crate::cli::terminal::with_progress;
use crate::config::{App, Config, template};
use crate::desktop::document::{Slot, Syntax};
use crate::desktop::files::{Content, Wish};
use crate::desktop::running::Running;
use crate::desktop::{addon, installation};
use crate::launch::Site;
use crate::package::Module;
use crate::package::manifest::Capability;
use crate::user::{Paths, private};

impl Setup {
    pub(super) async fn plan_apps(&self, environment: &Environment, plan: &mut Plan) -> Result<()> {
        let (config, catalog) = environment.configuration()?;
        for name in &self.apps {
            config.app_of(name)?;
        }
        // Asking a program for its version fills the cache, and a dry run must write nothing.
        let (mut paths, scratch) = (environment.paths.clone(), tempfile::tempdir()?);
        if self.dry_run {
            paths.cache = scratch.path().to_owned();
        }
        let file = paths.config_file();
        let written = private::read(&file)?;
        let mut text = written
            .unwrap_or_else(|| template::initial(&catalog))
            .into_bytes();

        for module in &catalog.modules {
            let manifest = &module.manifest;
            let own = config
                .apps
                .iter()
                .filter(|app| Arc::ptr_eq(&app.module, module));
            let own: Vec<_> = own.collect();
            let chosen = own
                .iter()
                .copied()
                .filter(|app| self.chooses(app, plan, &paths));
            let chosen: Vec<_> = chosen.collect();
            let Some(first) = chosen.first() else {
                continue;
            };
            let examined = async {
                let keys = self.keys(module, &own, &chosen)?;
                let mut edited = text.clone();
                for (slot, value) in &keys {
                    edited = slot.set(&edited, Some(value))?;
                }
                let config = Config::parse(str::from_utf8(&edited)?, &paths, &catalog)?;
                let site = Site::of(config.app_of(&manifest.name)?, &config, &paths);
                let stage = || format!("looking for {}", manifest.title);
                let found = with_progress(stage, installation::examine(&site)).await?;
                let wishes = match site.app.socket_port() {
                    Some(_) => addon::wishes(&site, found.version.as_deref())?,
                    None => Vec::new(),
                };
                anyhow::Ok((keys, edited, site, found, wishes))
            };
            let (keys, edited, site, found, wishes) = match examined.await {
                Ok(examined) => examined,
                Err(error) => {
                    self.skip(&manifest.title, &error, plan);
                    continue;
                }
            };

            plan.heading(&format!("{}: {found}", manifest.title));
            for (slot, value) in keys {
                if slot.get(&text)?.as_ref() != Some(&value) {
                    let description = format!("in config.toml, set {} to {value}", slot.name());
                    let wish = Wish {
                        owner: addon::owner(first),
                        path: file.clone(),
                        content: Content::Value(slot, value),
                    };
                    plan.add_unplanned(wish, description);
                }
            }
            text = edited;
            let rival = Running::find(manifest, &paths).map(|open| open.would_overwrite(manifest));
            plan.add(wishes, rival.as_deref());
            plan.advice.push(advice(&site.app));
        }
        plan.text
            .extend(catalog.broken.iter().map(|it| format!("{}\n", it.problem)));
        Ok(())
    }

    /// A target that `setup` enabled and the user disabled again stays so, unless it is named.
    fn chooses(&self, app: &App, plan: &Plan, paths: &Paths) -> bool {
        if self.apps.is_empty() {
            let enabled = slot(app, "enabled");
            return app.enabled || plan.record.value(&paths.config_file(), &enabled).is_none();
        }
        self.apps.contains(&app.name) || self.apps.contains(&app.module.manifest.name)
    }

    /// What `config.toml` should say. All of a module's targets share its program and its port.
    fn keys(&self, module: &Module, own: &[&App], chosen: &[&App]) -> Result<Vec<(Slot, Value)>> {
        let (manifest, mut keys) = (&module.manifest, Vec::new());
        for app in chosen {
            keys.push((slot(app, "enabled"), true.into()));
            if self.headless && app.capability != Capability::Launcher {
                let mut modes = manifest.modes.iter();
                let mode = modes.find(|mode| mode.capability == Capability::Launcher);
                let mode = mode.context("its module has no mode without a window")?;
                keys.push((slot(app, "mode"), mode.name.as_str().into()));
            }
        }
        for app in own {
            if let Some(number) = self.port {
                let port = manifest.port().context("it uses no port")?;
                keys.push((slot(app, &port.key), number.into()));
            }
            if let Some(program) = &self.program {
                let path = serde_json::to_value(std::path::absolute(program)?)?;
                keys.push((slot(app, "program"), path));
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

fn slot(app: &App, key: &str) -> Slot {
    Slot::new(Syntax::Toml, &["apps", &app.name], key)
}

fn advice(app: &App) -> String {
    let (manifest, target) = (&app.module.manifest, &app.name);
    let (title, name) = (&manifest.title, &manifest.name);
    let look = format!("libremodular-mcp state {target} --capture {target}.png");
    match (app.socket_port(), &manifest.addon, &manifest.launch) {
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
