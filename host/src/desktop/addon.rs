//! The files and settings that make an application start its bridge.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::files::{Content, Owner, PlannedEdit, Record};
use super::installation::Installation;
use super::settings_folders::{Base, locate, token_copy};
use crate::config::App;
use crate::config::document::{KeyPath, Syntax};
use crate::package::desktop::VERSION;
use crate::package::{Catalog, fill};
use crate::policy::{Policy, ThisMachine, exposure, write_root_over};
use crate::text::{quoted, shell_word};
use crate::user::{Paths, token_copies};

/// What stands for the target's module in the record of `setup`.
pub fn owner(app: &App) -> Owner {
    Owner::Module(app.module.manifest.name.clone())
}

pub fn edits(policy: &Policy, found: &Installation) -> Result<Vec<PlannedEdit>> {
    let (app, manifest) = (&policy.app, policy.manifest());
    let Some(addon) = &manifest.addon else {
        return Ok(Vec::new());
    };
    if addon.migrates {
        (addon.paths()).try_for_each(|path| check_migrated(policy, path, found))?;
    }
    let (mut edits, mut settings) = (Vec::new(), app.bridge_settings(&policy.paths));
    if let Some(copy) = token_copy(found.wrapper.as_ref(), &policy.paths) {
        check_out_of_reach(policy, &copy)?;
        settings.token_path = Some(copy.clone());
        edits.push(copy_of_token(owner(app), copy, &policy.paths));
    }
    let files = app.module.unpack(&app.module.package()?.0, &settings)?;
    let planned = |path: &str, content| -> Result<PlannedEdit> {
        Ok(PlannedEdit {
            owner: owner(app),
            path: place(policy, path, found)?,
            content,
        })
    };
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

/// Gives each Flatpak and Snap that `setup` gave a token today's. Returns the files that changed.
pub fn renew_token_copies(catalog: &Catalog, paths: &Paths) -> Result<Vec<PathBuf>> {
    let mut renewed = Vec::new();
    for copy in token_copies::existing(&paths.home) {
        let mut record = Record::load(paths)?;
        let names = catalog.modules.iter().map(|it| it.manifest.name.clone());
        // Any sandboxed application can make such a file, so only the record entitles it.
        if let Some(owner) = names.map(Owner::Module).find(|it| record.has(it, &copy)) {
            let planned = copy_of_token(owner, copy.clone(), paths);
            let stale = || format!("{} still holds another token; remove it", copy.display());
            if planned.plan(&record).with_context(stale)?.is_some() {
                planned.apply(&mut record).with_context(stale)?;
                renewed.push(copy);
            }
        }
    }
    Ok(renewed)
}

/// A program that is running keeps its roots, and could read a copy that appears in one.
fn check_out_of_reach(policy: &Policy, copy: &Path) -> Result<()> {
    let mut apps = policy.config.apps.iter();
    match apps.find_map(|app| write_root_over(copy, app, &ThisMachine)) {
        Some(root) => bail!(
            "{} needs a copy of the token at {}, where scripts could read it. Allow a narrower \
             folder in place of this one: libremodular-mcp allow {} --write --remove",
            policy.manifest().title,
            copy.display(),
            shell_word(root)
        ),
        None => Ok(()),
    }
}

fn copy_of_token(owner: Owner, path: PathBuf, paths: &Paths) -> PlannedEdit {
    let content = Content::Token(paths.token());
    PlannedEdit {
        owner,
        path,
        content,
    }
}

/// Making a new version's folder would tell the application that there is nothing to take over.
fn check_migrated(policy: &Policy, template: &str, found: &Installation) -> Result<()> {
    let Some((start, _)) = template.split_once(VERSION) else {
        return Ok(());
    };
    let folder = place(policy, &format!("{start}{VERSION}"), found)?;
    let others = folder.with_file_name("").read_dir().into_iter().flatten();
    ensure!(
        folder.exists() || !others.flatten().any(|it| it.path().is_dir()),
        "this version of {} has not been started yet, and would not take over your earlier settings \
         if {} were made now. Start it once, close it, and run setup again",
        policy.manifest().title,
        folder.display()
    );
    Ok(())
}

fn place(policy: &Policy, template: &str, found: &Installation) -> Result<PathBuf> {
    let (paths, version) = (&policy.paths, found.version.as_ref());
    let (base, rest) = match template.split_once('/').unwrap_or_default() {
        ("{data}", rest) => (Base::Data, rest),
        (_, rest) => (Base::Config, rest),
    };
    let two_numbers = |_: &str| Some(Vec::from_iter(version?.split('.').take(2)).join("."));
    let relative = fill(rest, two_numbers)?;
    let path = locate(base, &relative, found.wrapper.as_ref(), paths)?;
    // Validation saw the template. Links, and XDG folders inside one another, show only here.
    let mut own = paths.protected();
    own.push(paths.data.clone());
    match exposure(&path, true, &own, &ThisMachine) {
        Some(fault) => bail!(fault),
        None => Ok(path),
    }
}
