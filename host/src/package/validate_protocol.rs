//! The rules for a manifest's `[protocol]`.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Map, Value};

use super::arguments::Type;
use super::protocol::{Author, Protocol, Template, is_plain_key};
use super::validate::name;
use crate::text::quoted;

/// Consent prints them all, for a person to read.
const MAX_ALLOWED: usize = 200;
const MAX_COMMAND_BYTES: usize = 80;

pub fn protocol(protocol: &Protocol) -> Result<()> {
    let absent = protocol.rules.values().flat_map(|rule| &rule.absent);
    for pointer in absent.chain([&protocol.command, &protocol.result, &protocol.error]) {
        let steps = pointer.strip_prefix('/').unwrap_or_default();
        ensure!(
            steps.split('/').all(is_plain_key),
            "{} must be a JSON pointer with plain names, such as /command/0",
            quoted(pointer)
        );
    }
    ensure!(
        is_plain_key(&protocol.id) && protocol.command.split('/').nth(1) != Some(&protocol.id),
        "`id` must be a plain key, such as request_id, that does not hold the command"
    );
    let is_word = |it: &String| {
        let is_plain = |c: char| c.is_ascii_graphic() && c != ',';
        (1..=MAX_COMMAND_BYTES).contains(&it.len()) && it.chars().all(is_plain)
    };
    ensure!(
        (1..=MAX_ALLOWED).contains(&protocol.allowed.len()) && protocol.allowed.iter().all(is_word),
        "`allowed` must list 1 to {MAX_ALLOWED} commands, each one word of ASCII"
    );
    for (command, rule) in &protocol.rules {
        let shown = quoted(command);
        ensure!(
            protocol.allowed.contains(command),
            "there is a rule for {shown}, which is not in `allowed`"
        );
        ensure!(
            (rule.done.is_some() || rule.failed.is_none())
                && rule.done.iter().chain(&rule.failed).all(is_json),
            "the rule for {shown}: `done` and `failed` each need a key, and `failed` needs `done`"
        );
    }
    for (key, template) in &protocol.messages {
        name(key)?;
        message(protocol, template).with_context(|| format!("the message `{key}`"))?;
    }
    Ok(())
}

/// Each is checked again when it is sent, with its real arguments.
fn message(protocol: &Protocol, template: &Template) -> Result<()> {
    ensure!(is_json(&template.json), "`json` must be a JSON object");
    ensure!(
        !template.arguments.0.contains_key("work"),
        "the name `work` stands for the work directory; give the argument another"
    );
    let sample = |(name, kind): (&String, &Type)| match kind {
        Type::Enum { values } => (name.clone(), values.first().cloned().into()),
        _ => (name.clone(), 0.into()),
    };
    let mut values = Map::from_iter(template.arguments.0.iter().map(sample));
    values.insert("work".into(), "".into());
    let admitted = protocol.admit(template.filled(&values)?, Author::Manifest);
    admitted.map(drop).map_err(|problem| anyhow!(problem))
}

/// TOML's `nan` and `inf` arrive as null, which TOML cannot hold.
fn is_json(object: &Map<String, Value>) -> bool {
    fn has_null(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(has_null),
            Value::Object(items) => items.values().any(has_null),
            other => other.is_null(),
        }
    }
    !object.is_empty() && !object.values().any(has_null)
}
