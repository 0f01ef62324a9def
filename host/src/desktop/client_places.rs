//! Where a client's settings lie, on each system.

use std::fs;
use std::path::{Path, PathBuf};

pub const LINUX: &str = "linux";
pub const MACOS: &str = "macos";
pub const WINDOWS: &str = "windows";

/// One place where a client may keep its servers.
#[derive(Clone, Copy)]
pub struct Place {
    /// The one system that has it, if not all do.
    system: Option<&'static str>,
    base: Base,
    /// In `base`: the folder that shows that the client has been used, and its file of servers.
    folder: &'static str,
    file: &'static str,
}

#[derive(Clone, Copy)]
pub enum Base {
    Home,
    /// `$XDG_CONFIG_HOME` or `~/.config`, whatever the system.
    Xdg,
    /// The system's own folder for applications' settings.
    Settings,
    /// The folder in this variable. Where that is set, the client looks nowhere else.
    Variable(&'static str),
    /// What a Microsoft Store package, whose name begins so, has in place of `%APPDATA%`.
    StorePackage(&'static str),
}

/// Whose places are meant.
pub struct User<'a> {
    /// As `std::env::consts::OS` names it.
    pub system: &'a str,
    pub home: &'a Path,
    pub variable: &'a dyn Fn(&str) -> Option<PathBuf>,
}

pub struct Found {
    pub folder: PathBuf,
    pub file: PathBuf,
}

impl Base {
    pub const fn has(self, folder: &'static str, file: &'static str) -> Place {
        Place {
            system: None,
            base: self,
            folder,
            file,
        }
    }
}

impl Place {
    pub const fn on(self, system: &'static str) -> Self {
        Self {
            system: Some(system),
            ..self
        }
    }
}

impl User<'_> {
    /// The first place whose file is there. With no file, the last whose folder is, or the last.
    pub fn choose(&self, places: &[Place]) -> Found {
        let mut found = Vec::new();
        let is_here = |place: &&Place| place.system.is_none_or(|it| it == self.system);
        for place in places.iter().filter(is_here) {
            let Some(base) = self.folder(place.base) else {
                continue;
            };
            found.push(Found {
                folder: within(&base, place.folder),
                file: within(&base, place.file),
            });
            if matches!(place.base, Base::Variable(_)) {
                break;
            }
        }
        let in_use = found.iter().position(|it| it.file.exists());
        let in_use = in_use.or_else(|| found.iter().rposition(|it| it.folder.is_dir()));
        found.swap_remove(in_use.unwrap_or(found.len() - 1))
    }

    fn folder(&self, base: Base) -> Option<PathBuf> {
        let or_in_home =
            |name, usual| (self.variable)(name).unwrap_or_else(|| within(self.home, usual));
        Some(match (base, self.system) {
            (Base::Home, _) => self.home.into(),
            (Base::Variable(name), _) => (self.variable)(name)?,
            (Base::Settings, WINDOWS) => or_in_home("APPDATA", "AppData/Roaming"),
            (Base::Settings, MACOS) => within(self.home, "Library/Application Support"),
            (Base::Settings | Base::Xdg, _) => or_in_home("XDG_CONFIG_HOME", ".config"),
            (Base::StorePackage(start), _) => {
                let packages = or_in_home("LOCALAPPDATA", "AppData/Local").join("Packages");
                let named = fs::read_dir(packages).ok()?.flatten();
                let named = named.filter(|it| it.file_name().to_string_lossy().starts_with(start));
                within(&named.map(|it| it.path()).min()?, "LocalCache/Roaming")
            }
        })
    }
}

/// Joined name by name, so that the path has the system's own separator.
fn within(base: &Path, path: &str) -> PathBuf {
    let mut joined = base.to_owned();
    joined.extend(Path::new(path).components());
    joined
}
