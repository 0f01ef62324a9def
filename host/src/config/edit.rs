//! Changes `config.toml`, and keeps the comments, order and line ends that the operator gave it.

use std::fs::File;

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, Table, Value};

use super::{Config, template};
use crate::package::{Catalog, Manifest};
use crate::user::in_place::{self, Layout};
use crate::user::{Paths, private};

/// The file in memory. Other commands wait to edit it until this is dropped.
pub struct Edit {
    paths: Paths,
    document: DocumentMut,
    layout: Layout,
    _lock: File,
}

impl Edit {
    /// With no file, it starts from the one that `init` would write.
    pub fn open(paths: &Paths, catalog: &Catalog) -> Result<Self> {
        let lock = private::open_lock(&paths.locks().join("config.edit"))?;
        lock.lock().context("cannot lock the configuration")?;
        let file = paths.config_file();
        let text = private::read(&file)?.unwrap_or_else(|| template::initial(catalog));
        let (layout, text) = Layout::strip(&text);
        Ok(Self {
            paths: paths.clone(),
            document: text.parse().with_context(|| file.display().to_string())?,
            layout,
            _lock: lock,
        })
    }

    /// The item at a path such as `["apps", "name", "mode"]`.
    pub fn get(&self, path: &[&str]) -> Option<&Item> {
        let top = self.document.as_item();
        path.iter().try_fold(top, |item, key| item.get(key))
    }

    /// Appends the block that `init` would write, unless the target has one.
    pub fn ensure_block(&mut self, manifest: &Manifest, target: &str) -> Result<()> {
        if self.get(&["apps", target]).is_some() {
            return Ok(());
        }
        let mut text = self.document.to_string();
        while !text.is_empty() && !text.ends_with("\n\n") {
            text.push('\n');
        }
        let longer = (text + &template::block(manifest, target)).parse();
        self.document = longer.with_context(|| {
            format!("cannot add [apps.{target}]; give each application a header of its own")
        })?;
        Ok(())
    }

    /// Sets `key` in a table such as `["security"]`, which is made if need be.
    pub fn set(&mut self, table: &[&str], key: &str, value: impl Into<Value>) -> Result<()> {
        let section = in_place::section(&mut self.document, table)?;
        in_place::put(section, key, value.into());
        Ok(())
    }

    pub fn remove_block(&mut self, target: &str) {
        let apps = self.document.get_mut("apps");
        let removed = apps.and_then(|apps| apps.as_table_like_mut()?.remove(target));
        // A comment above the header may be about the block before it.
        if let Some(Item::Table(block)) = removed
            && above(&block).contains('#')
        {
            let kept = above(&block).trim_end();
            match next_header(self.document.as_table_mut(), block.position()) {
                Some(next) => {
                    let prefix = format!("{kept}\n{}", above(next));
                    next.decor_mut().set_prefix(prefix);
                }
                None => {
                    let end = self.document.trailing().as_str().unwrap_or_default();
                    self.document.set_trailing(format!("{kept}\n{end}"));
                }
            }
        }
    }

    /// The configuration as a hub would read it after [`Self::save`].
    pub fn check(&self, catalog: &Catalog) -> Result<Config> {
        Config::parse(&self.document.to_string(), &self.paths, catalog)
            .with_context(|| self.paths.config_file().display().to_string())
    }

    /// Writes the file in one step, unless a hub with this catalog would refuse it.
    pub fn save(&self, catalog: &Catalog) -> Result<()> {
        self.check(catalog)?;
        let text = self.layout.restore(&self.document.to_string());
        private::write(&self.paths.config_file(), text.as_bytes())
    }
}

/// The comments and empty lines before a header.
fn above(table: &Table) -> &str {
    let prefix = table.decor().prefix();
    prefix.and_then(|raw| raw.as_str()).unwrap_or_default()
}

fn next_header(top: &mut Table, after: Option<isize>) -> Option<&mut Table> {
    let sections = top.iter_mut().filter_map(|(_, item)| item.as_table_mut());
    let headers = sections.flat_map(|section| {
        if section.is_implicit() {
            let blocks = section.iter_mut();
            blocks.filter_map(|(_, item)| item.as_table_mut()).collect()
        } else {
            vec![section]
        }
    });
    let later = headers.filter(|table| table.position() > after);
    later.min_by_key(|table| table.position())
}
