//! Decides whether a path lies in a folder that the script may write to.

use super::text::{Rest, Text};
use crate::policy::Policy;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

/// Linux follows no more links than this in one path.
const MAX_LINKS: usize = 40;
/// Writing to these changes no file.
const SINKS: &[&str] = &["/dev/null", "/dev/stdout", "/dev/stderr"];

#[derive(Clone)]
pub enum Destination {
    Inside,
    /// With the path as resolved.
    Outside(String),
    Unknown,
}

#[derive(Default)]
pub struct Roots {
    resolved: Vec<PathBuf>,
    /// How often the file system was asked, for the caller's budget.
    pub lookups: usize,
}

impl Roots {
    pub fn new(policy: &Policy) -> Self {
        let mut roots = Self::default();
        let granted = std::iter::once(&policy.work_dir).chain(&policy.write_roots);
        roots.resolved = granted
            .filter(|root| root.is_absolute())
            .filter_map(|root| roots.resolve(root))
            .collect();
        roots
    }

    pub fn locate(&mut self, path: &Text) -> Destination {
        if path.exact().is_some_and(|path| SINKS.contains(&path)) {
            return Destination::Inside;
        }
        // Of a path that goes on, only the folders are certain; `partial` starts the next name.
        let (certain, partial) = path.known.split_at(match path.exact() {
            Some(whole) => whole.len(),
            None => path.known.rfind('/').map_or(0, |slash| slash + 1),
        });
        let absolute = certain.starts_with('/').then_some(Path::new(certain));
        let Some(resolved) = absolute.and_then(|certain| self.resolve(certain)) else {
            return Destination::Unknown;
        };
        if self.resolved.iter().any(|root| resolved.starts_with(root)) {
            return match path.rest {
                Rest::Anything => Destination::Unknown,
                _ => Destination::Inside,
            };
        }
        if path.rest == Rest::Nothing {
            return Destination::Outside(resolved.display().to_string());
        }
        let start = resolved.join(partial);
        // The last name may be complete after all, and a link.
        let start = self
            .resolve(&start)
            .filter(|_| !partial.is_empty() && start.is_symlink())
            .unwrap_or(start);
        let bytes = start.as_os_str().as_encoded_bytes();
        let goes_on_to = |root: &PathBuf| root.as_os_str().as_encoded_bytes().starts_with(bytes);
        if self.resolved.iter().any(goes_on_to) {
            return Destination::Unknown;
        }
        Destination::Outside(format!("{}...", start.display()))
    }

    /// Like `realpath`, but the path need not exist and a link may dangle. `None` for a loop.
    fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        let mut resolved = PathBuf::new();
        self.follow(path, &mut resolved, &mut 0)?;
        Some(resolved)
    }

    fn follow(&mut self, path: &Path, resolved: &mut PathBuf, links: &mut usize) -> Option<()> {
        // How many of the last components do not exist; nothing below them can be a link.
        let mut missing = 0_usize;
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => {
                    resolved.pop();
                    missing = missing.saturating_sub(1);
                }
                Component::Normal(name) if missing > 0 => {
                    resolved.push(name);
                    missing += 1;
                }
                _ => {
                    resolved.push(component);
                    self.lookups += 1;
                    match resolved.read_link() {
                        Ok(_) if *links == MAX_LINKS => return None,
                        Ok(target) => {
                            *links += 1;
                            resolved.pop();
                            self.follow(&target, resolved, links)?;
                        }
                        Err(error) if error.kind() == ErrorKind::InvalidInput => {}
                        Err(_) => missing = 1,
                    }
                }
            }
        }
        Some(())
    }
}
