//! The operator's `config.toml`.

mod apps;
pub mod document;
mod edit;
mod machine_policy;
mod section;
pub mod template;
pub mod written_once;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

pub use apps::{App, Scripts};
pub use edit::Edit;
pub use machine_policy::MachinePolicy;
use section::Section;

use crate::package::{Catalog, Module};
use crate::text::{nearest, quoted};
use crate::user::Paths;
use libremodular_sys::private_file;

const FORMAT: u32 = 1;
const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
const DAY_S: u64 = 86_400;
const USUAL_MAX_TIMEOUT_S: u64 = 300;

#[derive(Clone)]
pub struct Config {
    pub hub: Limits,
    pub security: Security,
    /// Every known target, enabled or not, in the catalog's order.
    pub apps: Vec<App>,
    pub machine: Option<MachinePolicy>,
    pub written_once: Vec<PathBuf>,
}

#[derive(Clone)]
pub struct Limits {
    pub max_script_bytes: usize,
    pub max_output_bytes: usize,
    pub max_line_bytes: usize,
    pub default_timeout: Duration,
    pub max_timeout: Duration,
    pub max_job: Duration,
    pub ask_timeout: Duration,
    pub idle_stop: Duration,
    pub max_memory_bytes: u64,
    pub max_processes: u32,
    pub max_work_bytes: u64,
    pub max_work_files: u64,
}

#[derive(Clone)]
pub struct Security {
    pub allow_dangerous_scripts: bool,
    pub audit_script_text: bool,
    pub confine: bool,
    ask: bool,
    pub roots: Roots,
}

#[derive(Clone, Default)]
pub struct Roots {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
}

impl Config {
    /// With no file, nothing is enabled.
    pub fn load(paths: &Paths, catalog: &Catalog) -> Result<Self> {
        // Apart, so that its fault is not taken for one of the user's file.
        MachinePolicy::load(paths)?;
        let file = paths.config_file();
        let text = private_file::read(&file)?.unwrap_or_default();
        Self::parse(&text, paths, catalog).with_context(|| file.display().to_string())
    }

    pub fn parse(text: &str, paths: &Paths, catalog: &Catalog) -> Result<Self> {
        let mut top = Section::parse(text)?;
        let format = top.get("format")?.unwrap_or(FORMAT);
        crate::format::require("it", format, FORMAT)?;
        let (hub, security) = (top.table("hub")?, top.table("security")?);
        let apps = top.table("apps")?;
        top.finish()?;
        let security = Security::parse(security, paths)?;
        Ok(Self {
            hub: Limits::parse(hub)?,
            apps: apps::parse(apps, &security.roots, paths, catalog)?,
            security,
            machine: MachinePolicy::load(paths)?,
            written_once: written_once::read(paths)?,
        })
    }

    /// Whether a person may be asked for a folder or a waiver.
    pub fn may_ask(&self) -> bool {
        self.security.ask && self.machine.as_ref().is_none_or(|it| it.ask)
    }

    pub fn scripts(&self, target: &str) -> Scripts {
        let app = self.apps.iter().find(|app| app.name == target);
        app.map_or(Scripts::Never, |app| app.scripts)
    }

    /// The targets that the operator means by a module's or a target's name, all of one module.
    pub fn apps_named(&self, name: &str) -> Result<Vec<&App>> {
        let name = name.to_ascii_lowercase();
        let mut apps = Vec::from_iter(&self.apps);
        apps.retain(|app| app.module_name() == name || app.name == name);
        // A module that was granted under older rules may have taken another's name.
        if apps.iter().any(|app| app.module.is_bundled()) {
            apps.retain(|app| app.module.is_bundled());
        }
        let first = apps.first().map(|app| app.module_name()).with_context(|| {
            let meant = nearest(&name, self.apps.iter().map(App::module_name))
                .map_or_else(|all| all, |it| format!("the nearest name is `{it}`"));
            format!("{} is not a module; {meant}", quoted(&name))
        })?;
        ensure!(
            apps.iter().all(|it| it.module_name() == first),
            "`{name}` is a module and also another module's target; remove one of the two"
        );
        Ok(apps)
    }

