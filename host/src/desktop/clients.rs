//! The MCP clients: where each keeps its servers, and the hub's entry there.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::files::{self, Content, Owner, PlannedEdit};
use crate::config::document::{KeyPath, Syntax};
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

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Vscode,
    Codex,
    Gemini,
}

impl Client {
    /// Its name on the command line, its title and its program.
    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::ClaudeDesktop => ("claude-desktop", "Claude Desktop", "claude-desktop"),
            Self::ClaudeCode => ("claude-code", "Claude Code", "claude"),
            Self::Cursor => ("cursor", "Cursor", "cursor"),
            Self::Vscode => ("vscode", "VS Code", "code"),
            Self::Codex => ("codex", "Codex", "codex"),
            Self::Gemini => ("gemini", "Gemini CLI", "gemini"),
        }
    }

    pub fn name(self) -> &'static str {
        self.names().0
    }

    pub fn title(self) -> &'static str {
        self.names().1
    }

    /// What stands for it in the record of `setup`.
    pub fn owner(self) -> Owner {
        Owner::Client(self.name().into())
    }

    /// The folder that shows that it has been used, and its file of servers.
    fn places(self, paths: &Paths) -> (PathBuf, PathBuf) {
        let (home, config) = (&paths.home, &paths.config_home);
        let (folder, file) = match self {
            Self::ClaudeDesktop => (config.join("Claude"), "claude_desktop_config.json"),
            Self::ClaudeCode => match folder_in("CLAUDE_CONFIG_DIR") {
                Some(folder) => (folder, ".claude.json"),
                None => return (home.join(".claude"), home.join(".claude.json")),
            },
            Self::Cursor => (home.join(".cursor"), "mcp.json"),
            Self::Vscode => (config.join("Code"), "User/mcp.json"),
            Self::Codex => (
                folder_in("CODEX_HOME").unwrap_or(home.join(".codex")),
                "config.toml",
            ),
            Self::Gemini => (home.join(".gemini"), "settings.json"),
        };
        (folder.clone(), folder.join(file))
    }

    pub fn file(self, paths: &Paths) -> PathBuf {
        self.places(paths).1
    }

    pub fn is_installed(self, paths: &Paths) -> bool {
        let (folder, file) = self.places(paths);
        folder.is_dir() || file.exists() || which::which(self.names().2).is_ok()
    }

    fn key_path(self) -> KeyPath {
        match self {
            Self::Vscode => KeyPath::new(Syntax::Json, &["servers"], ENTRY),
            Self::Codex => KeyPath::new(Syntax::Toml, &["mcp_servers"], ENTRY),
            _ => KeyPath::new(Syntax::Json, &["mcpServers"], ENTRY),
        }
    }

    /// The hub's entry as it is now.
    pub fn entry(self, paths: &Paths) -> Result<Option<Value>> {
        let file = files::read(&self.file(paths))?;
        self.key_path().get(&file.unwrap_or_default())
    }

    /// The entry as it should be. Keys that the user added to it stay.
    pub fn planned(self, paths: &Paths) -> Result<PlannedEdit> {
        let object = |value: Option<Value>| match value {
            Some(Value::Object(members)) => members,
            _ => Map::new(),
        };
        // A file that cannot be read is reported when the edit is planned.
        let mut entry = object(self.entry(paths).unwrap_or_default());
        if matches!(self, Self::ClaudeCode | Self::Vscode) {
            entry.insert("type".into(), "stdio".into());
        }
        let program = hub_program()?;
        let command = program.to_str().context("the hub's path is not UTF-8")?;
        entry.insert("command".into(), command.into());
        entry.insert("args".into(), json!(["serve"]));
        let mut variables = object(entry.get("env").cloned());
        for name in PASSED_ON {
            match env::var(name).ok().filter(|it| Path::new(it).is_absolute()) {
                Some(folder) => variables.insert(name.into(), folder.into()),
                // A login over ssh or su lacks this one, which says nothing about the desktop.
                None if name == "XDG_RUNTIME_DIR" => None,
                None => variables.shift_remove(name),
            };
        }
        if !variables.is_empty() || entry.contains_key("env") {
            entry.insert("env".into(), variables.into());
        }
        Ok(PlannedEdit {
            owner: self.owner(),
            path: self.file(paths),
            content: Content::Value(self.key_path(), entry.into()),
        })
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
