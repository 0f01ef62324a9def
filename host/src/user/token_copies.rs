//! Where a Flatpak or a Snap, whose sandbox may hide the hub's folders, has its copy of the token.

use std::path::{Path, PathBuf};

use super::FOLDER;

/// Under the home folder, each application of that kind has a folder in one of these.
pub const FLATPAKS: &str = ".var/app";
pub const SNAPS: &str = "snap";

pub fn of_flatpak(own_folder: &Path) -> PathBuf {
    own_folder.join("config").join(FOLDER).join("token")
}

/// The Snap's other folders are copied at each of its updates.
pub fn of_snap(own_folder: &Path) -> PathBuf {
    own_folder.join("common").join(FOLDER).join("token")
}

/// Wherever `setup` may put one. `entries` lists a folder.
pub fn places(home: &Path, entries: impl Fn(&Path) -> Vec<PathBuf>) -> Vec<PathBuf> {
    let folders = |kind| {
        let parent = home.join(kind);
        // It stands for the applications that are not installed yet.
        let later = parent.join("any");
        entries(&parent).into_iter().chain([later])
    };
    let flatpaks = folders(FLATPAKS).map(|it| of_flatpak(&it));
    let snaps = folders(SNAPS).map(|it| of_snap(&it));
    flatpaks.chain(snaps).collect()
}

pub fn existing(home: &Path) -> Vec<PathBuf> {
    let mut copies = places(home, |folder| {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.map(|it| it.path()).collect()
    });
    copies.retain(|it| it.exists());
    copies
}
