//! The types that bound what a module may pass to a bridge or a program. None is free text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::text::quoted;

/// Arguments are a few numbers and words.
const MAX_JSON_BYTES: usize = 16 << 10;
const MAX_IDENTIFIER_BYTES: usize = 64;

#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Signature(pub BTreeMap<String, Type>);

#[derive(Debug, Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
pub enum Type {
    Integer { min: i64, max: i64 },
    Number { min: f64, max: f64 },
    Boolean {},
    Enum { values: Vec<String> },
    Identifier {},
}

impl Signature {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Like [`Self::check`], for a template, which needs a value for each.
    pub fn check_all(&self, json: &str) -> Result<Map<String, Value>, String> {
        let arguments = self.check(json)?;
        match self.0.keys().find(|name| !arguments.contains_key(*name)) {
            Some(name) => Err(format!("it has no value for argument {}", quoted(name))),
            None => Ok(arguments),
        }
    }

    /// The module's JSON as checked values, or what is wrong with it.
    pub fn check(&self, json: &str) -> Result<Map<String, Value>, String> {
        if json.len() > MAX_JSON_BYTES {
            return Err(format!("its arguments are over {MAX_JSON_BYTES} bytes"));
        }
        let arguments: Map<String, Value> =
            serde_json::from_str(json).map_err(|_| "its arguments are not a JSON object")?;
        for (name, value) in &arguments {
            let undeclared = || format!("the manifest declares no argument {}", quoted(name));
            let declared = self.0.get(name).ok_or_else(undeclared)?;
            if !declared.admits(value) {
                return Err(format!("argument `{name}` must be {declared}"));
            }
        }
        Ok(arguments)
    }
}

impl Type {
    fn admits(&self, value: &Value) -> bool {
        match self {
            Self::Integer { min, max } => {
                value.as_i64().is_some_and(|n| (*min..=*max).contains(&n))
            }
            Self::Number { min, max } => value.as_f64().is_some_and(|n| (*min..=*max).contains(&n)),
            Self::Boolean {} => value.is_boolean(),
            Self::Enum { values } => values.iter().any(|known| value == known),
            Self::Identifier {} => value.as_str().is_some_and(is_identifier),
        }
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Integer { min, max } => write!(f, "an integer from {min} to {max}"),
            Self::Number { min, max } => write!(f, "a number from {min} to {max}"),
            Self::Boolean {} => write!(f, "true or false"),
            Self::Enum { values } => write!(f, "one of: {}", values.join(", ")),
            Self::Identifier {} => write!(f, "an identifier"),
        }
    }
}

/// A checked argument, as it stands in a line of text.
pub fn word(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// Neither an option, nor a path, nor a second command.
pub fn is_identifier(text: &str) -> bool {
    text.len() <= MAX_IDENTIFIER_BYTES
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !text.contains("..")
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}
