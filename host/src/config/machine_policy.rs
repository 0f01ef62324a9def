//! The machine's policy file: limits that no setting of a user's loosens.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::Section;
use crate::package::{Module, PublicKey};
use crate::text::without_bom;
use crate::user::Paths;

const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone, Serialize)]
pub struct MachinePolicy {
    pub file: PathBuf,
    pub confined_only: bool,
    pub require_guard: bool,
    /// Whether a person may be asked for a folder or a waiver.
    pub ask: bool,
    /// None for anywhere.
    pub roots_within: Option<Vec<PathBuf>>,
    /// With any list here, an added module needs a signature by one of them.
    pub trusted_keys: Option<Vec<PublicKey>>,
}

impl MachinePolicy {
    /// None only if there is certainly no such file.
    pub fn load(paths: &Paths) -> Result<Option<Self>> {
        let file = &paths.machine_policy;
        let parsed = Self::read(file)
            .and_then(|text| text.map(|text| Self::parse(&text, paths)).transpose());
        parsed.with_context(|| {
            format!(
                "nothing is allowed until the administrator mends the machine's policy, {}",
                file.display()
            )
        })
    }

    pub fn read(file: &Path) -> Result<Option<String>> {
        // A link that leads nowhere was meant to be a policy.
        let is_absent = |path: &Path| {
            path.symlink_metadata()
                .is_err_and(|it| it.kind() == ErrorKind::NotFound)
        };
        if is_absent(file) && file.parent().is_none_or(|it| is_absent(it) || it.is_dir()) {
            return Ok(None);
        }
        let found = file.metadata()?;
        ensure!(
            found.is_file() && found.len() <= MAX_BYTES,
            "it must be a regular file of at most 1 MiB"
        );
        Ok(Some(std::io::read_to_string(
            std::fs::File::open(file)?.take(MAX_BYTES),
        )?))
    }

    fn parse(text: &str, paths: &Paths) -> Result<Self> {
        let mut top = Section::parse(without_bom(text))?;
        crate::format::require("it", top.get("format")?.unwrap_or(FORMAT), FORMAT)?;
        let policy = Self {
            file: paths.machine_policy.clone(),
            confined_only: top.get("confined_only")?.unwrap_or(false),
            require_guard: top.get("require_guard")?.unwrap_or(false),
            ask: top.get("ask")?.unwrap_or(true),
            roots_within: top.folders("roots_within", paths)?,
            trusted_keys: top.get("trusted_keys")?,
        };
        top.finish()?;
        Ok(policy)
    }

    /// A refusal that names the key, and so whom to ask.
    pub fn forbids(&self, key: &str, what: &str) -> String {
        format!(
            "the machine's policy forbids {what} (`{key}` in {}); only its administrator can change that",
            self.file.display()
        )
    }

    /// Why `module` may be neither added nor used, if no trusted key signed it.
    pub fn against(&self, module: &Module) -> Option<String> {
        let trusted = self.trusted_keys.as_ref()?;
        let what = match module.key() {
            _ if module.is_bundled() => return None,
            Some(key) if trusted.contains(key) => return None,
            Some(key) => format!("modules signed with the key {key}"),
            None => "modules without a trusted signature".into(),
        };
        Some(self.forbids("trusted_keys", &what))
    }
}
