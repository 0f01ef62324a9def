//! Streams the log's lines, oldest first, across its generations.

use std::{
    fmt,
    fs::File,
    io::{BufRead, BufReader, Read, Take},
    path::{Path, PathBuf},
};

use chrono::{DateTime, Utc};
use serde::Deserialize;

use crate::{Entry, Error, generations, line, lock::Lock, private_file};

/// The log as it is now. Hubs are held up only while its files are opened: what they write or
/// rotate afterwards does not show. A log that does not exist has no lines.
pub fn read(log: &Path) -> Result<Lines, Error> {
    let _lock = Lock::for_reading(log)?;
    let mut newest_first = Vec::new();
    for generation in 0..=generations::OLDEST {
        let path = generations::path(log, generation);
        if let Some(file) = private_file::open_if_present(&path)? {
            let length = file.metadata().map_err(Error::at(&path))?.len();
            let place = Place {
                path,
                generation,
                line: 0,
            };
            newest_first.push((place, BufReader::new(file.take(length))));
        }
    }
    Ok(Lines { newest_first })
}

/// The lines that [`read`] found, oldest first. It ends after its first error.
pub struct Lines {
    newest_first: Vec<(Place, BufReader<Take<File>>)>,
}

impl Iterator for Lines {
    type Item = Result<Line, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (place, reader) = self.newest_first.last_mut()?;
            let mut bytes = Vec::new();
            match reader.read_until(b'\n', &mut bytes) {
                Ok(0) => drop(self.newest_first.pop()),
                Ok(_) => {
                    place.line += 1;
                    let terminated = bytes.pop_if(|last| *last == b'\n').is_some();
                    // Only the current file can be torn: it is mended before it is rotated.
                    let torn = !terminated && place.generation == 0 && line::is_torn(&bytes);
                    let place = place.clone();
                    return Some(Ok(Line { place, torn, bytes }));
                }
                Err(cause) => {
                    let error = Error::at(&place.path)(cause);
                    self.newest_first.clear();
                    return Some(Err(error));
                }
            }
        }
    }
}

/// Where a line stood when the log was read.
#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    pub path: PathBuf,
    pub(crate) generation: u8,
    /// Counted from 1 within the file.
    pub line: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {} of {}", self.line, self.path.display())
    }
}

/// A line as it is on disk: nothing about it has been checked.
pub struct Line {
    pub place: Place,
    /// The log's last line, which a crash interrupted.
    pub torn: bool,
    pub(crate) bytes: Vec<u8>,
}

/// What a line says. A key that it lacks has its default.
#[derive(Debug, Deserialize)]
pub struct Record {
    pub ts: DateTime<Utc>,
    /// Absent from lines that are older than the chain.
    pub seq: Option<u64>,
    #[serde(flatten)]
    pub entry: Entry,
}

impl Line {
    /// What the line says, if it is a record. Its hash is not checked.
    pub fn record(&self) -> Option<Record> {
        serde_json::from_slice(&self.bytes).ok()
    }

    /// The format's version, if the line states one.
    pub fn version(&self) -> Option<u32> {
        #[derive(Deserialize)]
        struct Versioned {
            v: u32,
        }
        let found: Versioned = serde_json::from_slice(&self.bytes).ok()?;
        Some(found.v)
    }

    /// The line's text, safe for a terminal even if someone edited it.
    pub fn printable(&self) -> String {
        line::ascii_only(&String::from_utf8_lossy(&self.bytes))
    }
}
