//! Each client's entry for the hub.

use std::path::Path;

use serde_json::Value;

use super::report::{Report, Status, edit};
use crate::desktop::clients::{CLIENTS, Client, hub_program};
use crate::desktop::files::Record;
use crate::desktop::lasting_copy::LastingCopy;
use crate::user::Paths;

pub fn check(paths: &Paths, record: &Record, report: &mut Report) {
    let found: Vec<_> = CLIENTS
        .iter()
        .filter(|client| client.is_installed(paths))
        .collect();
    if found.is_empty() {
        let message = "none of the MCP clients that setup knows was found";
        report.note("clients", message);
    }
    for client in found {
        let (name, file) = (client.name, client.file(paths));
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
            Ok(Some(entry)) if let Some((status, fault)) = fault(client, &entry, paths) => {
                let message = format!("the entry in {shown} {fault}");
                report.add(name, status, message, &setup);
            }
            Ok(Some(_)) => report.ok(name, format!("{shown} starts this hub")),
        }
    }
}

fn fault(client: &Client, entry: &Value, paths: &Paths) -> Option<(Status, String)> {
    let (command, arguments) = client.command_in(entry);
    let Ok(program) = which::which(command) else {
        let fault = format!("starts {command:?}, which is not there");
        return Some((Status::Fail, fault));
    };
    let is_copy = LastingCopy::needed(paths).is_some_and(|it| it.is_current(&program));
    if !is_copy && program.canonicalize().ok() != hub_program().ok()?.canonicalize().ok() {
        return Some((Status::Note, format!("starts another program, {command}")));
    }
    if arguments.first().is_some_and(|first| first != "serve") {
        let arguments = Value::from(arguments);
        return Some((Status::Fail, format!("has the arguments {arguments}")));
    }
    let folder = client.paths_in(entry, paths).config_home;
    if folder != paths.config_home {
        let folder = folder.display();
        let fault = format!("makes the hub look for its configuration under {folder}");
        return Some((Status::Fail, fault));
    }
    if let Some(key) = client.missing_from(entry).keys().next() {
        return Some((Status::Note, format!("lacks `{key}`")));
    }
    let fault = "relies on PATH, which the client may not have";
    (!Path::new(command).is_absolute()).then(|| (Status::Note, fault.into()))
}
