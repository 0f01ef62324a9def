//! Cuts an answer to a size. Its long parts share the room equally, so the short ones stay whole.

use std::path::Path;

use libremodular_sys::folders::Folder;
use serde_json::{Value, json};

use crate::text::TRUNCATED;

const MAX_NOTE_BYTES: usize = 8 << 10;
const MAX_TRACEBACK_BYTES: usize = 32 << 10;
pub const MAX_WARNINGS: usize = 20;
/// For naming one file that output was moved to, besides the work directory's path.
const SPILL_NOTE_BYTES: usize = 100;
const SPILL_FOLDER: &str = ".output";
const SPILLS_KEPT: usize = 20;
/// What is cut of these is kept whole in a file.
const OUTPUT: [&str; 3] = ["stdout", "stderr", "result"];
/// All that can be long, but for a state.
const PARTS: [&str; 14] = [
    "/reason",
    "/hint",
    "/error/type",
    "/error/message",
    "/error/traceback",
    "/warnings",
    "/stdout",
    "/stderr",
    "/result",
    "/files",
    "/replaced",
    "/versions",
    "/job",
    "/last_script",
];

/// Makes the [`cost`] of `body` at most `room`. Says whether anything was cut.
pub fn shorten(body: &mut Value, room: usize, work_dir: Option<&Path>) -> bool {
    let was_cut = bound_notes(body);
    let whole = cost(body);
    if whole <= room {
        return was_cut;
    }
    let costs = PARTS.map(|pointer| body.pointer(pointer).map_or(0, cost));
    let path = work_dir.map_or(0, |it| text_cost(&it.to_string_lossy()));
    let fixed = whole - costs.iter().sum::<usize>() + OUTPUT.len() * (path + SPILL_NOTE_BYTES);
    let share = equal_share(costs.into(), room.saturating_sub(fixed));
    for (pointer, _) in PARTS.iter().zip(costs).filter(|(_, cost)| *cost > share) {
        shorten_part(body, pointer, share, work_dir);
    }
    true
}

/// Leaves only the status of a script's outcome.
pub fn summarise_script(outcome: &mut Value) {
    let status = outcome["status"].as_str().map(|status| within(status, 40));
    *outcome = json!({ "status": status, "truncated": true });
}

/// The limits that hold whatever the room. Says whether anything was cut.
fn bound_notes(body: &mut Value) -> bool {
    let mut was_cut = false;
    let notes = ["/reason", "/hint", "/error/type", "/error/message"]
        .map(|pointer| (pointer, MAX_NOTE_BYTES));
    let others = [
        ("/error/traceback", MAX_TRACEBACK_BYTES),
        ("/app_version", 200),
        ("/bridge_version", 200),
        ("/warnings", MAX_NOTE_BYTES / 2),
        ("/files", MAX_NOTE_BYTES / 8),
    ];
    if let Some(Value::Array(warnings)) = body.get_mut("warnings") {
        warnings.truncate(MAX_WARNINGS);
    }
    for (pointer, budget) in notes.into_iter().chain(others) {
        match body.pointer_mut(pointer) {
            Some(Value::Array(texts)) => texts.iter_mut().for_each(|it| was_cut |= cut(it, budget)),
            Some(text) => was_cut |= cut(text, budget),
            None => {}
        }
    }
    was_cut
}

/// The most that each may cost, if all are to fit in `room` and the cheaper ones stay whole.
fn equal_share(mut costs: Vec<usize>, mut room: usize) -> usize {
    costs.sort_unstable();
    for (index, cost) in costs.iter().enumerate() {
        let share = room / (costs.len() - index);
        if *cost > share {
            return share;
        }
        room -= cost;
    }
    usize::MAX
}

