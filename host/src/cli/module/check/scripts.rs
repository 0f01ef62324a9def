//! `check.toml`: the scripts that the conformance suite sends. It is no part of the package.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::package::Manifest;
use crate::text::without_bom;
use libremodular_sys::folders::Folder;

pub const FILE: &str = "check.toml";
/// Four short scripts.
const MAX_BYTES: u64 = 64 << 10;

pub struct Scripts {
    /// Returns or prints 42.
    pub success: String,
    pub error: String,
    /// None for an application's own protocol, whose commands print nothing and cannot be stopped.
    pub limits: Option<LimitScripts>,
}

pub struct LimitScripts {
    pub endless: String,
    /// Prints more than `max_output_bytes`.
    pub large_output: String,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    success: Option<String>,
    error: Option<String>,
    endless: Option<String>,
    large_output: Option<String>,
}

impl Scripts {
    pub fn read(folder: &Path, manifest: &Manifest, is_endpoint: bool) -> Result<Self> {
        ensure!(
            folder.is_dir() || (manifest.is_python() && !is_endpoint),
            "a packed file has no {FILE}; unpack it with `tar -xf`, write one, and check that folder"
        );
        let read = || -> Result<Written> {
            if !folder.join(FILE).exists() {
                return Ok(Written::default());
            }
            let bytes = Folder::open_ambient(folder)?.read(FILE, MAX_BYTES)?;
            Ok(toml::from_str(without_bom(str::from_utf8(&bytes)?))?)
        };
        let written = read().with_context(|| format!("{FILE} is not valid"))?;
        if is_endpoint {
            let (success, error) = written.success.zip(written.error).with_context(|| {
                format!(
                    "{FILE} must hold two scripts of allowed commands: `success`, which the \
                     application answers with a value, and `error`, which it answers with an error"
                )
            })?;
            return Ok(Self {
                success,
                error,
                limits: None,
            });
        }
        let or_python = |script: Option<String>, python: &str| match script {
            Some(script) => Ok(script),
            None if manifest.is_python() => Ok(python.to_owned()),
            None => bail!(
                "{FILE} must hold four {} scripts: `success` prints 42, `error` fails, `endless` \
                 never ends, and `large_output` prints 2 MB",
                manifest.language
            ),
        };
        Ok(Self {
            success: or_python(written.success, "result = 6 * 7")?,
            error: or_python(written.error, "raise ValueError('on purpose')")?,
            limits: Some(LimitScripts {
                endless: or_python(
                    written.endless,
                    "import time\nwhile True:\n    time.sleep(0.05)",
                )?,
                large_output: or_python(written.large_output, "print(('x' * 99 + '\\n') * 20000)")?,
            }),
        })
    }
}
