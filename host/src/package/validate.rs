//! The rules that a manifest must meet beyond its shape.

use std::collections::HashSet;
use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use libremodular_sys::folders::is_plain_name;

use super::arguments::is_identifier;
use super::manifest::{Capability, Environment, Manifest, Program, Recipe, SOCKET_KEY};
use super::{fill, prefixes, validate_desktop, validate_protocol};
use crate::text::{one_line, printable, quoted};

const MAX_NAME_BYTES: usize = 40;
/// Every enabled target's text is in each answer about the hub.
const MAX_USAGE_BYTES: usize = 599;
/// A claim must not push the rights off the screen.
const MAX_CLAIM_BYTES: usize = 1000;
const MAX_TARGETS: usize = 16;
const MAX_VIEWS_IN_SET: usize = 9;
/// Each recipe may keep a process warm, with limits of its own.
const MAX_RECIPES: usize = 8;
const MAX_START_TIMEOUT_S: u64 = 300;
/// Where a manifest may name a program by its path.
const SYSTEM_FOLDERS: [&str; 5] = ["/usr", "/bin", "/opt", "/snap", "/var/lib/flatpak"];
/// Besides `script` and `prefix:NAME`.
const PLACEHOLDERS: [&str; 5] = ["work", "profile", "profile_url", "package", "bridge"];
/// The keys that every `[apps.*]` block has.
const RESERVED_KEYS: [&str; 5] = [
    "enabled",
    "mode",
    "program",
    "extra_read_roots",
    "extra_write_roots",
];

pub fn validate(manifest: &Manifest) -> Result<()> {
    name(&manifest.name)?;
    for label in [&manifest.title, &manifest.version, &manifest.language] {
        ensure!(
            (1..=MAX_NAME_BYTES).contains(&label.len()) && one_line(label) == *label,
            "title, version and language must each be one line of 1 to {MAX_NAME_BYTES} bytes"
        );
    }
    for (key, text) in manifest.claims() {
        ensure!(
            text.len() <= MAX_CLAIM_BYTES && printable(&text) == text,
            "{key} must be plain text of at most {MAX_CLAIM_BYTES} bytes"
        );
    }
    targets(manifest)?;
    modes(manifest)?;
    if let Some(protocol) = &manifest.protocol {
        validate_protocol::protocol(protocol).context("[protocol]")?;
    }
    if let Some(bridge) = &manifest.bridge {
        ensure!(
            is_identifier(&bridge.file) && bridge.file.ends_with(".py"),
            "[bridge] file must be a plain name that ends in .py"
        );
    }
    ensure!(
        manifest.working_file.as_deref().is_none_or(is_identifier),
        "working_file must be a plain name"
    );
    for pattern in &manifest.temporary_files {
        ensure!(
            glob::Pattern::new(pattern).is_ok() && !pattern.contains('/'),
            "temporary_files: {} is not a pattern for a file's name",
            quoted(pattern)
        );
    }
    manifest.operations.keys().try_for_each(|key| name(key))?;
    let main = manifest.programs.values().filter(|program| program.main);
    ensure!(main.count() <= 1, "only one program can have main = true");
    for (key, declared) in &manifest.programs {
        name(key)?;
        program(manifest, declared).with_context(|| format!("[programs.{key}]"))?;
    }
    ensure!(
        manifest.recipes.len() <= MAX_RECIPES,
        "there can be at most {MAX_RECIPES} recipes"
    );
    for (key, declared) in &manifest.recipes {
        name(key)?;
        recipe(manifest, declared).with_context(|| format!("[recipes.{key}]"))?;
    }
    ensure!(
        manifest.port().is_some() || (manifest.launch.is_none() && manifest.addon.is_none()),
        "[launch] and [addon] need a socket mode"
    );
    if let Some(launch) = &manifest.launch {
        validate_desktop::launch(manifest, launch).context("[launch]")?;
    }
    let addon = manifest.addon.as_ref();
    addon
        .map_or(Ok(()), validate_desktop::addon)
        .context("[addon]")
}

pub fn name(name: &str) -> Result<()> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_';
    ensure!(
        name.len() <= MAX_NAME_BYTES
            && name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(allowed),
        "{} is not a name: start with a lower-case letter, then use up to {MAX_NAME_BYTES} of a-z, 0-9, - and _",
        quoted(name)
    );
    ensure!(
        name != "hub",
        "the name `hub` is the hub's own; choose another"
    );
    ensure!(
        is_plain_name(name),
        "on this system `{name}` is the name of a device; choose another"
    );
    Ok(())
}

