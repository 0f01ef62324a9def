//! Where the user's own application keeps its settings, by system and by how it was installed.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::package::THIS_SYSTEM;
use crate::policy::wrapper::{Kind, Wrapper};
use crate::user::{Paths, token_copies};

/// A manifest's `{config}` or `{data}`.
#[derive(Clone, Copy)]
pub enum Base {
    Config,
    Data,
}

/// Where `relative` lies under `base`.
pub fn locate(
    base: Base,
    relative: &str,
    wrapper: Option<&Wrapper>,
    paths: &Paths,
) -> Result<PathBuf> {
    let either = |config, data| match base {
        Base::Config => config,
        Base::Data => data,
    };
    let usual = match base {
        _ if THIS_SYSTEM == "macos" => {
            (paths.home.join("Library")).join(either("Preferences", "Application Support"))
        }
        Base::Config => paths.config_home.clone(),
        Base::Data => paths.data_home.clone(),
    };
    let own = wrapper.and_then(|it| Some((&it.kind, own_folder(it, paths)?)));
    let folder = match own {
        Some((Kind::Flatpak { filesystems, .. }, own)) => {
            // It sees the user's folder in place of its own only where it asks for one by name.
            let is_shared = |place: &String| {
                let name = place.strip_prefix(either("xdg-config/", "xdg-data/"));
                name.is_some_and(|name| Path::new(relative).starts_with(name))
            };
            match filesystems.iter().any(is_shared) {
                true => usual,
                false => own.join(either("config", "data")),
            }
        }
        Some((_, own)) => {
            // It is a link that the Snap makes, and a folder in its place would break it.
            let current = own.join("current");
            ensure!(
                current.exists(),
                "the Snap has no folder {} yet. Start it once, close it, and run setup again",
                current.display()
            );
            current.join(either(".config", ".local/share"))
        }
        None => usual,
    };
    Ok(folder.join(relative).components().collect())
}

/// For an application in a sandbox of its own, where its bridge reads the token.
pub fn token_copy(wrapper: Option<&Wrapper>, paths: &Paths) -> Option<PathBuf> {
    let own = own_folder(wrapper?, paths)?;
    Some(match wrapper?.kind {
        Kind::Flatpak { .. } => token_copies::of_flatpak(&own),
        _ => token_copies::of_snap(&own),
    })
}

/// The one folder that a sandboxed application is sure to reach. None if it has no sandbox.
fn own_folder(wrapper: &Wrapper, paths: &Paths) -> Option<PathBuf> {
    let (parent, name) = match &wrapper.kind {
        Kind::Flatpak { id, .. } => (token_copies::FLATPAKS, id),
        Kind::Snap { name, is_classic } if !is_classic => (token_copies::SNAPS, name),
        _ => return None,
    };
    Some(paths.home.join(parent).join(name))
}
