//! Inkscape with no window: scripts edit one SVG file through inkex, and Inkscape draws it.

mod advice;
mod boxes;
mod cache;
mod document;
mod export;
mod names;
mod outline;
mod part;
mod shell;
mod size;
mod state;
mod text;

use libremodular_sdk::{
    Failure, Grants, Module, Outcome, Page, Picture, Result, Rollback, RunOptions, Script,
    Snapshot, Versions, choices, export,
};

use document::Document;

const NO_DOCUMENT: &str = "no document yet: the working document is created by the first script";

struct Inkscape;

export!(Inkscape);

impl Module for Inkscape {
    fn probe(grants: Grants) -> Result<Versions> {
        let versions = grants.versions("inkscape")?;
        // Without a Python that has inkex, no script could run.
        grants.versions("python")?;
        Ok(versions)
    }

    fn execute(grants: Grants, script: Script, _: RunOptions) -> Result<Outcome> {
        let worker = grants.launcher()?.bridge("worker")?;
        let mut document = Document::open(&grants.work_dir)?;
        document.create_if_absent()?;
        cache::forget(&grants.work_dir)?;
        let source = script.text();
        let mut outcome = match worker.run(script, "{}") {
            Ok(outcome) => outcome,
            Err(failure) if document.undo_lost_run() => lost(&failure),
            Err(failure) => return Err(failure),
        };
        advice::add(&mut outcome, &source, &document, &grants);
        outcome.warnings.append(&mut document.warnings);
        Ok(outcome)
    }

    fn state(grants: Grants, page: Page) -> Result<Snapshot> {
        let versions = grants.versions("inkscape")?;
        if choices::api().is_some() {
            let found = grants.launcher()?.bridge("worker")?.snapshot(page)?;
            return Ok(Snapshot { versions, ..found });
        }
        let document = Document::open(&grants.work_dir)?;
        let mut warnings = document.warnings.clone();
        let state = if is_absent(&document)? {
            warnings.push(NO_DOCUMENT.to_owned());
            "{}".to_owned()
        } else {
            state::describe(&grants, &document, page, &mut warnings)?.to_string()
        };
        Ok(Snapshot {
            versions,
            state,
            warnings,
        })
    }

    fn capture(grants: Grants, max_size: u32) -> Result<Picture> {
        let document = Document::open(&grants.work_dir)?;
        let mut picture = if is_absent(&document)? {
            // `state` has already said so.
            Picture {
                png: None,
                warnings: Vec::new(),
            }
        } else if part::is_chosen() {
            export::part(&grants, &document, max_size)?
        } else {
            export::whole(&grants, &document)?
        };
        picture.warnings.extend(document.warnings);
        Ok(picture)
    }
}

/// Fails if a part of what is absent was asked for.
fn is_absent(document: &Document) -> Result<bool> {
    match document.content.is_empty() {
        true if part::is_chosen() => Err(Failure::NotFound(NO_DOCUMENT.to_owned())),
        is_absent => Ok(is_absent),
    }
}

fn broken(document: &Document, cause: &str) -> Failure {
    Failure::Failed(advice::broken_document(document, cause))
}

/// For a script whose worker died under it. The hub adds the status.
fn lost(failure: &Failure) -> Outcome {
    Outcome {
        stdout: String::new(),
        stderr: String::new(),
        value: "null".to_owned(),
        error: None,
        hint: None,
        rollback: Some(Rollback::Complete),
        warnings: vec![failure.message().to_owned()],
    }
}
