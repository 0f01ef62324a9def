//! The pages as a PNG, from an `inkscape --shell` that stays warm.

use std::hash::{DefaultHasher, Hash, Hasher};

use libremodular_sdk::{Failure, Grants, Picture, Process, Result, WorkDir, json};

use crate::outline::Outline;
use crate::{broken, document, size};

/// Named in the manifest's `export` lines.
const PICTURE: &str = ".capture.png";
/// A digest of what `PICTURE` was drawn from, and then its warning.
const STAMP: &str = ".capture.stamp";
/// The manifest's bound on a corner of the `export-area` line.
const MAX_COORDINATE: f64 = 1e9;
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

pub fn picture(grants: &Grants, content: &[u8]) -> Result<Picture> {
    let folder = &grants.work_dir;
    let mut digest = DefaultHasher::new();
    (content, grants.launcher()?.version("inkscape")?).hash(&mut digest);
    let stamp = digest.finish().to_le_bytes();
    if let Ok(found) = folder.read(STAMP)
        && let Some(warning) = found.strip_prefix(&stamp)
        && let Ok(png) = folder.read(PICTURE)
    {
        return Ok(with_warning(png, &String::from_utf8_lossy(warning)));
    }

    // This also keeps a broken file from Inkscape, which would crash on it.
    let outline = Outline::without_lists(content).map_err(broken)?;
    let view = View::of(&outline);
    forget(folder)?;
    let png = match attempt(grants, &view) {
        Err(Failure::Failed(_) | Failure::Unavailable(_)) => attempt(grants, &view),
        first => first,
    }?;
    if !outline.links_to_files {
        // Without the stamp the next call draws again, and nothing else is lost.
        let _ = folder.write(STAMP, &[&stamp, view.warning.as_bytes()].concat());
    }
    Ok(with_warning(png, &view.warning))
}

fn with_warning(png: Vec<u8>, warning: &str) -> Picture {
    let warning = (!warning.is_empty()).then(|| warning.to_owned());
    Picture {
        png: Some(png),
        warnings: warning.into_iter().collect(),
    }
}

/// Which of the manifest's lines draws the document.
struct View {
    line: &'static str,
    arguments: String,
    warning: String,
}

impl View {
    fn of(outline: &Outline) -> Self {
        let count = outline.page_count();
        let Some(spread) = outline.spread.filter(|_| count > 1) else {
            let (width, height) = size::picture(outline.page.in_pixels());
            return Self {
                line: "export",
                arguments: json!({ "width": width, "height": height }).to_string(),
                warning: String::new(),
            };
        };
        let area = outline.page.scaled(spread);
        let [left, top, right, bottom] = [area.left, area.top, area.right, area.bottom]
            .map(|it| it.clamp(-MAX_COORDINATE, MAX_COORDINATE));
        let (width, height) = size::picture((right - left, bottom - top));
        let arguments = json!({
            "left": left, "top": top, "right": right, "bottom": bottom,
            "width": width, "height": height,
        });
        Self {
            line: "export-area",
            arguments: arguments.to_string(),
            warning: format!(
                "The picture shows all {count} pages where they lie on the canvas; \
                 the state's `pages` gives their places."
            ),
        }
    }
}

/// A process that fails is not kept, so the next attempt gets a new one.
fn attempt(grants: &Grants, view: &View) -> Result<Vec<u8>> {
    document::remove(&grants.work_dir, PICTURE)?;
    let shell = grants.launcher()?.start("exporter")?;
    if shell.is_new() {
        await_prompt(&shell)?;
    }
    shell.command(view.line, &view.arguments)?;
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
