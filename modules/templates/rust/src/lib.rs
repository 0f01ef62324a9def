//! The component. The hub makes a new one for each call, so it remembers nothing.

use libremodular_sdk::{
    Grants, Module, Outcome, Page, Picture, Result, RunOptions, Script, Snapshot, Versions, export,
};

const RECIPE: &str = "instance";

struct Application;

export!(Application);

impl Module for Application {
    fn probe(grants: Grants) -> Result<Versions> {
        grants.versions("app")
    }

    fn execute(mut grants: Grants, script: Script, _: RunOptions) -> Result<Outcome> {
        grants.bridge(RECIPE)?.run(script, "{}")
    }

    fn state(mut grants: Grants, page: Page) -> Result<Snapshot> {
        grants.bridge(RECIPE)?.snapshot(page)
    }

    fn capture(mut grants: Grants, max_size: u32) -> Result<Picture> {
        grants.bridge(RECIPE)?.picture(max_size)
    }
}
