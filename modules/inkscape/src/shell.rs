//! An `inkscape --shell` that stays warm, and opens the document once in a call.

use std::cell::Cell;

use libremodular_sdk::{Failure, Grants, Process, Result, Value, json};

use crate::document::{self, Document};
use crate::outline::Outline;
use crate::{broken, text};

/// The document with an id on every object, and with links that resolve from here.
const COPY: &str = ".drawn.svg";
const PROMPT: &[u8] = b"\n> ";
/// Of Inkscape's standard error, for a failure's message.
const LAST_LINES: usize = 3;

thread_local! {
    /// An instance lasts for one call, which has one document and looks only after its script.
    static HAS_OPENED: Cell<bool> = const { Cell::new(false) };
}

pub struct Shell<'a> {
    process: Process,
    document: &'a Document<'a>,
}

/// Gives `work` a shell that has the document open. The outline shows that the document is sound:
/// Inkscape would crash on a broken one.
pub fn with<T>(
    grants: &Grants,
    document: &Document,
    outline: &Outline,
    work: impl Fn(&Shell) -> Result<T>,
) -> Result<T> {
    let attempt = || {
        let process = grants.launcher()?.start("exporter")?;
        let shell = Shell { process, document };
        if shell.process.is_new() {
            shell.await_prompt()?;
        }
        if !HAS_OPENED.take() || shell.process.is_new() {
            shell.open(grants, outline)?;
        }
        let found = work(&shell)?;
        // Its warnings would otherwise be blamed for a later failure.
        shell.process.take_errors();
        shell.process.keep();
        HAS_OPENED.set(true);
        Ok(found)
    };
    // A process that fails is not kept, so the next attempt gets a new one.
    match attempt() {
        Err(Failure::Failed(_) | Failure::Unavailable(_)) => attempt(),
        first => first,
    }
}

impl Shell<'_> {
    /// What Inkscape prints for one of the manifest's lines.
    pub fn ask(&self, line: &str, arguments: &Value) -> Result<String> {
        self.process.command(line, &arguments.to_string())?;
        self.await_prompt()
    }

    pub fn failure(&self, what: &str) -> Failure {
        let errors = self.process.take_errors();
        let lines: Vec<_> = errors.lines().filter(|line| !line.is_empty()).collect();
        let last = lines.rchunks(LAST_LINES).next().unwrap_or(&["nothing"]);
        Failure::Failed(format!(
            "Inkscape {what} when asked to draw {}. It said: {}",
            self.document.name,
            last.join(" | ")
        ))
    }

    fn open(&self, grants: &Grants, outline: &Outline) -> Result<()> {
        let (document, folder) = (self.document, &grants.work_dir);
        if !self.process.is_new() {
            self.ask("close", &json!({}))?;
        }
        let needs_anchors = document.is_staged && outline.links_to_files;
        if needs_anchors || outline.names.has_made_up() {
            let text = text::decode(&document.content).map_err(|cause| broken(document, &cause))?;
            match folder.write(COPY, outline.names.written_into(&text).as_bytes()) {
                // With the quota used up, only the boxes of objects without an id are lost.
                Err(Failure::TooLarge(_)) if !needs_anchors => {}
                written => {
                    written?;
                    if needs_anchors {
                        grants.launcher()?.bridge("worker")?.call("anchor", "{}")?;
                    }
                    self.ask("open", &json!({ "file": COPY }))?;
                    return document::remove(folder, COPY);
                }
            }
        }
        self.ask("open", &json!({ "file": document.file }))
            .map(drop)
    }

    fn await_prompt(&self) -> Result<String> {
        let mut printed = Vec::new();
        while !printed.ends_with(PROMPT) {
            printed.extend(self.process.read()?.ok_or_else(|| self.failure("ended"))?);
        }
        Ok(String::from_utf8_lossy(&printed).into_owned())
    }
}
