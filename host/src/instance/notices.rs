//! What a target's next delivered answer must say, such as that work was lost.
//!
//! They are also kept on disk until then, since this hub may never deliver another.

use std::path::PathBuf;

use crate::sync::Shared;
use crate::text::cut;
use libremodular_sys::private_file;

/// As many as one answer carries beside a script's own warnings.
const MAX_NOTICES: usize = 12;
const MAX_NOTICE_BYTES: usize = 4 << 10;

pub struct Notices {
    file: PathBuf,
    waiting: Shared<Vec<String>>,
}

impl Notices {
    pub fn new(file: PathBuf) -> Self {
        Self {
            file,
            waiting: Shared::default(),
        }
    }

    /// Takes over what an earlier hub could not deliver.
    pub fn inherit(&self) {
        let text = private_file::read(&self.file)
            .ok()
            .flatten()
            .unwrap_or_default();
        self.extend(serde_json::from_str::<Vec<String>>(&text).unwrap_or_default());
    }

    pub fn push(&self, notice: String) {
        self.extend([notice]);
    }

    pub fn extend(&self, notices: impl IntoIterator<Item = String>) {
        let mut waiting = self.waiting.lock();
        let known = waiting.len();
        for notice in notices.into_iter().take(MAX_NOTICES) {
            let notice = cut(&notice, MAX_NOTICE_BYTES);
            if waiting.len() < MAX_NOTICES && !waiting.contains(&notice) {
                waiting.push(notice);
            }
        }
        if waiting.len() > known {
            let text = serde_json::Value::from(waiting.as_slice()).to_string();
            // On a full disk this hub can still deliver them.
            let _ = private_file::write(&self.file, text.as_bytes());
        }
    }

    /// For an answer that is about to be delivered.
    pub fn take(&self) -> Vec<String> {
        let taken = std::mem::take(&mut *self.waiting.lock());
        if !taken.is_empty() {
            let _ = std::fs::remove_file(&self.file);
        }
        taken
    }
}
