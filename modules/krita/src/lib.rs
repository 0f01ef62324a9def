//! Krita: the user's own through its port, or a private `kritarunner`.

mod advice;

use libremodular_sdk::{
    Grants, Module, Outcome, Page, Picture, Result, RunOptions, Script, Snapshot, Value, Versions,
    export, json, serde_json,
};

const RECIPE: &str = "instance";
/// Even noise of this size is a PNG within the bridge's limit.
const MAX_SIDE: u32 = 2048;

struct Krita;

impl Module for Krita {
    fn probe(grants: Grants) -> Result<Versions> {
        grants.versions("runner")
    }

    fn execute(mut grants: Grants, script: Script, _: RunOptions) -> Result<Outcome> {
        let mut outcome = grants.bridge(RECIPE)?.run(script, "{}")?;
        if let Some(advice) = outcome.error.as_ref().and_then(advice::on_error) {
            outcome.advise(advice);
        }
        Ok(outcome)
    }

    fn state(mut grants: Grants, page: Page) -> Result<Snapshot> {
        let mut snapshot = grants.bridge(RECIPE)?.snapshot(page)?;
        let state: Value = serde_json::from_str(&snapshot.state).unwrap_or_default();
        snapshot
            .warnings
            .extend(advice::on_document(&state["document"]));
        Ok(snapshot)
    }

    fn capture(mut grants: Grants, _max_size: u32) -> Result<Picture> {
        let arguments = json!({ "max_side": MAX_SIDE }).to_string();
        let mut reply = grants.bridge(RECIPE)?.call("composite", &arguments)?;
        let size = reply.json()?;
        match (size["width"].as_u64(), size["height"].as_u64()) {
            (Some(width), Some(height)) if width.max(height) > MAX_SIDE.into() => {
                let note = format!("The picture is scaled down from {width} x {height} pixels.");
                reply.warnings.push(note);
            }
            (Some(_), Some(_)) => {}
            _ => reply
                .warnings
                .push("No document is open, so there is no picture.".into()),
        }
        Ok(reply.into())
    }
}

export!(Krita);
