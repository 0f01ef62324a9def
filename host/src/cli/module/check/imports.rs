//! Holds the functions that a component imports against what its manifest asks for.

use std::collections::BTreeSet;

use anyhow::Result;

use super::report::Report;
use crate::package::Manifest;
use crate::package::manifest::{Capability, Recipe};

/// WASI packages that link, with nothing behind them.
const EMPTY_WASI: [&str; 2] = ["wasi:filesystem", "wasi:sockets"];

pub fn check(imports: &BTreeSet<String>, manifest: &Manifest, report: &mut Report) -> Result<()> {
    let has = |function: &str| imports.contains(&format!("[method]{function}"));
    let recipes = |test: fn(&Recipe) -> bool| manifest.recipes.values().any(test);
    let bridged = manifest.port().is_some() || recipes(|it| it.bridge);
    // A checkpoint is the one operation that the hub calls by itself.
    let is_checkpoint = |name| {
        manifest
            .recipes
            .values()
            .any(|it| it.checkpoint.as_ref() == Some(name))
    };
    let operations = !manifest.operations.keys().all(is_checkpoint);
    let pairs = [
        ("socket.run", bridged, "a bridge"),
        ("socket.call", operations, "[operations]"),
        (
            "launcher.bridge",
            recipes(|it| it.bridge),
            "a recipe with bridge = true",
        ),
        (
            "launcher.start",
            recipes(|it| !it.bridge),
            "a recipe without bridge = true",
        ),
        (
            "process.command",
            recipes(|it| !it.lines.is_empty()),
            "a recipe's lines",
        ),
        (
            "process.feed",
            recipes(|it| it.script_on_stdin),
            "script_on_stdin = true",
        ),
    ];

    let mut faults = Vec::new();
    let launches = manifest
        .modes
        .iter()
        .any(|it| it.capability == Capability::Launcher);
    if launches && !recipes(|it| it.bridge || it.script_on_stdin) {
        faults.push(
            "no recipe can run a script. Give one bridge = true or script_on_stdin = true.".into(),
        );
    }
    for (function, _, right) in pairs.iter().filter(|(it, asked, _)| *asked && !has(it)) {
        faults.push(format!(
            "the manifest asks for {right}, but the component never calls {function}. Call it, or take that out."
        ));
    }
    report.step(
        "imports",
        faults.is_empty().then_some(()).ok_or(faults.join("\n")),
    )?;

    // An interpreter's bindings import everything, which says nothing about the code.
    if pairs.iter().all(|(function, ..)| has(function)) {
        return Ok(());
    }
    for (function, _, right) in pairs.iter().filter(|(it, asked, _)| !asked && has(it)) {
        report.note(&format!(
            "{function} is imported, and will be denied without {right}"
        ))?;
    }
    for package in EMPTY_WASI {
        if imports.iter().any(|name| name.starts_with(package)) {
            report.note(&format!("{package} is imported, and has nothing behind it"))?;
        }
    }
    Ok(())
}
