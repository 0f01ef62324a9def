//! Which folders can be granted at all.

use std::path::{Path, PathBuf};

use libremodular_sys::folders::{Route, lies_in};

use super::Purpose;
use super::machine::Machine;
use crate::config::{App, Config};
use crate::user::Paths;

/// Judges one folder against the hub's own files and against what every target can write.
pub struct Judge<'a> {
    machine: &'a dyn Machine,
    protected: Vec<PathBuf>,
    writable: Vec<PathBuf>,
}

impl<'a> Judge<'a> {
    /// A target that is disabled counts too: it may have run before.
    pub fn new(config: &Config, paths: &Paths, machine: &'a dyn Machine) -> Self {
        let protected = paths.protected();
        let roots = config.apps.iter().flat_map(|app| &app.roots.write);
        let mut writable: Vec<_> = roots.chain(&config.written_once).cloned().collect();
        writable.sort();
        writable.dedup();
        // No confined program ever had such a root.
        writable.retain(|root| exposure(root, true, &protected, machine).is_none());
        for app in &config.apps {
            writable.extend([paths.work_dir(&app.name), paths.profile(&app.name, "")]);
        }
        Self {
            writable: writable.iter().map(|it| machine.route(it).end).collect(),
            machine,
            protected,
        }
    }

    /// A folder on the way in which some target can write.
    pub(super) fn writable_on(&self, route: &Route) -> Option<&PathBuf> {
        let stops = route.links.iter().chain([&route.end]);
        let mut writable = self.writable.iter();
        writable.find(|folder| stops.clone().any(|stop| stop.starts_with(folder)))
    }

    /// Why `folder` cannot be granted for `purpose`, if it cannot.
    pub fn fault(&self, folder: &Path, purpose: &Purpose) -> Option<String> {
        use Purpose::{Fonts, Installation, ReadRoot, WriteRoot};
        let is_outside = matches!(purpose, WriteRoot | ReadRoot | Fonts | Installation(_));
        let exposed = is_outside
            .then(|| exposure(folder, purpose.is_written(), &self.protected, self.machine));
        exposed.flatten().or_else(|| {
            let is_planted = |link: &PathBuf| self.writable.iter().any(|it| lies_in(link, it));
            let links = self.machine.route(folder).links;
            let link = links.into_iter().find(is_planted)?;
            Some(format!(
                "{} is reached through the link {}, which a confined program could have made: \
                 remove the link, or name the folder that it points to",
                folder.display(),
                link.display()
            ))
        })
    }
}

/// Says how opening `root` would expose one of the `protected` paths, if it would.
pub fn exposure(
    root: &Path,
    write: bool,
    protected: &[PathBuf],
    machine: &dyn Machine,
) -> Option<String> {
    let (name, root) = (root.display(), machine.route(root).end);
    protected.iter().find_map(|path| {
        let (route, path) = (machine.route(path), path.display());
        // Whoever can replace a link on the way chooses what the hub reads next time.
        let mut stops = route.links.iter().chain([&route.end]);
        if lies_in(&root, &route.end) {
            Some(format!(
                "{name} lies in {path}, which belongs to the hub: name a folder outside it"
            ))
        } else {
            (write && stops.any(|stop| lies_in(stop, &root))).then(|| format!(
                "{name} cannot be opened for writing, because it contains {path}, which belongs \
                 to the hub: name a narrower folder"
            ))
        }
    })
}

/// The write root of `app` that holds `path`.
pub fn write_root_over<'a>(
    path: &Path,
    app: &'a App,
    machine: &dyn Machine,
) -> Option<&'a PathBuf> {
    let mut roots = app.roots.write.iter();
    roots.find(|root| lies_in(&machine.route(path).end, &machine.route(root).end))
}
