//! What outlasts a question: a denial, and leave for a script that must be sent again.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use tokio::sync::{Semaphore, SemaphorePermit};

use super::{Consent, Execute, FolderNeed, Need};
use crate::call::Call;
use crate::sync::Shared;

/// Of a denial, and of leave that was not used.
const LIFE: Duration = Duration::from_secs(600);
/// More than a person would face at once. Further calls are refused as if nobody could be asked.
const MAX_OPEN_QUESTIONS: usize = 8;

/// A script with all that decides what it acts on.
#[derive(PartialEq, Eq)]
pub(super) struct Sending {
    target: String,
    sha256: Option<String>,
    document: Option<String>,
    restore: Option<u64>,
}

pub(super) enum Subject {
    Folder(PathBuf),
    Script(Sending),
}

pub(in crate::hub) struct Memory {
    denied: Shared<Vec<(Instant, Subject)>>,
    passes: Shared<Vec<(Instant, Sending, Vec<FolderNeed>)>>,
    open: Semaphore,
}

impl Sending {
    fn of(call: &Call, request: &Execute) -> Self {
        let entry = &call.record().entry;
        Self {
            target: entry.target_app.clone(),
            sha256: entry.script_sha256.clone(),
            document: request.document.clone(),
            restore: request.restore,
        }
    }
}

impl Subject {
    pub fn of(need: &Need, call: &Call, request: &Execute) -> Self {
        match need {
            Need::Folder(it) | Need::FolderNextTime(it) => Self::Folder(it.folder.clone()),
            Need::Waiver(_) | Need::Script => Self::Script(Sending::of(call, request)),
        }
    }

    /// A folder above or below one that was denied is the same question again, from any target.
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Folder(a), Self::Folder(b)) => a.starts_with(b) || b.starts_with(a),
            (Self::Script(a), Self::Script(b)) => a == b,
            _ => false,
        }
    }
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            denied: Shared::default(),
            passes: Shared::default(),
            open: Semaphore::new(MAX_OPEN_QUESTIONS),
        }
    }
}

impl Memory {
    pub(super) fn place(&self) -> Option<SemaphorePermit<'_>> {
        self.open.try_acquire().ok()
    }

    pub(super) fn note_denial(&self, subject: Subject) {
        self.denied.lock().push((Instant::now(), subject));
    }

    pub(super) fn was_denied(&self, subject: &Subject) -> bool {
        let mut denied = self.denied.lock();
        denied.retain(|(at, _)| at.elapsed() < LIFE);
        denied.iter().any(|(_, it)| it.is_like(subject))
    }

    /// With the folders that this very script had on its last run, or it would lack those next.
    pub(super) fn leave_pass(
        &self,
        call: &Call,
        request: &Execute,
        need: &FolderNeed,
        consent: &Consent,
    ) {
        let folders = consent.folders.iter().chain([need]).cloned().collect();
        self.passes
            .lock()
            .push((Instant::now(), Sending::of(call, request), folders));
    }

    /// What a call starts with. A pass serves one call.
    pub fn consent(&self, call: &Call, request: &Execute) -> Consent {
        let (mut passes, sending) = (self.passes.lock(), Sending::of(call, request));
        passes.retain(|(at, ..)| at.elapsed() < LIFE);
        let own = passes.extract_if(.., |(_, it, _)| *it == sending);
        Consent {
            folders: own.flat_map(|(.., folders)| folders).collect(),
            ..Consent::default()
        }
    }
}
