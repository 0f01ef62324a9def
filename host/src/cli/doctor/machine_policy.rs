//! The machine's policy, and the settings that it forbids.

use super::report::Report;
use crate::config::{Config, MachinePolicy};
use crate::policy::{ThisMachine, forbidden};
use crate::text::shell_word;
use crate::user::Paths;

const CHECK: &str = "policy";

/// Says whether the configuration can be judged at all.
pub fn file(paths: &Paths, report: &mut Report) -> bool {
    match MachinePolicy::load(paths) {
        Ok(None) => {}
        Ok(Some(policy)) => {
            let keys = serde_json::json!(policy);
            let keys = keys
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, value)| *key != "file" && !value.is_null());
            let keys = Vec::from_iter(keys.map(|(key, value)| format!("{key} = {value}")));
            report.ok(
                CHECK,
                format!("{}: {}", policy.file.display(), keys.join(", ")),
            );
        }
        Err(error) => {
            report.fail(
                CHECK,
                format!("{error:#}"),
                &format!("sudoedit {}", shell_word(&paths.machine_policy)),
            );
            return false;
        }
    }
    true
}

pub fn targets(config: &Config, paths: &Paths, report: &mut Report) {
    for app in config.apps.iter().filter(|app| app.enabled) {
        if let Some(why) = forbidden(app, config, paths, &ThisMachine) {
            report.fail(&app.name, why, &super::report::edit(&paths.config_file()));
        }
    }
}
