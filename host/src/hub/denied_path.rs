//! When the kernel has kept a script from a path, the line that would allow it.

use std::path::{Component, Path, PathBuf};

use libremodular_confine::{check_root, is_system_readable};

use crate::contract::Outcome;
use crate::launch::Site;
use crate::text::shell_word;

/// Longer text in a message is not taken for a path.
const MAX_PATH_BYTES: usize = 1024;

pub fn hint(site: &Site, outcome: &Outcome) -> Option<String> {
    let error = outcome.error.as_ref().filter(|_| site.confine)?;
    let is_certain = error.kind == "PermissionError" || error.message.contains("Permission denied");
    let roots = &site.app.roots;
    let under = |path: &Path, roots: &[PathBuf]| roots.iter().any(|root| path.starts_with(root));
    let own = [
        site.work_dir.clone(),
        site.paths.profile(&site.app.name, ""),
    ];
    let is_readable = |path: &Path| under(path, &roots.read) || is_system_readable(path);
    let path = paths_in(&error.message, &site.work_dir).find(|path| {
        // Applications often report a path that they cannot open as missing or damaged.
        let is_suspect = is_certain || (path.exists() && !is_readable(path));
        is_suspect && !under(path, &own) && !under(path, &roots.write)
    })?;

    let folder = if path.is_dir() { &path } else { path.parent()? };
    let protected = site.paths.protected();
    let work = site.paths.work_dir("");
    if let Some(other) = path
        .strip_prefix(&work)
        .ok()
        .and_then(|rest| rest.iter().next())
    {
        let list = toml::Value::from(vec![work.join(other).to_string_lossy().as_ref()]);
        return Some(format!(
            "{} is in another target's work directory. Pass files through a write root that both targets \
             have, or ask the user to add this under [apps.{}] in config.toml and restart the hub:\nextra_read_roots = {list}",
            path.display(),
            site.app.name
        ));
    }
    if under(&path, &protected) {
        return Some(format!(
            "{} is one of the hub's own files, which no script may reach.",
            path.display()
        ));
    }
    let list = toml::Value::from(vec![folder.to_string_lossy().as_ref()]);
    let command = format!(
        "libremodular-mcp allow {} --module {}",
        shell_word(folder),
        site.manifest().name
    );
    let mut ways = Vec::new();
    if !is_readable(&path) && path.exists() && check_root(folder, false, &protected).is_ok() {
        ways.push(format!("to read: extra_read_roots = {list} ({command})"));
    }
    if check_root(folder, true, &protected).is_ok() {
        ways.push(format!(
            "to write: extra_write_roots = {list} ({command} --write)"
        ));
    }
    let place = if under(&path, &roots.read) {
        "lies in a read-only root"
    } else {
        "is outside what it was granted"
    };
    let mut hint = format!(
        "The script is confined, and {} {place}. Work under LMM_WORK_DIR",
        path.display()
    );
    if !ways.is_empty() {
        let name = &site.app.name;
        hint += &format!(
            ", or ask the user to add this under [apps.{name}] in config.toml and restart the hub:\n{}",
            ways.join("\n")
        );
    }
    Some(hint)
}

/// The paths that a message quotes, or ends with.
fn paths_in<'a>(message: &'a str, work_dir: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
    let starts = message.match_indices(['\'', '"', '<']).take(40);
    let quoted = starts.filter_map(|(at, _)| quotation(message.get(at..)?));
    let after_colon = message.split(": ").take(20).map(str::to_owned);
    quoted.chain(after_colon).filter_map(move |piece| {
        let piece = piece.trim();
        let decoded = piece
            .strip_prefix("file://")
            .map(|url| percent_encoding::percent_decode_str(url).decode_utf8_lossy());
        let text = decoded.as_deref().unwrap_or(piece);
        let is_path = (text.starts_with('/') || text.starts_with("../"))
            && text.len() < MAX_PATH_BYTES
            && !text.contains('\n');
        is_path.then(|| normalised(&work_dir.join(text)))
    })
}

/// What stands between the mark that starts `text` and its partner. A path may hold other marks.
fn quotation(text: &str) -> Option<String> {
    let mut rest = text.chars().take(MAX_PATH_BYTES);
    let end = rest
        .next()
        .map(|mark| if mark == '<' { '>' } else { mark })?;
    let mut inside = String::new();
    loop {
        match rest.next()? {
            '\\' => inside.push(rest.next()?),
            c if c == end => return Some(inside),
            c => inside.push(c),
        }
    }
}

fn normalised(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
