//! What outlasts a question: a denial, and leave for a script that must be sent again.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use libremodular_audit::Approval;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{Execute, FolderNeed, Need};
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

/// A folder that was allowed once, for the next run of a script that failed without it.
pub(in crate::hub) struct Pass {
    given: Instant,
    sending: Sending,
    pub(super) need: FolderNeed,
    pub(super) approval: Option<Approval>,
}

pub(in crate::hub) struct Memory {
    denied: Shared<Vec<(Instant, Subject)>>,
    passes: Shared<Vec<Pass>>,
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

    pub(super) fn leave_pass(&self, call: &Call, request: &Execute, need: &FolderNeed) {
        let (given, sending) = (Instant::now(), Sending::of(call, request));
        let approval = call.record().entry.approvals.last().cloned();
        self.passes.lock().push(Pass {
            given,
            sending,
            need: need.clone(),
            approval,
        });
    }

    /// A pass serves one run.
    pub fn take_passes(&self, call: &Call, request: &Execute) -> Vec<Pass> {
        let (mut passes, sending) = (self.passes.lock(), Sending::of(call, request));
        passes.retain(|it| it.given.elapsed() < LIFE);
        passes.extract_if(.., |it| it.sending == sending).collect()
    }

    /// For a call whose script was never sent.
    pub fn keep_passes(&self, unused: Vec<Pass>) {
        self.passes.lock().extend(unused);
    }
}
