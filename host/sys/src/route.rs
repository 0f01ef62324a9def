//! Where a path leads.

use std::path::{Component, Path, PathBuf};

/// The kernel's own bound on the symbolic links in one path.
const MAX_LINKS: usize = 40;

/// Where a path leads, whether or not anything is there yet, and the links on the way.
#[derive(Default)]
pub struct Route {
    pub end: PathBuf,
    pub links: Vec<PathBuf>,
}

impl Route {
    /// On this machine, as it is now.
    pub fn to(path: &Path) -> Self {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        Self::through(&path, &|step| step.read_link().ok())
    }

    /// Of an absolute path, where `link` says what each path points to, if it is a link.
    pub fn through(path: &Path, link: &dyn Fn(&Path) -> Option<PathBuf>) -> Self {
        let mut route = Self::default();
        route.follow(path, link);
        route
    }

    fn follow(&mut self, path: &Path, link: &dyn Fn(&Path) -> Option<PathBuf>) {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = self.end.pop(),
                _ => {
                    self.end.push(part);
                    if let Some(target) = link(&self.end).filter(|_| self.links.len() < MAX_LINKS) {
                        self.links.push(self.end.clone());
                        self.end.pop();
                        self.follow(&target, link);
                    }
                }
            }
        }
    }
}
