//! The `[apps.TARGET]` blocks. Their modes and port keys come from the manifests.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Roots, Section};
use crate::package::manifest::{Capability, Program, SOCKET_KEY};
use crate::package::{BridgeSettings, Catalog, Module};
use crate::text::quoted;
use crate::user::Paths;

/// One target, as the operator set it up.
#[derive(Clone)]
pub struct App {
    pub name: String,
    pub module: Arc<Module>,
    pub enabled: bool,
    pub mode: String,
    pub capability: Capability,
    /// The bridge's port, if the module has a socket mode; `mode` need not be that one.
    pub port: Option<u16>,
    /// What an endpoint mode connects to. Only the operator names it.
    pub socket: Option<PathBuf>,
    pub settings: BTreeMap<String, u16>,
    pub program: Option<PathBuf>,
    /// Its own roots and, for a bundled target, those of `[security]`.
    pub roots: Roots,
    pub scripts: Scripts,
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scripts {
    Allow,
    /// A person approves each one.
    Ask,
    Never,
}

pub fn parse(
    mut blocks: Section,
    common: &Roots,
    paths: &Paths,
    catalog: &Catalog,
) -> Result<Vec<App>> {
    let mut apps = Vec::new();
    for module in &catalog.modules {
        for target in &module.manifest.targets {
            let mut app = App::parse(&target.name, module, blocks.table(&target.name)?, paths)?;
            if module.is_bundled() {
                app.roots.read.extend_from_slice(&common.read);
                app.roots.write.extend_from_slice(&common.write);
            }
            apps.push(app);
        }
    }
    // A block that nothing claims may be a broken module's, and that must not stop the hub.
    if catalog.broken.is_empty() {
        blocks.finish()?;
    }
    check_ports(&apps)?;
    Ok(apps)
}

impl App {
    pub(super) fn parse(
        name: &str,
        module: &Arc<Module>,
        mut block: Section,
        paths: &Paths,
    ) -> Result<Self> {
        let manifest = &module.manifest;
        let enabled = block.get("enabled")?.unwrap_or(false);
        let written: Option<String> = block.get("mode")?;
        let mode = match &written {
            Some(name) => manifest.mode(name),
            None => manifest.modes.first(),
        };
        let Some(mode) = mode else {
            let known =
                Vec::from_iter(manifest.modes.iter().map(|mode| format!("{:?}", mode.name)));
            let (written, known) = (quoted(&written.unwrap_or_default()), known.join(" or "));
            return Err(block.error("mode", format!("{written} is not a mode; use {known}")));
        };
        let mut port = |key: &str, default: u16| block.number(key, default.into(), 1..=65_535);
        let bridge_port = manifest.port().map(|it| port(&it.key, it.default));
        let bridge_port = bridge_port.transpose()?;
        let mut settings = BTreeMap::new();
        for (key, setting) in &manifest.settings {
            settings.insert(key.clone(), port(key, setting.default)?);
        }
        // A module that was granted before this key was ours may have it for a port.
        let is_taken = settings.contains_key("scripts")
            || manifest.port().is_some_and(|it| it.key == "scripts");
        let written: Option<String> = if is_taken {
            None
        } else {
            block.get("scripts")?
        };
        let scripts = match written.map(|it| it.to_lowercase()).as_deref() {
            None | Some("allow") => Scripts::Allow,
            Some("ask") => Scripts::Ask,
            Some("never") => Scripts::Never,
            Some(_) => return Err(block.error("scripts", r#"use "allow", "ask" or "never""#)),
        };
        let socket = match manifest.protocol {
            Some(_) => block.path(SOCKET_KEY, paths)?,
            None => None,
        };
        let program: Option<PathBuf> = block.get("program")?;
        let app = Self {
            name: name.to_owned(),
            module: module.clone(),
            enabled,
            mode: mode.name.clone(),
            capability: mode.capability,
            port: bridge_port,
            socket,
            settings,
            program: program.map(|path| paths.expand(&path)),
            roots: Roots::parse(&mut block, paths)?,
            scripts,
        };
        block.finish()?;
        Ok(app)
    }

    pub fn module_name(&self) -> &str {
        &self.module.manifest.name
    }

    /// What to look for: the path that the operator gave, or else the manifest's names.
    pub fn names_of(&self, program: &Program) -> Vec<String> {
        match &self.program {
            Some(path) if program.main => vec![path.to_string_lossy().into_owned()],
            _ => program.names.clone(),
        }
    }

    /// Whether the hub starts the application. If not, it is the user's own, and not confined.
    pub fn is_launched(&self) -> bool {
        self.capability == Capability::Launcher
    }

    /// The port that the hub connects to, in a socket mode.
    pub fn socket_port(&self) -> Option<u16> {
        self.port.filter(|_| self.capability == Capability::Socket)
    }

    /// What to build into a bridge for the user's own application.
    pub fn bridge_settings(&self, paths: &Paths) -> BridgeSettings {
        BridgeSettings {
            port: self.port,
            token_path: Some(paths.token()),
            values: self.settings.clone(),
        }
    }
}

fn check_ports(apps: &[App]) -> Result<()> {
    let mut owners = BTreeMap::new();
    for app in apps.iter().filter(|app| app.enabled) {
        let Some(port) = app.socket_port() else {
            continue;
        };
        let owner = *owners.entry(port).or_insert(app);
        if !Arc::ptr_eq(&owner.module, &app.module) {
            let (first, second) = (&owner.name, &app.name);
            bail!("[apps.{first}] and [apps.{second}] both use port {port}; give one another");
        }
    }
    Ok(())
}
