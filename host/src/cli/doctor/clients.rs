//! Each client's entry for the hub.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::Value;

use super::report::{Report, Status, edit};
use crate::desktop::clients::{Client, hub_program};
use crate::desktop::files::Record;
use crate::user::Paths;

pub fn check(paths: &Paths, record: &Record, report: &mut Report) {
    let clients = Client::value_variants().iter();
    let found: Vec<_> = clients
        .filter(|client| client.is_installed(paths))
        .collect();
    if found.is_empty() {
        let message = "none of the MCP clients that setup knows was found";
        report.note("clients", message);
    }
    for client in found {
        let (name, file) = (client.name(), client.file(paths));
        let setup = format!("libremodular-mcp setup --yes --no-apps --client {name}");
        // A client that was never connected is the user's choice.
        let status = Status::failing_if(record.has(&client.owner(), &file));
        let shown = file.display();
        match client.entry(paths) {
            Err(error) => report.add(name, status, format!("{shown}: {error:#}"), &edit(&file)),
            Ok(None) => {
                let message = format!("{shown} has no entry for the hub");
                report.add(name, status, message, &setup);
            }
            Ok(Some(entry)) if let Some((status, fault)) = fault(&entry, paths) => {
                let message = format!("the entry in {shown} {fault}");
                report.add(name, status, message, &setup);
            }
            Ok(Some(_)) => report.ok(name, format!("{shown} starts this hub")),
        }
    }
}

fn fault(entry: &Value, paths: &Paths) -> Option<(Status, String)> {
    let command = entry["command"].as_str().unwrap_or_default();
    let Ok(program) = which::which(command) else {
        let fault = format!("starts {command:?}, which is not there");
        return Some((Status::Fail, fault));
    };
    if program.canonicalize().ok() != hub_program().ok()?.canonicalize().ok() {
        return Some((Status::Note, format!("starts another program, {command}")));
    }
    if !matches!(entry["args"][0].as_str(), None | Some("serve")) {
        return Some((Status::Fail, format!("has the arguments {}", entry["args"])));
    }
    let given = entry["env"]["XDG_CONFIG_HOME"].as_str();
    let folder = given.map_or(paths.home.join(".config"), PathBuf::from);
    if folder != paths.config_home {
        let folder = folder.display();
        let fault = format!("makes the hub look for its configuration under {folder}");
        return Some((Status::Fail, fault));
    }
    let fault = "relies on PATH, which the client may not have";
    (!Path::new(command).is_absolute()).then(|| (Status::Note, fault.into()))
}
