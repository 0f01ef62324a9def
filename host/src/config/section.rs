//! Reads one TOML table key by key, so that every mistake has a line and a suggestion.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use crate::text::{nearest, quoted};
use crate::user::Paths;

/// How an absolute path begins.
const START: &str = if cfg!(windows) {
    "a drive, such as C:/,"
} else {
    "/"
};

#[derive(Default)]
pub struct Section<'a> {
    text: &'a str,
    /// The header, such as `apps.name`; empty at the top.
    name: String,
    table: DeTable<'a>,
    /// The keys that were asked for, which are the valid ones.
    valid: Vec<String>,
}

impl<'a> Section<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let table = DeTable::parse(text)?.into_inner();
        Ok(Self {
            text,
            table,
            ..Self::default()
        })
    }

    pub fn get<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        self.valid.push(key.to_owned());
        let value = self.table.get(key).cloned().map(ValueDeserializer::from);
        let parsed = value.map(T::deserialize).transpose();
        parsed.map_err(|error| self.error(key, error.message()))
    }

    pub fn number<T: TryFrom<u64>>(
        &mut self,
        key: &str,
        default: u64,
        range: RangeInclusive<u64>,
    ) -> Result<T> {
        let number = Some(self.get(key)?.unwrap_or(default)).filter(|n| range.contains(n));
        let (least, most) = range.into_inner();
        let outside = || self.error(key, format!("it must be from {least} to {most}"));
        number.and_then(|n| n.try_into().ok()).ok_or_else(outside)
    }

    /// An absolute path, in which `~` is the home folder.
    pub fn path(&mut self, key: &str, paths: &Paths) -> Result<Option<PathBuf>> {
        let written = self.get::<PathBuf>(key)?;
        written.map(|it| self.expand(key, &it, paths)).transpose()
    }

    /// A list of such paths.
    pub fn folders(&mut self, key: &str, paths: &Paths) -> Result<Option<Vec<PathBuf>>> {
        let written = self.get::<Vec<PathBuf>>(key)?;
        let expand = |all: Vec<PathBuf>| all.iter().map(|it| self.expand(key, it, paths)).collect();
        written.map(expand).transpose()
    }

    fn expand(&self, key: &str, written: &Path, paths: &Paths) -> Result<PathBuf> {
        match paths.expand(written) {
            path if path.is_absolute() => Ok(path),
            path => Err(self.error(key, format!("{path:?} must start with {START} or ~/"))),
        }
    }

    /// A missing table is an empty one.
    pub fn table(&mut self, key: &str) -> Result<Self> {
        self.valid.push(key.to_owned());
        let name = match self.name.as_str() {
            "" => key.into(),
            outer => format!("{outer}.{key}"),
        };
        let table = match self.table.get(key).map(|value| value.get_ref()) {
            None => DeTable::default(),
            Some(DeValue::Table(table)) => table.clone(),
            Some(_) => return Err(self.error(key, format!("it must be a section: [{name}]"))),
        };
        Ok(Self {
            text: self.text,
            name,
            table,
            valid: Vec::new(),
        })
    }

    /// Refuses the first key that nothing asked for.
    pub fn finish(self) -> Result<()> {
        let mut keys = self.table.keys().map(|key| key.get_ref().as_ref());
        let Some(unknown) = keys.find(|key| !self.valid.iter().any(|valid| valid == key)) else {
            return Ok(());
        };
        let meant = nearest(unknown, self.valid.iter().map(String::as_str))
            .map_or_else(|all| all, |it| format!("did you mean `{it}`?"));
        Err(self.error(unknown, format!("unknown key; {meant}")))
    }

    pub fn error(&self, key: &str, problem: impl Display) -> Error {
        let written = self.table.keys().find(|written| written.get_ref() == key);
        let before = written.and_then(|written| self.text.get(..written.span().start));
        let line = before.map(|before| format!("line {}: ", before.matches('\n').count() + 1));
        let place = match self.name.as_str() {
            "" => quoted(key),
            name => format!("{} in [{name}]", quoted(key)),
        };
        anyhow!("{}{place}: {problem}", line.unwrap_or_default())
    }
}
