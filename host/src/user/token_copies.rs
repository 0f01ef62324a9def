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

pub fn existing(home: &Path) -> Vec<PathBuf> {
    let folders = |kind| home.join(kind).read_dir().into_iter().flatten().flatten();
    let flatpaks = folders(FLATPAKS).map(|it| of_flatpak(&it.path()));
    let copies = flatpaks.chain(folders(SNAPS).map(|it| of_snap(&it.path())));
    copies.filter(|it| it.exists()).collect()
}
