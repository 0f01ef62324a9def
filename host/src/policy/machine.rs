//! All that deciding may ask of the disk.

use std::env;
use std::path::{Path, PathBuf};

use libremodular_sys::folders::Route;

/// Where programs are looked for after the hub's own PATH, and all that a confined one gets.
pub const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// Clients often pass a bare PATH.
const OTHER_FOLDERS: &str = "/snap/bin:/var/lib/flatpak/exports/bin";

pub trait Machine {
    fn route(&self, path: &Path) -> Route;
    fn exists(&self, path: &Path) -> bool;
    fn entries(&self, folder: &Path) -> Vec<PathBuf>;
    /// Whether every confined program can read it anyway.
    fn is_system(&self, path: &Path) -> bool;
    /// The programs that a name or a path stands for, best first.
    fn executables(&self, name: &str) -> Vec<PathBuf>;
}

pub struct ThisMachine;

impl Machine for ThisMachine {
    fn route(&self, path: &Path) -> Route {
        Route::to(path)
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn entries(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.map(|it| it.path()).collect()
    }

    fn is_system(&self, path: &Path) -> bool {
        libremodular_sys::sandbox::is_system_readable(path)
    }

    fn executables(&self, name: &str) -> Vec<PathBuf> {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let usual = SYSTEM_PATH.split(':').chain(OTHER_FOLDERS.split(':'));
        let folders = env::split_paths(&inherited).chain(usual.map(PathBuf::from));
        // A relative entry of PATH must not depend on where the client started the hub.
        let found = which::which_in_all(name, env::join_paths(folders).ok(), "/");
        let found = found.into_iter().flatten();
        found.filter(|path| path.is_absolute()).collect()
    }
}
