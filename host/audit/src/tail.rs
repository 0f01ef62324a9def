//! Finds where a file's chain ends, and mends an end that a crash left.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::Path,
};

use libremodular_sys::private_file::truncate;

use crate::line::{self, Head, Link, MAX_LINK_BYTES};

#[derive(Default)]
pub struct Tail {
    /// From the last line that has a link. Whether that line is intact is for `verify` to say:
    /// damage must not stop the log.
    pub head: Option<Head>,
    /// The file's length without a torn line.
    pub length: u64,
    pub torn_bytes: Option<u64>,
    lacks_newline: bool,
}

impl Tail {
    pub fn find(mut file: &File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        let start = length.saturating_sub(MAX_LINK_BYTES as u64);
        let mut end = vec![0; (length - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut end)?;
        match end.strip_suffix(b"\n").and_then(Link::parse) {
            Some(link) => Ok(Self {
                head: Some(link.head()),
                length,
                ..Self::default()
            }),
            None => Self::scan(file),
        }
    }

    /// Reads the whole file. The next line ends it cleanly, so this happens once per mishap.
    fn scan(mut file: &File) -> io::Result<Self> {
        let mut tail = Self::default();
        file.rewind()?;
        let mut reader = BufReader::new(file);
        let mut bytes = Vec::new();
        while reader.read_until(b'\n', &mut bytes)? > 0 {
            let terminated = bytes.strip_suffix(b"\n");
            if terminated.is_none() && line::is_torn(&bytes) {
                tail.torn_bytes = Some(bytes.len() as u64);
                break;
            }
            if let Some(link) = Link::parse(terminated.unwrap_or(&bytes)) {
                tail.head = Some(link.head());
            }
            tail.lacks_newline = terminated.is_none();
            tail.length += bytes.len() as u64;
            bytes.clear();
        }
        Ok(tail)
    }

    /// Leaves the file ending in a whole line, so that it stays readable as JSON lines.
    pub fn mend(&mut self, mut file: &File, path: &Path) -> io::Result<()> {
        if self.torn_bytes.is_some() {
            truncate(path, self.length)?;
        } else if self.lacks_newline {
            file.write_all(b"\n")?;
            self.length += 1;
        }
        Ok(())
    }
}
