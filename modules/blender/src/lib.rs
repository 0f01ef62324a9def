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
            && let Ok(versions) = bridge.greet()
            && let Some(version) = &versions.application
            && let Some(advice) = migration::advice(version, error)
        {
            outcome.advise(advice);
            outcome.name_version("Blender", &versions);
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
