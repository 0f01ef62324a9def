//! Folders that something untrusted also writes to, and what can be learned of a file.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata, OpenOptions};
use serde::{Deserialize, Serialize};

use crate::os;
pub use crate::os::{
    MACHINE_SETTINGS, Watcher, access, can_use, create_file, disk_of, disk_usage, file_clock,
    install_folder, restore_rights, usual_permissions,
};
pub use crate::pipes::named_pipe_in;
pub use crate::route::{Route, comparable, is_plain_name, lies_in, real_path};

/// How deep [`disk_usage`] looks. Each level holds a descriptor; real folders are a tenth as deep.
pub const MAX_DEPTH: u64 = 200;
/// Deeper than any package or profile, and too shallow to fill a quota with one name.
const MAX_NEW_FOLDERS: usize = 16;

/// What some folders hold.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub bytes: u64,
    pub files: u64,
    pub depth: u64,
}

/// Who may do what with a file.
pub struct Access {
    pub is_own: bool,
    /// No other user may use it.
    pub is_private: bool,
    pub is_read_only: bool,
    pub is_executable: bool,
    pub anyone_may_write: bool,
}

/// What shows that a regular file has changed, and what must come back with its bytes.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Mark {
    pub bytes: u64,
    pub modified: SystemTime,
    /// When it was last made, written or moved. Unlike `modified`, a copy cannot carry it over.
    pub touched: SystemTime,
    /// `touched`, where the file system does not know.
    pub created: SystemTime,
    /// For [`restore_rights`].
    pub(crate) rights: (u32, u32),
}

impl Mark {
    /// Of the file that `path` leads to.
    pub fn of(path: &Path) -> Option<Self> {
        os::mark(&Metadata::from_just_metadata(path.metadata().ok()?))
    }

    /// As far as size and time can tell.
    pub fn is_same_content(&self, other: &Self) -> bool {
        (self.bytes, self.modified) == (other.bytes, other.modified)
    }
}

/// A handle below which no link is ever followed.
///
/// A name is parts with `/` between them. One that is empty, leads up or passes a link, or that is
/// not a regular file's where one is meant, fails with [`ErrorKind::InvalidInput`]. So does one
/// with a part that is not [plain](is_plain_name).
pub struct Folder(pub(crate) Dir);

impl Folder {
    /// Opens a folder of the hub's own, making it first if need be.
    pub fn open_ambient(path: &Path) -> anyhow::Result<Self> {
        let open = || Dir::open_ambient_dir(path, ambient_authority());
        if open().is_err() {
            crate::private_file::create_folder(path)?;
        }
        Ok(Self(open()?))
    }

    /// Opens a folder of the hub's own, and makes nothing.
    pub fn open_existing(path: &Path) -> io::Result<Self> {
        Dir::open_ambient_dir(path, ambient_authority()).map(Self)
    }

    /// Opens an absolute path, and fails if there is a link anywhere in it.
    pub fn open_without_links(path: &Path) -> io::Result<Self> {
        let top = path.ancestors().last().unwrap_or(path);
        let mut parts = path.strip_prefix(top).unwrap_or(path).iter();
        let dir = Dir::open_ambient_dir(top, ambient_authority())?;
        parts
            .try_fold(dir, |dir, part| dir.open_dir_nofollow(part))
            .map(Self)
    }

