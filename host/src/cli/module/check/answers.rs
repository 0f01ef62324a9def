//! Reading a tool's answer, and showing one that is not as it should be.

use serde_json::Value;

use super::report::Verdict;
use crate::cli::call::new_traceback;
use crate::text::cut;

/// Room for a traceback and the sentence before it.
const MAX_SHOWN_BYTES: usize = 3000;

pub fn has_ended(body: &Value) -> bool {
    body["status"] == "ok" || body["status"] == "error"
}

/// Only a script that started and did not succeed has a `rollback`.
pub fn was_interrupted(body: &Value) -> bool {
    body["status"] == "timeout" && body["rollback"].is_string()
}

/// Many tools print a script's messages on standard error.
pub fn has_output(body: &Value) -> bool {
    !text(&body["stdout"]).is_empty() || !text(&body["stderr"]).is_empty()
}

pub fn gives_42(body: &Value) -> bool {
    // A tool's own chatter goes there too, so the digits of a time or a size do not count.
    let mut words = text(&body["stderr"]).split(|c: char| !c.is_alphanumeric() && c != '.');
    let is_printed =
        text(&body["stdout"]).contains("42") || words.any(|word| word.parse::<f64>() == Ok(42.0));
    body["status"] == "ok" && (body["result"] == 42 || is_printed)
}

pub fn expect(holds: bool, body: &Value, advice: &str) -> Verdict {
    if holds {
        return Ok(());
    }
    let shown = |value: &Value| match value {
        Value::Null | Value::String(_) => text(value).to_owned(),
        other => other.to_string(),
    };
    let mut fault = String::from("the answer had\n");
    for key in [
        "status", "reason", "result", "error", "stdout", "stderr", "warnings",
    ] {
        let value = &body[key];
        let words = if key == "error" && value.is_object() {
            let (kind, message) = (text(&value["type"]), text(&value["message"]));
            format!("{kind}: {message}\n{}", new_traceback(body))
        } else {
            shown(value)
        };
        if !words.is_empty() {
            let words = cut(words.trim_end(), MAX_SHOWN_BYTES).replace('\n', "\n    ");
            fault += &format!("  {key}: {words}\n");
        }
    }
    Err(fault + advice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
