//! A script's status and reason, from what the hub saw. A module can colour them, never set them.

use std::time::Duration;

use serde_json::Value;

use crate::call::{Call, ScriptProgress, Stream, millis};
use crate::outcome::{Failure, Outcome, Rollback, ScriptError};
use crate::text::cut;

/// What is passed on of a failure's text, which may be a module's.
const MAX_FAILURE_BYTES: usize = 4 << 10;
/// A result's JSON may be this many times `max_output_bytes`, for differences in spelling.
const RESULT_SLACK: usize = 2;

pub struct Conclusion {
    pub status: &'static str,
    pub reason: Option<String>,
    pub duration_ms: u64,
    pub outcome: Outcome,
    pub result: Value,
    pub cut: Vec<Stream>,
    pub max_output_bytes: usize,
    pub truncated: bool,
    pub was_started: bool,
}

pub fn conclude(call: &Call, returned: Result<Outcome, Failure>) -> Conclusion {
    let limit = call.max_output_bytes;
    let mut record = call.record();
    let seen = std::mem::take(&mut record.outcome);
    let checked = returned.and_then(|outcome| Ok((result_of(&outcome, limit)?, outcome)));
    let (result, mut outcome, failure) = match checked {
        Ok((result, outcome)) => (
            result,
            Outcome {
                error: outcome.error.or(seen.error),
                ..outcome
            },
            None,
        ),
        Err(failure) => (
            result_of(&seen, limit).unwrap_or_default(),
            seen,
            Some(failure),
        ),
    };
    let (status, reason) = judge(call, &record.progress, failure.as_ref());

    let was_started =
        record.sent_at.is_some() && !matches!(record.progress, ScriptProgress::Declined(_));
    if !was_started && status != "error" {
        outcome = Outcome::default();
    }
    let is_stopped = matches!(
        record.progress,
        ScriptProgress::Stopped | ScriptProgress::Killed(_)
    );
    let was_called_off = is_stopped && record.entry.background && call.clock.is_cancelled();
    let has_own_error = record.has_ended && !matches!(record.progress, ScriptProgress::Stopped);
    match status {
        "ok" => (outcome.error, outcome.rollback) = (None, None),
        "error" => outcome.error = outcome.error.or_else(unexplained),
        // The interruption is the hub's exception, not the script's.
        "timeout" if !has_own_error => outcome.error = None,
        _ => {}
    }
    if was_started && status != "ok" {
        outcome.rollback.get_or_insert(Rollback::NotDone);
    }
    let mut cut = record.cut.clone();
    for stream in Stream::BOTH {
        let text = stream.of(&mut outcome);
        if text.len() > limit {
            text.truncate(text.floor_char_boundary(limit));
            cut.push(stream);
        }
    }
    let waited = if matches!(status, "refused" | "error") {
        Duration::ZERO
    } else {
        call.began.elapsed()
    };
    Conclusion {
        status: if was_called_off { "stopped" } else { status },
        reason,
        duration_ms: millis(record.ran_for.unwrap_or(waited)),
        result: if was_started { result } else { Value::Null },
        truncated: record.truncated || !cut.is_empty(),
        outcome,
        cut,
        max_output_bytes: limit,
        was_started,
    }
}

/// `failure` is the module's own, if it returned no outcome.
fn judge(
    call: &Call,
    progress: &ScriptProgress,
    failure: Option<&Failure>,
) -> (&'static str, Option<String>) {
    let cause = || call.clock.cause();
    let never_started = |failure: &Failure| {
        (
            status_of(failure),
            format!("The script never started: {}", words(failure)),
        )
    };
    let (status, reason) = match (progress, failure) {
        (ScriptProgress::Succeeded, None) => return ("ok", None),
        (ScriptProgress::Unreadable, _) | (ScriptProgress::Failed, None) => return ("error", None),
        (ScriptProgress::Refused(reason), _) => ("refused", reason.clone()),
        (ScriptProgress::Declined(_), _) if call.clock.check().is_err() => {
            never_started(&Failure::Busy(format!("{} while the application was doing something else", cause())))
        }
        (ScriptProgress::Declined(failure), _) | (ScriptProgress::NotSent, Some(failure)) => never_started(failure),
        (ScriptProgress::NotSent, None) => never_started(&Failure::Unavailable("the module returned without running it".into())),
        (ScriptProgress::Succeeded, Some(failure)) => ("unavailable", format!("The script ran to its end, and then the module failed: {}", words(failure))),
        (ScriptProgress::Failed, Some(failure)) => ("unavailable", format!("The script ran and failed, and then the module failed too: {}", words(failure))),
        (ScriptProgress::Stopped, _) => ("timeout", format!("The script was stopped: {}.", cause())),
        (ScriptProgress::Killed(account), _) => ("timeout", format!("The script was stopped by force: {} and it could not be interrupted. {account}", cause())),
        (ScriptProgress::StillRunning, _) => (
            "timeout",
            format!(
                "The script still runs: {} and it could not be interrupted. The target is busy \
                 until it ends; get_state then has its outcome as `last_script`.",
                cause()
            ),
        ),
        (ScriptProgress::Unanswered(account), _) => ("timeout", format!("The hub stopped waiting: {account}")),
        (ScriptProgress::Lost(account), _) => ("unavailable", format!("The script was cut off: {account}")),
        (ScriptProgress::InFlight, _) => ("unavailable", "The hub lost track of the script, which may have run; see get_state before you repeat it.".into()),
    };
    (status, Some(reason))
}

pub fn status_of(failure: &Failure) -> &'static str {
    match failure {
        Failure::Denied(_) | Failure::TooLarge(_) => "refused",
        Failure::Busy(_) => "busy",
        Failure::TimedOut(_) => "timeout",
        Failure::Unavailable(_) | Failure::NotFound(_) | Failure::Failed(_) => "unavailable",
    }
}

fn result_of(outcome: &Outcome, limit: usize) -> Result<Value, Failure> {
    if outcome.value.len() > limit.saturating_mul(RESULT_SLACK).max(1 << 10) {
        return Err(Failure::Unavailable(
            "its result is over max_output_bytes".into(),
        ));
    }
    serde_json::from_str(&outcome.value)
        .map_err(|error| Failure::Unavailable(format!("its result is not JSON: {error}")))
}

fn words(failure: &Failure) -> String {
    cut(failure.message(), MAX_FAILURE_BYTES)
}

fn unexplained() -> Option<ScriptError> {
    Some(ScriptError {
        kind: "Error".into(),
        message: "the script failed without saying why".into(),
        traceback: String::new(),
    })
}
