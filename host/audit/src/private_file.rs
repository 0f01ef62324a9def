//! Opens the log's files, and only if they are the user's alone.

use std::{
    fs::{self, File, Metadata},
    io,
    os::unix::fs::MetadataExt,
    path::Path,
};

use rustix::fs::{Mode, OFlags};

use crate::Error;

pub fn open_to_append(path: &Path) -> Result<File, Error> {
    open(path, OFlags::RDWR | OFlags::APPEND | OFlags::CREATE)
}

pub fn open_if_present(path: &Path) -> Result<Option<File>, Error> {
    match open(path, OFlags::RDONLY) {
        Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

fn open(path: &Path, access: OFlags) -> Result<File, Error> {
    let user = rustix::process::geteuid().as_raw();
    // NONBLOCK: opening a FIFO would wait for its other end.
    let flags = access | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
    match rustix::fs::open(path, flags, Mode::RUSR | Mode::WUSR) {
        Ok(descriptor) => {
            let file = File::from(descriptor);
            require_private(path, &file.metadata().map_err(Error::at(path))?, user)?;
            Ok(file)
        }
        Err(errno) => {
            // What is there usually explains the failure better than its number does.
            if let Ok(found) = fs::symlink_metadata(path) {
                require_private(path, &found, user)?;
            }
            Err(Error::at(path)(errno.into()))
        }
    }
}

fn require_private(path: &Path, found: &Metadata, user: u32) -> Result<(), Error> {
    if found.is_symlink() {
        Err(Error::Symlink(path.to_owned()))
    } else if !found.is_file() {
        Err(Error::NotRegular(path.to_owned()))
    } else if found.uid() != user {
        Err(Error::OtherOwner {
            path: path.to_owned(),
            user,
        })
    } else if found.mode() & 0o077 != 0 {
        Err(Error::OpenToOthers(path.to_owned()))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // Only root could give a file away, so the test changes who asks.
    #[test]
    fn another_users_file_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let found = file.as_file().metadata().unwrap();
        assert!(require_private(file.path(), &found, found.uid()).is_ok());
        let refusal = require_private(file.path(), &found, found.uid() + 1).unwrap_err();
        assert!(
            refusal
                .to_string()
                .contains(&format!("sudo chown {} ", found.uid() + 1))
        );
    }
}
