//! Taking back what is on record.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::disk;
use super::record::{Owner, Part, Record, Trace};

/// What undoing does to one file.
pub enum Reversal {
    /// Nobody changed it since, so it gets its old bytes back.
    Restore(Vec<u8>),
    Remove,
    /// Somebody changed it since, so only these keys go back.
    Edit(Vec<u8>, Vec<String>),
    /// What `setup` wrote is gone, or has become somebody else's.
    Forget,
}

impl Reversal {
    pub fn describe(&self, path: &Path) -> String {
        let path = path.display();
        match self {
            Self::Restore(_) => format!("restore {path}"),
            Self::Remove => format!("remove {path}"),
            Self::Edit(_, keys) => format!("in {path}, take back {}", keys.join(", ")),
            Self::Forget => format!("leave {path}: what setup wrote there was edited or removed"),
        }
    }
}

impl Record {
    /// The files that were changed for an owner that is `chosen`.
    pub fn paths(&self, chosen: &dyn Fn(&Owner) -> bool) -> Vec<PathBuf> {
        let is_chosen = |trace: &Trace| trace.parts.iter().any(|part| chosen(&part.owner));
        let files = self.files.iter().filter(|(_, trace)| is_chosen(trace));
        files.map(|(path, _)| path.clone()).collect()
    }

    /// Writes nothing.
    pub fn plan_undo(&self, path: &Path, chosen: &dyn Fn(&Owner) -> bool) -> Result<Reversal> {
        let Some((trace, mut bytes)) = self.files.get(path).zip(disk::read(path)?) else {
            return Ok(Reversal::Forget);
        };
        disk::check_replaceable(path)?;
        if trace.is_untouched(&bytes) && trace.parts.iter().all(|part| chosen(&part.owner)) {
            match trace.original.as_ref().map(fs::read) {
                None => return Ok(Reversal::Remove),
                Some(Ok(original)) => return Ok(Reversal::Restore(original)),
                // Without the backup, the keys can still be taken back.
                Some(Err(_)) => {}
            }
        }
        let mut keys = Vec::new();
        for part in trace.parts.iter().filter(|part| chosen(&part.owner)) {
            if let Some(key_path) = &part.key_path
                && part.still_stands(key_path.get(&bytes)?.as_ref())
            {
                bytes = key_path.set(&bytes, part.before.as_ref())?;
                keys.push(key_path.name());
            }
        }
        Ok(if keys.is_empty() {
            Reversal::Forget
        } else {
            Reversal::Edit(bytes, keys)
        })
    }

    pub fn undo(&mut self, path: &Path, chosen: &dyn Fn(&Owner) -> bool) -> Result<()> {
        match self.plan_undo(path, chosen)? {
            Reversal::Restore(bytes) => disk::write(path, &bytes, None)?,
            Reversal::Remove => disk::remove(path)?,
            Reversal::Edit(bytes, _) => {
                self.back_up(path, &fs::read(path)?)?;
                disk::write(path, &bytes, None)?;
            }
            Reversal::Forget => {}
        }
        if let Some(trace) = self.files.get_mut(path) {
            trace.parts.retain(|part| !chosen(&part.owner));
            trace.sha256 = None;
        }
        self.files.retain(|_, trace| !trace.parts.is_empty());
        for folder in path.ancestors() {
            // One that has come to hold something else stays.
            if self.folders.contains(folder) && fs::remove_dir(folder).is_ok() {
                self.folders.remove(folder);
            }
        }
        self.save()
    }
}

impl Part {
    /// Clients add keys of their own to an entry, which is ours as long as it starts our program.
    fn still_stands(&self, now: Option<&Value>) -> bool {
        fn essence(value: &Value) -> &Value {
            value.get("command").unwrap_or(value)
        }
        now.map(essence) == self.after.as_ref().map(essence)
    }
}
