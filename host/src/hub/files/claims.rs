//! The files that calls named and wrote, so that a script which ran meanwhile is not blamed.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use libremodular_sys::folders::Mark;

use crate::sync::Shared;

/// More than other calls write during one background script.
const MAX_CLAIMS: usize = 1000;

#[derive(Default)]
pub struct Claims(Shared<VecDeque<(PathBuf, Mark)>>);

impl Claims {
    pub(super) fn add(&self, path: PathBuf, mark: Mark) {
        let mut claims = self.0.lock();
        claims.push_front((path, mark));
        claims.truncate(MAX_CLAIMS);
    }

    /// Whether the file is just as one of those calls left it.
    pub(super) fn has(&self, path: &Path, mark: &Mark) -> bool {
        let claims = self.0.lock();
        claims
            .iter()
            .any(|(known, then)| known == path && then.is_same_content(mark))
    }
}
