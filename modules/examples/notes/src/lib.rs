//! Two targets on one bridge, which is the user's own on a port or one that the hub launches.

use libremodular_sdk::{
    Grants, Module, Outcome, Page, Picture, Result, RunOptions, Script, Snapshot, Versions, export,
    json, log,
};

struct Notes;

export!(Notes);

fn book(grants: &Grants) -> &'static str {
    match grants.target.as_str() {
        "notes-todo" => "todo",
        _ => "notes",
    }
}

impl Module for Notes {
    fn probe(grants: Grants) -> Result<Versions> {
        grants.versions("python")
    }

    fn execute(mut grants: Grants, script: Script, _: RunOptions) -> Result<Outcome> {
        let options = json!({ "book": book(&grants) }).to_string();
        log(&format!("running in mode {} with {options}", grants.mode));
        grants.bridge("instance")?.run(script, &options)
    }

    fn state(mut grants: Grants, Page { offset, limit }: Page) -> Result<Snapshot> {
        let arguments = json!({ "book": book(&grants), "offset": offset, "limit": limit });
        let bridge = grants.bridge("instance")?;
        let reply = bridge.call("state", &arguments.to_string())?;
        Ok(Snapshot {
            versions: bridge.greet()?,
            state: reply.body,
            warnings: reply.warnings,
        })
    }

    fn capture(_: Grants, _: u32) -> Result<Picture> {
        Ok(Picture::absent("notes have no picture"))
    }
}
