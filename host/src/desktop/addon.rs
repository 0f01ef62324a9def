//! The files and settings that make an application start its bridge.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::files::{Content, Owner, PlannedEdit};
use crate::config::App;
use crate::config::document::{KeyPath, Syntax};
use crate::package::fill;
use crate::policy::{Policy, ThisMachine, exposure};
use crate::text::quoted;

/// What stands for the target's module in the record of `setup`.
pub fn owner(app: &App) -> Owner {
    Owner::Module(app.module.manifest.name.clone())
}

/// `version` is the application's, as it prints it.
pub fn edits(policy: &Policy, version: Option<&str>) -> Result<Vec<PlannedEdit>> {
    let (app, manifest) = (&policy.app, policy.manifest());
    let Some(addon) = &manifest.addon else {
        return Ok(Vec::new());
    };
    let settings = app.bridge_settings(&policy.paths);
    let files = app.module.unpack(&app.module.package()?.0, &settings)?;
    let planned = |path: &str, content| -> Result<PlannedEdit> {
        Ok(PlannedEdit {
            owner: owner(app),
            path: place(policy, path, version)?,
            content,
        })
    };
    let mut edits = Vec::new();
    for file in &addon.files {
        let bridge = manifest.bridge.as_ref().map(|it| it.file.as_str());
        let name = file.source.strip_prefix("{package}/").or(bridge);
        let bytes = name.and_then(|name| files.get(name)).cloned();
        let missing = || format!("the package has no file {}", quoted(&file.source));
        let content = Content::File {
            bytes: bytes.with_context(missing)?,
            executable: file.executable,
        };
        edits.push(planned(&file.path, content)?);
    }
    for setting in &addon.settings {
        let key_path = KeyPath::new(Syntax::Ini, &[&setting.section], &setting.key);
        let content = Content::Value(key_path, setting.value.as_str().into());
        edits.push(planned(&setting.path, content)?);
    }
    for line in &addon.lines {
        let syntax = Syntax::Line {
            before: line.before.clone(),
            empty: line.empty.clone(),
        };
        let key_path = KeyPath::new(syntax, &[], &line.conflicts_with);
        let content = Content::Value(key_path, line.line.as_str().into());
        edits.push(planned(&line.path, content)?);
    }
    Ok(edits)
}

fn place(policy: &Policy, template: &str, version: Option<&str>) -> Result<PathBuf> {
    let paths = &policy.paths;
    let path = PathBuf::from(fill(template, |name| match name {
        "config" => paths.config_home.to_str().map(Into::into),
        "data" => paths.data_home.to_str().map(Into::into),
        _ => version.map(|it| it.split('.').take(2).collect::<Vec<_>>().join(".")),
    })?);
    // Validation saw the template. Links, and XDG folders inside one another, show only here.
    let mut own = paths.protected();
    own.push(paths.data.clone());
    match exposure(&path, true, &own, &ThisMachine) {
        Some(fault) => bail!(fault),
        None => Ok(path),
    }
}
