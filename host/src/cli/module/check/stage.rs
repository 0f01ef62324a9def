//! A real hub in a throwaway home: one module, confined, with no roots and a token of its own.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use libremodular_sys::folders::real_path;
use tempfile::TempDir;

use super::Check;
use super::advice::Advice;
use super::report::Verdict;
use crate::cli::module::candidate::Candidate;
use crate::config::Edit;
use crate::hub::Hub;
use crate::package::Catalog;
use crate::package::manifest::{Capability, Mode, SOCKET_KEY};
use crate::user::{Paths, Token};
use libremodular_sys::private_file;

pub struct Stage {
    pub hub: std::sync::Arc<Hub>,
    /// In a socket mode, the bridge for the author to load.
    pub bridge_file: Option<PathBuf>,
    pub advice: &'static Advice,
    _home: TempDir,
}

impl Stage {
    /// The home is new each time. The bridge file lies in `scratch` itself, and so keeps its path.
    pub fn new(
        candidate: &Candidate,
        mode: &Mode,
        options: &Check,
        real: &Paths,
        scratch: &Path,
    ) -> Result<Self> {
        let home = TempDir::new_in(scratch).context("cannot make a temporary folder")?;
        let mut paths = Paths::under(real_path(home.path())?, |_| None);
        // Only compiled code is shared, so that `check` and then `add` compile once.
        paths.compiled.clone_from(&real.compiled);

        let (module, manifest) = (&candidate.module, candidate.manifest());
        let catalog = Catalog {
            modules: vec![module.clone()],
            broken: Vec::new(),
        };
        let mut edit = Edit::open(&paths, &catalog)?;
        for target in manifest.target_names() {
            let block = ["apps", target];
            edit.set(&block, "enabled", Some(true.into()))?;
            edit.set(&block, "mode", Some(mode.name.as_str().into()))?;
            if let (Some(declared), Some(port)) = (&mode.port, options.port) {
                edit.set(&block, &declared.key, Some(port.into()))?;
            }
            if let (Capability::Endpoint, Some(socket)) = (mode.capability, &options.socket) {
                let path = serde_json::to_value(std::path::absolute(socket)?)?;
                edit.set(&block, SOCKET_KEY, Some(path))?;
            }
            if let Some(program) = &options.program {
                edit.set(
                    &block,
                    "program",
                    Some(std::path::absolute(program)?.to_string_lossy().into()),
                )?;
            }
        }
        let config = edit.check(&catalog)?;

        let mut bridge_file = None;
        if let (Some(_), Some(bridge)) = (&mode.port, &manifest.bridge) {
            private_file::write(&paths.token(), Token::generate().as_bytes())?;
            let settings = config.app_of(&manifest.name)?.bridge_settings(&paths);
            let file = bridge_file.insert(scratch.join(&bridge.file));
            private_file::write(
                file,
                module.assemble(&candidate.package, &settings)?.as_bytes(),
            )?;
        }
        Ok(Self {
            hub: Hub::new(paths, config, catalog),
            bridge_file,
            advice: Advice::of(manifest, mode),
            _home: home,
        })
    }

    /// Saves and ends the programs.
    pub async fn close(&self) -> Verdict {
        self.hub.close().await;
        match self.hub.take_notices().as_slice() {
            [] => Ok(()),
            notices => Err(format!(
                "{}\nMend the recipe's `checkpoint` operation.",
                notices.join("\n")
            )),
        }
    }
}
