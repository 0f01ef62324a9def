//! Shapes answers to stay under what clients accept, with the token taken out.

use std::path::Path;

use serde_json::{Value, json};

use super::execute::Extras;
use super::shorten::{cost, shorten, summarise_script};
use super::verdict::Conclusion;
use super::{Answer, Inline};
use crate::call::{Capacity, Stream};
use crate::text::TRUNCATED;
use crate::user::Token;

pub use super::shorten::MAX_WARNINGS;

/// Under 1 MB, with room for the JSON-RPC envelope.
const MAX_ANSWER_BYTES: usize = 990_000;
const MAX_LAST_SCRIPT_BYTES: usize = 64 << 10;
pub const STATE_TOO_LARGE: &str =
    "the state is too large for one answer; ask again with a smaller `limit`";
const PICTURE_LEFT_OUT: &str = "This client cannot show a failed call's picture, so it was left \
    out. It is in the file `screenshot`, and get_state returns a new one.";

/// What an answer must fit into, and what it must not hold.
pub(super) struct Frame {
    pub token: Option<Token>,
    pub capacity: Capacity,
}

impl Frame {
    fn room(&self, picture: Option<&Inline>, is_error: bool) -> usize {
        let left = MAX_ANSWER_BYTES - picture.map_or(0, |picture| picture.base64.len());
        let room = left.min(self.capacity.text_bytes);
        match is_error {
            true => room.min(self.capacity.failure_bytes),
            false => room,
        }
    }

    /// Takes away a picture that would reach the model as text, and gives a warning for it.
    fn withhold(&self, picture: &mut Option<Inline>, is_error: bool) -> Option<String> {
        picture
            .take_if(|_| is_error && !self.capacity.shows_failure_picture)
            .map(|_| PICTURE_LEFT_OUT.into())
    }
}

pub(super) fn script_answer(
    app: &str,
    conclusion: Conclusion,
    mut extras: Extras,
    work_dir: Option<&Path>,
    frame: &Frame,
) -> Answer {
    let token = frame.token.as_ref();
    let Conclusion {
        status,
        reason,
        duration_ms,
        mut outcome,
        result,
        cut,
        max_output_bytes,
        truncated,
        ..
    } = conclusion;
    for stream in Stream::BOTH
        .into_iter()
        .filter(|stream| cut.contains(stream))
    {
        let text = stream.of(&mut outcome);
        let mark = TRUNCATED.get(..max_output_bytes).unwrap_or(TRUNCATED);
        text.truncate(text.floor_char_boundary(max_output_bytes - mark.len()));
        token.inspect(|token| token.redact_end(text));
        *text += mark;
    }
    let guard_lines: String = extras
        .guard_warnings
        .iter()
        .map(|line| format!("{line}\n"))
        .collect();
    // Each attempt at the call may have given the same one.
    extras.warnings.dedup();
    let is_error = status != "ok";
    let (screenshot, mut picture) = extras.capture.map(|it| (it.path, it.inline)).unzip();
    extras
        .warnings
        .extend(frame.withhold(&mut picture, is_error));
    let theirs = outcome.warnings.into_iter().take(MAX_WARNINGS);
    extras.warnings.extend(theirs);

    // The cause and the way out come first, for a client whose limit the hub does not know.
    let fields: [(&str, Option<Value>); _] = [
        ("app", Some(app.into())),
        ("status", Some(status.into())),
        ("reason", reason.map(Into::into)),
        ("hint", outcome.hint.map(Into::into)),
        ("rollback", outcome.rollback.map(|it| json!(it))),
        ("error", Some(json!(outcome.error))),
        (
            "warnings",
            (!extras.warnings.is_empty()).then(|| extras.warnings.into()),
        ),
        ("duration_ms", Some(duration_ms.into())),
        ("stdout", Some(outcome.stdout.into())),
        ("stderr", Some((guard_lines + &outcome.stderr).into())),
        ("result", Some(result)),
        ("truncated", Some(false.into())),
        ("job", extras.job),
        ("screenshot", screenshot.map(Into::into)),
        (
            "files",
            (!extras.files.changed.is_empty()).then(|| extras.files.changed.into()),
        ),
        (
            "files_incomplete",
            extras.files.is_incomplete.then(|| true.into()),
        ),
        (
            "replaced",
            (!extras.files.replaced.is_empty()).then(|| json!(extras.files.replaced)),
        ),
    ];
    let mut body: Value = fields
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
        .collect();

    redact(&mut body, token);
    let was_cut = shorten(&mut body, frame.room(picture.as_ref(), is_error), work_dir);
    body["truncated"] = (truncated || was_cut).into();
    Answer {
        body,
        picture,
        is_error,
    }
}

/// For a background script that has started.
pub(super) fn running_answer(app: &str, warnings: Vec<String>, frame: &Frame) -> Answer {
    let mut body = json!({
        "app": app, "status": "running", "duration_ms": 0, "stdout": "", "stderr": "",
        "result": null, "error": null, "truncated": false,
        "hint": "get_state has its progress and its outcome as `job`; `wait_s` there waits for the end.",
    });
    if !warnings.is_empty() {
        body["warnings"] = warnings.into();
    }
    redact(&mut body, frame.token.as_ref());
    shorten(&mut body, frame.room(None, false), None);
    Answer {
        body,
        picture: None,
        is_error: false,
    }
}

pub(super) fn state_answer(
    mut body: Value,
    mut picture: Option<Inline>,
    work_dir: Option<&Path>,
    frame: &Frame,
) -> Answer {
    redact(&mut body, frame.token.as_ref());
    let last_script = body.get_mut("last_script");
    if let Some(last) = last_script.filter(|last| cost(last) > MAX_LAST_SCRIPT_BYTES) {
        summarise_script(last);
    }
    // A state is whole or absent, and what stands beside it keeps a quarter of the room.
    let room = frame.room(picture.as_ref(), false);
    let is_too_large = cost(&body["state"]) > room / 4 * 3 && cost(&body) > room;
    if is_too_large {
        body["state"] = Value::Null;
    }
    let is_error = body["state"].is_null() && body["job"]["status"] != "running";
    if let Some(warnings) = body["warnings"].as_array_mut() {
        let cause = is_too_large.then(|| STATE_TOO_LARGE.into());
        let own = cause
            .into_iter()
            .chain(frame.withhold(&mut picture, is_error));
        warnings.splice(..0, own.map(Value::String));
    }
    shorten(&mut body, frame.room(picture.as_ref(), is_error), work_dir);
    Answer {
        body,
        picture,
        is_error,
    }
}

fn redact(value: &mut Value, token: Option<&Token>) {
    let Some(secret) = token else { return };
    match value {
        Value::String(text) => secret.redact(text),
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, token)),
        Value::Object(entries) => {
            let redacted = std::mem::take(entries)
                .into_iter()
                .map(|(mut key, mut value)| {
                    secret.redact(&mut key);
                    redact(&mut value, token);
                    (key, value)
                });
            *entries = redacted.collect();
        }
        _ => {}
    }
}
