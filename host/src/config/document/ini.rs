//! `key=value` under `[section]`. Every other line is left as it is.

use serde_json::Value;

use super::KeyPath;

pub fn get(text: &str, key_path: &KeyPath) -> Option<Value> {
    let lines: Vec<_> = text.lines().collect();
    let line = lines.get(*locate(&lines, key_path).1.last()?)?;
    Some(line.split_once('=')?.1.trim().into())
}

pub fn set(text: &str, key_path: &KeyPath, value: Option<&str>) -> String {
    let mut lines: Vec<_> = text.split_terminator('\n').collect();
    let (header, holders) = locate(&lines, key_path);
    for &index in holders.iter().rev() {
        lines.remove(index);
    }
    let line = value.map(|value| format!("{}={value}", key_path.key));
    let new_header = header_of(key_path);
    match (&line, holders.first().copied().or(header.map(|at| at + 1))) {
        (Some(line), Some(index)) => lines.insert(index, line),
        (Some(line), None) => {
            lines.extend(lines.last().filter(|last| !last.is_empty()).map(|_| ""));
            lines.extend([new_header.as_str(), line]);
        }
        (None, _) => {}
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// The index of the section's header, and those of the lines that set the key.
fn locate(lines: &[&str], key_path: &KeyPath) -> (Option<usize>, Vec<usize>) {
    let wanted = header_of(key_path);
    let (mut header, mut holders, mut is_inside) = (None, Vec::new(), false);
    for (index, line) in lines.iter().map(|line| line.trim()).enumerate() {
        let key = line.split_once('=').map(|(key, _)| key.trim());
        if line.starts_with('[') {
            is_inside = line == wanted;
            header = if is_inside { Some(index) } else { header };
        } else if is_inside && key == Some(&key_path.key) {
            holders.push(index);
        }
    }
    (header, holders)
}

fn header_of(key_path: &KeyPath) -> String {
    format!("[{}]", key_path.section.join("."))
}
