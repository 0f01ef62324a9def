//! G-4: judges the paths that calls and assignments write to.

use super::Analysis;
use super::calls::Call;
use super::names::STEPS_PER_SEARCH;
use super::values::{Value, Values};
use crate::paths::{Destination, Roots, Text, is_rooted};
use crate::rules::python::{Condition, Writer};

/// Asking the file system about one name costs about this many steps.
const STEPS_PER_LOOKUP: usize = 20;
const WRITING_FLAGS: &[&str] = &[
    "os.O_WRONLY",
    "os.O_RDWR",
    "os.O_CREAT",
    "os.O_TRUNC",
    "os.O_APPEND",
];
/// The same flags as Linux numbers them.
const WRITING_BITS: i64 = 0o1 | 0o2 | 0o100 | 0o1000 | 0o2000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Writes {
    No,
    Perhaps,
    Yes,
}

impl<'a> Analysis<'a> {
    pub fn check_writes(&mut self, function: &str, call: &Call<'a>) {
        for writer in self.rules.writers(function) {
            let paths = call.argument(writer.position, writer.keyword);
            let Some(paths) = paths.filter(|_| !writer.is_attribute()) else {
                continue;
            };
            let judge = |keyword, test: fn(&Value) -> Writes| {
                let given = call.argument(Some(1), Some(keyword)).unwrap_or_default();
                given.iter().map(test).max().unwrap_or(Writes::No)
            };
            let writes = match writer.condition {
                Condition::Mode => judge("mode", mode_writes),
                Condition::Flags => judge("flags", flag_writes),
                _ => Writes::Yes,
            };
            if writes != Writes::No {
                self.check_paths(function, &paths, writes, writer.condition, call.at);
            }
        }
    }

    pub fn check_assigned_path(
        &mut self,
        objects: &Values,
        attribute: &str,
        paths: &Values,
        at: usize,
    ) {
        for name in self.attribute(objects, attribute, at) {
            self.steps += STEPS_PER_SEARCH;
            if let Value::Name(name) = name
                && self.rules.writers(&name).any(Writer::is_attribute)
            {
                self.check_paths(&name, paths, Writes::Yes, Condition::Application, at);
                self.note_files(paths, true);
            }
        }
    }

    /// Any function may save to a path that it is given, or open it to save there later.
    pub fn note_files(&mut self, values: &Values, may_go_on: bool) {
        for value in values.iter() {
            if let Value::Text(text) | Value::Path(text) = value
                && text.exact().is_some()
                && (is_rooted(&text.known) || text.known.starts_with(['~', 'f', 'F']))
            {
                let path = text.without_file_scheme().expand_user(&self.home());
                self.findings.files.note(&path, may_go_on);
            }
        }
    }

    fn check_paths(
        &mut self,
        function: &str,
        paths: &Values,
        writes: Writes,
        condition: Condition,
        at: usize,
    ) {
        let function = function.trim_start_matches('.');
        // A number is a file that is already open.
        let paths = paths
            .iter()
            .filter(|path| !matches!(path, Value::None | Value::Number(_)));
        let home = self.home();
        let spelled_out = paths.map(|path| match path.text() {
            text if condition == Condition::Application && text.known.starts_with("//") => {
                Value::Unknown
            }
            text => Value::Text(text.without_file_scheme().expand_user(&home)),
        });
        for path in self.absolute(&spelled_out.collect()) {
            let path = path.text();
            self.findings.files.writes = true;
            self.findings.files.note(&path, false);
            match self.locate(path, at) {
                Destination::Inside => {}
                Destination::Outside(path) if writes == Writes::Yes => {
                    self.findings.refuse_write(at, function, path);
                }
                _ if condition == Condition::PathOrFile => {}
                _ => self.findings.unchecked_write(at, function),
            }
        }
    }

    fn locate(&mut self, path: Text, at: usize) -> Destination {
        if !self.spend(1 + path.known.len() / 32, at) {
            return Destination::Unknown;
        }
        let roots = self.roots.get_or_insert_with(|| Roots::new(self.policy));
        let known = self.destinations.entry(path);
        let destination = known.or_insert_with_key(|path| roots.locate(path));
        self.steps += STEPS_PER_LOOKUP * std::mem::take(&mut roots.lookups);
        destination.clone()
    }
}

fn mode_writes(mode: &Value) -> Writes {
    let mode = mode.text();
    // `tarfile` puts the compression after the mode, as in "r:xz".
    match mode.known.split([':', '|']).next().unwrap_or_default() {
        letters if letters.contains(['w', 'a', 'x', '+']) => Writes::Yes,
        _ if mode.exact().is_some() => Writes::No,
        _ => Writes::Perhaps,
    }
}

fn flag_writes(flag: &Value) -> Writes {
    match flag {
        Value::Name(name) if WRITING_FLAGS.contains(&&**name) => Writes::Yes,
        Value::Name(name) if name.starts_with("os.O_") => Writes::No,
        Value::Number(Some(bits)) if bits & WRITING_BITS == 0 => Writes::No,
        Value::Number(Some(_)) => Writes::Yes,
        _ => Writes::Perhaps,
    }
}
