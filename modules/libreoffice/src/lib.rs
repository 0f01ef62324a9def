//! LibreOffice: one bridge, and a target for each family of document.

mod advice;
mod family;

use family::Family;
use libremodular_sdk::{
    Failure, Grants, Module, Outcome, Page, Picture, Result, RunOptions, Script, Snapshot, Socket,
    Versions, export, json,
};

struct LibreOffice;

export!(LibreOffice);

impl Module for LibreOffice {
    fn probe(grants: Grants) -> Result<Versions> {
        grants.versions("soffice")
    }

    fn execute(mut grants: Grants, script: Script, _: RunOptions) -> Result<Outcome> {
        let (family, bridge) = reach(&mut grants)?;
        let options = json!({ "family": family.key });
        let mut outcome = bridge.run(script, &options.to_string())?;
        let has_document = || family.is_open(&bridge).unwrap_or(true);
        if let Some(error) = &outcome.error
            && let Some(advice) = advice::on(error, family, has_document)
        {
            outcome.advise(&advice);
        }
        Ok(outcome)
    }

    fn state(mut grants: Grants, page: Page) -> Result<Snapshot> {
        let (family, bridge) = reach(&mut grants)?;
        let mut reply = family.state(&bridge, page)?;
        // The answer to `api` has no such key.
        if reply.json()?.get("active") == Some(&json!(null)) {
            reply.warnings.push(family.how_to_open());
        }
        Ok(Snapshot {
            versions: bridge.greet()?,
            state: reply.body,
            warnings: reply.warnings,
        })
    }

    fn capture(mut grants: Grants, _max_size: u32) -> Result<Picture> {
        let (family, bridge) = reach(&mut grants)?;
        let draw = |as_printed: bool| {
            let arguments = json!({ "family": family.key, "as_printed": as_printed });
            bridge
                .call("capture", &arguments.to_string())
                .map(Picture::from)
        };
        match draw(false) {
            Ok(Picture { png: None, .. }) => Ok(Picture::absent(&format!(
                "no picture: no {} document is open",
                family.title
            ))),
            // A printed page is another way to draw, for a sheet that fails with its grid.
            Err(Failure::Failed(cause)) if family == &family::CALC => {
                let mut picture = draw(true)?;
                let warning = format!("the picture shows one printed page of the sheet ({cause})");
                picture.warnings.push(warning);
                Ok(picture)
            }
            other => other,
        }
    }
}

fn reach(grants: &mut Grants) -> Result<(&'static Family, Socket)> {
    let family = Family::of_target(&grants.target)?;
    let is_headless = grants.launcher.is_some();
    match grants.bridge("office") {
        // Without the provider the office finds no macro to run, and ends without a word.
        Err(Failure::Unavailable(cause)) if is_headless && !cause.contains(advice::PROVIDER) => {
            Err(Failure::Unavailable(format!(
                "{cause}\nHeadless {} needs the packages libreoffice-{} and {}.",
                family.title,
                family.key,
                advice::PROVIDER
            )))
        }
        bridge => Ok((family, bridge?)),
    }
}
