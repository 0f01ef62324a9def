//! The rules for `[launch]` and `[addon]`, which act with the user's rights.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::desktop::{Addon, Launch, Step};
use super::manifest::IN_PROGRAM_FOLDERS;
use super::validate::{declared_program, is_package_file, is_relative, variable_names};
use super::{Manifest, fill};
use crate::text::{one_line, quoted};
use crate::user::FOLDER;

/// Each one multiplies the folders that are listed before every start.
const MAX_PATTERN_PARTS: usize = 2;

/// Whether a program's name is a pattern that stays below the folders of applications.
pub fn is_in_program_folders(name: &str) -> bool {
    name.strip_prefix(IN_PROGRAM_FOLDERS).is_some_and(|rest| {
        let patterns = rest.split('/').filter(|part| part.contains('*'));
        // On Windows no file's name has a `*`.
        is_relative(Path::new(&rest.replace('*', "a")))
            && !rest.contains(['\\', ':'])
            && patterns.count() <= MAX_PATTERN_PARTS
    })
}

pub fn launch(manifest: &Manifest, launch: &Launch) -> Result<()> {
    ensure!(!launch.steps.is_empty(), "there must be at least one step");
    for declared in &launch.steps {
        step(manifest, declared)?;
        if let Some(other) = &declared.background {
            ensure!(
                other.background.is_none(),
                "`background` cannot have one of its own"
            );
            step(manifest, other)?;
        }
    }
    Ok(())
}

fn step(manifest: &Manifest, step: &Step) -> Result<()> {
    declared_program(manifest, &step.program)?;
    variable_names(&step.env)?;
    let is_known = |name: &str| ["bridge", "package", "unique"].contains(&name);
    for template in step.args.iter().chain(step.env.values()) {
        fill(template, |name| is_known(name).then(String::new))?;
    }
    Ok(())
}

pub fn addon(addon: &Addon) -> Result<()> {
    for file in &addon.files {
        place(&file.path)?;
        is_package_file(&file.source)?;
    }
    for it in &addon.settings {
        place(&it.path)?;
        let is_name = |name: &str| !name.is_empty() && !name.contains(['[', ']', '=']);
        ensure!(
            is_name(&it.section) && is_name(&it.key),
            "a setting's section and key must be names without [, ] and ="
        );
        single_lines([&it.section, &it.key, &it.value])?;
    }
    for it in &addon.lines {
        place(&it.path)?;
        single_lines([&it.line, &it.before, &it.conflicts_with])?;
        ensure!(
            !it.conflicts_with.is_empty() && it.line.contains(&it.conflicts_with),
            "`line` must contain `conflicts_with`"
        );
        ensure!(
            !it.before.is_empty() && it.empty.contains(&it.before),
            "`empty` must contain `before`"
        );
    }
    Ok(())
}

fn place(path: &str) -> Result<()> {
    let outside = || {
        format!(
            "{} must be a path under {{config}}/ or {{data}}/, and outside the hub's own folders",
            quoted(path)
        )
    };
    let rest = path
        .strip_prefix("{config}/")
        .or(path.strip_prefix("{data}/"));
    let version = |name: &str| (name == "version").then(|| "1.0".into());
    let rest = fill(rest.with_context(outside)?, version)?;
    let rest = Path::new(&rest);
    ensure!(is_relative(rest) && !rest.starts_with(FOLDER), outside());
    Ok(())
}

fn single_lines(texts: [&String; 3]) -> Result<()> {
    for text in texts {
        ensure!(
            one_line(text.trim()) == *text,
            "{} must be one line, with no space around it",
            quoted(text)
        );
    }
    Ok(())
}
