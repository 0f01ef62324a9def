//! `allow`: the folders that scripts may use besides their work directory.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Error, Result, ensure};
use toml_edit::{Array, Item, Value};

use super::environment::Environment;
use super::terminal::say;
use crate::config::{Config, Edit};
use crate::text::one_line;
use crate::user::Paths;

const READ: &str = "extra_read_roots";
const WRITE: &str = "extra_write_roots";

/// Let scripts use a folder, or list the folders that they may use
#[derive(clap::Args)]
#[command(after_help = "\
A hub reads the configuration when it starts, so restart your MCP client afterwards.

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
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let (paths, catalog) = (&environment.paths, environment.catalog()?);
        let mut edit = Edit::open(paths, &catalog)?;
        let tables = self.tables(&edit.check(&catalog)?)?;
        let tables: Vec<Vec<&str>> = tables.iter().map(|it| it.split('.').collect()).collect();
        let Some(dir) = &self.dir else {
            return list(&edit, &tables);
        };
        let written = std::path::absolute(paths.expand(dir))?;
        let folder = written.canonicalize().unwrap_or_else(|_| written.clone());
        if !self.remove {
            self.check(&written, paths)?;
        }
        let text = folder.to_str().context("the folder's name is not UTF-8")?;
        let is_it = |root: &Value| {
            let root = paths.expand(Path::new(root.as_str().unwrap_or_default()));
            root == written || root.canonicalize().is_ok_and(|root| root == folder)
        };

        let mut done = Vec::new();
        for table in &tables {
            let has = |edit: &Edit, key| roots(edit, table, key).iter().any(is_it);
            for (key, right) in [(READ, "reading"), (WRITE, "writing")] {
                let mut list = roots(&edit, table, key);
                let verb = if self.remove && has(&edit, key) && (key == WRITE || !self.write) {
                    remove(&mut list, is_it);
                    "No longer allowed"
                } else if !self.remove
                    && (key == WRITE) == self.write
                    && !has(&edit, key)
                    && !has(&edit, WRITE)
                {
                    append(&mut list, text);
                    "Allowed"
                } else {
                    continue;
                };
                edit.set(table, key, list)?;
                done.push(format!("{verb}: {right} in {text}, for {}", whom(table)));
            }
        }
        if done.is_empty() {
            ensure!(
                !self.remove,
                "{text} is not on that list; to see the lists, run: libremodular-mcp allow"
            );
            say(format!("{} is already allowed.", one_line(text)))?;
            return Ok(ExitCode::SUCCESS);
        }
        edit.save(&catalog)?;
        done.iter().try_for_each(|line| say(one_line(line)))?;
        say("A running hub does not see this: restart it, or the MCP client that started it.")?;
        Ok(ExitCode::SUCCESS)
    }

    /// The headers of the tables that are meant.
    fn tables(&self, config: &Config) -> Result<Vec<String>> {
        let name = self.module.as_ref().map(|name| name.to_lowercase());
        name.iter()
            .try_for_each(|name| config.app_of(name).map(drop))?;
        let apps = config.apps.iter().filter(|app| match &name {
            Some(name) => *name == app.name || *name == app.module.manifest.name,
            None => self.dir.is_none() || self.remove,
        });
        let common = name.is_none().then(|| "security".to_owned());
        let own = apps.map(|app| format!("apps.{}", app.name));
        Ok(common.into_iter().chain(own).collect())
    }

    fn check(&self, folder: &Path, paths: &Paths) -> Result<()> {
        libremodular_confine::check_root(folder, self.write, &paths.protected())
            .map_err(Error::msg)?;
        ensure!(
            folder.is_dir(),
            "{} is not a folder; make it first",
            folder.display()
        );
        Ok(())
    }
}

fn list(edit: &Edit, tables: &[Vec<&str>]) -> Result<ExitCode> {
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
    say(lines.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn roots(edit: &Edit, table: &[&str], key: &str) -> Array {
    let item = edit.get(&[table, &[key]].concat());
    item.and_then(Item::as_array).cloned().unwrap_or_default()
}

fn whom<'a>(table: &[&'a str]) -> &'a str {
    table.get(1).unwrap_or(&"all bundled targets")
}

/// In a list of several lines it gets a line of its own, after the last one's comment.
fn append(list: &mut Array, root: &str) {
    let last = list.iter().last().map(Value::decor);
    let after_last = last
        .and_then(|decor| decor.suffix()?.as_str())
        .unwrap_or_default();
    let end = format!(
        "{after_last}{}",
        list.trailing().as_str().unwrap_or_default()
    );
    let Some((comments, before_bracket)) = end.rsplit_once('\n') else {
        return list.push(root);
    };
    let above_last = last.and_then(|decor| decor.prefix()?.as_str()?.rsplit_once('\n'));
    let prefix = format!("{comments}\n{}", above_last.map_or("    ", |it| it.1));
    if let Some(last) = list.iter_mut().last() {
        last.decor_mut().set_suffix("");
    }
    list.push_formatted(Value::from(root).decorated(prefix, ""));
    list.set_trailing(format!("\n{before_bracket}"));
    list.set_trailing_comma(true);
}

/// The comment at the end of one line is kept as the start of the next value, so it moves on.
fn remove(list: &mut Array, is_it: impl Fn(&Value) -> bool) {
    loop {
        let Some(index) = list.iter().position(&is_it) else {
            return;
        };
        let removed = list.remove(index);
        let raw = |text: Option<&toml_edit::RawString>| {
            text.and_then(|it| it.as_str())
                .unwrap_or_default()
                .to_owned()
        };
        let above = raw(removed.decor().prefix());
        let kept = above.rsplit_once('\n').map_or("", |it| it.0);
        let join = |rest: String| match rest.contains('\n') {
            true if kept.is_empty() || rest.starts_with('\n') => format!("{kept}{rest}"),
            true => format!("{kept}\n{rest}"),
            false => above.clone(),
        };
        match list.get_mut(index) {
            Some(next) => {
                let prefix = join(raw(next.decor().prefix()));
                next.decor_mut().set_prefix(prefix);
            }
            None => {
                let end = raw(removed.decor().suffix()) + &raw(Some(list.trailing()));
                let end = if end.contains('\n') || !kept.is_empty() {
                    join(end)
                } else {
                    end
                };
                list.set_trailing(end);
            }
        }
    }
}
