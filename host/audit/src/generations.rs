//! The log's files: generation 0 is the one being written, `.1` to `.5` are ever older.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::Error;

/// With the generations below, the log takes about 60 MiB at most.
pub const ROTATE_ABOVE_BYTES: u64 = 10 << 20;
pub const OLDEST: u8 = 5;

pub fn path(log: &Path, generation: u8) -> PathBuf {
    match generation {
        0 => log.to_owned(),
        _ => log.with_added_extension(generation.to_string()),
    }
}

/// Ages the files up to the first free name. A rotation that was killed leaves such a gap, so
/// the next one finishes its work and drops no second generation.
pub fn rotate(log: &Path) -> Result<(), Error> {
    let free = (1..OLDEST).find(|&generation| !path(log, generation).exists());
    for generation in (0..free.unwrap_or(OLDEST)).rev() {
        let from = path(log, generation);
        fs::rename(&from, path(log, generation + 1)).map_err(Error::at(&from))?;
    }
    Ok(())
}
