//! Which socket a target in an endpoint mode may connect to.

use std::path::PathBuf;

use libremodular_sys::channel::REACHES_OWN_SOCKETS;

use super::Judge;
use super::machine::Machine;
use crate::config::{App, Config};
use crate::package::manifest::Capability;

/// Where the operator's path leads, or why it is not used. None in another mode.
pub fn socket(
    app: &App,
    config: &Config,
    judge: &Judge,
    machine: &dyn Machine,
) -> Option<Result<PathBuf, String>> {
    let is_endpoint = |app: &App| app.capability == Capability::Endpoint;
    let (title, name) = (&app.module.manifest.title, &app.name);
    is_endpoint(app).then(|| {
        if !REACHES_OWN_SOCKETS {
            return Err(format!(
                "`{name}` needs {title}'s own socket, and on this system the hub cannot tell whose \
                 program listens on one. Use the module on Linux or macOS"
            ));
        }
        let Some(named) = &app.socket else {
            return Err(format!(
                "no socket is set for `{name}`. Start {title} with a socket, and have the operator \
                 run: libremodular-mcp setup --app {name} --no-clients --socket PATH"
            ));
        };
        let (route, named) = (machine.route(named), named.display());
        if let Some(folder) = judge.writable_on(&route) {
            return Err(format!(
                "the socket {named} is reached through {}, where a target can put another in its \
                 place; have {title} make it somewhere else",
                folder.display()
            ));
        }
        let shares_it = |other: &&App| {
            let mut theirs = other
                .socket
                .iter()
                .filter(|_| other.enabled && is_endpoint(other));
            other.name != *name && theirs.any(|it| machine.route(it).end == route.end)
        };
        match config.apps.iter().find(shares_it) {
            Some(other) => Err(format!(
                "the socket {named} is also that of `{}`; give each target its own",
                other.name
            )),
            None => Ok(route.end),
        }
    })
}
