//! Blender: the user's own through its port, or a private one with no window.

mod migration;
mod picture;
mod summary;

use libremodular_sdk::{
    Grants, Module, Outcome, Page, Picture, Result, RunOptions, Script, Snapshot, Versions, export,
};

const RECIPE: &str = "instance";

struct Blender;

impl Module for Blender {
    fn probe(grants: Grants) -> Result<Versions> {
        grants.versions("blender")
    }

    fn execute(mut grants: Grants, script: Script, _: RunOptions) -> Result<Outcome> {
        let bridge = grants.bridge(RECIPE)?;
        let mut outcome = bridge.run(script, "{}")?;
        // The outcome must arrive even if Blender has gone since.
        if let Some(error) = &outcome.error
            && let Some(version) = bridge.greet().ok().and_then(|found| found.application)
            && let Some(advice) = migration::advice(&version, error)
        {
            let live = outcome
                .hint
                .unwrap_or(format!("This is Blender {version}."));
            outcome.hint = Some(format!("{live} {advice}"));
        }
        Ok(outcome)
    }

    fn state(mut grants: Grants, page: Page) -> Result<Snapshot> {
        let mut snapshot = grants.bridge(RECIPE)?.snapshot(page)?;
        if let Some(summarised) = summary::added_to(&snapshot.state) {
            snapshot.state = summarised;
        }
        Ok(snapshot)
    }

    fn capture(mut grants: Grants, max_size: u32) -> Result<Picture> {
        picture::best(&grants.bridge(RECIPE)?, max_size)
    }
}

export!(Blender);
