//! What the machine's policy forbids a target, and which folders a person may be asked for.

use std::path::{Path, PathBuf};

use libremodular_sys::folders::lies_in;

use super::machine::Machine;
use super::{Judge, Purpose};
use crate::config::{App, Config};
use crate::package::manifest::Capability;
use crate::user::Paths;

/// They hold devices and other programs' state, and never a document.
const KERNEL_FOLDERS: [&str; 3] = ["/dev", "/proc", "/sys"];

/// Why the target may not be used at all, as it is set up.
pub fn forbidden(
    app: &App,
    config: &Config,
    paths: &Paths,
    machine: &dyn Machine,
) -> Option<String> {
    let policy = config.machine.as_ref()?;
    if policy.confined_only && !app.is_launched() {
        let what = format!("the unconfined mode `{}`", app.mode);
        let mut modes = app.module.manifest.modes.iter();
        let way_out = match modes.any(|mode| mode.capability == Capability::Launcher) {
            true => ". To use a private instance, run: libremodular-mcp setup --headless",
            false => ". Its module has no confined mode",
        };
        return Some(policy.forbids("confined_only", &what) + way_out);
    }
    if policy.confined_only && !config.security.confine {
        return Some(policy.forbids("confined_only", "`confine = false`"));
    }
    if policy.require_guard && !app.module.manifest.is_python() {
        return Some(policy.forbids("require_guard", "scripts that the guard cannot read"));
    }
    let untrusted = policy.against(&app.module);
    let is_users = |root: &&PathBuf| Purpose::of_read_root(root, paths) == Purpose::ReadRoot;
    let mut roots = app
        .roots
        .read
        .iter()
        .filter(is_users)
        .chain(&app.roots.write);
    untrusted.or_else(|| roots.find_map(|root| outside_policy(root, config, machine)))
}

/// Why `root` may be nobody's root.
pub fn outside_policy(root: &Path, config: &Config, machine: &dyn Machine) -> Option<String> {
    let (policy, real) = (config.machine.as_ref()?, machine.route(root).end);
    let within = policy.roots_within.as_ref()?;
    // The last name stays as it is: replacing such a folder with a link must not move the limit.
    let is_within = within
        .iter()
        .any(|folder| match folder.parent().zip(folder.file_name()) {
            Some((parent, name)) => lies_in(&real, &machine.route(parent).end.join(name)),
            None => lies_in(&real, folder),
        });
    (!is_within).then(|| policy.forbids("roots_within", &format!("the folder {}", root.display())))
}

/// Whether a person may be asked to grant `folder`, which has no link in it.
pub fn may_offer(
    folder: &Path,
    write: bool,
    config: &Config,
    paths: &Paths,
    machine: &dyn Machine,
) -> bool {
    let home = machine.route(&paths.home).end;
    let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
    let in_home = folder.strip_prefix(&home).ok();
    // A dotfile manager keeps hidden folders elsewhere, under plain names.
    let hidden = machine
        .entries(&home)
        .into_iter()
        .filter(|it| it.file_name().is_some_and(is_hidden));
    let private: Vec<PathBuf> = hidden
        .chain(paths.protected())
        .map(|it| machine.route(&it).end)
        .collect();
    let purpose = if write {
        Purpose::WriteRoot
    } else {
        Purpose::ReadRoot
    };
    let is_barred = home.starts_with(folder)
        || in_home.is_some_and(|below| below.iter().any(is_hidden))
        || private
            .iter()
            .any(|it| lies_in(folder, it) || lies_in(it, folder))
        || lies_in(folder, &machine.route(&paths.data).end)
        || machine.is_system(folder)
        || paths
            .machine_policy
            .ancestors()
            .take(3)
            .any(|it| it == folder)
        || KERNEL_FOLDERS.iter().any(|it| folder.starts_with(it));
    !is_barred
        && folder.to_str().is_some()
        && machine.route(folder).links.is_empty()
        && Judge::new(config, paths, machine)
            .fault(folder, &purpose)
            .is_none()
        && outside_policy(folder, config, machine).is_none()
}
