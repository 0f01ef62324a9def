//! The manifest's tables for the user's own application: `[launch]` and `[addon]`.

use serde::{Deserialize, Serialize};

use super::manifest::Environment;

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    #[serde(default)]
    pub needs_addon: bool,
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
    pub background: Option<Box<Step>>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Addon {
    #[serde(default)]
    pub files: Vec<AddonFile>,
    #[serde(default)]
    pub settings: Vec<AddonSetting>,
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
