//! Appends lines. Nothing is remembered between two: another hub may have written meanwhile.

use std::{
    io::{self, Write},
    path::PathBuf,
    sync::{Mutex, PoisonError},
    time::Instant,
};

use libremodular_sys::private_file::truncate;

use crate::{
    Entry, Error, generations,
    line::{self, Circumstances, Head},
    lock::Lock,
    private_file,
    tail::Tail,
};

/// A writer. Any number of threads and hubs may append to one log, and its chain stays whole.
#[derive(Debug)]
pub struct Log {
    path: PathBuf,
    /// This hub's threads queue here instead of polling the file lock.
    turn: Mutex<()>,
}

impl Log {
    /// Touches nothing on disk.
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            turn: Mutex::new(()),
        }
    }

    /// Returns once the kernel has the whole line. It may wait some seconds for another hub.
    pub fn append(&self, entry: &Entry) -> Result<(), Error> {
        let waiting_since = Instant::now();
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(folder) = self.path.parent().filter(|folder| !folder.is_dir()) {
            let created = libremodular_sys::private_file::create_folder(folder);
            let cause = |error: anyhow::Error| error.downcast().unwrap_or_else(io::Error::other);
            created.map_err(cause).map_err(Error::at(folder))?;
        }
        let _lock = Lock::for_writing(&self.path, waiting_since)?;

        let mut file = private_file::open_to_append(&self.path)?;
        let mut tail = Tail::find(&file).map_err(Error::at(&self.path))?;
        tail.mend(&file, &self.path)
            .map_err(Error::at(&self.path))?;
        let mut circumstances = Circumstances {
            torn_bytes: tail.torn_bytes,
            ..Default::default()
        };
        let head = match tail.head {
            Some(head) => head,
            None => {
                circumstances.after_unchained = tail.length > 0;
                self.older_head(&mut circumstances)?
            }
        };

        let mut length = tail.length;
        if length > generations::ROTATE_ABOVE_BYTES {
            generations::rotate(&self.path)?;
            file = private_file::open_to_append(&self.path)?;
            length = 0;
        }
        circumstances.opens_file = length == 0;

        line::encode(entry, &circumstances, &head)
            .map_err(Into::into)
            .and_then(|line| file.write_all(line.as_bytes()))
            .inspect_err(|_| {
                // A full disk takes part of a line. Should this fail too, the next append mends it.
                let _ = truncate(&self.path, length);
            })
            .map_err(Error::at(&self.path))
    }

    /// The head when the current file has none: it is new, or a hub died just after rotating.
    fn older_head(&self, circumstances: &mut Circumstances) -> Result<Head, Error> {
        for generation in 1..=generations::OLDEST {
            let path = generations::path(&self.path, generation);
            let Some(file) = private_file::open_if_present(&path)? else {
                continue;
            };
            let tail = Tail::find(&file).map_err(Error::at(&path))?;
            if let Some(head) = tail.head {
                circumstances.after_unchained = false;
                return Ok(head);
            }
            circumstances.after_unchained |= tail.length > 0;
        }
        Ok(Head::origin())
    }
}
