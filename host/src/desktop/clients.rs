//! The hub's entry in an MCP client's settings.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::PossibleValue;
use serde_json::{Map, Value, json};

use super::client_places::{Found, User};
pub use super::client_table::{CLIENTS, Client, USUAL};
use super::files::{self, Content, Owner, PlannedEdit};
use super::lasting_copy::LastingCopy;
use crate::config::document::KeyPath;
use crate::user::{Paths, folder_in};

const ENTRY: &str = "libremodular";
/// Clients start a server with few variables, and without these it would look in other folders.
const PASSED_ON: [&str; 5] = [
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_CACHE_HOME",
    "XDG_RUNTIME_DIR",
];

impl clap::ValueEnum for Client {
    fn value_variants<'a>() -> &'a [Self] {
        &CLIENTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name.into())
    }
}

impl Client {
    /// What stands for it in the record of `setup`.
    pub fn owner(&self) -> Owner {
        Owner::Client(self.name.into())
    }

    fn place(&self, paths: &Paths) -> Found {
        let user = User {
            system: env::consts::OS,
            home: &paths.home,
            variable: &folder_in,
        };
        user.choose(self.places)
    }

    pub fn file(&self, paths: &Paths) -> PathBuf {
        self.place(paths).file
    }

    pub fn is_installed(&self, paths: &Paths) -> bool {
        let Found { folder, file } = self.place(paths);
        folder.is_dir() || file.exists() || self.program.is_some_and(|it| which::which(it).is_ok())
    }

    fn key_path(&self) -> KeyPath {
        KeyPath::new(self.syntax.clone(), &[self.section], ENTRY)
    }

    /// The program that `entry` starts, and its arguments.
    pub fn command_in<'a>(&self, entry: &'a Value) -> (&'a str, &'a [Value]) {
        let list = |key| entry[key].as_array().map_or(&[][..], Vec::as_slice);
        let (program, arguments) = match self.arguments {
            Some(key) => (&entry["command"], list(key)),
            None => (
                &entry["command"][0],
                list("command").get(1..).unwrap_or_default(),
            ),
        };
        (program.as_str().unwrap_or_default(), arguments)
    }

    /// The folders of a hub that `entry` starts.
    pub fn paths_in(&self, entry: &Value, own: &Paths) -> Paths {
        Paths::under(own.home.clone(), |name| match PASSED_ON.contains(&name) {
            true => entry[self.variables][name].as_str().map(PathBuf::from),
            false => folder_in(name),
        })
    }

    /// What `entry` needs and does not have.
    pub fn missing_from(&self, entry: &Value) -> Map<String, Value> {
        let mut defaults = object(Some((self.defaults)()));
        defaults.retain(|key, _| entry.get(key).is_none());
        defaults
    }

    /// The hub's entry as it is now.
    pub fn entry(&self, paths: &Paths) -> Result<Option<Value>> {
        let file = files::read(&self.file(paths))?;
        self.key_path().get(&file.unwrap_or_default())
    }

    /// The entry as it should be. Keys that the user added to it stay.
    pub fn planned(&self, paths: &Paths) -> Result<PlannedEdit> {
        // A file that cannot be read is reported when the edit is planned.
        let old = self.entry(paths).unwrap_or_default().unwrap_or_default();
        let missing = self.missing_from(&old);
        let mut entry = object(Some(old));
        entry.extend(self.kind.map(|kind| ("type".into(), kind.into())));
        let program = LastingCopy::needed(paths).map_or_else(hub_program, |it| Ok(it.hub()))?;
        let command = program.to_str().context("the hub's path is not UTF-8")?;
        entry.extend(object(Some(match self.arguments {
            Some(key) => json!({ "command": command, key: ["serve"] }),
            None => json!({ "command": [command, "serve"] }),
        })));
        entry.extend(missing);
        let mut variables = object(entry.get(self.variables).cloned());
        for name in PASSED_ON {
            match env::var(name).ok().filter(|it| Path::new(it).is_absolute()) {
                Some(folder) => variables.insert(name.into(), folder.into()),
                // A login over ssh or su lacks this one, which says nothing about the desktop.
                None if name == "XDG_RUNTIME_DIR" => None,
                None => variables.shift_remove(name),
            };
        }
        if !variables.is_empty() || entry.contains_key(self.variables) {
            entry.insert(self.variables.into(), variables.into());
        }
        Ok(PlannedEdit {
            owner: self.owner(),
            path: self.file(paths),
            content: Content::Value(self.key_path(), entry.into()),
        })
    }
}

fn object(value: Option<Value>) -> Map<String, Value> {
    match value {
        Some(Value::Object(members)) => members,
        _ => Map::new(),
    }
}

/// This program's absolute path: the one on PATH if that leads here, since it outlasts upgrades.
pub fn hub_program() -> Result<PathBuf> {
    let own = env::current_exe().context("cannot find this program's own path")?;
    let on_path = which::which(crate::PROGRAM).ok();
    let is_own =
        |path: &PathBuf| path.is_absolute() && path.canonicalize().is_ok_and(|it| it == own);
    Ok(on_path.filter(is_own).unwrap_or(own))
}
