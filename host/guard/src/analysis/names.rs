//! Resolves imports, variables and attributes to dotted names, and refuses the guarded ones.

use super::scopes::{MODULE, ScopeId};
use super::values::{Value, Values};
use super::{Analysis, offset};
use crate::paths::Text;
use crate::rules::{pattern, python};
use rustpython_parser::ast::{Alias, StmtImportFrom};

/// No rule is near this long. Of a longer chain only the end is kept, for rules with a leading dot.
const MAX_NAME_BYTES: usize = 160;
/// Comparing a name with every rule costs about this many steps.
pub const STEPS_PER_SEARCH: usize = 24;
const STRING_METHODS: &[&str] = &["format", "join", "replace", "rstrip"];

pub fn named(name: &str) -> Value {
    let mut name = pattern::canonical(name);
    if name.len() > MAX_NAME_BYTES {
        let cut = name.len() - MAX_NAME_BYTES;
        let dot = name.bytes().skip(cut).position(|byte| byte == b'.');
        name = dot.and_then(|dot| name.get(cut + dot..)).unwrap_or(".");
    }
    let synonym = python::SYNONYMS.iter().find(|(other, _)| *other == name);
    Value::Name(synonym.map_or(name, |(_, usual)| usual).into())
}

fn member(owner: &str, attribute: &str) -> Value {
    if !owner.is_empty() && !owner.starts_with('.') && python::REEXPORTED.contains(&attribute) {
        return named(attribute);
    }
    match (owner, attribute) {
        ("os" | "os.path", "sep") => Value::Text(Text::new("/")),
        ("os" | "os.path", "pardir") => Value::Text(Text::new("..")),
        ("os" | "os.path", "devnull") => Value::Text(Text::new("/dev/null")),
        _ => named(&[owner, ".", attribute].concat()),
    }
}

impl<'a> Analysis<'a> {
    pub fn import(&mut self, alias: &'a Alias) {
        let module = self.checked(named(&alias.name).into(), offset(alias));
        match &alias.asname {
            Some(name) => self.bind(name, module),
            None => {
                let package = alias.name.split('.').next().unwrap_or_default();
                self.bind(package, named(package).into());
            }
        }
    }

    pub fn import_from(&mut self, import: &'a StmtImportFrom) {
        let relative = import.level.is_some_and(|level| level.to_u32() > 0);
        let absolute = import.module.as_ref().filter(|_| !relative);
        let module = absolute.map_or(Value::Unknown, |name| named(name));
        for alias in &import.names {
            if alias.name.as_str() == "*" {
                self.import_everything(&module, offset(alias));
            } else {
                let values = self.attribute(&module.clone().into(), &alias.name, offset(alias));
                self.bind(alias.asname.as_ref().unwrap_or(&alias.name), values);
            }
        }
    }

    fn import_everything(&mut self, module: &Value, at: usize) {
        self.checked(module.clone().into(), at);
        let Value::Name(module) = module else { return };
        if !self.rules.mention(module) && !matches!(&**module, "builtins" | "gi.repository") {
            return;
        }
        if !self.star_imports.contains(module) {
            self.star_imports.push(module.clone());
        }
        // It also replaces variables that the script already has.
        for name in self.scopes.global_names() {
            if let Some(imported) = self.brought_by_star(module, name, at) {
                let mut values = self.scopes.lookup(MODULE, name);
                values.add(imported);
                self.scopes.bind(MODULE, name, values);
            }
        }
    }

    fn brought_by_star(&mut self, module: &str, name: &str, at: usize) -> Option<Value> {
        self.spend(2 * STEPS_PER_SEARCH, at)
            .then(|| member(module, name))
            .filter(|value| matches!(value, Value::Name(name) if self.rules.mention(name)))
    }

    pub fn variable(&mut self, scope: ScopeId, name: &str, at: usize) -> Values {
        let mut values = self.scopes.lookup(scope, name);
        if values.take(&Value::Unbound) {
            for module in self.star_imports.clone() {
                if let Some(imported) = self.brought_by_star(&module, name, at) {
                    values.add(imported);
                }
            }
            if python::PREDEFINED.contains(&name) {
                values.add(named(name));
            }
        }
        self.checked(values.or_unknown(), at)
    }

    pub fn attribute(&mut self, objects: &Values, name: &str, at: usize) -> Values {
        let mut values = Values::default();
        for object in objects.iter() {
            match object {
                Value::Name(owner) => values.add(member(owner, name)),
                Value::Path(path) if name == "parent" => values.add(Value::Path(path.parent())),
                Value::Path(_) if matches!(name, "name" | "stem" | "suffix") => {
                    values.add(Value::Text(Text::downward()))
                }
                Value::Path(path) => {
                    let method = ["pathlib.Path.", name].concat();
                    values.add(Value::Method(method.into(), path.clone()));
                }
                Value::Text(text) if STRING_METHODS.contains(&name) => {
                    values.add(Value::Method(["str.", name].concat().into(), text.clone()));
                }
                Value::Class(scope) | Value::Instance(scope) => {
                    let own = self.scopes.attribute(*scope, name);
                    let own = own.map(|value| self.functions.as_method_of(object, value));
                    match own.is_empty() {
                        true => values.add(member("", name)),
                        false => values.merge(own),
                    }
                }
                _ => values.add(member("", name)),
            }
        }
        self.checked(values, at)
    }

    /// Naming a guarded thing is enough to be refused.
    fn checked(&mut self, values: Values, at: usize) -> Values {
        for value in values.iter() {
            let (Value::Name(name) | Value::Method(name, _)) = value else {
                continue;
            };
            let rule = *self.rule_of_name.entry(name.clone()).or_insert_with(|| {
                self.steps += STEPS_PER_SEARCH;
                self.rules.forbidding(name)
            });
            if let Some(rule) = rule {
                self.findings.refuse(at, rule, name.trim_start_matches('.'));
            }
        }
        values
    }
}
