//! Decides whether a path lies in a folder that the script may write to.

use super::text::{Rest, Text, is_rooted};
use crate::policy::Policy;
use libremodular_sys::folders::{Route, comparable};
use std::path::{Path, PathBuf, is_separator};

/// Writing to these changes no file.
const SINKS: &[&str] = &["/dev/null", "/dev/stdout", "/dev/stderr"];
/// What Windows makes of the name `NUL` in any folder.
const WINDOWS_SINK: &str = r"\\.\NUL";

#[derive(Clone)]
pub enum Destination {
    Inside,
    /// With the path as resolved.
    Outside(String),
    Unknown,
}

#[derive(Default)]
pub struct Roots {
    /// In the form for comparing.
    resolved: Vec<PathBuf>,
    /// Of the work directory's drive, on which a Windows path without one is taken to be.
    top: PathBuf,
    /// How often the file system was asked, for the caller's budget.
    pub lookups: usize,
}

impl Roots {
    pub fn new(policy: &Policy) -> Self {
        let mut roots = Self {
            top: policy
                .work_dir
                .ancestors()
                .last()
                .unwrap_or(&policy.work_dir)
                .into(),
            ..Self::default()
        };
        let granted = std::iter::once(&policy.work_dir).chain(&policy.write_roots);
        roots.resolved = granted
            .filter(|root| root.is_absolute())
            .filter_map(|root| Some(comparable(&roots.resolve(root)?)))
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
            None => path.known.rfind(is_separator).map_or(0, |slash| slash + 1),
        });
        let absolute = is_rooted(certain).then_some(Path::new(certain));
        let Some(resolved) = absolute.and_then(|certain| self.resolve(certain)) else {
            return Destination::Unknown;
        };
        let place = comparable(&resolved);
        if place == Path::new(WINDOWS_SINK)
            || self.resolved.iter().any(|root| place.starts_with(root))
        {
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
        let place = comparable(&start);
        let bytes = place.as_os_str().as_encoded_bytes();
        let goes_on_to = |root: &PathBuf| root.as_os_str().as_encoded_bytes().starts_with(bytes);
        if self.resolved.iter().any(goes_on_to) {
            return Destination::Unknown;
        }
        Destination::Outside(format!("{}...", start.display()))
    }

    /// Like `realpath`, but the path need not exist and a link may dangle. `None` for a loop.
    fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        let route = Route::to(&self.top.join(path));
        self.lookups += route.lookups;
        (!route.is_endless).then_some(route.end)
    }
}
