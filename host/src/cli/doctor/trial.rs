//! Runs a script in a private instance, in a hub whose folders are thrown away afterwards. The
//! user's documents, checkpoints, log and running instance are never met.

use anyhow::{Context, Result, bail, ensure};
use rmcp::model::object;
use serde_json::{Value, json};

use crate::call::Caller;
use crate::config::{App, Config, Roots, Scripts};
use crate::hub::Hub;
use crate::package::Catalog;
use crate::text::cut;
use crate::user::Paths;
use libremodular_sys::folders::Route;

/// A first picture without a graphics card is slow on a busy machine. The start is not counted.
const TIMEOUT_S: u64 = 120;
/// Enough for a program's last words.
const MAX_SHOWN_BYTES: usize = 2000;

/// Says what was shown to work, or fails with what the hub answered.
pub async fn run(app: &App, config: &Config, paths: &Paths) -> Result<&'static str> {
    let manifest = &app.module.manifest;
    let (script, draws) = match &manifest.trial_script {
        Some(script) => (script.as_str(), true),
        None if manifest.is_python() => ("result = 6 * 7", false),
        None => return Ok("its module has no script to try"),
    };
    let scratch = tempfile::TempDir::with_prefix("libremodular-doctor-")
        .context("cannot make a temporary folder")?;
    let paths = Paths {
        // They decide which programs and fonts are found, and are only read.
        home: paths.home.clone(),
        data_home: paths.data_home.clone(),
        ..Paths::under(Route::to(scratch.path()).end, |_| None)
    };
    let mut config = config.clone();
    config.apps = vec![App {
        roots: Roots::default(),
        scripts: Scripts::Allow,
        ..app.clone()
    }];
    let catalog = Catalog {
        modules: vec![app.module.clone()],
        broken: Vec::new(),
    };
    let hub = Hub::new(paths, config, catalog);
    let arguments = json!({
        "target_app": app.name, "script_content": script, "capture": draws, "timeout_s": TIMEOUT_S,
    });
    let answer = hub.execute(object(arguments), &Caller::default()).await;
    hub.close().await;
    judge(&answer.body)
}

fn judge(body: &Value) -> Result<&'static str> {
    let text = |value: &Value| cut(value.as_str().unwrap_or_default(), MAX_SHOWN_BYTES);
    let cause = match &body["error"] {
        Value::Null => text(&body["reason"]),
        error => format!("{}: {}", text(&error["type"]), text(&error["message"])),
    };
    ensure!(body["status"] == "ok", "could not run a script: {cause}");
    let mut warnings = body["warnings"].as_array().into_iter().flatten().map(text);
    if let Some(cause) = warnings.find_map(|it| Some(it.strip_prefix("no picture: ")?.to_owned())) {
        bail!("could not draw a picture: {cause}");
    }
    Ok(match body["screenshot"].is_null() {
        true => "it ran a script",
        false => "it ran a script and drew a picture",
    })
}
