//! The files that a component is built from, and whether one has changed since.

use std::path::{Path, PathBuf};
use std::time::Duration;

use libremodular_sys::folders::Mark;

use super::report::Verdict;
use crate::package::COMPONENT;
use crate::text::shell_word;

/// The file that shows each language, and the others that its build reads.
const LANGUAGES: [(&str, &[&str]); 4] = [
    ("Cargo.toml", &["src/**/*.rs"]),
    ("module.c", &["*.c", "*.h"]),
    ("module.py", &[]),
    ("module.js", &[]),
];
const IN_EVERY_LANGUAGE: [&str; 2] = ["build", "wit/*.wit"];
/// A copy or a checkout writes a folder's files within this time, in any order.
const ONE_COPY: Duration = Duration::from_secs(3);

/// None for a package with a ready-made component.
pub fn find(folder: &Path) -> Vec<PathBuf> {
    let mut sources = Vec::new();
    for (main, others) in LANGUAGES {
        let main = folder.join(main);
        if main.is_file() {
            let patterns = others.iter().chain(&IN_EVERY_LANGUAGE);
            sources.extend(patterns.flat_map(|pattern| matching(folder, pattern)));
            sources.extend(imported_beside(&main));
            sources.push(main);
        }
    }
    sources
}

/// Without hidden files, such as an editor's.
pub fn matching(folder: &Path, pattern: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let options = glob::MatchOptions {
        require_literal_leading_dot: true,
        ..glob::MatchOptions::new()
    };
    let whole = format!(
        "{}/{pattern}",
        glob::Pattern::escape(&folder.to_string_lossy())
    );
    let found = glob::glob_with(&whole, options).into_iter().flatten();
    found.flatten()
}

/// Other files of that language may be scripts for the application, which no build reads.
fn imported_beside(main: &Path) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(main).unwrap_or_default();
    let imports = text.lines().filter(|line| line.contains("import "));
    let words =
        imports.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)));
    let extension = main.extension().unwrap_or_default();
    let files = words
        .filter(|word| !word.is_empty())
        .map(|word| main.with_file_name(word).with_extension(extension));
    files.filter(|file| file.is_file()).collect()
}

/// None if there is no source to compare it with.
pub fn check_built(folder: &Path) -> Option<Verdict> {
    let component = folder.join(COMPONENT);
    let built = Mark::of(&component)?.modified;
    let dated = find(folder).into_iter();
    let dated = Vec::from_iter(dated.filter_map(|file| Some((Mark::of(&file)?.modified, file))));
    let ((oldest, _), (newest, file)) = (dated.iter().min()?, dated.iter().max()?);
    let is_one_copy = *oldest + ONE_COPY >= built && built + ONE_COPY >= *newest;
    if *newest <= built || is_one_copy {
        return Some(Ok(()));
    }
    Some(Err(format!(
        "{COMPONENT} is older than {}, so the steps below try the old code.\nBuild it again, with \
         {}. If that file has not changed, run: touch {}",
        file.strip_prefix(folder).unwrap_or(file).display(),
        shell_word(&folder.join("build")),
        shell_word(&component)
    )))
}
