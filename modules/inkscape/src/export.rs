//! The page as a PNG, from an `inkscape --shell` that stays warm.

use std::hash::{DefaultHasher, Hash, Hasher};

use libremodular_sdk::{Failure, Grants, Process, Result, WorkDir, json};

use crate::outline::Outline;
use crate::{broken, document, size};

/// Named in the manifest's `export` line.
const PICTURE: &str = ".capture.png";
/// A digest of what `PICTURE` was drawn from.
const STAMP: &str = ".capture.stamp";
const PROMPT: &[u8] = b"\n> ";
/// Of Inkscape's standard error, for a failure's message.
const LAST_LINES: usize = 3;

/// Called before a script, which may change any file here.
pub fn forget(folder: &WorkDir) -> Result<()> {
    match document::remove(folder, STAMP) {
        // What cannot be removed as a file cannot be read as one either.
        Err(_) if folder.read(STAMP).is_err() => Ok(()),
        other => other,
    }
}

pub fn png(grants: &Grants, content: &[u8]) -> Result<Vec<u8>> {
    let folder = &grants.work_dir;
    let mut digest = DefaultHasher::new();
    (content, grants.launcher()?.version("inkscape")?).hash(&mut digest);
    let stamp = digest.finish().to_le_bytes();
    if folder.read(STAMP).is_ok_and(|found| found == stamp)
        && let Ok(png) = folder.read(PICTURE)
    {
        return Ok(png);
    }

    // This also keeps a broken file from Inkscape, which would crash on it.
    let outline = Outline::without_lists(content).map_err(broken)?;
    let (width, height) = size::picture(&outline.page);
    let arguments = json!({ "width": width, "height": height }).to_string();
    forget(folder)?;
    let png = match attempt(grants, &arguments) {
        Err(Failure::Failed(_) | Failure::Unavailable(_)) => attempt(grants, &arguments),
        first => first,
    }?;
    if !outline.links_to_files {
        // Without the stamp the next call draws again, and nothing else is lost.
        let _ = folder.write(STAMP, &stamp);
    }
    Ok(png)
}

/// A process that fails is not kept, so the next attempt gets a new one.
fn attempt(grants: &Grants, arguments: &str) -> Result<Vec<u8>> {
    document::remove(&grants.work_dir, PICTURE)?;
    let shell = grants.launcher()?.start("exporter")?;
    if shell.is_new() {
        await_prompt(&shell)?;
    }
    shell.command("export", arguments)?;
    await_prompt(&shell)?;
    let png = document::read(&grants.work_dir, PICTURE)?;
    let png = png.ok_or_else(|| failure(&shell, "wrote no picture"))?;
    // Its warnings would otherwise be blamed for a later failure.
    shell.take_errors();
    shell.keep();
    Ok(png)
}

fn await_prompt(shell: &Process) -> Result<()> {
    let mut printed = Vec::new();
    while !printed.ends_with(PROMPT) {
        printed.drain(..printed.len().saturating_sub(PROMPT.len()));
        printed.extend(shell.read()?.ok_or_else(|| failure(shell, "ended"))?);
    }
    Ok(())
}

fn failure(shell: &Process, what: &str) -> Failure {
    let errors = shell.take_errors();
    let lines: Vec<_> = errors.lines().filter(|line| !line.is_empty()).collect();
    let last = lines.rchunks(LAST_LINES).next().unwrap_or(&["nothing"]);
    Failure::Failed(format!(
        "Inkscape {what} when asked to draw current.svg. It said: {}",
        last.join(" | ")
    ))
}
