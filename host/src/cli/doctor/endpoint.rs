//! The socket of a target that speaks its application's own protocol.

use libremodular_sys::channel::{REACHES_OWN_SOCKETS, connect_to_own};

use super::report::Report;
use crate::policy::Policy;

pub async fn check(policy: &Policy, report: &mut Report) {
    let (name, title) = (&policy.app.name, &policy.manifest().title);
    let check = format!("{name} socket");
    match policy.rights().socket.clone() {
        None => {}
        Some(Err(why)) if !REACHES_OWN_SOCKETS => {
            let command = format!("libremodular-mcp module remove {}", policy.manifest().name);
            report.fail(&check, why, &command);
        }
        Some(Err(why)) => {
            let command = format!("libremodular-mcp setup --app {name} --no-clients --socket PATH");
            report.fail(&check, why, &command);
        }
        Some(Ok(path)) => match (connect_to_own(&path).await, path.display()) {
            (Ok(_), path) => report.ok(&check, format!("a program of yours listens on {path}")),
            (Err(error), path) => {
                report.note(&check, format!("{title} is not reached on {path}: {error}"));
            }
        },
    }
}
