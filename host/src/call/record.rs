//! What the hub itself saw during a call. The status comes from here, never from a module.

use std::time::{Duration, Instant};

use libremodular_audit::Entry;
use serde::Deserialize;
use serde_json::Value;

use super::Choice;
use crate::outcome::{Failure, Outcome};

#[derive(Default)]
pub struct Record {
    /// The audit line, filled in as the call goes.
    pub entry: Entry,
    pub progress: ScriptProgress,
    pub outcome: Outcome,
    /// The streams that reached `max_output_bytes`.
    pub cut: Vec<Stream>,
    pub truncated: bool,
    /// The bridge is sure that the script changed no document.
    pub only_read: bool,
    /// The script is over, though its rollback may not be.
    pub has_ended: bool,
    pub sent_at: Option<Instant>,
    pub ran_for: Option<Duration>,
    /// The bridge's memory of a script whose answer was not delivered.
    pub last_script: Option<Value>,
    pub operations: u32,
    /// The settings that the call was checked against allowed more than today's.
    pub has_lost_a_right: bool,
    pub choice: Choice,
    /// The arguments that a bridge must know, or it would act on something else.
    pub must_honour: Vec<&'static str>,
    /// What came with the last picture of a chosen part.
    pub page_count: Option<u32>,
    pub label: Option<String>,
    /// The bridge opened another document or made it current, whatever became of the script.
    pub has_switched: bool,
}

/// What a version tells of the script that made it.
#[derive(Clone, Default)]
pub struct Note {
    pub at: Option<String>,
    pub description: Option<String>,
    pub files: Vec<String>,
    /// As a `data:` address.
    pub picture: Option<String>,
}

/// What became of the script.
#[derive(Clone, Debug, Default)]
pub enum ScriptProgress {
    #[default]
    NotSent,
    /// The guard refused it, in these words.
    Refused(String),
    /// The guard found a syntax error.
    Unreadable,
    InFlight,
    /// The bridge had it and did not start it.
    Declined(Failure),
    Succeeded,
    Failed,
    /// Interrupted at the deadline.
    Stopped,
    /// It would not stop, so the hub ended its program. With what that cost.
    Killed(String),
    /// It would not stop, in an application that is the user's.
    StillRunning,
    /// The user's application had not answered by the deadline. With what that leaves open.
    Unanswered(String),
    /// The application went away in the middle, and how.
    Lost(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Record {
    pub fn settle(&mut self, progress: ScriptProgress) {
        self.ran_for = self.ran_for.or(self.sent_at.map(|sent| sent.elapsed()));
        self.progress = progress;
    }

    pub fn add_output(&mut self, stream: Stream, bytes: &[u8], max_bytes: usize) {
        if self.cut.contains(&stream) {
            return;
        }
        let kept = stream.of(&mut self.outcome);
        let text = String::from_utf8_lossy(bytes);
        let end = text.floor_char_boundary(max_bytes.saturating_sub(kept.len()));
        *kept += &text[..end];
        if end < text.len() {
            self.cut.push(stream);
        }
    }
}

impl Stream {
    pub const BOTH: [Self; 2] = [Self::Stdout, Self::Stderr];

    pub fn of(self, outcome: &mut Outcome) -> &mut String {
        match self {
            Self::Stdout => &mut outcome.stdout,
            Self::Stderr => &mut outcome.stderr,
        }
    }
}
