//! One whole line in a file of any syntax, known by a text that it contains.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::text::quoted;

pub fn get(text: &str, mark: &str) -> Option<Value> {
    let line = text.lines().rfind(|line| line.contains(mark))?;
    Some(line.trim().into())
}

pub fn set(text: &str, mark: &str, line: Option<&str>, before: &str) -> Result<String> {
    let lines = text.split_inclusive('\n');
    let (marked, others): (Vec<_>, Vec<_>) = lines.partition(|line| line.contains(mark));
    ensure!(marked.len() <= 1, "{} is there twice", quoted(mark));
    let others = others.concat();
    let Some(line) = line else {
        return Ok(others);
    };
    let split = others.rsplit_once(before);
    let (head, tail) = split.with_context(|| format!("it has no {}", quoted(before)))?;
    let gap = if head.ends_with('\n') { "" } else { "\n" };
    Ok(format!("{head}{gap}{line}\n{before}{tail}"))
}
