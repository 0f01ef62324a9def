//! One tool call: its clock, its audit line, and what the hub has seen of it.

mod capacity;
mod choice;
mod clock;
mod person;
mod record;

use std::sync::{Arc, MutexGuard};
use std::time::{Duration, Instant};

use libremodular_audit::{Entry, Log};
use tokio_util::sync::CancellationToken;

pub use capacity::Capacity;
pub use choice::Choice;
pub use clock::{Clock, epoch_millis};
pub use person::{Decision, Person, Question};
pub use record::{Note, Record, ScriptProgress, Stream};

use crate::outcome::Failure;
use crate::sync::{Flag, Shared};

/// Enough to probe, start and restart everything that a module needs.
const MAX_LAUNCHES: u64 = 16;

/// Whoever waits for the answer.
#[derive(Clone, Default)]
pub struct Caller {
    pub cancel: CancellationToken,
    /// What the call is doing, for progress reports.
    pub stage: Arc<Shared<String>>,
    pub capacity: Capacity,
    /// None if its client cannot ask anybody.
    pub person: Option<Person>,
    /// The operator goes back to a version by a command, and brings no script.
    pub is_operator: bool,
}

pub struct Call {
    pub clock: Clock,
    pub began: Instant,
    pub max_output_bytes: usize,
    pub person: Option<Person>,
    pub is_operators: bool,
    /// Up once the script has begun to run.
    pub started: Flag,
    /// For its version, which is made after the call.
    pub note: Arc<Shared<Note>>,
    stage: Arc<Shared<String>>,
    record: Shared<Record>,
    log: Arc<Log>,
}

impl Call {
    pub fn new(
        entry: Entry,
        log: Arc<Log>,
        caller: &Caller,
        timeout: Duration,
        max_output_bytes: usize,
    ) -> Arc<Self> {
        Arc::new(Self {
            clock: Clock::new(timeout, caller.cancel.clone()),
            began: Instant::now(),
            max_output_bytes,
            person: caller.person.clone(),
            is_operators: caller.is_operator,
            started: Flag::default(),
            note: Arc::default(),
            stage: caller.stage.clone(),
            record: Shared::new(Record {
                entry,
                ..Record::default()
            }),
            log,
        })
    }

    /// A call within this one, with a clock and limits of its own. It writes no audit line.
    pub fn part(&self, timeout: Duration) -> Arc<Self> {
        let caller = Caller {
            cancel: self.clock.cancel.clone(),
            stage: self.stage.clone(),
            ..Caller::default()
        };
        Self::new(
            Entry::default(),
            self.log.clone(),
            &caller,
            timeout,
            self.max_output_bytes,
        )
    }

    /// Puts a part's launches and denials on this call's line.
    pub fn absorb(&self, part: &Self, label: &str) {
        let (theirs, ours) = (&part.record().entry, &mut self.record().entry);
        ours.launches.absorb(&theirs.launches, label);
        ours.denials.absorb(&theirs.denials, label);
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock()
    }

    pub fn report(&self, stage: impl Into<String>) {
        *self.stage.lock() = stage.into();
    }

    /// Refuses the module something, on the record.
    pub fn deny(&self, what: impl Into<String>) -> Failure {
        let what = what.into();
        self.record().entry.denials.note(&what);
        Failure::Denied(format!("the hub denied the module: {what}"))
    }

    /// Counts a program that is about to start.
    pub fn launch(&self, what: &str) -> Result<(), Failure> {
        if self.record().entry.launches.count() >= MAX_LAUNCHES {
            return Err(self.deny(format!("more than {MAX_LAUNCHES} launches in one call")));
        }
        tracing::debug!("launching {}", crate::text::one_line(what));
        self.record().entry.launches.note(what);
        Ok(())
    }

    /// The last gate before a script leaves the hub: no `started` line, no send.
    pub fn before_send(&self) -> Result<(), Failure> {
        self.clock.check()?;
        if self.record().has_lost_a_right {
            return Err(Failure::Denied(
                "the operator has just taken a right from its target; send it again".into(),
            ));
        }
        self.audit("started").map_err(Failure::Denied)?;
        self.report("running the script");
        let mut record = self.record();
        record.progress = ScriptProgress::InFlight;
        record.sent_at = Some(Instant::now());
        Ok(())
    }

    pub fn audit(&self, status: &str) -> Result<(), String> {
        let mut record = self.record();
        status.clone_into(&mut record.entry.status);
        record.entry.duration_ms = millis(self.began.elapsed());
        let (tool, target) = (&record.entry.tool, &record.entry.target_app);
        tracing::info!("{tool} on {target:?}: {status}");
        let appended = self.log.append(&record.entry);
        appended.map_err(|error| format!("the audit log cannot be written: {error}"))
    }
}

pub fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
