//! What the analysis knows of a value.

use super::collections::Collection;
use super::scopes::ScopeId;
use crate::paths::Text;
use std::rc::Rc;

/// How many possible values of one expression are followed. The rest count as unknown.
pub const MAX_ALTERNATIVES: usize = 16;
/// Copying or comparing this many bytes costs about one step.
pub const BYTES_PER_STEP: usize = 256;

#[derive(Clone, PartialEq)]
pub enum Value {
    Unknown,
    /// Held by a variable that may not have been assigned.
    Unbound,
    None,
    Number(Option<i64>),
    Text(Text),
    /// A `pathlib` object.
    Path(Text),
    /// Something from outside the script: `os.path`, or `.render.filepath` on an unknown object.
    Name(Rc<str>),
    /// A method of a string (`str.format`) or of a path (`pathlib.Path.open`), with that object.
    Method(Rc<str>, Text),
    /// One of the script's functions, with the object that it is a method of.
    Function(usize, Option<ScopeId>),
    /// One of the script's classes or its instance; the scope holds the attributes.
    Class(ScopeId),
    Instance(ScopeId),
    Collection(Collection),
}

impl Value {
    /// What `str()` gives.
    pub fn text(&self) -> Text {
        match self {
            Self::Text(text) | Self::Path(text) => text.clone(),
            Self::Number(Some(number)) => Text::new(&number.to_string()),
            Self::Number(None) => Text::downward(),
            _ => Text::unknown(),
        }
    }

    /// Whether this is an imported thing, whose attributes the rules may speak of.
    pub fn is_imported(&self) -> bool {
        matches!(self, Self::Name(name) if !name.starts_with('.'))
    }
}

/// Every value that an expression may have.
#[derive(Clone, Default, PartialEq)]
pub struct Values(Vec<Value>);

impl Values {
    pub fn unknown() -> Self {
        Value::Unknown.into()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Value> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn only(&self) -> Option<&Value> {
        self.0.first().filter(|_| self.0.len() == 1)
    }

    /// The string, if there is just one and all of it is known.
    pub fn literal(&self) -> Option<&str> {
        match self.only()? {
            Value::Text(text) => text.exact(),
            _ => None,
        }
    }

    pub fn or_unknown(self) -> Self {
        if self.is_empty() {
            Self::unknown()
        } else {
            self
        }
    }

    pub fn add(&mut self, value: Value) {
        if self.0.contains(&value) {
            return;
        }
        // Imported names get extra room, so that a crowd of strings cannot push out an alias.
        let room = if value.is_imported() {
            2 * MAX_ALTERNATIVES
        } else {
            MAX_ALTERNATIVES
        };
        if self.0.len() < room || matches!(value, Value::Unknown | Value::Unbound) {
            self.0.push(value);
        } else {
            self.add(Value::Unknown);
        }
    }

    pub fn merge(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
        } else {
            other.into_iter().for_each(|value| self.add(value));
        }
    }

    /// Removes `value`, and says whether it was there.
    pub fn take(&mut self, value: &Value) -> bool {
        let before = self.0.len();
        self.0.retain(|held| held != value);
        self.0.len() < before
    }

    pub fn map(&self, change: impl FnMut(&Value) -> Value) -> Self {
        self.iter().map(change).collect()
    }

    /// Applies `operation` to pairs of a value from each side.
    pub fn combine(&self, other: &Self, operation: impl Fn(&Value, &Value) -> Value) -> Self {
        let pairs_with = |left| other.iter().map(move |right| (left, right));
        let pairs = self.iter().flat_map(pairs_with).take(MAX_ALTERNATIVES);
        let mut result: Self = pairs.map(|(left, right)| operation(left, right)).collect();
        if self.0.len() * other.0.len() > MAX_ALTERNATIVES {
            result.add(Value::Unknown);
        }
        result
    }

    /// What handling these values costs, in steps. Each is compared with the others.
    pub fn weight(&self) -> usize {
        let bytes = self.iter().map(|value| match value {
            Value::Text(text) | Value::Path(text) | Value::Method(_, text) => text.known.len(),
            _ => 0,
        });
        (self.0.len() + bytes.sum::<usize>() / BYTES_PER_STEP) * (1 + self.0.len() / 8)
    }
}

impl From<Value> for Values {
    fn from(value: Value) -> Self {
        Self(vec![value])
    }
}

impl IntoIterator for Values {
    type Item = Value;
    type IntoIter = std::vec::IntoIter<Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl FromIterator<Value> for Values {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let mut all = Self::default();
        values.into_iter().for_each(|value| all.add(value));
        all
    }
}