    /// The name that a relative path has below a folder.
    pub fn name_of(relative: &Path) -> Option<String> {
        Some(relative.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// Opens a file to read it.
    pub fn open(&self, name: &str) -> io::Result<File> {
        let (parent, last) = self.parent(name, false)?;
        open_file(&parent, last, OpenOptions::new().read(true))
    }

    /// Empties a file or makes it, to write it in place: its other names and attributes stay.
    pub fn overwrite(&self, name: &str) -> io::Result<File> {
        let (parent, last) = self.parent(name, false)?;
        let mut options = OpenOptions::new();
        options.write(true).create(true).truncate(true);
        open_file(&parent, last, &mut options)
    }

    /// Fails with [`ErrorKind::FileTooLarge`] before it reads a larger file.
    pub fn read(&self, name: &str, max_bytes: u64) -> io::Result<Vec<u8>> {
        let file = self.open(name)?;
        let length = file.metadata()?.len();
        if length > max_bytes {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let mut bytes = Vec::with_capacity(length.try_into().unwrap_or(0));
        file.take(max_bytes).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Replaces the file in one step, and makes the folders above it.
    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.replace(name, |parent, draft| {
            new_file(parent, draft)?.write_all(bytes)
        })
    }

    /// Makes `new_name` in `other` a second name of a regular file, in one step. Across file
    /// systems it is a copy, with the same time of modification.
    pub fn share(&self, name: &str, other: &Self, new_name: &str) -> io::Result<()> {
        let (from, last) = self.parent(name, false)?;
        other.replace(new_name, |parent, draft| {
            if from.hard_link(last, parent, draft).is_err() {
                let (mut source, mut copy) = (self.open(name)?, new_file(parent, draft)?);
                io::copy(&mut source, &mut copy)?;
                copy.set_modified(source.metadata()?.modified()?)?;
            }
            let is_regular = parent.symlink_metadata(draft)?.is_file();
            is_regular.then_some(()).ok_or_else(not_plain)
        })
    }

    fn replace(
        &self,
        name: &str,
        make: impl FnOnce(&Dir, &str) -> io::Result<()>,
    ) -> io::Result<()> {
        let (parent, last) = self.parent(name, true)?;
        let random = getrandom::u64().map_err(|_| ErrorKind::Other)?;
        let draft = format!(".draft-{random:016x}");
        let replaced = make(&parent, &draft)
            .and_then(|()| os::patiently(|| parent.rename(&draft, &parent, last)));
        // Renaming one name of a file over another leaves both.
        let _ = parent.remove_file(&draft);
        replaced
    }

    /// Moves a regular file. A folder could take the paths of other things with it.
    pub fn rename(&self, source: &str, destination: &str) -> io::Result<()> {
        let (from, old) = self.parent(source, false)?;
        let (to, new) = self.parent(destination, false)?;
        if !from.symlink_metadata(old)?.is_file() {
            return Err(not_plain());
        }
        os::patiently(|| from.rename(old, &to, new))
    }

    /// Removes a file or a link.
    pub fn remove(&self, name: &str) -> io::Result<()> {
        let (parent, last) = self.parent(name, false)?;
        parent.remove_file(last)
    }

    /// Makes a private folder and those above it, unless they exist.
    pub fn create_folder(&self, name: &str) -> io::Result<()> {
        self.descend(name, true).map(drop)
    }

    /// Makes `name` a link to `destination`, unless something has that name.
    pub fn link(&self, name: &str, destination: &Path) -> io::Result<()> {
        let (parent, last) = self.parent(name, true)?;
        match os::link_in(&parent, destination, last) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            made => made,
        }
    }

    /// None unless `name` is a regular file.
    pub fn mark(&self, name: &str) -> Option<Mark> {
        let (parent, last) = self.parent(name, false).ok()?;
        os::mark(&parent.symlink_metadata(last).ok()?)
    }

    /// The regular files among the first entries of `folder`, by name, with their sizes.
    pub fn files(&self, folder: &str, max_entries: usize) -> io::Result<Vec<(String, u64)>> {
        let entries = self.descend(folder, false)?.entries()?;
        let described = entries.flatten().take(max_entries).filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(Metadata::is_file)?;
            Some((entry.file_name().into_string().ok()?, metadata.len()))
        });
        let mut files: Vec<_> = described.collect();
        files.sort();
        Ok(files)
    }

    /// Visits the regular files below it, nearest first, and passes over hidden names. Says whether
    /// it saw them all within `max_entries`.
    pub fn walk(&self, max_entries: usize, mut visit: impl FnMut(&Path, Mark)) -> bool {
        let (mut pending, mut budget) = (VecDeque::from([PathBuf::new()]), 0..max_entries);
        while let Some(folder) = pending.pop_front() {
            let entries = self.0.read_dir(Path::new(".").join(&folder));
            for entry in entries.into_iter().flatten().flatten() {
                let name = entry.file_name();
                match entry.metadata() {
                    _ if budget.next().is_none() => return false,
                    _ if name.as_encoded_bytes().starts_with(b".") => {}
                    Ok(found) if found.is_dir() => pending.push_back(folder.join(name)),
                    Ok(found) if let Some(mark) = os::mark(&found) => {
                        visit(&folder.join(name), mark)
                    }
                    _ => {}
                }
            }
        }
        true
    }

    fn parent<'a>(&self, name: &'a str, create: bool) -> io::Result<(Dir, &'a str)> {
        let (folder, last) = name.rsplit_once('/').unwrap_or(("", name));
        if name.starts_with('/') || !is_plain_name(last) {
            return Err(not_plain());
        }
        Ok((self.descend(folder, create)?, last))
    }

    fn descend(&self, folder: &str, create: bool) -> io::Result<Dir> {
        let mut parts = folder.split('/').filter(|_| !folder.is_empty());
        if !parts.clone().all(is_plain_name) || (create && parts.clone().count() > MAX_NEW_FOLDERS)
        {
            return Err(not_plain());
        }
        parts.try_fold(self.0.try_clone()?, |dir, part| {
            // Opening it tells whether this mattered.
            let _ = create.then(|| os::create_private_folder_in(&dir, part));
            dir.open_dir_nofollow(part)
                .map_err(|error| explained(error, &dir, part))
        })
    }
}

fn new_file(dir: &Dir, name: &str) -> io::Result<File> {
    open_file(dir, name, OpenOptions::new().write(true).create_new(true))
}

fn open_file(dir: &Dir, name: &str, options: &mut OpenOptions) -> io::Result<File> {
    // Without `nonblock`, opening a FIFO would wait for its other end.
    os::private_options_in(options).nonblock(true);
    let opened = dir.open_with(name, options.follow(FollowSymlinks::No));
    let file = opened.map_err(|error| explained(error, dir, name))?;
    if !file.metadata()?.is_file() {
        return Err(not_plain());
    }
    Ok(file.into_std())
}

fn explained(error: io::Error, dir: &Dir, name: &str) -> io::Error {
    let is_link = dir.symlink_metadata(name).is_ok_and(|it| it.is_symlink());
    if is_link || error.kind() == ErrorKind::NotADirectory {
        not_plain()
    } else {
        error
    }
}

fn not_plain() -> io::Error {
    let problem = "it is not a plain name of a regular file in the folder";
    io::Error::new(ErrorKind::InvalidInput, problem)
}
