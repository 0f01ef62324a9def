//! A manifest's `[protocol]`: which messages may go to an application that is not confined.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Signature, fill, word};
use crate::text::quoted;

/// The top-level keys and values by which a line is recognised.
pub type Pattern = Map<String, Value>;

/// Each place is a JSON pointer.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Protocol {
    pub command: String,
    pub allowed: Vec<String>,
    /// The key that the hub numbers a message with, and finds its reply by.
    pub id: String,
    pub result: String,
    pub error: String,
    /// What stands at `error` when there was none, if anything does.
    pub no_error: Option<String>,
    #[serde(default)]
    pub rules: BTreeMap<String, Rule>,
    #[serde(default)]
    pub messages: BTreeMap<String, Template>,
}

/// What is particular to one allowed command.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Only the manifest's own messages may hold it.
    #[serde(default)]
    pub not_in_scripts: bool,
    /// Places that a message must leave empty.
    #[serde(default)]
    pub absent: Vec<String>,
    /// For a command that goes on after its reply: the lines that end it.
    pub done: Option<Pattern>,
    pub failed: Option<Pattern>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Template {
    pub json: Map<String, Value>,
    #[serde(default)]
    pub arguments: Signature,
}

/// A message whose command is allowed. Only [`Protocol::admit`] makes one.
pub struct Admitted<'a> {
    message: Map<String, Value>,
    pub command: String,
    pub rule: Option<&'a Rule>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Script,
    Manifest,
}

impl Protocol {
    pub fn admit(&self, message: Value, author: Author) -> Result<Admitted<'_>, String> {
        if has_nul(&message) {
            return Err("it holds a NUL character, where an application may stop reading".into());
        }
        let command = locate(&message, &self.command)?.and_then(Value::as_str);
        let command = command.ok_or_else(|| format!("it names no command at {}", self.command))?;
        let may_use = |name: &&String| {
            let is_reserved = self.rules.get(*name).is_some_and(|it| it.not_in_scripts);
            author == Author::Manifest || !is_reserved
        };
        let allowed = Vec::from_iter(self.allowed.iter().filter(may_use).map(String::as_str));
        if !allowed.contains(&command) {
            let (command, allowed) = (quoted(command), allowed.join(", "));
            return Err(format!(
                "the command {command} is not allowed; use one of: {allowed}"
            ));
        }
        let (command, rule) = (command.to_owned(), self.rules.get(command));
        for place in rule.iter().flat_map(|rule| &rule.absent) {
            if locate(&message, place)?.is_some() {
                return Err(format!("`{command}` may have nothing at {place}"));
            }
        }
        match message {
            Value::Object(message) => Ok(Admitted {
                message,
                command,
                rule,
            }),
            _ => Err("it is not a JSON object".into()),
        }
    }

    /// What a reply says: its result, or its error.
    pub fn read(&self, reply: &Value) -> Result<Value, String> {
        let is_error =
            |it: &&Value| !it.is_null() && self.no_error.as_ref().is_none_or(|no| *it != no);
        match reply.pointer(&self.error).filter(is_error) {
            Some(error) => Err(word(error)),
            None => Ok(reply.pointer(&self.result).cloned().unwrap_or_default()),
        }
    }
}

impl Admitted<'_> {
    /// Written anew, so that the application reads just what was checked.
    pub fn into_line(mut self, id_key: &str, id: u64) -> String {
        self.message.insert(id_key.to_owned(), id.into());
        format!("{}\n", Value::Object(self.message))
    }
}

impl Template {
    /// A text that is one placeholder alone takes the type of its value.
    pub fn filled(&self, values: &Map<String, Value>) -> anyhow::Result<Value> {
        fn visit(value: &mut Value, values: &Map<String, Value>) -> anyhow::Result<()> {
            match value {
                Value::String(text) => {
                    let alone = text.strip_prefix('{').and_then(|it| it.strip_suffix('}'));
                    *value = match alone.and_then(|name| values.get(name)) {
                        Some(typed) => typed.clone(),
                        None => fill(text, |name| values.get(name).map(word))?.into(),
                    };
                    Ok(())
                }
                Value::Array(items) => items.iter_mut().try_for_each(|it| visit(it, values)),
                Value::Object(items) => items.values_mut().try_for_each(|it| visit(it, values)),
                _ => Ok(()),
            }
        }
        let mut message = Value::Object(self.json.clone());
        visit(&mut message, values).map(|()| message)
    }
}

/// Stricter than a JSON pointer, wherever an application might read another value than the hub:
/// a number selects only in an array, and no other key on the way may resemble the one meant.
fn locate<'a>(message: &'a Value, pointer: &str) -> Result<Option<&'a Value>, String> {
    let mut value = message;
    for step in pointer.split('/').skip(1) {
        let next = match (value, step.parse::<usize>()) {
            (Value::Array(items), Ok(index)) => items.get(index),
            (Value::Object(items), Err(_)) => {
                let is_doubtful = |key: &&String| {
                    *key != step && (!is_plain_key(key) || folded(key) == folded(step))
                };
                if let Some(key) = items.keys().find(is_doubtful) {
                    let key = quoted(key);
                    return Err(format!("its key {key} could be taken for `{step}`"));
                }
                items.get(step)
            }
            (_, Ok(_)) => return Err(format!("it must have an array on the way to {pointer}")),
            (_, Err(_)) => return Err(format!("it must have an object on the way to {pointer}")),
        };
        let Some(next) = next else { return Ok(None) };
        value = next;
    }
    Ok(Some(value))
}

pub fn is_plain_key(key: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    !key.is_empty() && key.chars().all(is_plain)
}

/// Some JSON libraries match keys in any letter case, and some ignore `_` and `-` too.
fn folded(key: &str) -> String {
    key.replace(['_', '-'], "").to_ascii_lowercase()
}

fn has_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(items) => items.iter().any(has_nul),
        Value::Object(items) => items
            .iter()
            .any(|(key, it)| key.contains('\0') || has_nul(it)),
        _ => false,
    }
}
