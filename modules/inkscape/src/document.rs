//! The call's drawing, and putting it back after a script whose worker was killed.

use libremodular_sdk::{Failure, Result, WorkDir, choices};

const DOCUMENT: &str = "current.svg";
/// The worker's copy of the document, which exists only while a script runs.
const JOURNAL: &str = ".journal.svg";
/// The same for the hub's copy of another drawing. It is never put back: the hub copies anew.
const STAGED_JOURNAL: &str = ".journal-staged.svg";
/// What a journal replaced. The user may have edited that file since the kill.
const DISPLACED: &str = "interrupted.svg";
const BLANK: &[u8] = include_bytes!("blank.svg");

pub struct Document<'a> {
    folder: &'a WorkDir,
    /// In the work directory.
    pub file: String,
    /// What the model calls it.
    pub name: String,
    /// Whether `file` is the hub's copy of a drawing in another folder.
    pub is_staged: bool,
    /// Empty when there is no document.
    pub content: Vec<u8>,
    pub warnings: Vec<String>,
}

impl<'a> Document<'a> {
    pub fn open(folder: &'a WorkDir) -> Result<Self> {
        let staged = choices::staged_file();
        let is_staged = staged.is_some();
        let file = staged.unwrap_or_else(|| DOCUMENT.to_owned());
        let name = choices::document().unwrap_or_else(|| DOCUMENT.to_owned());
        let mut warnings = Vec::new();
        if is_staged {
            // One that is left would pass for a sign that this call's script has begun.
            let _ = folder.remove(STAGED_JOURNAL);
        } else {
            warnings.extend(recover(folder)?);
        }
        let mut content = read(folder, &file)
            .map_err(|failure| {
                let cause = failure.message();
                Failure::Failed(format!(
                    "{file} cannot be used ({cause}); move it out of the work directory"
                ))
            })?
            .unwrap_or_default();
        if content.trim_ascii().is_empty() {
            content.clear();
        }
        Ok(Self {
            folder,
            file,
            name,
            is_staged,
            content,
            warnings,
        })
    }

    pub fn create_if_absent(&mut self) -> Result<()> {
        if self.content.is_empty() {
            self.content = BLANK.to_vec();
            self.folder.write(&self.file, BLANK)?;
        }
        Ok(())
    }

    /// Whether the file still holds what it did when it was opened.
    pub fn is_unchanged(&self) -> bool {
        self.folder
            .read(&self.file)
            .is_ok_and(|now| now == self.content)
    }

    /// Says whether a script had begun and is now undone. If this fails, the journal stays
    /// for the next call.
    pub fn undo_lost_run(&self) -> bool {
        // A script can alter the journal, so the bytes come from memory.
        let changed = !self.is_unchanged();
        if changed && self.folder.write(&self.file, &self.content).is_err() {
            return false;
        }
        let journal = if self.is_staged {
            STAGED_JOURNAL
        } else {
            JOURNAL
        };
        self.folder.remove(journal).is_ok() || changed
    }
}

/// Puts back a journal that a killed worker left, and returns what the model should know.
fn recover(folder: &WorkDir) -> Result<Option<String>> {
    // Anything but a readable file under that name is not the worker's.
    let Ok(journal) = folder.read(JOURNAL) else {
        return Ok(None);
    };
    if folder.read(DOCUMENT).is_ok_and(|now| now == journal) {
        return folder.remove(JOURNAL).map(|()| None);
    }
    let mut warning = format!("an earlier script was killed, so {DOCUMENT} is back as before it");
    if folder.rename(DOCUMENT, DISPLACED).is_ok() {
        warning += &format!("; what it replaced is in {DISPLACED}");
    }
    folder.rename(JOURNAL, DOCUMENT)?;
    Ok(Some(warning))
}

pub fn read(folder: &WorkDir, name: &str) -> Result<Option<Vec<u8>>> {
    match folder.read(name) {
        Err(Failure::NotFound(_)) => Ok(None),
        other => other.map(Some),
    }
}

pub fn remove(folder: &WorkDir, name: &str) -> Result<()> {
    match folder.remove(name) {
        Err(Failure::NotFound(_)) => Ok(()),
        other => other,
    }
}
