//! Inkscape with no window: scripts edit one SVG file through inkex, and Inkscape draws it.

mod advice;
mod document;
mod export;
mod outline;
mod size;
mod text;

use libremodular_sdk::{
    Failure, Grants, Module, Outcome, Page, Picture, Result, Rollback, RunOptions, Script,
    Snapshot, Versions, export,
};

use document::Document;
use outline::Outline;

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
        export::forget(&grants.work_dir)?;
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
        let Document {
            content,
            mut warnings,
            ..
        } = Document::open(&grants.work_dir)?;
        let state = if content.is_empty() {
            warnings.push(NO_DOCUMENT.to_owned());
            "{}".to_owned()
        } else {
            let outline = Outline::read(&content, page).map_err(broken)?;
            outline.into_state(&mut warnings).to_string()
        };
        Ok(Snapshot {
            versions,
            state,
            warnings,
        })
    }

    fn capture(grants: Grants, _: u32) -> Result<Picture> {
        let Document {
            content, warnings, ..
        } = Document::open(&grants.work_dir)?;
        // With no document, `state` has already said so.
        if content.is_empty() {
            return Ok(Picture {
                png: None,
                warnings,
            });
        }
        let mut picture = export::picture(&grants, &content)?;
        picture.warnings.extend(warnings);
        Ok(picture)
    }
}

fn broken(cause: String) -> Failure {
    Failure::Failed(advice::broken_document(&cause))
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
