//! `allow`: the folders that scripts may use besides their work directory.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use libremodular_sys::folders::real_path;
use serde_json::Value;

use super::environment::Environment;
use super::terminal::{CAUTION, label, say};
use crate::config::{Config, Edit};
use crate::policy::{Judge, Purpose, ThisMachine, outside_policy};
use crate::text::one_line;
use crate::user::Paths;

const READ: &str = "extra_read_roots";
const WRITE: &str = "extra_write_roots";
const WHOLE_HOME: &str = "this opens your whole home folder, with its keys, passwords and browser \
    profiles, to any script, and so to the model. Allow only the folders that a job needs, and \
    take this one back with --remove.";

/// Let scripts use a folder, or list the folders that they may use
#[derive(clap::Args)]
#[command(after_help = "\
A running hub acts on it from its next call.

Example:
  libremodular-mcp allow ~/Pictures
  libremodular-mcp allow ~/renders --write --module blender")]
pub struct Allow {
    /// The folder; without it, the allowed ones are listed
    dir: Option<PathBuf>,
    /// Allow writing as well as reading
    #[arg(long, requires = "dir")]
    write: bool,
    /// Only for this module or target, instead of all the bundled ones
    #[arg(long, value_name = "NAME")]
    module: Option<String>,
    /// Take the folder off the list; with --write, only off the list for writing
    #[arg(long, requires = "dir")]
    remove: bool,
}

impl Allow {
    pub fn writing_in(dir: PathBuf) -> Self {
        Self {
            dir: Some(dir),
            write: true,
            module: None,
            remove: false,
        }
    }

    pub fn run(self, environment: &Environment) -> Result<()> {
        let (paths, catalog) = (&environment.paths, environment.catalog()?);
        let mut edit = Edit::open(paths, &catalog)?;
        let config = edit.check(&catalog)?;
        let tables = self.tables(&config)?;
        let tables: Vec<Vec<&str>> = tables.iter().map(|it| it.split('.').collect()).collect();
        let Some(dir) = &self.dir else {
            return list(&edit, &tables);
        };
        let written = std::path::absolute(paths.expand(dir))?;
        let folder = real_path(&written).unwrap_or_else(|_| written.clone());
        if !self.remove {
            self.check(&written, &config, paths)?;
            if let Some(warning) = super::pipes::warning(&folder, self.write, paths) {
                label(CAUTION, "caution", &warning);
            }
        }
        let text = folder.to_str().context("the folder's name is not UTF-8")?;
        let is_it = |root: &Value| {
            let root = paths.expand(Path::new(root.as_str().unwrap_or_default()));
            root == written || real_path(&root).is_ok_and(|root| root == folder)
        };

        let mut done = Vec::new();
        for table in &tables {
            let has = |edit: &Edit, key| roots(edit, table, key).iter().any(is_it);
            for (key, right) in [(READ, "reading"), (WRITE, "writing")] {
                let mut list = roots(&edit, table, key);
                let verb = if self.remove && has(&edit, key) && (key == WRITE || !self.write) {
                    list.retain(|root| !is_it(root));
                    "No longer allowed"
                } else if !self.remove
                    && (key == WRITE) == self.write
                    && !has(&edit, key)
                    && !has(&edit, WRITE)
                {
                    list.push(text.into());
                    "Allowed"
                } else {
                    continue;
                };
                edit.set(table, key, Some(list.into()))?;
                done.push(format!("{verb}: {right} in {text}, for {}", whom(table)));
            }
        }
        if done.is_empty() {
            ensure!(
                !self.remove,
                "{text} is not on that list; to see the lists, run: libremodular-mcp allow"
            );
            return say(format!("{} is already allowed.", one_line(text)));
        }
        edit.save(&catalog)?;
        if !self.remove && real_path(&paths.home).is_ok_and(|home| home.starts_with(&folder)) {
            label(CAUTION, "caution", WHOLE_HOME);
        }
        done.iter().try_for_each(|line| say(one_line(line)))
    }

    /// The headers of the tables that are meant.
    fn tables(&self, config: &Config) -> Result<Vec<String>> {
        let apps = match &self.module {
            Some(name) => config.apps_named(name)?,
            None if self.dir.is_none() || self.remove => config.apps.iter().collect(),
            None => Vec::new(),
        };
        let common = self.module.is_none().then(|| "security".to_owned());
        let own = apps.iter().map(|app| format!("apps.{}", app.name));
        Ok(common.into_iter().chain(own).collect())
    }

    fn check(&self, folder: &Path, config: &Config, paths: &Paths) -> Result<()> {
        let purpose = if self.write {
            Purpose::WriteRoot
        } else {
            Purpose::ReadRoot
        };
        let fault = Judge::new(config, paths, &ThisMachine).fault(folder, &purpose);
        if let Some(fault) = fault.or_else(|| outside_policy(folder, config, &ThisMachine)) {
            bail!(fault);
        }
        let name = folder.display();
        ensure!(folder.is_dir(), "{name} is not a folder; make it first");
        Ok(())
    }
}

fn list(edit: &Edit, tables: &[Vec<&str>]) -> Result<()> {
    let mut lines = Vec::new();
    for table in tables {
        for (key, right) in [(READ, "read "), (WRITE, "write")] {
            for root in roots(edit, table, key) {
                let root = one_line(root.as_str().unwrap_or_default());
                lines.push(format!("{right}  {root}  for {}", whom(table)));
            }
        }
    }
    if lines.is_empty() {
        lines.push("No folder is listed. To add one, run: libremodular-mcp allow DIR".into());
    }
    say(lines.join("\n"))
}

fn roots(edit: &Edit, table: &[&str], key: &str) -> Vec<Value> {
    let list = edit.get(table, key).unwrap_or_default();
    list.as_array().cloned().unwrap_or_default()
}

fn whom<'a>(table: &[&'a str]) -> &'a str {
    table.get(1).unwrap_or(&"all bundled targets")
}
