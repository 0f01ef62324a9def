//! The files that a script names, so that the hub can keep their bytes before it runs.

use crate::paths::{Text, is_rooted};
use std::collections::BTreeSet;
use std::path::{PathBuf, is_separator};

/// Far more than a script spells out.
const MAX_NAMED: usize = 256;

/// What a script's text shows of its files: a hint, bounded in size, and never a limit on it.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// Absolute, as the script spells them. It may only read them, and may write others.
    pub named: BTreeSet<NamedFile>,
    /// Whether it calls anything that is known to write a file.
    pub writes: bool,
}

/// An absolute path in a script. Nothing need exist there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NamedFile {
    Whole(PathBuf),
    /// The last name goes on, as with a page's number or an ending that the application adds.
    Start(PathBuf),
}

impl Files {
    pub(crate) fn note(&mut self, path: &Text, may_go_on: bool) {
        let known = &*path.known;
        if is_rooted(known) && !known.ends_with(is_separator) && self.named.len() < MAX_NAMED {
            self.named.insert(match path.exact() {
                Some(_) if !may_go_on => NamedFile::Whole(known.into()),
                _ => NamedFile::Start(known.into()),
            });
        }
    }
}
