//! Reaching a file on a script's word, and never outside the folders that the script may write to.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Error, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libremodular_guard::NamedFile;
use libremodular_sys::folders::{Folder, Mark, Route, lies_in, restore_rights};

use crate::policy::{self, Purpose, Rights};

/// Of the files that begin with one name, such as the frames of an animation.
const MAX_ALIKE: usize = 256;
const MAX_ENTRIES_BESIDE: usize = 500_000;

#[derive(Clone)]
pub struct Roots(pub Arc<Rights>);

impl Roots {
    /// The work directory, then the write roots.
    pub fn all(&self) -> impl Iterator<Item = &policy::Folder> {
        self.0.folders_for(Purpose::Work).chain(self.write())
    }

    pub fn write(&self) -> impl Iterator<Item = &policy::Folder> {
        self.0.folders_for(Purpose::WriteRoot)
    }

    /// The paths that the names may stand for.
    pub fn existing_or_new(&self, named: BTreeSet<NamedFile>) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for name in named {
            let (NamedFile::Whole(path) | NamedFile::Start(path)) = &name;
            if let (NamedFile::Start(_), Some(start)) = (&name, self.in_write_root(path)) {
                let first = start.as_os_str().as_encoded_bytes();
                let is_alike =
                    |path: &PathBuf| path.as_os_str().as_encoded_bytes().starts_with(first);
                paths.extend(self.beside(&start).filter(is_alike).take(MAX_ALIKE));
            }
            paths.push(path.clone());
        }
        paths
    }

    /// `path` past any link and spelled from its write root, if it lies in one. It need not exist.
    pub fn in_write_root(&self, path: &Path) -> Option<PathBuf> {
        let real = Route::to(path).end;
        let mut roots = self
            .write()
            .filter(|_| !self.0.hidden.iter().any(|own| lies_in(&real, own)));
        roots.find_map(|root| Some(root.named.join(real.strip_prefix(&root.real).ok()?)))
    }

    /// The regular files in the same folder as `path`.
    pub fn beside(&self, path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let folder = path.parent().unwrap_or(path).to_owned();
        let files = self.with(&folder, |root, name| root.files(name, MAX_ENTRIES_BESIDE));
        files
            .into_iter()
            .flatten()
            .map(move |(name, _)| folder.join(name))
    }

    pub fn mark(&self, path: &Path) -> Option<Mark> {
        self.with(path, |root, name| Ok(root.mark(name))).ok()?
    }

    pub fn write_back(&self, path: &Path, mut bytes: File, mark: &Mark) -> io::Result<()> {
        let mut file = self.with_written(path, Folder::overwrite)?;
        io::copy(&mut bytes, &mut file)?;
        file.set_modified(mark.modified)?;
        restore_rights(&file, mark);
        file.sync_all()
    }

    /// The folder that lets the target read `path`, and the name below it. `path` has no `..`.
    pub fn holding(&self, path: &Path) -> Option<(&policy::Folder, String)> {
        let read = self.0.folders.iter().filter(|it| it.purpose.is_read_root());
        self.all().chain(read).find_map(|root| {
            let top = [&root.real, &root.named]
                .into_iter()
                .find(|it| lies_in(path, it))?;
            let below = PathBuf::from_iter(path.components().skip(top.components().count()));
            let is_hidden = !matches!(root.purpose, Purpose::Work | Purpose::SharedWork)
                && self
                    .0
                    .hidden
                    .iter()
                    .any(|own| lies_in(&root.real.join(&below), own));
            Some((root, Folder::name_of(&below)?)).filter(|_| !is_hidden)
        })
    }

    /// A regular file that the target may read, reached past no link.
    pub fn open(&self, path: &Path) -> io::Result<File> {
        self.with(path, Folder::open)
    }

    /// In place, so that its mode and its other names stay. If that fails, `earlier` goes back.
    pub fn overwrite(&self, path: &Path, bytes: &[u8], earlier: &[u8]) -> io::Result<()> {
        let write = |bytes| {
            let mut file = self.with_written(path, Folder::overwrite)?;
            file.write_all(bytes).and_then(|()| file.sync_all())
        };
        write(bytes).inspect_err(|_| drop(write(earlier)))
    }

    /// Like [`Self::with`], only where the target may write.
    pub fn with_written<T>(
        &self,
        path: &Path,
        action: impl FnOnce(&Folder, &str) -> io::Result<T>,
    ) -> io::Result<T> {
        match self.holding(path) {
            Some((root, _)) if root.purpose.is_written() => self.with(path, action),
            _ => Err(Error::other("it is in no write root")),
        }
    }

    /// Through a handle that follows no link, even if a script has swapped a folder for one.
    fn with<T>(
        &self,
        path: &Path,
        action: impl FnOnce(&Folder, &str) -> io::Result<T>,
    ) -> io::Result<T> {
        let (root, name) = self
            .holding(path)
            .ok_or_else(|| Error::other("it is in no root"))?;
        action(&Folder::open_without_links(&root.real)?, &name)
    }
}
