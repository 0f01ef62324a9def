//! The manifest's tables for the user's own application: `[launch]` and `[addon]`.

use serde::{Deserialize, Serialize};

use super::manifest::Environment;

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    #[serde(default)]
    pub needs_addon: bool,
    #[serde(default)]
    pub processes: Vec<String>,
    pub steps: Vec<Step>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub program: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: Environment,
    #[serde(default)]
    pub private_socket: bool,
    pub background: Option<Box<Step>>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Addon {
    pub files: Vec<AddonFile>,
    pub settings: Vec<AddonSetting>,
    pub lines: Vec<AddonLine>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct AddonFile {
    pub path: String,
    pub source: String,
    #[serde(default)]
    pub executable: bool,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct AddonSetting {
    pub path: String,
    pub section: String,
    pub key: String,
    pub value: String,
}

/// One line in a text file that the application owns and rewrites.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct AddonLine {
    pub path: String,
    pub line: String,
    /// The line goes before the last occurrence of this text.
    pub before: String,
    /// Another line with this text is the user's own, which ours would override.
    pub conflicts_with: String,
    /// What the file starts as when there is none.
    pub empty: String,
}