fn targets(manifest: &Manifest) -> Result<()> {
    ensure!(
        (1..=MAX_TARGETS).contains(&manifest.targets.len()),
        "there must be 1 to {MAX_TARGETS} [[targets]]"
    );
    let mut seen = HashSet::new();
    for target in &manifest.targets {
        name(&target.name)?;
        for (set, views) in &target.view_sets {
            name(set)?;
            ensure!(
                (2..=MAX_VIEWS_IN_SET).contains(&views.len())
                    && views.iter().all(|it| is_identifier(it)),
                "view_sets: `{set}` must list 2 to {MAX_VIEWS_IN_SET} plain names"
            );
        }
        ensure!(
            seen.insert(&target.name),
            "target `{}` is declared twice",
            target.name
        );
        let usage = target.usage.replace("\r\n", "\n");
        ensure!(
            usage.len() <= MAX_USAGE_BYTES && printable(&usage) == usage,
            "the usage of `{}` must be plain text of at most {MAX_USAGE_BYTES} bytes; it has {}",
            target.name,
            usage.len()
        );
    }
    Ok(())
}

fn modes(manifest: &Manifest) -> Result<()> {
    ensure!(
        !manifest.modes.is_empty(),
        "there must be at least one [[modes]]"
    );
    let mut seen = HashSet::new();
    for mode in &manifest.modes {
        for called in mode.aliases.iter().chain([&mode.name]) {
            name(called)?;
            ensure!(seen.insert(called), "mode `{called}` is declared twice");
        }
        let is_socket = mode.capability == Capability::Socket;
        ensure!(
            is_socket == mode.port.is_some(),
            "mode `{}`: a socket mode needs a port, and no other mode has one",
            mode.name
        );
        // Operators take these two names to mean that the kernel holds the script.
        let sounds_confined = |called: &String| called == "headless" || called == "cli";
        ensure!(
            mode.capability == Capability::Launcher
                || !mode.aliases.iter().chain([&mode.name]).any(sounds_confined),
            "a mode called `headless` or `cli` must have capability = \"launcher\""
        );
        ensure!(
            !is_socket || (manifest.is_python() && manifest.bridge.is_some()),
            "mode `{}`: a socket mode needs a [bridge] and language = \"python\", because only \
             the guard stands before the user's own application",
            mode.name
        );
    }
    let mut modes = manifest.modes.iter();
    let has_endpoint = modes.any(|mode| mode.capability == Capability::Endpoint);
    ensure!(
        has_endpoint == manifest.protocol.is_some(),
        "an endpoint mode and [protocol] need each other"
    );
    ensure!(
        !(has_endpoint && manifest.is_python()),
        "an endpoint's scripts are JSON messages; say so with `language`"
    );
    let ports = manifest.modes.iter().filter_map(|mode| mode.port.as_ref());
    ensure!(
        ports.clone().count() <= 1,
        "there can be only one socket mode"
    );
    let settings = manifest
        .settings
        .iter()
        .map(|(key, setting)| (key, setting.default));
    let mut keys = HashSet::from(RESERVED_KEYS);
    keys.extend(has_endpoint.then_some(SOCKET_KEY));
    for (key, default) in settings.chain(ports.map(|port| (&port.key, port.default))) {
        name(key)?;
        ensure!(keys.insert(key), "the configuration key `{key}` is taken");
        ensure!(
            default >= 1024,
            "the default of `{key}` must be a port from 1024 up"
        );
    }
    Ok(())
}

fn program(manifest: &Manifest, program: &Program) -> Result<()> {
    ensure!(
        (1..=16).contains(&program.names.len()),
        "there must be 1 to 16 names"
    );
    for name in &program.names {
        let in_system = |folder: &&str| Path::new(name).strip_prefix(folder).is_ok_and(is_relative);
        ensure!(
            is_identifier(name)
                || SYSTEM_FOLDERS.iter().any(in_system)
                || validate_desktop::is_in_program_folders(name),
            "{} must be a plain name or a path under {}, or under {{programs}} with `*` in at most \
             two of its parts",
            quoted(name),
            SYSTEM_FOLDERS.join(", ")
        );
    }
    let needs =
        |program: &Program| prefixes(program.check.iter().flatten().chain(program.env.values()));
    for other in needs(program)
        .iter()
        .filter_map(|name| manifest.programs.get(name))
    {
        ensure!(
            needs(other).is_empty(),
            "a program whose prefix is used cannot use a prefix itself"
        );
    }
    let arguments = program.version.iter().chain(&program.check).flatten();
    templates(manifest, arguments, &program.env, |_| false)
}

