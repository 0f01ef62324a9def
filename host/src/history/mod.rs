//! A target's kept versions. They lie outside every grant, since scripts write the work directory.
//!
//! Whoever changes them holds the target's turn, or its application.

mod parts;

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use libremodular_sys::folders::Folder;
use serde::{Deserialize, Serialize};

use crate::call::Note;
use crate::outcome::Failure;
use crate::text::timestamp;
use crate::user::Paths;
pub use parts::{Key, Pool};

/// Of an instance, or of each document that is a file.
const MAX_VERSIONS: usize = 20;
/// Of all of a target's documents. Every call reads the index.
const MAX_IN_ALL: usize = 2000;
const MAX_INDEX_BYTES: u64 = 64 << 20;
const INDEX: &str = "index.json";
const FORMAT: u32 = 1;

/// A version's files, by name.
pub type Parts = BTreeMap<String, Key>;

#[derive(Clone, Deserialize, Serialize)]
pub struct Version {
    pub version: u64,
    pub at: String,
    pub description: Option<String>,
    /// None for an instance's documents, and for the working file.
    pub document: Option<PathBuf>,
    /// What its scripts wrote.
    pub files: Vec<String>,
    pub picture: Option<Key>,
    pub parts: Parts,
    /// The work was last seen in this state.
    pub is_current: bool,
}

#[derive(Default, Deserialize, Serialize)]
struct Index {
    format: u32,
    /// The newest first.
    versions: Vec<Version>,
}

pub struct History {
    folder: PathBuf,
    index: Index,
    /// It stays although it is the oldest, because it is about to be restored.
    pub pinned: Option<u64>,
    /// The bytes of the quota that the work leaves free.
    pub room: u64,
}

