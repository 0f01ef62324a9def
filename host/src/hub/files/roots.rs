//! Reaching a file on a script's word, and never outside the folders that the script may write to.

use std::collections::BTreeSet;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use libremodular_guard::NamedFile;

use super::mark::Mark;
use crate::user::Paths;

/// Of the files that begin with one name, such as the frames of an animation.
const MAX_ALIKE: usize = 256;

#[derive(Clone)]
pub struct Roots {
    pub work_dir: PathBuf,
    pub write: Vec<PathBuf>,
    pub paths: Paths,
}

impl Roots {
    pub fn all(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.work_dir].into_iter().chain(&self.write)
    }

    /// The paths that the names may stand for.
    pub fn existing_or_new(&self, named: BTreeSet<NamedFile>) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for name in named {
            match name {
                NamedFile::Whole(path) => paths.push(path),
                NamedFile::Start(start) => {
                    let first = start.file_name().unwrap_or_default().as_encoded_bytes();
                    let is_alike = |path: &PathBuf| {
                        path.file_name()
                            .is_some_and(|name| name.as_encoded_bytes().starts_with(first))
                    };
                    if let Some(start) = self.in_write_root(&start) {
                        paths.extend(self.beside(&start).filter(is_alike).take(MAX_ALIKE));
                        paths.push(start);
                    }
                }
            }
        }
        paths
    }

    /// `path` past any link and spelled from its write root, if it lies in one. It need not exist.
    pub fn in_write_root(&self, path: &Path) -> Option<PathBuf> {
        let real = match path.canonicalize() {
            Ok(real) => real,
            Err(_) => path.parent()?.canonicalize().ok()?.join(path.file_name()?),
        };
        let below = |folder: &PathBuf| Some(real.strip_prefix(folder.canonicalize().ok()?).ok()?);
        if self
            .paths
            .protected()
            .iter()
            .any(|own| below(own).is_some())
        {
            return None;
        }
        self.write
            .iter()
            .find_map(|root| Some(root.join(below(root)?)))
    }

    /// What lies in the same folder as `path`.
    pub fn beside(&self, path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let folder = path.parent().unwrap_or(path).to_owned();
        let entries = self
            .root_of(&folder)
            .and_then(|(root, rest)| root.read_dir(Path::new(".").join(rest)));
        let entries = entries.into_iter().flatten().flatten();
        entries.map(move |entry| folder.join(entry.file_name()))
    }

    pub fn metadata(&self, path: &Path) -> io::Result<cap_std::fs::Metadata> {
        let (root, rest) = self.root_of(path)?;
        root.symlink_metadata(rest)
    }

    pub fn mark(&self, path: &Path) -> Option<Mark> {
        Mark::of(&self.metadata(path).ok()?)
    }

    pub fn read(&self, path: &Path) -> io::Result<File> {
        self.open(path, OpenOptions::new().read(true))
    }

    /// In place, which keeps the file's other names and attributes.
    pub fn write_back(&self, path: &Path, mut bytes: File, mark: &Mark) -> io::Result<()> {
        let mut file = self.open(
            path,
            OpenOptions::new().write(true).create(true).truncate(true),
        )?;
        io::copy(&mut bytes, &mut file)?;
        file.set_modified(mark.modified)?;
        set_rights(&file, mark);
        file.sync_all()
    }

    pub fn restore_rights(&self, path: &Path, before: &Mark, after: &Mark) {
        if (before.mode, before.group) != (after.mode, after.group)
            && let Ok(file) = self.read(path)
        {
            set_rights(&file, before);
        }
    }

    pub fn remove(&self, path: &Path) -> io::Result<()> {
        let (root, rest) = self.root_of(path)?;
        root.remove_file(rest)
    }

    fn open(&self, path: &Path, options: &mut OpenOptions) -> io::Result<File> {
        let (root, rest) = self.root_of(path)?;
        // Without it, opening a FIFO would wait for its other end.
        let file = root.open_with(rest, options.custom_flags(libc::O_NONBLOCK))?;
        if !file.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(file.into_std())
    }

    /// The handle refuses whatever leads out of the root, even if a script swaps a folder for a link.
    fn root_of<'a>(&self, path: &'a Path) -> io::Result<(Dir, &'a Path)> {
        let mut holding = self
            .all()
            .filter_map(|root| Some((root, path.strip_prefix(root).ok()?)));
        let outside = || io::Error::other("it is in no write root");
        let (root, rest) = holding.next().ok_or_else(outside)?;
        Ok((
            Dir::open_ambient_dir(root, cap_std::ambient_authority())?,
            rest,
        ))
    }
}

/// Some file systems have neither, and a user may not be in the file's group.
fn set_rights(file: &File, mark: &Mark) {
    let _ = fchown(file, None, Some(mark.group));
    let _ = file.set_permissions(Permissions::from_mode(mark.mode));
}
