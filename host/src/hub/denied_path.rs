//! When the kernel has kept a script from a path, the line that would allow it.

use std::path::{Path, PathBuf};

use libremodular_sys::folders::{self, Route};
use libremodular_sys::sandbox::is_system_readable;

use super::asking::FolderNeed;
use crate::outcome::ScriptError;
use crate::policy::{Policy, Purpose};
use crate::text::shell_word;

/// Longer text in a message is not taken for a path.
const MAX_PATH_BYTES: usize = 1024;

/// `error` is as the hub saw it. An added package's bridge could still make one up, so there the
/// path must also be one that the script or the operator has named.
pub fn find(policy: &Policy, script: &str, error: &ScriptError) -> Option<PathBuf> {
    let is_certain = error.kind == "PermissionError" || error.message.contains("Permission denied");
    let path = paths_in(&error.message, &policy.work_dir).find(|path| {
        let mut last_names = path.iter().rev().take(2).filter(|name| name.len() > 1);
        let is_named = policy.app.module.is_bundled()
            || last_names.any(|name| script.contains(&*name.to_string_lossy()));
        // Applications often report a path that they cannot open as missing or damaged.
        (is_certain || (path.exists() && !is_readable(policy, path)))
            && (is_named || lies_in(policy, path, Purpose::is_read_root))
            && !lies_in(policy, path, Purpose::is_written)
    });
    path.filter(|_| policy.rights().is_confined)
}

pub fn hint(policy: &Policy, path: &Path) -> Option<String> {
    let folder = if path.is_dir() { path } else { path.parent()? };
    let wants_reading = !is_readable(policy, path) && path.exists();
    Some(explain(
        policy,
        "The script is confined, and ",
        path,
        folder,
        wants_reading,
    ))
}

/// The kernel does not say which right was lacking.
pub fn need(policy: &Policy, path: &Path, may_save: bool) -> Option<FolderNeed> {
    let write = may_save || is_readable(policy, path) || !path.exists();
    FolderNeed::around(&Route::to(path).end, write)
}

fn is_readable(policy: &Policy, path: &Path) -> bool {
    lies_in(policy, path, |_| true) || is_system_readable(path)
}

/// Why the hub itself will not use the file `path` for a target, and the way out.
pub fn outside(policy: &Policy, path: &Path) -> String {
    let wants_reading = !lies_in(policy, path, Purpose::is_read_root);
    explain(
        policy,
        "",
        path,
        path.parent().unwrap_or(path),
        wants_reading,
    )
}

fn explain(
    policy: &Policy,
    opening: &str,
    path: &Path,
    folder: &Path,
    wants_reading: bool,
) -> String {
    let target = &policy.app.name;
    let list = |folder: &Path| toml::Value::from(vec![folder.to_string_lossy().as_ref()]);
    let asking = format!("or ask the user to add this under [apps.{target}] in config.toml:");
    let (name, work) = (path.display(), policy.paths.work_dir(""));
    if let Some(other) = path
        .strip_prefix(&work)
        .ok()
        .and_then(|rest| rest.iter().next())
    {
        return format!(
            "{name} is in another target's work directory. Pass files through a write root that both \
             targets have, {asking}\nextra_read_roots = {}",
            list(&work.join(other))
        );
    }
    if policy
        .paths
        .protected()
        .iter()
        .any(|own| folders::lies_in(path, own))
    {
        return format!("{name} is one of the hub's own files, which no script may reach.");
    }
    let list = list(folder);
    let command = format!(
        "libremodular-mcp allow {} --module {}",
        shell_word(folder),
        policy.manifest().name
    );
    let mut ways = String::new();
    if wants_reading && policy.fault(folder, &Purpose::ReadRoot).is_none() {
        ways += &format!("\nto read: extra_read_roots = {list} ({command})");
    }
    if policy.fault(folder, &Purpose::WriteRoot).is_none() {
        ways += &format!("\nto write: extra_write_roots = {list} ({command} --write)");
    }
    let place = match lies_in(policy, path, Purpose::is_read_root) {
        true => "lies in a read-only root",
        false if opening.is_empty() => "is outside the target's folders",
        false => "is outside what it was granted",
    };
    let hint = format!("{opening}{name} {place}. Work under LMM_WORK_DIR");
    if ways.is_empty() {
        hint
    } else {
        format!("{hint}, {asking}{ways}")
    }
}

fn lies_in(policy: &Policy, path: &Path, is_meant: fn(&Purpose) -> bool) -> bool {
    let (rights, real) = (policy.rights(), Route::to(path).end);
    rights
        .folders
        .iter()
        .any(|it| is_meant(&it.purpose) && real.starts_with(&it.real))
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
        is_path.then(|| Route::through(&work_dir.join(text), &|_| None).end)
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
