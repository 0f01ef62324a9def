//! Reading lines as hubs add them.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::{Error, Line, Place, private_file};

/// Gives each whole line of the current file once, and goes on into the file that replaces it.
pub struct Follower {
    path: PathBuf,
    file: Option<BufReader<File>>,
    /// It has a hash of its own, so it tells one generation from the next.
    first_line: Vec<u8>,
    lines: u64,
    offset: u64,
}

impl Follower {
    /// It starts at the first line of the current file, which need not exist yet.
    pub fn new(log: &Path) -> Result<Self, Error> {
        let file = private_file::open_if_present(log)?.map(BufReader::new);
        Ok(Self {
            path: log.to_owned(),
            file,
            first_line: Vec::new(),
            lines: 0,
            offset: 0,
        })
    }

    /// The lines since the last time, without waiting.
    pub fn new_lines(&mut self) -> Result<Vec<Line>, Error> {
        // Opened first: once there is a next file, nothing more is added to ours.
        let mut next = Self::new(&self.path)?;
        let first = next.next_line()?;
        let mut lines = Vec::new();
        while let Some(line) = self.next_line()? {
            lines.push(line);
        }
        if first.is_some() && next.first_line != self.first_line {
            lines.extend(first);
            *self = next;
        }
        Ok(lines)
    }

    fn next_line(&mut self) -> Result<Option<Line>, Error> {
        let (Some(file), mut bytes) = (&mut self.file, Vec::new()) else {
            return Ok(None);
        };
        file.read_until(b'\n', &mut bytes)
            .map_err(Error::at(&self.path))?;
        if bytes.pop_if(|last| *last == b'\n').is_none() {
            // Half a line is finished later, or cut off.
            file.seek(SeekFrom::Start(self.offset))
                .map_err(Error::at(&self.path))?;
            return Ok(None);
        }
        (self.lines, self.offset) = (self.lines + 1, self.offset + bytes.len() as u64 + 1);
        if self.lines == 1 {
            self.first_line.clone_from(&bytes);
        }
        let place = Place {
            path: self.path.clone(),
            generation: 0,
            line: self.lines,
        };
        Ok(Some(Line {
            place,
            torn: false,
            bytes,
        }))
    }
}
