//! A module that does as it is told, however wrong.
//!
//! Orders are a JSON list of steps, each `[verb, argument...]`. `state`, `capture` and `execute`
//! take them from a file of that name in the work directory, `execute` otherwise from the script,
//! and `probe` from the target's name. The first failure is returned.

mod allocator;
mod steps;
mod wasi;

use libremodular_sdk::{
    Grants, Module, Outcome, Page, Picture, Result, RunOptions, Script, Snapshot, Versions, export,
    json,
};

use steps::Actor;

struct Faulty;

export!(Faulty);

impl Module for Faulty {
    fn probe(grants: Grants) -> Result<Versions> {
        let orders = match grants.target.rsplit('-').next() {
            Some("looping") => json!([["loop"]]),
            Some("trapping") => json!([["trap"]]),
            Some("launching") => json!([["start", "echo"]]),
            Some("writing") => json!([["write", "probed", "x"]]),
            Some("sending") => json!([["send", "act", "{}"]]),
            _ => json!([]),
        };
        Actor::obey(grants, None, orders.to_string().as_bytes()).map(|_| versions())
    }

    fn execute(grants: Grants, script: Script, _: RunOptions) -> Result<Outcome> {
        let orders = grants.work_dir.read("execute");
        let orders = orders.unwrap_or_else(|_| script.text().into());
        Ok(Actor::obey(grants, Some(script), &orders)?.outcome)
    }

    fn state(grants: Grants, _: Page) -> Result<Snapshot> {
        let Outcome {
            value, warnings, ..
        } = obey_file(grants, "state")?.outcome;
        Ok(Snapshot {
            versions: versions(),
            state: value,
            warnings,
        })
    }

    fn capture(grants: Grants, _: u32) -> Result<Picture> {
        Ok(Picture {
            png: obey_file(grants, "capture")?.bytes,
            warnings: Vec::new(),
        })
    }
}

fn obey_file(grants: Grants, name: &str) -> Result<Actor> {
    let orders = grants.work_dir.read(name).unwrap_or_else(|_| b"[]".into());
    Actor::obey(grants, None, &orders)
}

fn versions() -> Versions {
    Versions {
        application: Some("1".into()),
        bridge: None,
    }
}
