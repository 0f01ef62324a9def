//! Shapes answers to stay under what clients accept, with the token taken out.

use std::path::Path;

use serde_json::{Value, json};

use super::execute::Extras;
use super::verdict::Conclusion;
use super::{Answer, Inline};
use crate::call::Stream;
use crate::text::TRUNCATED;
use crate::user::Token;
use libremodular_sys::folders::Folder;

/// Under 1 MB, with room for the JSON-RPC envelope.
const MAX_ANSWER_BYTES: usize = 990_000;
const MAX_NOTE_BYTES: usize = 8 << 10;
const MAX_TRACEBACK_BYTES: usize = 32 << 10;
pub const MAX_WARNINGS: usize = 20;
/// Room for naming the files that output was moved to.
const SPILL_NOTE_BYTES: usize = 8 << 10;
const SPILL_FOLDER: &str = ".output";
const SPILLS_KEPT: usize = 20;
pub const STATE_TOO_LARGE: &str =
    "the state is too large for one answer; ask again with a smaller `limit`";

/// What an answer must fit into, and what it must not hold.
pub(super) struct Frame {
    pub token: Option<Token>,
    pub max_text_bytes: usize,
}

impl Frame {
    fn room_beside(&self, picture: Option<&Inline>) -> usize {
        let left = MAX_ANSWER_BYTES - picture.map_or(0, |picture| picture.base64.len());
        left.min(self.max_text_bytes)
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
    let theirs = outcome.warnings.into_iter().take(MAX_WARNINGS);
    extras.warnings.extend(theirs);

    let fields: [(&str, Option<Value>); _] = [
        ("app", Some(app.into())),
        ("status", Some(status.into())),
        ("reason", reason.map(Into::into)),
        ("duration_ms", Some(duration_ms.into())),
        ("stdout", Some(outcome.stdout.into())),
        ("stderr", Some((guard_lines + &outcome.stderr).into())),
        ("result", Some(result)),
        ("error", Some(json!(outcome.error))),
        ("truncated", Some(truncated.into())),
        ("job", extras.job),
        ("hint", outcome.hint.map(Into::into)),
        ("rollback", outcome.rollback.map(|it| json!(it))),
        (
            "screenshot",
            extras
                .capture
                .as_ref()
                .map(|capture| capture.path.clone().into()),
        ),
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
        (
            "warnings",
            (!extras.warnings.is_empty()).then(|| extras.warnings.into()),
        ),
    ];
    let mut body: Value = fields
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
        .collect();

    redact(&mut body, token);
    let picture = extras.capture.map(|capture| capture.inline);
    let room = frame.room_beside(picture.as_ref());
    let mut was_cut = shorten_notes(&mut body, room);
    if cost(&body) > room {
        shorten_output(&mut body, room, work_dir);
        was_cut = true;
    }
    body["truncated"] = (truncated || was_cut).into();
    Answer {
        body,
        picture,
        is_error: status != "ok",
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
    shorten_notes(&mut body, frame.room_beside(None));
    Answer {
        body,
        picture: None,
        is_error: false,
    }
}

pub(super) fn state_answer(mut body: Value, picture: Option<Inline>, frame: &Frame) -> Answer {
    let room = frame.room_beside(picture.as_ref());
    redact(&mut body, frame.token.as_ref());
    shorten_notes(&mut body, room);
    if let Some(last) = body
        .get_mut("last_script")
        .filter(|last| cost(last) > (2 * MAX_TRACEBACK_BYTES).min(room / 2))
    {
        *last = json!({ "status": last["status"].as_str().map(|status| within(status, 40)), "truncated": true });
    }
    if cost(&body) > room {
        body["state"] = Value::Null;
        body["warnings"] = json!([STATE_TOO_LARGE]);
    }
    let is_error = body["state"].is_null() && body["job"]["status"] != "running";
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

/// Bounds every text but the script's output. Says whether any was cut.
fn shorten_notes(body: &mut Value, room: usize) -> bool {
    let mut was_cut = false;
    let mut shorten = |value: &mut Value, budget: usize| {
        let budget = budget.min(room / 6);
        // The length first: reading all of a module's megabytes would hold up other calls.
        let is_over = |text: &&str| text.len() > budget || text_cost(text) > budget;
        if let Some(text) = value.as_str().filter(is_over) {
            *value = within(text, budget).into();
            was_cut = true;
        }
    };
    let notes = ["/reason", "/hint", "/error/type", "/error/message"]
        .map(|pointer| (pointer, MAX_NOTE_BYTES));
    let others = [
        ("/error/traceback", MAX_TRACEBACK_BYTES),
        ("/app_version", 200),
        ("/bridge_version", 200),
    ];
    for (pointer, budget) in notes.into_iter().chain(others) {
        body.pointer_mut(pointer)
            .into_iter()
            .for_each(|value| shorten(value, budget));
    }
    if let Some(Value::Array(warnings)) = body.get_mut("warnings") {
        warnings.truncate(MAX_WARNINGS);
        warnings
            .iter_mut()
            .for_each(|warning| shorten(warning, MAX_NOTE_BYTES / 2));
    }
    if let Some(Value::Array(files)) = body.get_mut("files") {
        files
            .iter_mut()
            .for_each(|file| shorten(file, MAX_NOTE_BYTES / 8));
    }
    if let Some(Value::Array(replaced)) = body.get_mut("replaced") {
        // Whole or not at all: half a path leads nowhere.
        let (listed, mut spent) = (replaced.len(), 0);
        replaced.retain(|entry| {
            spent += cost(entry);
            spent <= room / 4
        });
        was_cut |= replaced.len() < listed;
    }
    was_cut
}

/// Shares the room among the streams and the result, and keeps whole in a file what is cut.
fn shorten_output(body: &mut Value, room: usize, work_dir: Option<&Path>) {
    let mut parts = ["stdout", "stderr", "result"].map(|key| (key, body[key].take()));
    parts.sort_by_cached_key(|(_, value)| cost(value));
    let mut room = room.saturating_sub(cost(body) + SPILL_NOTE_BYTES);
    let stamp = chrono::Utc::now().format("%Y%m%dT%H%M%S%6fZ");
    for (index, (key, value)) in parts.into_iter().enumerate() {
        let share = room / (3 - index);
        body[key] = if cost(&value) <= share {
            value
        } else {
            let text = value.as_str().filter(|_| key != "result");
            let (ending, whole) = text.map_or_else(
                || ("json", value.to_string()),
                |text| ("txt", text.to_owned()),
            );
            let path = work_dir
                .and_then(|work_dir| spill(work_dir, &format!("{stamp}-{key}.{ending}"), &whole));
            body["output_files"][key] = path.into();
            value.as_str().map(|text| within(text, share)).into()
        };
        room = room.saturating_sub(cost(&body[key]));
    }
}

fn spill(work_dir: &Path, name: &str, text: &str) -> Option<String> {
    let folder = Folder::open_ambient(work_dir).ok()?;
    let name = format!("{SPILL_FOLDER}/{name}");
    folder.write(&name, text.as_bytes()).ok()?;
    let files = folder.files(SPILL_FOLDER, 1000).unwrap_or_default();
    for (old, _) in files.iter().rev().skip(SPILLS_KEPT) {
        let _ = folder.remove(&format!("{SPILL_FOLDER}/{old}"));
    }
    Some(work_dir.join(name).to_string_lossy().into_owned())
}

/// The bytes that `value` takes on the wire, where its JSON is itself a JSON string.
fn cost(value: &Value) -> usize {
    let json = value.to_string();
    json.len()
        + json
            .bytes()
            .filter(|byte| matches!(byte, b'"' | b'\\'))
            .count()
}

fn char_cost(c: char) -> usize {
    match c {
        '"' | '\\' => 4,
        '\n' | '\r' | '\t' | '\u{8}' | '\u{c}' => 3,
        '\0'..' ' => 7,
        _ => c.len_utf8(),
    }
}

fn text_cost(text: &str) -> usize {
    text.chars().map(char_cost).sum()
}

/// `text`, cut between characters if it would cost more than `budget`.
fn within(text: &str, budget: usize) -> String {
    let mut spent = TRUNCATED.len();
    let over = text.char_indices().find(|&(_, c)| {
        spent += char_cost(c);
        spent > budget
    });
    over.map_or_else(
        || text.to_owned(),
        |(end, _)| format!("{}{TRUNCATED}", &text[..end]),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn costs_are_what_the_wire_carries() {
        let text: String = ('\0'..='\u{ff}').chain(['\u{1f600}']).collect();
        let on_the_wire = Value::from(json!(text).to_string()).to_string().len() - 2;
        assert_eq!(cost(&json!(text)), on_the_wire);
        assert_eq!(text_cost(&text) + 4, on_the_wire);
        assert!(text_cost(&within(&text, 100)) <= 100);
    }
}