fn recipe(manifest: &Manifest, recipe: &Recipe) -> Result<()> {
    declared_program(manifest, &recipe.program)?;
    ensure!(
        (1..=MAX_START_TIMEOUT_S).contains(&recipe.start_timeout_s),
        "start_timeout_s must be from 1 to {MAX_START_TIMEOUT_S}"
    );
    if recipe.bridge {
        ensure!(
            manifest.bridge.is_some(),
            "bridge = true needs a [bridge] table"
        );
        ensure!(
            manifest.is_python(),
            "a bridge runs Python, so it needs language = \"python\""
        );
        ensure!(
            recipe.lines.is_empty() && recipe.arguments.is_empty() && !recipe.takes_script(),
            "a bridge has neither lines nor script_on_stdin, and no script_file or arguments"
        );
    }
    script_file(recipe)?;
    for key in recipe.arguments.0.keys() {
        name(key)?;
        ensure!(
            key != "script" && !PLACEHOLDERS.contains(&key.as_str()),
            "the name `{key}` is a placeholder already; give the argument another"
        );
    }
    if let Some(operation) = &recipe.checkpoint {
        ensure!(
            recipe.bridge && manifest.operations.contains_key(operation),
            "checkpoint needs bridge = true and must name one of the [operations]"
        );
    }
    for (path, source) in &recipe.profile_files {
        ensure!(
            is_relative(Path::new(path)),
            "{} leaves the profile",
            quoted(path)
        );
        is_package_file(source)?;
    }
    for (key, line) in &recipe.lines {
        name(key)?;
        fill(&line.text, |name| {
            line.arguments.0.contains_key(name).then(String::new)
        })?;
    }
    let no_env = Environment::new();
    templates(manifest, recipe.profile_files.values(), &no_env, |_| false)?;
    templates(manifest, recipe.args.iter(), &recipe.env, |name| {
        recipe.arguments.0.contains_key(name) || (name == "script" && recipe.script_file.is_some())
    })
}

fn script_file(recipe: &Recipe) -> Result<()> {
    let Some(file) = &recipe.script_file else {
        ensure!(recipe.session.is_none(), "a session needs a script_file");
        return Ok(());
    };
    ensure!(is_identifier(file), "script_file must be a plain name");
    ensure!(
        recipe.lines.is_empty() && !recipe.script_on_stdin,
        "a recipe with a script_file has neither lines nor script_on_stdin"
    );
    let mut strings = recipe.args.iter().chain(recipe.env.values());
    ensure!(
        strings.any(|it| it.contains("{script}")),
        "{{script}}, the path of the script_file, must stand in `args` or `env`"
    );
    if let Some(line) = &recipe.session {
        // No path, which would be code in the interpreter's language.
        fill(line, |name| (name == "mark").then(String::new))?;
        ensure!(
            line.contains("{mark}"),
            "`session` must hold {{mark}}, which the interpreter prints at a script's end"
        );
    }
    Ok(())
}

pub fn is_package_file(source: &str) -> Result<()> {
    let in_package = source
        .strip_prefix("{package}/")
        .map(Path::new)
        .is_some_and(is_relative);
    ensure!(
        source == "{bridge}" || in_package,
        "{} must be {{bridge}} or a path under {{package}}/",
        quoted(source)
    );
    Ok(())
}

pub fn declared_program(manifest: &Manifest, name: &str) -> Result<()> {
    ensure!(
        manifest.programs.contains_key(name),
        "{} is not one of the [programs]",
        quoted(name)
    );
    Ok(())
}

pub fn variable_names(env: &Environment) -> Result<()> {
    for key in env.keys() {
        let plain = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        ensure!(
            plain,
            "{} cannot be the name of an environment variable",
            quoted(key)
        );
    }
    Ok(())
}

fn templates<'a>(
    manifest: &Manifest,
    strings: impl Iterator<Item = &'a String>,
    env: &'a Environment,
    is_own: impl Fn(&str) -> bool,
) -> Result<()> {
    variable_names(env)?;
    let known = |name: &str| match super::placeholder::program_in(name) {
        Some(program) => manifest.programs.contains_key(program),
        None if name == "bridge" => manifest.bridge.is_some(),
        None => PLACEHOLDERS.contains(&name) || is_own(name),
    };
    for template in strings.chain(env.values()) {
        fill(template, |name| known(name).then(String::new))?;
    }
    Ok(())
}

/// A path that cannot leave the folder that it is joined to.
pub fn is_relative(path: &Path) -> bool {
    let mut parts = path.components().peekable();
    parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(name) if name.to_str().is_some_and(is_plain_name)))
}
