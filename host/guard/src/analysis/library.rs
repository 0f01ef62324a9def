//! The values of the standard library's functions that scripts build paths and reach names with.

use super::calls::Call;
use super::collections::{bag, sequence};
use super::names::named;
use super::scopes::MODULE;
use super::values::{Value, Values};
use super::{Analysis, CURRENT_DIR};
use crate::paths::Text;
use crate::rules::python;
use libremodular_sys::session::HOME_VARIABLE;

impl<'a> Analysis<'a> {
    /// Empty when the function is not known.
    pub fn library_call(&mut self, name: &str, call: &Call<'a>) -> Values {
        if let Some((_, result)) = python::RESULTS.iter().find(|(it, _)| *it == name) {
            return named(result).into();
        }
        if let Some(method) = name.strip_prefix("pathlib.Path.") {
            return self.path_method(method, call);
        }
        if let Some(method) = name.strip_prefix("str.") {
            return self.string_method(method, call);
        }
        let first = call.nth(0);
        let texts =
            |change: &dyn Fn(Text) -> Text| first.map(|value| Value::Text(change(value.text())));
        match name {
            "pathlib.Path" => as_paths(&self.joined(call)),
            "os.path.join" => self.joined(call),
            "str" | "os.fspath" | "os.fsencode" | "os.path.normpath" | "urllib.parse.quote" => {
                texts(&|text| text)
            }
            "os.path.dirname" => texts(&|text| text.folder()),
            "os.path.expanduser" => texts(&|text| text.expand_user(&self.home())),
            "os.path.splitext" => {
                let stem = texts(&|text| text.without_suffix());
                sequence(vec![stem, Values::unknown()]).into()
            }
            "os.path.basename" => Value::Text(Text::downward()).into(),
            "os.path.abspath" | "os.path.realpath" => self.absolute(&first),
            "os.getcwd" => self.scopes.lookup(MODULE, CURRENT_DIR),
            "os.chdir" => {
                let folder = self.absolute(&first);
                self.scopes.bind(MODULE, CURRENT_DIR, folder);
                Value::None.into()
            }
            "os.getenv" | "os.environ.get" => {
                self.item(&named("os.environ").into(), &first, call.at)
            }
            "int" | "len" => Value::Number(None).into(),
            "range" => bag(Value::Number(None).into()).into(),
            "enumerate" => {
                bag(sequence(vec![Value::Number(None).into(), first.elements()]).into()).into()
            }
            "list" | "tuple" | "sorted" | "reversed" => bag(first.elements()).into(),
            _ => self.reflection(name, &first, call),
        }
    }

    /// Functions that reach an attribute or make a call by other means than the syntax for it.
    fn reflection(&mut self, name: &str, first: &Values, call: &Call<'a>) -> Values {
        match name {
            "getattr" => {
                let mut values = call.positional.get(2).cloned().unwrap_or_default();
                for attribute in call.nth(1).iter().map(Value::text) {
                    let found = attribute
                        .exact()
                        .map(|name| self.attribute(first, name, call.at));
                    values.merge(found.unwrap_or_else(Values::unknown));
                }
                values
            }
            "setattr" => {
                if let Some(attribute) = call.nth(1).literal() {
                    self.check_assigned_path(first, attribute, &call.nth(2), call.at);
                }
                Value::None.into()
            }
            "vars" => self.attribute(first, "__dict__", call.at),
            "functools.partial" if !call.positional.is_empty() => {
                let mut rest = call.clone();
                rest.positional.remove(0);
                rest.open_ended = true;
                self.call(first, &rest);
                Values::unknown()
            }
            _ => match name.strip_suffix(".get") {
                Some(it) if it.ends_with(".__dict__") => {
                    self.item(&named(it).into(), first, call.at)
                }
                _ => Values::default(),
            },
        }
    }

    fn path_method(&mut self, method: &str, call: &Call<'a>) -> Values {
        let path = call.nth(0);
        let with_argument = |change: fn(Text, Text) -> Text| {
            path.combine(&call.nth(1), |path, argument| {
                Value::Path(change(path.text(), argument.text()))
            })
        };
        match method {
            "home" => Value::Path(self.home()).into(),
            "cwd" => as_paths(&self.scopes.lookup(MODULE, CURRENT_DIR)),
            "joinpath" => as_paths(&self.joined(call)),
            "resolve" | "absolute" => as_paths(&self.absolute(&path)),
            "expanduser" => path.map(|path| Value::Path(path.text().expand_user(&self.home()))),
            "as_posix" | "as_uri" => path.map(|path| Value::Text(path.text())),
            "with_suffix" => with_argument(|path, suffix| path.without_suffix().plus(&suffix)),
            "with_name" | "with_stem" => with_argument(|path, name| path.parent().join(&name)),
            "iterdir" | "glob" | "rglob" => {
                bag(path.map(|path| Value::Path(path.text().join(&Text::downward())))).into()
            }
            _ => Values::default(),
        }
    }

    fn joined(&mut self, call: &Call<'a>) -> Values {
        let unknown = call.open_ended.then(Values::unknown);
        self.fold_texts(call.positional.iter().chain(&unknown), Text::join)
    }

    pub fn absolute(&mut self, paths: &Values) -> Values {
        let current = self.scopes.lookup(MODULE, CURRENT_DIR);
        paths.combine(&current, |path, current| match path.text() {
            // With nothing known of it, it may be absolute already.
            path if path == Text::unknown() => Value::Text(path),
            path => Value::Text(current.text().join(&path)),
        })
    }

    /// A variable that the policy does not list may still be set where the application runs.
    pub fn environment_variable(&self, name: &str) -> Value {
        let listed = self.policy.environment.iter().rfind(|(it, _)| it == name);
        Value::Text(match listed {
            _ if self.changed_environment.contains(name) => Text::unknown(),
            Some((_, value)) => Text::new(value),
            None if name == "HOME" || name == HOME_VARIABLE => self.home(),
            None => Text::unknown(),
        })
    }
}

fn as_paths(values: &Values) -> Values {
    values.map(|value| Value::Path(value.text()))
}