fn shorten_part(body: &mut Value, pointer: &str, share: usize, work_dir: Option<&Path>) {
    let key = &pointer[1..];
    // A background script's answer is cut a second time, and its file is the whole one.
    if OUTPUT.contains(&key) && body["output_files"][key].is_null() {
        let path = work_dir.and_then(|work_dir| spill(work_dir, key, &body[key]));
        body["output_files"][key] = path.into();
    }
    if key == "files" {
        body["files_incomplete"] = true.into();
    }
    let Some(part) = body.pointer_mut(pointer) else {
        return;
    };
    match (key, part) {
        (_, text @ Value::String(_)) => _ = cut(text, share),
        ("warnings", Value::Array(warnings)) => {
            let room = share.saturating_sub(warnings.len() + 1);
            let each = equal_share(warnings.iter().map(cost).collect(), room);
            warnings.iter_mut().for_each(|it| _ = cut(it, each));
        }
        // Whole entries or none: half a path leads nowhere.
        ("files" | "replaced" | "versions", Value::Array(entries)) => {
            let mut spent = 1;
            entries.retain(|entry| {
                spent += cost(entry) + 1;
                spent <= share
            });
        }
        ("job", job) => {
            job["truncated"] = true.into();
            shorten(job, share, work_dir);
        }
        ("last_script", last) => summarise_script(last),
        (_, other) => *other = Value::Null,
    }
}

/// Cuts a text that costs more than `budget`, and says whether it did.
fn cut(value: &mut Value, budget: usize) -> bool {
    let budget = budget.saturating_sub(cost(&json!("")));
    // The length first: reading all of a module's megabytes would hold up other calls.
    let is_over = |text: &&str| text.len() > budget || text_cost(text) > budget;
    let shorter = value.as_str().filter(is_over).map(|it| within(it, budget));
    shorter.map(|text| *value = text.into()).is_some()
}

fn spill(work_dir: &Path, key: &str, value: &Value) -> Option<String> {
    let (ending, text) = match value.as_str().filter(|_| key != "result") {
        Some(text) => ("txt", text.to_owned()),
        None => ("json", value.to_string()),
    };
    let stamp = chrono::Utc::now().format("%Y%m%dT%H%M%S%6fZ");
    let folder = Folder::open_ambient(work_dir).ok()?;
    let name = format!("{SPILL_FOLDER}/{stamp}-{key}.{ending}");
    folder.write(&name, text.as_bytes()).ok()?;
    let files = folder.files(SPILL_FOLDER, 1000).unwrap_or_default();
    for (old, _) in files.iter().rev().skip(SPILLS_KEPT) {
        let _ = folder.remove(&format!("{SPILL_FOLDER}/{old}"));
    }
    Some(work_dir.join(name).to_string_lossy().into_owned())
}

/// The bytes that `value` takes on the wire, where its JSON is itself a JSON string.
pub fn cost(value: &Value) -> usize {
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

    #[test]
    fn whatever_is_long_the_answer_fits_and_its_short_parts_are_whole() {
        let texts = ["reason", "hint", "stdout", "stderr", "result"];
        for long in 0..1 << 9 {
            let text = |bit: usize| "\"é\n".repeat(if long >> bit & 1 == 1 { 900 } else { 9 });
            let mut body =
                Value::from_iter(texts.iter().enumerate().map(|(n, key)| (*key, text(n))));
            body["error"] = json!({ "type": "E", "message": text(5), "traceback": text(5) });
            body["warnings"] = vec![text(6); if long >> 6 & 1 == 1 { 30 } else { 2 }].into();
            body["files"] = vec!["/a/file"; text(7).len() / 4].into();
            body["job"] = json!({ "status": "error", "hint": "short", "stdout": text(8) });
            let before = body.clone();
            shorten(&mut body, 9000, None);
            assert!(cost(&body) <= 9000, "{long:b}: {}", cost(&body));
            for pointer in PARTS.iter().chain(&["/job/hint"]) {
                if let Some(short) = before.pointer(pointer).filter(|it| cost(it) < 300) {
                    assert_eq!(body.pointer(pointer), Some(short), "{long:b}");
                }
            }
        }
    }
}
