//! A folder that something untrusted also writes to. No link in it is ever followed.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use cap_std::fs::{Dir, Metadata};
use rustix::fs::{Mode, OFlags, mkdirat, openat};

const PRIVATE: Mode = Mode::RUSR.union(Mode::WUSR);

pub struct Folder(Dir);

impl Folder {
    /// Opens `path`, making it first if need be.
    pub fn open_ambient(path: &Path) -> anyhow::Result<Self> {
        let open = || Dir::open_ambient_dir(path, cap_std::ambient_authority());
        let dir = open().or_else(|_| -> anyhow::Result<Dir> {
            super::private::create_folder(path)?;
            Ok(open()?)
        });
        Ok(Self(dir?))
    }

    pub fn read(&self, name: &str, max_bytes: u64) -> io::Result<Vec<u8>> {
        let (parent, last) = self.parent(name, false)?;
        // Without NONBLOCK, opening a FIFO would wait for a writer.
        let file = File::from(open(&parent, last, OFlags::RDONLY | OFlags::NONBLOCK)?);
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(not_plain());
        }
        if metadata.len() > max_bytes {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let mut bytes = Vec::with_capacity(metadata.len().try_into().unwrap_or(0));
        file.take(max_bytes).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Replaces the file in one step.
    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let (parent, last) = self.parent(name, true)?;
        let draft = format!(".draft-{}", crate::text::random_hex::<8>());
        let mut file = File::from(open(
            &parent,
            &draft,
            OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL,
        )?);
        let written = file
            .write_all(bytes)
            .and_then(|()| parent.rename(&draft, &parent, last));
        written.inspect_err(|_| drop(parent.remove_file(&draft)))
    }

    pub fn rename(&self, source: &str, destination: &str) -> io::Result<()> {
        let (from, old) = self.parent(source, false)?;
        let (to, new) = self.parent(destination, false)?;
        from.rename(old, &to, new)
    }

    pub fn remove(&self, name: &str) -> io::Result<()> {
        let (parent, last) = self.parent(name, false)?;
        parent.remove_file(last)
    }

    pub fn create_folder(&self, name: &str) -> io::Result<()> {
        self.descend(name, true).map(drop)
    }

    /// Makes `name` a link to `destination`, unless something has that name.
    pub fn link(&self, name: &str, destination: &Path) -> io::Result<()> {
        let (parent, last) = self.parent(name, true)?;
        match rustix::fs::symlinkat(destination, &parent, last) {
            Err(rustix::io::Errno::EXIST) => Ok(()),
            made => Ok(made?),
        }
    }

    /// The regular files directly in `folder`, by name, with their sizes.
    pub fn files(&self, folder: &str, max_entries: usize) -> io::Result<Vec<(String, u64)>> {
        let entries = self
            .descend(folder, false)?
            .entries()?
            .flatten()
            .take(max_entries);
        let described = entries.filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(Metadata::is_file)?;
            Some((entry.file_name().into_string().ok()?, metadata.len()))
        });
        let mut files: Vec<_> = described.collect();
        files.sort();
        Ok(files)
    }

    fn parent<'a>(&self, name: &'a str, create: bool) -> io::Result<(Dir, &'a str)> {
        let (folder, last) = name.rsplit_once('/').unwrap_or(("", name));
        if name.starts_with('/') || !is_plain(last) {
            return Err(not_plain());
        }
        Ok((self.descend(folder, create)?, last))
    }

    fn descend(&self, folder: &str, create: bool) -> io::Result<Dir> {
        let mut dir = self.0.try_clone()?;
        let parts = folder.split('/').filter(|_| !folder.is_empty());
        if !parts.clone().all(is_plain) || parts.clone().count() > MAX_DEPTH {
            return Err(not_plain());
        }
        for part in parts {
            if create {
                // Opening it tells whether this mattered.
                let _ = mkdirat(&dir, part, Mode::RWXU);
            }
            dir = open(&dir, part, OFlags::RDONLY | OFlags::DIRECTORY)?.into();
        }
        Ok(dir)
    }
}

/// Deeper than any package or profile, and too shallow to fill a quota with one name.
const MAX_DEPTH: usize = 16;

pub enum Walk {
    Enter,
    Skip,
    Stop,
}

/// Visits what is below `root`, nearest first. Says whether it saw everything.
pub fn walk(root: &Dir, mut visit: impl FnMut(&Path, &Metadata) -> Walk) -> bool {
    let mut pending = std::collections::VecDeque::from([std::path::PathBuf::new()]);
    while let Some(folder) = pending.pop_front() {
        let entries = if folder.as_os_str().is_empty() {
            root.entries()
        } else {
            root.read_dir(&folder)
        };
        for entry in entries.into_iter().flatten().flatten() {
            let Ok(metadata) = entry.metadata() else {
                continue;
            };
            let path = folder.join(entry.file_name());
            match visit(&path, &metadata) {
                Walk::Enter if metadata.is_dir() => pending.push_back(path),
                Walk::Enter | Walk::Skip => {}
                Walk::Stop => return false,
            }
        }
    }
    true
}

fn is_plain(part: &str) -> bool {
    !matches!(part, "" | "." | "..") && !part.contains('\0')
}

fn open(dir: &Dir, part: &str, flags: OFlags) -> io::Result<std::os::fd::OwnedFd> {
    match openat(
        dir,
        part,
        flags | OFlags::NOFOLLOW | OFlags::CLOEXEC,
        PRIVATE,
    ) {
        Err(rustix::io::Errno::LOOP | rustix::io::Errno::NOTDIR) => Err(not_plain()),
        opened => Ok(opened?),
    }
}

fn not_plain() -> io::Error {
    io::Error::new(
        ErrorKind::InvalidInput,
        "it is not a plain name of a regular file in the folder",
    )
}