    /// The target whose settings a module's bridge gets: the first that is enabled on a port.
    pub fn app_of(&self, module: &str) -> Result<&App> {
        let apps = self.apps_named(module)?.into_iter();
        apps.min_by_key(|app| !(app.enabled && app.socket_port().is_some()))
            .context("it has no target")
    }

    /// `module`'s targets, with the settings that they have or would start with.
    pub fn apps_of(&self, module: &Arc<Module>, paths: &Paths) -> Result<Vec<App>> {
        let app = |name: &str| {
            let is_it = |app: &&App| app.name == name && app.module_name() == module.manifest.name;
            match self.apps.iter().find(is_it) {
                Some(app) => Ok(App {
                    module: module.clone(),
                    ..app.clone()
                }),
                None => App::parse(name, module, Section::parse("")?, paths),
            }
        };
        module.manifest.target_names().map(app).collect()
    }
}

impl Limits {
    /// Those that a program is started with.
    pub fn of_programs(&self) -> impl PartialEq {
        let quota = (self.max_work_bytes, self.max_work_files);
        (
            self.idle_stop,
            self.max_memory_bytes,
            self.max_processes,
            quota,
        )
    }

    fn parse(mut hub: Section) -> Result<Self> {
        let seconds = Duration::from_secs;
        let max_timeout_s = hub.number("max_timeout_s", USUAL_MAX_TIMEOUT_S, 1..=DAY_S)?;
        // `init` writes the usual value, so only another shows the operator's will.
        let max_job_s = if max_timeout_s == USUAL_MAX_TIMEOUT_S {
            3600
        } else {
            max_timeout_s
        };
        let limits = Self {
            max_script_bytes: hub.number("max_script_bytes", 256 * KIB, 1..=64 * MIB)?,
            max_output_bytes: hub.number("max_output_bytes", MIB, 1..=64 * MIB)?,
            max_line_bytes: hub.number("max_line_bytes", 8 * MIB, KIB..=GIB)?,
            default_timeout: seconds(hub.number("default_timeout_s", 30, 1..=DAY_S)?),
            max_timeout: seconds(max_timeout_s),
            max_job: seconds(hub.number("max_job_s", max_job_s, 1..=7 * DAY_S)?),
            ask_timeout: seconds(hub.number("ask_timeout_s", 300, 1..=DAY_S)?),
            idle_stop: seconds(hub.number("idle_stop_s", 600, 1..=7 * DAY_S)?),
            max_memory_bytes: hub.number("max_memory_bytes", 4 * GIB, MIB..=KIB * GIB)?,
            max_processes: hub.number("max_processes", 64, 1..=32_768)?,
            max_work_bytes: hub.number("max_work_bytes", 4 * GIB, KIB..=MIB * GIB)?,
            max_work_files: hub.number("max_work_files", 20_000, 1..=10_000_000)?,
        };
        hub.finish()?;
        Ok(limits)
    }
}

impl Security {
    fn parse(mut section: Section, paths: &Paths) -> Result<Self> {
        let security = Self {
            allow_dangerous_scripts: section.get("allow_dangerous_scripts")?.unwrap_or(false),
            audit_script_text: section.get("audit_script_text")?.unwrap_or(false),
            confine: section.get("confine")?.unwrap_or(true),
            ask: section.get("ask")?.unwrap_or(true),
            roots: Roots::parse(&mut section, paths)?,
        };
        section.finish()?;
        Ok(security)
    }
}

impl Roots {
    fn parse(section: &mut Section, paths: &Paths) -> Result<Self> {
        let mut list = |key| section.folders(key, paths).map(Option::unwrap_or_default);
        Ok(Self {
            read: list("extra_read_roots")?,
            write: list("extra_write_roots")?,
        })
    }
}
