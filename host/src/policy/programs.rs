//! Which files a manifest's program may be, and what it may read of the place where it lies.

use std::path::{Path, PathBuf};

use super::machine::Machine;
use crate::config::App;
use crate::package::manifest::Program;
use crate::user::Paths;

const PREFIX_PARTS: [&str; 6] = ["bin", "lib", "lib64", "libexec", "share", "pyvenv.cfg"];

/// Best first. An application's other programs lie beside the one that the operator named.
pub fn candidates(app: &App, program: &Program, machine: &dyn Machine) -> Vec<PathBuf> {
    let (beside, mut seen) = (app.program.as_deref().and_then(Path::parent), Vec::new());
    let names = app.names_of(program).into_iter();
    let mut files = Vec::from_iter(names.flat_map(|name| machine.executables(&name, beside)));
    files.retain(|file| {
        let real = machine.route(file).end;
        let is_new = !seen.contains(&real);
        seen.push(real);
        is_new
    });
    files
}

/// The folders that `file` needs besides the system's. None if the grant does not cover the file:
/// each hub has a PATH of its own, and consent showed one of them.
pub fn installation(
    file: &Path,
    app: &App,
    paths: &Paths,
    machine: &dyn Machine,
) -> Option<Vec<PathBuf>> {
    let named = app.program.as_deref();
    let is_beside_named = named.is_some_and(|named| named.parent() == file.parent());
    let granted = app.module.shown_program_folders();
    let shown = granted.filter(|_| !is_beside_named);
    let mut folders = Vec::new();
    for path in [machine.route(file).end, file.to_owned()] {
        for folder in around(&path, named == Some(file), paths) {
            if !machine.exists(&folder) || machine.is_system(&folder) || folders.contains(&folder) {
                continue;
            } else if shown.is_none_or(|shown| shown.contains(&machine.route(&folder).end)) {
                folders.push(folder);
            } else if path.starts_with(&folder) {
                return None;
            }
        }
    }
    Some(folders)
}

/// A manifest chooses the program's name, so this must never open a folder of private things.
fn around(file: &Path, is_operators: bool, paths: &Paths) -> Vec<PathBuf> {
    let is_private =
        |folder: &Path| paths.data_home.starts_with(folder) || paths.home.starts_with(folder);
    let folder = file.parent().unwrap_or(file);
    match folder.parent() {
        Some(prefix) if folder.ends_with("bin") && !is_private(prefix) => {
            PREFIX_PARTS.map(|part| prefix.join(part)).into()
        }
        _ if (is_operators || folder.starts_with("/opt")) && !is_private(folder) => {
            vec![folder.to_owned()]
        }
        _ => vec![file.to_owned()],
    }
}

/// The kind of package whose own sandbox `file` would start, which cannot happen inside the hub's.
pub fn wrapper_of(file: &Path) -> Option<&'static str> {
    let real = file.canonicalize().unwrap_or_default();
    if file.iter().chain(&real).any(|part| part == "flatpak") {
        return Some("Flatpak");
    }
    // Every Snap's command is a link to the program `snap`.
    let is_snap = file.starts_with("/snap") || real.starts_with("/snap") || real.ends_with("snap");
    is_snap.then_some("Snap")
}
