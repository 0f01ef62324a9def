//! Which files a manifest's program may be, and what it may read of the place where it lies.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use libremodular_sys::desktop::program_folders;

use super::machine::Machine;
use crate::config::App;
use crate::package::manifest::{IN_PROGRAM_FOLDERS, Program};
use crate::text::numbers_in;
use crate::user::Paths;

/// By the name of a program's folder, the parts of the folder above that belong to it.
const LAYOUTS: [(&str, &str); 2] = [
    (
        "bin",
        "bin lib lib64 libexec share plugins etc/fonts pyvenv.cfg",
    ),
    ("program", "program share presets help"),
];

/// Best first. An application's other programs lie beside the one that the operator named.
pub fn candidates(
    app: &App,
    program: &Program,
    paths: &Paths,
    machine: &dyn Machine,
) -> Vec<PathBuf> {
    let mut places = Vec::new();
    match &app.program {
        Some(named) if program.main => places.push(named.clone()),
        _ => {
            for folder in beside_named(app, machine) {
                let files = program.names.iter().filter_map(|it| it.rsplit('/').next());
                places.extend(files.flat_map(|file| matches(&folder, file, machine)));
            }
            let names = program.names.iter();
            places.extend(names.flat_map(|name| places_of(name, paths, machine)));
        }
    }
    let found = |place: &PathBuf| machine.executables(&place.to_string_lossy());
    let (mut files, mut seen) = (Vec::from_iter(places.iter().flat_map(found)), Vec::new());
    files.retain(|file| {
        let real = machine.route(file).end;
        let is_new = !seen.contains(&real);
        seen.push(real);
        is_new
    });
    files
}

/// The folder of the operator's `program`, and that of the file which it links to.
fn beside_named(app: &App, machine: &dyn Machine) -> Vec<PathBuf> {
    let named = app.program.iter().filter(|it| it.is_absolute());
    let files = named.flat_map(|it| [it.clone(), machine.route(it).end]);
    let folders = files.filter_map(|file| Some(file.parent()?.to_owned()));
    folders.collect()
}

fn places_of(name: &str, paths: &Paths, machine: &dyn Machine) -> Vec<PathBuf> {
    if let Some(rest) = name.strip_prefix(IN_PROGRAM_FOLDERS) {
        let folders = program_folders(&paths.home).into_iter();
        folders.flat_map(|it| matches(&it, rest, machine)).collect()
    } else {
        vec![name.into()]
    }
}

/// The paths below `folder` that `pattern` may stand for, the highest version first.
pub fn matches(folder: &Path, pattern: &str, machine: &dyn Machine) -> Vec<PathBuf> {
    let any_case = MatchOptions {
        case_sensitive: false,
        ..MatchOptions::new()
    };
    let name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
    let step = |folder: &PathBuf, part: &str| match Pattern::new(part) {
        Ok(pattern) if part.contains('*') => {
            let mut entries = machine.entries(folder);
            entries.retain(|it| pattern.matches_with(&name(it), any_case));
            entries.sort_by_cached_key(|it| (Reverse(numbers_in(&name(it))), it.clone()));
            entries
        }
        _ => vec![folder.join(part)],
    };
    pattern.split('/').fold(vec![folder.into()], |found, part| {
        found.iter().flat_map(|folder| step(folder, part)).collect()
    })
}

/// The folders that `file` needs besides the system's. None if the grant does not cover the file:
/// each hub has a PATH of its own, and consent showed one of them.
pub fn installation(
    file: &Path,
    app: &App,
    paths: &Paths,
    machine: &dyn Machine,
) -> Option<Vec<PathBuf>> {
    let is_operators = app.program.as_deref() == Some(file);
    let beside = beside_named(app, machine);
    let is_beside_named = beside.iter().any(|it| Some(&**it) == file.parent());
    let granted = app.module.shown_program_folders();
    let shown = granted.filter(|_| !is_beside_named);
    let is_shown = |path: &Path| shown.is_none_or(|it| it.contains(&machine.route(path).end));
    let mut folders = Vec::new();
    for path in [machine.route(file).end, file.to_owned()] {
        for folder in around(&path, is_operators, paths, machine) {
            if !machine.exists(&folder) || machine.is_system(&folder) || folders.contains(&folder) {
                continue;
            } else if is_shown(&folder) {
                folders.push(folder);
            } else if path.starts_with(&folder) {
                // An older consent may have shown the file alone.
                folders.push(is_shown(&path).then(|| path.clone())?);
            }
        }
    }
    Some(folders)
}

/// A manifest chooses the program's name, so this must never open a folder of private things.
fn around(file: &Path, is_operators: bool, paths: &Paths, machine: &dyn Machine) -> Vec<PathBuf> {
    let is_private =
        |folder: &Path| paths.data_home.starts_with(folder) || paths.home.starts_with(folder);
    let folder = file.parent().unwrap_or(file);
    let layout = LAYOUTS.iter().find(|(name, _)| folder.ends_with(name));
    match folder.parent().zip(layout) {
        Some((prefix, (_, parts))) if !is_private(prefix) => {
            let within = |part: &str| prefix.join(part).components().collect();
            parts.split(' ').map(within).collect()
        }
        _ if !is_private(folder) && (is_operators || is_own_folder(file, paths, machine)) => {
            vec![folder.to_owned()]
        }
        _ => vec![file.to_owned()],
    }
}

/// Whether the folder that holds `file` is plainly an unpacked application.
fn is_own_folder(file: &Path, paths: &Paths, machine: &dyn Machine) -> bool {
    let name =
        |path: &Path| (path.file_name().unwrap_or_default().to_string_lossy()).to_lowercase();
    let folder = file.parent().unwrap_or(file);
    let is_among_programs = (program_folders(&paths.home).iter()).any(|it| folder.starts_with(it));
    let rest = name(folder).strip_prefix(&name(file)).map(str::to_owned);
    let has_its_name = rest.is_some_and(|rest| !rest.starts_with(char::is_alphabetic));
    // Anything may have been unpacked straight into a folder such as ~/Downloads.
    let has_libraries = || {
        folder.parent() != Some(&paths.home)
            && machine.entries(folder).iter().any(|it| it.ends_with("lib"))
    };
    is_among_programs || has_its_name || has_libraries()
}
