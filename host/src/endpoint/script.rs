//! A script for an endpoint: JSON messages, one after another.

use libremodular_guard::Approved;
use serde_json::{Deserializer, Value};

use super::Connection;
use crate::call::{Call, ScriptProgress};
use crate::outcome::{Failure, ScriptError};
use crate::package::protocol::{Admitted, Author, Protocol};
use crate::text::without_bom;

impl Connection {
    /// Leaves what became of the script in the call's record.
    pub async fn run(
        &mut self,
        call: &Call,
        protocol: &Protocol,
        script: Approved,
    ) -> Result<(), Failure> {
        let messages = admit(call, protocol, script.text())?;
        self.check()?;
        call.before_send()?;
        call.started.raise_for_good();

        let (count, mut results, mut bytes) = (messages.len(), Vec::new(), 0);
        let (mut progress, mut error) = (ScriptProgress::Succeeded, None);
        for (number, message) in (1..).zip(messages) {
            let place = format!("message {number} of {count}");
            let account = |failure| {
                format!("{failure} ({place}). That one may still act; no later one was sent.")
            };
            progress = match self.exchange(call, protocol, message).await {
                Ok(Ok(result)) => {
                    bytes += result.to_string().len() + 1;
                    results.extend((bytes < call.max_output_bytes).then_some(result));
                    continue;
                }
                Ok(Err(said)) => {
                    error = Some(script_error("CommandError", format!("{place}: {said}")));
                    ScriptProgress::Failed
                }
                Err(expired @ Failure::TimedOut(_)) => ScriptProgress::Unanswered(account(expired)),
                Err(failure) => ScriptProgress::Lost(account(failure)),
            };
            break;
        }

        let mut record = call.record();
        if bytes >= call.max_output_bytes {
            record.truncated = true;
            let warning = "The results that are over max_output_bytes are left out.";
            record.outcome.warnings.push(warning.into());
        }
        let result = match count {
            0 | 1 => results.pop().unwrap_or_default(),
            _ => Value::Array(results),
        };
        (record.outcome.value, record.outcome.error) = (result.to_string(), error);
        record.settle(progress);
        Ok(())
    }
}

/// All of them or none, so that a refusal leaves the application as it was.
fn admit<'a>(
    call: &Call,
    protocol: &'a Protocol,
    text: &str,
) -> Result<Vec<Admitted<'a>>, Failure> {
    let mut messages = Vec::new();
    for (number, parsed) in (1..).zip(Deserializer::from_str(without_bom(text)).into_iter()) {
        let mut record = call.record();
        record.progress = match parsed.map(|message| protocol.admit(message, Author::Script)) {
            Ok(Ok(message)) => {
                messages.push(message);
                continue;
            }
            Ok(Err(problem)) => {
                let reason = format!("Nothing was sent, because of message {number}: {problem}.");
                record
                    .entry
                    .denials
                    .note(&format!("message {number}: {problem}"));
                ScriptProgress::Refused(reason)
            }
            Err(error) => {
                let message = format!("a script here is one JSON object a line: {error}");
                record.outcome.error = Some(script_error("SyntaxError", message));
                ScriptProgress::Unreadable
            }
        };
        return Err(Failure::Denied("the hub refused the script".into()));
    }
    Ok(messages)
}

fn script_error(kind: &str, message: String) -> ScriptError {
    ScriptError {
        kind: kind.into(),
        message,
        traceback: String::new(),
    }
}
