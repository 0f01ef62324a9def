//! Where a path leads, and when two spellings mean one place.

use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::os;

/// Linux's own bound on the symbolic links in one path.
const MAX_LINKS: usize = 40;

/// Where a path leads, whether or not anything is there yet, and the links on the way.
#[derive(Default)]
pub struct Route {
    /// As far as it exists, it is spelled as on the disk.
    pub end: PathBuf,
    pub links: Vec<PathBuf>,
    /// It passes too many links, so `end` is only where the search stopped.
    pub is_endless: bool,
    /// How often the disk was asked.
    pub lookups: usize,
}

/// What the last name of a path stands for.
pub enum Found {
    Link(PathBuf),
    /// With the name that the disk has for it, where that can differ.
    Entry(Option<OsString>),
    Nothing,
}

impl Route {
    /// On this machine, as it is now.
    pub fn to(path: &Path) -> Self {
        let mut route = Self::default();
        let path = os::absolute(path).unwrap_or_else(|_| path.into());
        route.follow(&path, &os::look_up);
        route
    }

    /// Spelled as on the disk up to the first link, which is left as it is.
    pub fn past_no_link(path: &Path) -> Self {
        let mut route = Self::default();
        let path = os::absolute(path).unwrap_or_else(|_| path.into());
        route.follow(&path, &|step| match os::look_up(step) {
            Found::Link(_) => Found::Nothing,
            found => found,
        });
        route
    }

    /// Of an absolute path, where `link` says what each path points to, if it is a link.
    pub fn through(path: &Path, link: &dyn Fn(&Path) -> Option<PathBuf>) -> Self {
        let mut route = Self::default();
        route.follow(path, &|step| {
            link(step).map_or(Found::Entry(None), Found::Link)
        });
        route
    }

    fn follow(&mut self, path: &Path, look_up: &dyn Fn(&Path) -> Found) {
        // How many of the last names do not exist; nothing below them can be a link.
        let mut missing = 0_usize;
        for part in path.components() {
            match part {
                Component::Prefix(prefix) => self.end.push(os::plain_prefix(prefix)),
                Component::RootDir => self.end.push(part),
                Component::CurDir => {}
                Component::ParentDir => {
                    self.end.pop();
                    missing = missing.saturating_sub(1);
                }
                Component::Normal(name) if missing > 0 => {
                    self.end.push(name);
                    missing += 1;
                }
                Component::Normal(name) => {
                    self.end.push(name);
                    self.lookups += 1;
                    match look_up(&self.end) {
                        Found::Link(_) if self.links.len() == MAX_LINKS => self.is_endless = true,
                        Found::Link(target) => {
                            self.links.push(self.end.clone());
                            self.end.pop();
                            self.follow(&target, look_up);
                        }
                        Found::Entry(Some(name)) => self.end.set_file_name(name),
                        Found::Entry(None) => {}
                        Found::Nothing => missing = 1,
                    }
                }
            }
        }
    }
}

/// Where a path that exists leads. Unlike `canonicalize`, it is in the form that people write.
pub fn real_path(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    path.as_ref().metadata()?;
    Ok(Route::to(path.as_ref()).end)
}

/// `path` for comparing only: in one letter case, where the system usually ignores that.
pub fn comparable(path: &Path) -> PathBuf {
    match os::IGNORES_CASE {
        true => path.to_string_lossy().to_uppercase().into(),
        false => path.to_owned(),
    }
}

/// Whether `path` is `folder` or below it, by their names alone.
pub fn lies_in(path: &Path, folder: &Path) -> bool {
    comparable(path).starts_with(comparable(folder))
}

/// Whether `part` can only be the name of an ordinary entry of the folder that it is joined to.
pub fn is_plain_name(part: &str) -> bool {
    !matches!(part, "" | "." | "..") && !part.contains(['/', '\0']) && !os::is_reserved_name(part)
}
