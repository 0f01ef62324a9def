//! The shape of `module.toml`. `docs/reference/manifest.md` explains each key.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use libremodular_guard::ApplicationRules;
use serde::{Deserialize, Serialize};

use super::Signature;
use super::desktop::{Addon, Launch};
use super::protocol::Protocol;
use super::systems::{THIS_SYSTEM, manifest_on};
use crate::format::{self, Versioned};

pub const FORMAT: u32 = 1;
/// The operator's key for the path that an endpoint mode connects to.
pub const SOCKET_KEY: &str = "socket";
const PYTHON: &str = "python";
/// Begins a program's name that is a pattern, below the folders where applications are installed.
pub const IN_PROGRAM_FOLDERS: &str = "{programs}/";

pub type Environment = BTreeMap<String, String>;

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: u32,
    pub name: String,
    pub title: String,
    pub version: String,
    /// This and the next three are the package's own claims, which nothing checks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub authors: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub homepage: Option<String>,
    #[serde(default = "python")]
    pub language: String,
    pub targets: Vec<Target>,
    pub modes: Vec<Mode>,
    pub bridge: Option<Bridge>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<Protocol>,
    #[serde(default)]
    pub settings: BTreeMap<String, Setting>,
    #[serde(default)]
    pub programs: BTreeMap<String, Program>,
    #[serde(default)]
    pub recipes: BTreeMap<String, Recipe>,
    #[serde(default)]
    pub operations: BTreeMap<String, Signature>,
    #[serde(default)]
    pub run_options: Signature,
    #[serde(default)]
    pub guard: ApplicationRules,
    /// Patterns for the names of what the application leaves beside a file when killed saving it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub temporary_files: Vec<String>,
    /// The file in the work directory that is the document, for a module that keeps none open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub working_file: Option<String>,
    /// Opening a document closes the one before.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub one_document: bool,
    /// What `doctor` runs in a throwaway private instance, before it asks for a picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial_script: Option<String>,
    pub launch: Option<Launch>,
    pub addon: Option<Addon>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub name: String,
    pub usage: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub honours: Vec<Argument>,
    /// Views that stand for a contact sheet of others.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub view_sets: BTreeMap<String, Vec<String>>,
}

/// The tools' arguments that only a module can act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Argument {
    Document,
    Page,
    Region,
    View,
    Api,
}

impl Argument {
    pub fn name(self) -> &'static str {
        match self {
            Self::Document => "document",
            Self::Page => "page",
            Self::Region => "region",
            Self::View => "view",
            Self::Api => "api",
        }
    }
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Mode {
    pub name: String,
    pub capability: Capability,
    #[serde(default)]
    pub aliases: Vec<String>,
    pub port: Option<Port>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Capability {
    /// A bridge in the user's own application.
    Socket,
    /// A program that the hub starts.
    Launcher,
    /// The user's own application, in its own protocol.
    Endpoint,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Port {
    pub key: String,
    pub default: u16,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Bridge {
    pub file: String,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub default: u16,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub names: Vec<String>,
    #[serde(default)]
    pub main: bool,
    pub install: Option<String>,
    /// In place of `install`, by the name of the system's package manager.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub install_with: BTreeMap<String, String>,
    pub version: Option<Vec<String>>,
    pub oldest_version: Option<String>,
    pub check: Option<Vec<String>>,
    #[serde(default)]
    pub env: Environment,
    #[serde(default)]
    pub inert_sockets: bool,
    #[serde(default)]
    pub user_fonts: bool,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub program: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: Environment,
    #[serde(default)]
    pub bridge: bool,
    pub checkpoint: Option<String>,
    #[serde(default = "default_start_timeout_s")]
    pub start_timeout_s: u64,
    #[serde(default)]
    pub profile_files: BTreeMap<String, String>,
    #[serde(default)]
    pub script_on_stdin: bool,
    /// The name under which the hub writes the script into the profile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script_file: Option<String>,
    /// The line that has a running interpreter read that file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "Signature::is_empty")]
    pub arguments: Signature,
    #[serde(default)]
    pub lines: BTreeMap<String, Line>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Line {
    pub text: String,
    #[serde(default)]
    pub arguments: Signature,
}

impl Recipe {
    pub fn takes_script(&self) -> bool {
        self.script_on_stdin || self.script_file.is_some()
    }
}

fn python() -> String {
    PYTHON.into()
}

fn default_start_timeout_s() -> u64 {
    60
}

impl Program {
    /// For this system.
    pub fn install_command(&self) -> Option<&String> {
        let manager = libremodular_sys::desktop::package_manager();
        let own = manager.and_then(|it| self.install_with.get(it));
        own.or(self.install.as_ref())
    }
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).context("module.toml is not UTF-8")?;
        let text = crate::text::without_bom(text);
        let parsed = manifest_on(THIS_SYSTEM, text);
        // A newer format explains an unknown key better than the key does.
        let format = match &parsed {
            Ok(manifest) => manifest.format,
            Err(_) => toml::from_str::<Versioned>(text).map_or(FORMAT, |known| known.format),
        };
        format::require("module.toml", format, FORMAT)?;
        let manifest = parsed.context("module.toml is not valid")?;
        super::validate::validate(&manifest).context("module.toml is not valid")?;
        Ok(manifest)
    }

    /// What it says of itself, by key, each on one line.
    pub fn claims(&self) -> Vec<(&'static str, String)> {
        let line = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
        let all = [
            ("description", self.description.as_deref().map(line)),
            ("authors", Some(line(&self.authors.join(", ")))),
            ("license", self.license.as_deref().map(line)),
            ("homepage", self.homepage.as_deref().map(line)),
        ];
        let made = all.into_iter().filter_map(|(key, text)| Some((key, text?)));
        made.filter(|(_, text)| !text.is_empty()).collect()
    }

    pub fn is_python(&self) -> bool {
        self.language == PYTHON
    }

    pub fn target(&self, name: &str) -> Option<&Target> {
        self.targets.iter().find(|target| target.name == name)
    }

    pub fn target_names(&self) -> impl Iterator<Item = &str> {
        self.targets.iter().map(|target| target.name.as_str())
    }

    /// The mode that the operator means by `name`.
    pub fn mode(&self, name: &str) -> Option<&Mode> {
        let is_called = |known: &String| known.eq_ignore_ascii_case(name);
        let mut modes = self.modes.iter();
        modes.find(|mode| is_called(&mode.name) || mode.aliases.iter().any(is_called))
    }

    /// The bridge's port, for a module with a socket mode.
    pub fn port(&self) -> Option<&Port> {
        self.modes.iter().find_map(|mode| mode.port.as_ref())
    }
}