impl History {
    /// Makes no file.
    pub fn read(paths: &Paths, target: &str) -> Result<Self> {
        let folder = paths.versions(target);
        let file = folder.join(INDEX);
        let read = || -> Result<Index> {
            let bytes = match Folder::open_existing(&folder)
                .and_then(|it| it.read(INDEX, MAX_INDEX_BYTES))
            {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Index::default()),
                bytes => bytes?,
            };
            let crate::format::Versioned { format } = serde_json::from_slice(&bytes)?;
            crate::format::require("it", format, FORMAT)?;
            Ok(serde_json::from_slice(&bytes)?)
        };
        let index = read().with_context(|| {
            format!(
                "cannot read {}; to start anew, move its folder away",
                file.display()
            )
        })?;
        Ok(Self {
            folder,
            index,
            pinned: None,
            room: u64::MAX,
        })
    }

    pub fn pool(&self) -> Result<Pool> {
        Pool::open(&self.folder)
    }

    /// The newest first.
    pub fn all(&self) -> &[Version] {
        &self.index.versions
    }

    pub fn of(&self, document: &Option<PathBuf>) -> impl Iterator<Item = &Version> {
        self.all().iter().filter(move |it| it.document == *document)
    }

    /// Refuses a version that is gone or is another document's, and says what would work.
    pub fn find(&self, number: u64, document: &Option<PathBuf>) -> Result<Version, Failure> {
        let kept: Vec<_> = self.of(document).map(|it| it.version.to_string()).collect();
        let problem = match self.all().iter().find(|it| it.version == number) {
            Some(found) if found.document == *document => return Ok(found.clone()),
            Some(Version {
                document: Some(path),
                ..
            }) => {
                format!("is of {}; give that as `document`", path.display())
            }
            Some(_) => "is of the working file; leave `document` out".into(),
            None if kept.is_empty() => "is not kept, and no other is yet".into(),
            None => format!("is not kept; these are: {}", kept.join(", ")),
        };
        Err(Failure::Denied(format!("version {number} {problem}")))
    }

    /// After a script, unless it left the work as it was.
    pub fn add(&mut self, document: &Option<PathBuf>, parts: Parts, note: &Note) -> Result<()> {
        if self
            .of(document)
            .any(|it| it.is_current && it.parts == parts)
        {
            return Ok(());
        }
        let (pool, newest) = (self.pool()?, self.all().first());
        let version = Version {
            // The newest is never dropped, so no number comes twice.
            version: newest.map_or(1, |it| it.version + 1),
            at: note.at.clone().unwrap_or_else(timestamp),
            description: note.description.clone(),
            document: document.clone(),
            files: note.files.clone(),
            picture: note
                .picture
                .as_ref()
                .map(|it| pool.put(it.as_bytes()))
                .transpose()?,
            parts,
            is_current: true,
        };
        let number = version.version;
        self.index.versions.insert(0, version);
        self.make_current(number, document)
    }

    /// For work that no script of ours has just left, such as a file that the user has edited.
    pub fn add_unless_kept(&mut self, document: &Option<PathBuf>, parts: Parts) -> Result<()> {
        let alike = self.of(document).filter(|it| it.parts == parts);
        let known = alike
            .max_by_key(|it| it.is_current)
            .map(|it| (it.version, it.is_current));
        match known {
            Some((_, true)) => Ok(()),
            Some((number, false)) => self.make_current(number, document),
            None => {
                let description = Some("As it was found".into());
                self.add(
                    document,
                    parts,
                    &Note {
                        description,
                        ..Note::default()
                    },
                )
            }
        }
    }

    /// After its parts are in place. Gives the version that was current.
    pub fn went_back(&mut self, number: u64, document: &Option<PathBuf>) -> Result<Option<u64>> {
        let before = self
            .of(document)
            .find(|it| it.is_current)
            .map(|it| it.version);
        self.make_current(number, document).map(|()| before)
    }

    /// Also drops what is over the limits.
    fn make_current(&mut self, number: u64, document: &Option<PathBuf>) -> Result<()> {
        for each in self
            .index
            .versions
            .iter_mut()
            .filter(|it| it.document == *document)
        {
            each.is_current = each.version == number;
        }
        let pool = self.pool()?;
        let sizes = pool.sizes()?;
        self.drop_oldest(&sizes);
        self.index.format = FORMAT;
        Folder::open_ambient(&self.folder)?.write(INDEX, &serde_json::to_vec(&self.index)?)?;
        let needed: BTreeSet<_> = self.all().iter().flat_map(Version::keys).collect();
        sizes
            .keys()
            .filter(|key| !needed.contains(key))
            .for_each(|key| pool.remove(key));
        Ok(())
    }

    fn drop_oldest(&mut self, sizes: &BTreeMap<Key, u64>) {
        // The work directory's usage has these already.
        let current = self
            .all()
            .iter()
            .filter(|it| it.is_current)
            .flat_map(Version::keys);
        let mut counted: BTreeSet<_> = current.filter(|key| key.is_linked()).cloned().collect();
        let pinned = self.all().iter().find(|it| Some(it.version) == self.pinned);
        let mut counts = BTreeMap::from_iter(pinned.map(|it| (it.document.clone(), 1)));
        let (mut bytes, mut in_all) = (0, 0);
        self.index.versions.retain(|it| {
            let is_pinned = self.pinned == Some(it.version);
            let count = counts.entry(it.document.clone()).or_insert(0);
            *count += usize::from(!is_pinned);
            let is_among_last = *count <= MAX_VERSIONS && in_all < MAX_IN_ALL;
            if is_among_last {
                let new = it.keys().filter(|key| counted.insert((*key).clone()));
                bytes += new.filter_map(|key| sizes.get(key)).sum::<u64>();
                in_all += 1;
            }
            is_pinned || (is_among_last && (in_all == 1 || bytes <= self.room))
        });
    }
}

impl Version {
    fn keys(&self) -> impl Iterator<Item = &Key> {
        self.parts.values().chain(&self.picture)
    }
}
