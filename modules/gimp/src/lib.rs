//! GIMP 3, in the user's own instance or in a private one.

mod migration;

use libremodular_sdk::{
    Failure, Grants, Module, Outcome, Page, Picture, Result, RunOptions, Script, Snapshot, Socket,
    Versions, export, json,
};

struct Gimp;

export!(Gimp);

impl Module for Gimp {
    fn probe(grants: Grants) -> Result<Versions> {
        supported(&grants)
    }

    fn execute(mut grants: Grants, script: Script, _: RunOptions) -> Result<Outcome> {
        let bridge = reach(&mut grants)?;
        let mut outcome = bridge.run(script, "{}")?;
        if let Some(change) = outcome.error.as_ref().and_then(migration::since_2_10) {
            outcome.advise(&format!("That is GIMP 2.10's API. {change}"));
            // The outcome must arrive even if GIMP has gone since.
            if let Ok(versions) = bridge.greet() {
                outcome.name_version("GIMP", &versions);
            }
        }
        Ok(outcome)
    }

    fn state(mut grants: Grants, page: Page) -> Result<Snapshot> {
        reach(&mut grants)?.snapshot(page)
    }

    fn capture(mut grants: Grants, _max_size: u32) -> Result<Picture> {
        let bridge = reach(&mut grants)?;
        let draw = |preview: bool| {
            let arguments = json!({ "preview": preview });
            bridge
                .call("capture", &arguments.to_string())
                .map(Picture::from)
        };
        match draw(false) {
            Ok(Picture { png: None, .. }) => Ok(Picture::absent(
                "no picture: no image is open; make one with Gimp.Image.new or Gimp.file_load",
            )),
            // The composite needs room for one more layer; the preview does not.
            Err(Failure::Failed(cause)) => {
                let mut picture = draw(true)?;
                let warning = format!("the picture is GIMP's rough preview ({cause})");
                picture.warnings.push(warning);
                Ok(picture)
            }
            other => other,
        }
    }
}

fn reach(grants: &mut Grants) -> Result<Socket> {
    // GIMP 2.10 would only complain of an unknown option.
    if grants.launcher.is_some() {
        supported(grants)?;
    }
    grants.bridge("instance")
}

fn supported(grants: &Grants) -> Result<Versions> {
    let versions = grants.versions("console")?;
    match versions.application.as_deref() {
        Some(version) if version.starts_with("2.") => Err(Failure::Unavailable(format!(
            "GIMP {version} is too old: it has no Python 3. Install GIMP 3 (on Debian 13, \
                 `sudo apt install gimp python3-gi gir1.2-gimp-3.0`), or name its gimp-console \
                 with `program` in [apps.gimp]."
        ))),
        _ => Ok(versions),
    }
}
