//! Which folders can be granted, and what is left of one once the protected paths are cut out.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// The kernel's own bound on the symbolic links in one path.
const MAX_LINKS: usize = 40;

/// Says why `root` cannot be granted.
pub fn check_root(root: &Path, write: bool, protected: &[PathBuf]) -> Result<(), String> {
    let name = root.display();
    if !root.is_absolute() {
        return Err(format!("{name} is not an absolute path"));
    }
    let root = Route::to(root).end;
    for path in protected {
        let (route, path) = (Route::to(path), path.display());
        if root.starts_with(&route.end) {
            return Err(format!(
                "{name} lies in {path}, which belongs to the hub: name a folder outside it"
            ));
        }
        // Whoever can replace a link on the way chooses what the hub reads next time.
        let mut stops = route.links.iter().chain([&route.end]);
        if write && stops.any(|stop| stop.starts_with(&root)) {
            return Err(format!(
                "{name} cannot be opened for writing, because it contains {path}, which belongs \
                 to the hub: name a narrower folder"
            ));
        }
    }
    Ok(())
}

/// Where a path leads, whether or not anything is there yet, and the links on the way.
pub(crate) struct Route {
    pub end: PathBuf,
    pub links: Vec<PathBuf>,
}

impl Route {
    pub fn to(path: &Path) -> Self {
        let mut route = Self {
            end: PathBuf::new(),
            links: Vec::new(),
        };
        route.follow(&std::path::absolute(path).unwrap_or_else(|_| path.into()));
        route
    }

    fn follow(&mut self, path: &Path) {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = self.end.pop(),
                _ => {
                    self.end.push(part);
                    if self.links.len() < MAX_LINKS
                        && let Ok(target) = fs::read_link(&self.end)
                    {
                        self.links.push(self.end.clone());
                        self.end.pop();
                        self.follow(&target);
                    }
                }
            }
        }
    }
}

/// The largest pieces of `root` that hold nothing in `hidden`. All paths are free of links.
pub(crate) fn carve(root: &Path, hidden: &[PathBuf]) -> Vec<PathBuf> {
    if hidden.iter().any(|path| root.starts_with(path)) {
        return Vec::new();
    }
    if !hidden.iter().any(|path| path.starts_with(root)) {
        return vec![root.into()];
    }
    let entries = fs::read_dir(root).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
        .flat_map(|entry| carve(&entry.path(), hidden))
        .collect()
}
