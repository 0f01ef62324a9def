//! What Inkscape has worked out for a document, kept until the document may differ.

use std::hash::{DefaultHasher, Hash, Hasher};

use libremodular_sdk::{Grants, Result, WorkDir};

use crate::document::{self, Document};

/// The warning that goes with the last whole picture.
pub const PICTURE: &str = ".capture.stamp";
pub const BOXES: &str = ".capture.boxes";

/// A digest of a document and of Inkscape's version, with which each kept file starts.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp([u8; 8]);

impl Stamp {
    pub fn of(grants: &Grants, document: &Document) -> Result<Self> {
        let mut digest = DefaultHasher::new();
        (&document.content, grants.launcher()?.version("inkscape")?).hash(&mut digest);
        Ok(Self(digest.finish().to_le_bytes()))
    }

    pub fn find(self, folder: &WorkDir, name: &str) -> Option<String> {
        let found = folder.read(name).ok()?;
        Some(String::from_utf8_lossy(found.strip_prefix(&self.0)?).into_owned())
    }

    pub fn keep(self, folder: &WorkDir, name: &str, text: &str) {
        // Without the file the next call asks Inkscape again, and nothing else is lost.
        let _ = folder.write(name, &[&self.0, text.as_bytes()].concat());
    }
}

/// Called before a script, which may change any file here.
pub fn forget(folder: &WorkDir) -> Result<()> {
    remove(folder, PICTURE).and_then(|()| remove(folder, BOXES))
}

pub fn remove(folder: &WorkDir, name: &str) -> Result<()> {
    match document::remove(folder, name) {
        // What cannot be removed as a file cannot be read as one either.
        Err(_) if folder.read(name).is_err() => Ok(()),
        other => other,
    }
}
