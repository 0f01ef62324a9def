//! Changes `config.toml`, and keeps the comments, order and line ends that the operator gave it.

use std::fs::File;

use anyhow::{Context, Result};
use libremodular_sys::private_file;
use serde_json::Value;

use super::document::{KeyPath, Layout, Syntax};
use super::{Config, template};
use crate::package::{Catalog, Manifest};
use crate::user::Paths;

/// The file in memory. Other commands wait to edit it until this is dropped.
pub struct Edit {
    paths: Paths,
    text: String,
    _lock: File,
}

impl Edit {
    /// With no file, it starts from the one that `init` would write.
    pub fn open(paths: &Paths, catalog: &Catalog) -> Result<Self> {
        let lock = private_file::open_lock(&paths.locks().join("config.edit"))?;
        lock.lock().context("cannot lock the configuration")?;
        let file = paths.config_file();
        let text = private_file::read(&file)?.unwrap_or_else(|| template::initial(catalog));
        text.parse::<toml::Table>()
            .with_context(|| file.display().to_string())?;
        Ok(Self {
            paths: paths.clone(),
            text,
            _lock: lock,
        })
    }

    /// The value of `key` in a table such as `["security"]`.
    pub fn get(&self, table: &[&str], key: &str) -> Option<Value> {
        KeyPath::new(Syntax::Toml, table, key)
            .get(self.text.as_bytes())
            .ok()?
    }

    /// Makes the table if need be. `None` removes the key.
    pub fn set(&mut self, table: &[&str], key: &str, value: Option<Value>) -> Result<()> {
        let edited =
            KeyPath::new(Syntax::Toml, table, key).set(self.text.as_bytes(), value.as_ref());
        self.text = String::from_utf8(edited?)?;
        Ok(())
    }

    /// Puts `folder` at the end of a table's list of roots.
    pub fn add_root(&mut self, table: &[&str], write: bool, folder: &str) -> Result<()> {
        let key = if write {
            "extra_write_roots"
        } else {
            "extra_read_roots"
        };
        let known = self.get(table, key).unwrap_or_default();
        let mut roots = known.as_array().cloned().unwrap_or_default();
        if !roots.iter().any(|root| root == folder) {
            roots.push(folder.into());
        }
        self.set(table, key, Some(roots.into()))
    }

    /// Appends the block that `init` would write, unless the target has one.
    pub fn ensure_block(&mut self, manifest: &Manifest, target: &str) -> Result<()> {
        if self.get(&["apps"], target).is_none() {
            let (layout, mut text) = Layout::strip(&self.text);
            while !text.is_empty() && !text.ends_with("\n\n") {
                text.push('\n');
            }
            self.text = layout.restore(&(text + &template::block(manifest, target)));
        }
        self.get(&["apps"], target).map(drop).with_context(|| {
            format!("cannot add [apps.{target}]; give each application a header of its own")
        })
    }

    /// The configuration as a hub would read it after [`Self::save`].
    pub fn check(&self, catalog: &Catalog) -> Result<Config> {
        Config::parse(&self.text, &self.paths, catalog)
            .with_context(|| self.paths.config_file().display().to_string())
    }

    /// Writes the file in one step, unless a hub with this catalog would refuse it.
    pub fn save(&self, catalog: &Catalog) -> Result<()> {
        self.check(catalog)?;
        private_file::write(&self.paths.config_file(), self.text.as_bytes())
    }
}
