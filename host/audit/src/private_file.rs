//! Opens the log's files, and only if they are the user's alone.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::Path;

use libremodular_sys::private_file;

use crate::Error;

pub fn open_to_append(path: &Path) -> Result<File, Error> {
    open(path, File::options().read(true).append(true).create(true))
}

pub fn open_if_present(path: &Path) -> Result<Option<File>, Error> {
    match open(path, File::options().read(true)) {
        Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

fn open(path: &Path, options: &mut OpenOptions) -> Result<File, Error> {
    let opened = private_file::open(path, options);
    // What is there usually explains a failure better than its number does.
    let found = opened
        .as_ref()
        .map_or_else(|_| fs::symlink_metadata(path), File::metadata);
    match found {
        Ok(found) => private_file::check_file(path, &found).map_err(Error::NotPrivate)?,
        Err(cause) if opened.is_ok() => return Err(Error::at(path)(cause)),
        Err(_) => {}
    }
    opened.map_err(Error::at(path))
}
