//! The manifest's tables for the user's own application: `[launch]` and `[addon]`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::manifest::{Environment, Manifest, Program};

pub const VERSION: &str = "{version}";

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    #[serde(default)]
    pub needs_addon: bool,
    #[serde(default)]
    pub processes: Vec<String>,
    pub steps: Vec<Step>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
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
    /// A new version takes over an older one's settings, unless its own folder is there already.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub migrates: bool,
    /// For `[on.SYSTEM]`: the starts of paths, each with what stands in its place there.
    #[serde(skip_serializing)]
    moved: BTreeMap<String, String>,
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

impl Addon {
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        let files = self.files.iter().map(|it| &it.path);
        let settings = self.settings.iter().map(|it| &it.path);
        (files.chain(settings)).chain(self.lines.iter().map(|it| &it.path))
    }

    pub(super) fn apply_moves(&mut self) {
        let files = self.files.iter_mut().map(|it| &mut it.path);
        let settings = self.settings.iter_mut().map(|it| &mut it.path);
        for path in (files.chain(settings)).chain(self.lines.iter_mut().map(|it| &mut it.path)) {
            let moved = self.moved.iter().find_map(|(from, to)| {
                let rest = path.strip_prefix(from)?;
                (rest.is_empty() || rest.starts_with('/')).then(|| format!("{to}{rest}"))
            });
            if let Some(moved) = moved {
                *path = moved;
            }
        }
    }
}

impl Manifest {
    pub fn main_program(&self) -> Option<(&String, &Program)> {
        self.programs.iter().find(|(_, program)| program.main)
    }

    /// The name of the program that the user opens.
    pub fn window_program(&self) -> Option<&String> {
        let first = self.launch.as_ref().and_then(|it| it.steps.first());
        let main = self.main_program().map(|(name, _)| name);
        first.map(|step| &step.program).or(main)
    }

    /// Whether the add-on cannot be installed without knowing the application's version.
    pub fn needs_version(&self) -> bool {
        let mut paths = self.addon.iter().flat_map(Addon::paths);
        paths.any(|path| path.contains(VERSION))
    }
}
