//! One value in a settings file that people also edit, read and written without disturbing the rest.

mod ini;
mod json;
mod layout;
mod line;
mod toml;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::without_bom;
pub use layout::Layout;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    Json,
    Toml,
    Ini,
    /// The key_path's key is a text that marks the line. `empty` is a file with no lines of this kind.
    Line {
        before: String,
        empty: String,
    },
}

/// Where a value stands in a file.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct KeyPath {
    pub syntax: Syntax,
    /// The tables around the key, outermost first.
    pub section: Vec<String>,
    pub key: String,
}

impl KeyPath {
    pub fn new(syntax: Syntax, section: &[&str], key: &str) -> Self {
        Self {
            syntax,
            section: section.iter().map(|&name| name.into()).collect(),
            key: key.into(),
        }
    }

    pub fn get(&self, file: &[u8]) -> Result<Option<Value>> {
        let text = without_bom(str::from_utf8(file).context("it is not UTF-8")?);
        let mut value = match self.syntax {
            Syntax::Json => json::parse(text)?,
            Syntax::Toml => ::toml::from_str(text)?,
            Syntax::Ini => return Ok(ini::get(text, self)),
            Syntax::Line { .. } => return Ok(line::get(text, &self.key)),
        };
        for name in self.section.iter().chain([&self.key]) {
            let table = value.as_object_mut();
            let table = table.with_context(|| format!("what should hold `{name}` is no table"))?;
            match table.remove(name) {
                None | Some(Value::Null) => return Ok(None),
                Some(inner) => value = inner,
            }
        }
        Ok(Some(value))
    }

    /// `file` with this value, or with `None` without the key.
    pub fn set(&self, file: &[u8], value: Option<&Value>) -> Result<Vec<u8>> {
        let old = self.get(file)?;
        if old.as_ref() == value {
            return Ok(file.to_vec());
        }
        let (layout, text) = Layout::strip(str::from_utf8(file)?);
        let edited = match &self.syntax {
            Syntax::Json => json::set(&text, self, old.as_ref(), value)?,
            Syntax::Toml => toml::set(&text, self, old.as_ref(), value)?,
            Syntax::Ini => ini::set(&text, self, value.and_then(Value::as_str)),
            Syntax::Line { before, empty } => {
                let text = if text.is_empty() { empty } else { &text };
                line::set(text, &self.key, value.and_then(Value::as_str), before)?
            }
        };
        let edited = layout.restore(&edited).into_bytes();
        ensure!(
            self.get(&edited)?.as_ref() == value,
            "{} does not read back as it was written; it may be there twice",
            self.name()
        );
        Ok(edited)
    }

    pub fn name(&self) -> String {
        match self.syntax {
            Syntax::Line { .. } => "the add-on's line".into(),
            _ => format!("{}.{}", self.section.join("."), self.key),
        }
    }
}
