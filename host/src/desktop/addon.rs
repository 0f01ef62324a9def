//! The files and settings that make an application start its bridge.

use std::path::PathBuf;

use anyhow::{Context, Error, Result};

use super::document::{Slot, Syntax};
use super::files::{Content, Owner, Wish};
use crate::config::App;
use crate::launch::Site;
use crate::package::fill;
use crate::text::quoted;

/// What stands for the target's module in the record of `setup`.
pub fn owner(app: &App) -> Owner {
    Owner::Module(app.module.manifest.name.clone())
}

/// `version` is the application's, as it prints it.
pub fn wishes(site: &Site, version: Option<&str>) -> Result<Vec<Wish>> {
    let (app, manifest) = (&site.app, site.manifest());
    let Some(addon) = &manifest.addon else {
        return Ok(Vec::new());
    };
    let settings = app.bridge_settings(&site.paths);
    let files = app.module.unpack(&app.module.package()?.0, &settings)?;
    let wish = |path: &str, content| -> Result<Wish> {
        Ok(Wish {
            owner: owner(app),
            path: place(site, path, version)?,
            content,
        })
    };
    let mut wishes = Vec::new();
    for file in &addon.files {
        let bridge = manifest.bridge.as_ref().map(|it| it.file.as_str());
        let name = file.source.strip_prefix("{package}/").or(bridge);
        let bytes = name.and_then(|name| files.get(name)).cloned();
        let missing = || format!("the package has no file {}", quoted(&file.source));
        let content = Content::File {
            bytes: bytes.with_context(missing)?,
            executable: file.executable,
        };
        wishes.push(wish(&file.path, content)?);
    }
    for setting in &addon.settings {
        let slot = Slot::new(Syntax::Ini, &[&setting.section], &setting.key);
        let content = Content::Value(slot, setting.value.as_str().into());
        wishes.push(wish(&setting.path, content)?);
    }
    for line in &addon.lines {
        let syntax = Syntax::Line {
            before: line.before.clone(),
            empty: line.empty.clone(),
        };
        let slot = Slot::new(syntax, &[], &line.conflicts_with);
        wishes.push(wish(
            &line.path,
            Content::Value(slot, line.line.as_str().into()),
        )?);
    }
    Ok(wishes)
}

fn place(site: &Site, template: &str, version: Option<&str>) -> Result<PathBuf> {
    let paths = &site.paths;
    let path = PathBuf::from(fill(template, |name| match name {
        "config" => paths.config_home.to_str().map(Into::into),
        "data" => paths.data_home.to_str().map(Into::into),
        _ => version.map(|it| it.split('.').take(2).collect::<Vec<_>>().join(".")),
    })?);
    // Validation saw the template. Links, and XDG folders inside one another, show only here.
    let mut own = paths.protected();
    own.push(paths.data.clone());
    libremodular_confine::check_root(&path, true, &own).map_err(Error::msg)?;
    Ok(path)
}
