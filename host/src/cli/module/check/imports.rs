//! Holds the functions that a component imports against what its manifest asks for.

use std::collections::BTreeSet;

use anyhow::Result;

use super::report::Report;
use crate::package::Manifest;
use crate::package::manifest::{Capability, Recipe};

/// WASI packages that link, with nothing behind them.
const EMPTY_WASI: [&str; 2] = ["wasi:filesystem", "wasi:sockets"];

/// Something that a manifest can ask for, and the functions of which any one uses it.
struct Need {
    right: &'static str,
    is_asked: bool,
    functions: &'static [&'static str],
}

fn needs(manifest: &Manifest) -> [Need; 8] {
    let recipes = |test: fn(&Recipe) -> bool| manifest.recipes.values().any(test);
    // A checkpoint is the one operation that the hub calls by itself.
    let is_checkpoint = |name| {
        let mut all = manifest.recipes.values();
        all.any(|it| it.checkpoint.as_ref() == Some(name))
    };
    let need = |right, is_asked, functions| Need {
        right,
        is_asked,
        functions,
    };
    [
        need(
            "a bridge",
            manifest.port().is_some() || recipes(|it| it.bridge),
            &["socket.run"],
        ),
        need(
            "[operations]",
            !manifest.operations.keys().all(is_checkpoint),
            &["socket.call"],
        ),
        need(
            "a recipe with bridge = true",
            recipes(|it| it.bridge),
            &["launcher.bridge"],
        ),
        need(
            "a recipe without bridge = true",
            recipes(|it| !it.bridge),
            &["launcher.start", "launcher.start-with", "launcher.run"],
        ),
        need(
            "a recipe's lines",
            recipes(|it| !it.lines.is_empty()),
            &["process.command"],
        ),
        need(
            "script_on_stdin = true",
            recipes(|it| it.script_on_stdin),
            &["process.feed", "launcher.run"],
        ),
        need(
            "a script_file",
            recipes(|it| it.script_file.is_some()),
            &["launcher.run"],
        ),
        need(
            "[protocol]",
            manifest.protocol.is_some(),
            &["connection.run"],
        ),
    ]
}

/// Notes on what is imported in vain are only for an author who `has_source` to change.
pub fn check(
    imports: &BTreeSet<String>,
    manifest: &Manifest,
    has_source: bool,
    report: &mut Report,
) -> Result<()> {
    let has = |function: &&str| imports.contains(&format!("[method]{function}"));
    let needs = needs(manifest);
    let mut faults = Vec::new();
    let mut modes = manifest.modes.iter();
    let launches = modes.any(|it| it.capability == Capability::Launcher);
    if launches && !(manifest.recipes.values()).any(|it| it.bridge || it.takes_script()) {
        faults.push(
            "no recipe can run a script. Give one bridge = true, script_on_stdin = true or a \
             script_file."
                .into(),
        );
    }
    for need in &needs {
        if need.is_asked && !need.functions.iter().any(has) {
            faults.push(format!(
                "the manifest asks for {}, but the component never calls {}. Call it, or take that out.",
                need.right,
                need.functions.join(" or ")
            ));
        }
    }
    report.step(
        "imports",
        faults.is_empty().then_some(()).ok_or(faults.join("\n")),
    )?;

    // An interpreter's bindings import everything, which says nothing about the code.
    let imports_everything = ["launcher.bridge", "process.command", "process.feed"]
        .iter()
        .all(has);
    if !has_source || imports_everything {
        return Ok(());
    }
    for need in needs.iter().filter(|it| !it.is_asked) {
        let serves_another = |function: &&str| {
            (needs.iter()).any(|other| other.is_asked && other.functions.contains(function))
        };
        if let Some(function) = need
            .functions
            .iter()
            .find(|it| has(it) && !serves_another(it))
        {
            let right = need.right;
            report.note(&format!(
                "{function} is imported, and will be denied without {right}"
            ))?;
        }
    }
    for package in EMPTY_WASI {
        if imports.iter().any(|name| name.starts_with(package)) {
            report.note(&format!("{package} is imported, and has nothing behind it"))?;
        }
    }
    Ok(())
}
