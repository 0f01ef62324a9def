//! One thing that should hold of one file.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use libremodular_sys::folders::{access, usual_permissions};
use serde_json::Value;

use super::disk;
use super::record::{Owner, Part, Record, Trace};
use crate::config::document::{KeyPath, Syntax};
use crate::text::sha256;

pub struct PlannedEdit {
    pub owner: Owner,
    pub path: PathBuf,
    pub content: Content,
}

pub enum Content {
    File {
        bytes: Vec<u8>,
        executable: bool,
    },
    Value(KeyPath, Value),
    /// A private copy of this file, which need not exist until the edit is applied.
    Token(PathBuf),
}

#[derive(Debug, thiserror::Error)]
#[error("setup did not write it, or it was edited since")]
pub struct Foreign;

pub struct Change {
    before: Option<Vec<u8>>,
    after: Vec<u8>,
    /// What the key_path holds now.
    replaced: Option<Value>,
}

impl PlannedEdit {
    /// What it would take, or `None` if it holds already. Writes nothing.
    pub fn plan(&self, record: &Record) -> Result<Option<Change>> {
        let before = disk::read(&self.path)?;
        let (after, replaced) = match &self.content {
            Content::File { bytes, executable } => {
                let is_same = before.as_ref() == Some(bytes);
                let metadata = self.path.metadata();
                let runs = metadata.is_ok_and(|it| access(&it).is_executable);
                if is_same && (runs || !executable) {
                    return Ok(None);
                }
                let is_ours = |old: &Vec<u8>| is_same || record.wrote(&self.owner, old);
                ensure!(before.as_ref().is_none_or(is_ours), Foreign);
                (bytes.clone(), None)
            }
            Content::Token(source) => {
                let bytes = disk::read(source)?.unwrap_or_default();
                if before.as_ref() == Some(&bytes) {
                    return Ok(None);
                }
                let is_ours = |old: &Vec<u8>| record.wrote(&self.owner, old);
                ensure!(before.as_ref().is_none_or(is_ours), Foreign);
                (bytes, None)
            }
            Content::Value(key_path, value) => {
                let text = before.as_deref().unwrap_or_default();
                let old = key_path.get(text)?;
                if old.as_ref() == Some(value) {
                    return Ok(None);
                }
                if let (Syntax::Line { .. }, Some(old)) = (&key_path.syntax, &old) {
                    ensure!(
                        record.value(&self.path, key_path) == Some(old),
                        "the add-on's line would override this one: {}",
                        old.as_str().unwrap_or_default()
                    );
                }
                (key_path.set(text, Some(value))?, old)
            }
        };
        disk::check_replaceable(&self.path)?;
        Ok(Some(Change {
            before,
            after,
            replaced,
        }))
    }

    /// Plans afresh, since the file may have changed while the user read the question. Returns
    /// the backup's path.
    pub fn apply(&self, record: &mut Record) -> Result<Option<PathBuf>> {
        let Some(change) = self.plan(record)? else {
            return Ok(None);
        };
        let (key_path, value, permissions) = match &self.content {
            Content::File { executable, .. } => (None, None, usual_permissions(*executable)),
            Content::Value(key_path, value) => (Some(key_path.clone()), Some(value.clone()), None),
            Content::Token(_) => (None, None, None),
        };
        let theirs = change.before.as_ref().filter(|_| key_path.is_some());
        let backup = theirs.map(|bytes| record.back_up(&self.path, bytes));
        let backup = backup.transpose()?;

        let mut next = record.clone();
        next.folders.extend(disk::missing_folders(&self.path));
        let (known, hash) = (next.files.remove(&self.path), sha256(&change.after));
        let mut trace = match known.zip(theirs) {
            Some((trace, theirs)) => Trace {
                sha256: trace.is_untouched(theirs).then_some(hash),
                ..trace
            },
            None => Trace {
                original: backup.clone(),
                sha256: Some(hash),
                parts: Vec::new(),
            },
        };
        match trace.parts.iter_mut().find(|it| it.key_path == key_path) {
            Some(part) => part.after = value,
            None => trace.parts.push(Part {
                owner: self.owner.clone(),
                key_path,
                before: change.replaced,
                after: value,
            }),
        }
        next.files.insert(self.path.clone(), trace);

        // The record comes first, so that a crash leaves no change that cannot be undone.
        next.save()?;
        disk::write(&self.path, &change.after, permissions).inspect_err(|_| drop(record.save()))?;
        *record = next;
        Ok(backup)
    }

    /// The lines that a person would paste instead.
    pub fn by_hand(&self) -> String {
        match &self.content {
            Content::Value(key_path, value) => {
                let alone = key_path.set(b"", Some(value)).unwrap_or_default();
                String::from_utf8_lossy(&alone).into_owned()
            }
            Content::File { .. } | Content::Token(_) => String::new(),
        }
    }

    pub fn describe(&self, change: &Change) -> String {
        let path = self.path.display();
        let (name, value) = match &self.content {
            Content::File { .. } if change.before.is_none() => return format!("install {path}"),
            Content::File { .. } => return format!("refresh {path}"),
            Content::Token(_) => return format!("copy the token to {path}, for its sandbox"),
            Content::Value(key_path, value) => (key_path.name(), value),
        };
        match (&change.replaced, value) {
            (Some(Value::Object(_)), _) => format!("in {path}, replace {name} with {value}"),
            (_, Value::String(text)) => format!("in {path}, set {name} to {text}"),
            _ => format!("in {path}, set {name} to {value}"),
        }
    }
}
