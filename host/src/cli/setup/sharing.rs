//! The last step of `setup`: a folder of the user's for scripts to work in.

use std::io::{IsTerminal, stdin};

use anyhow::Result;
use libremodular_sys::folders::real_path;

use super::Setup;
use crate::cli::allow::Allow;
use crate::cli::environment::Environment;
use crate::cli::terminal::{confirm, say};
use crate::policy::{ThisMachine, may_offer};

const OFFER: &str = "Scripts may not change any folder of yours yet. The hub asks you when one is \
    needed, if your client can show a question. To share one now, run: libremodular-mcp allow DIR --write";

impl Setup {
    /// `--yes` agrees to the plan, and never to a folder that it did not name.
    pub(super) fn offer_a_folder(&self, environment: &Environment) -> Result<()> {
        if let Some(folder) = &self.share {
            return Allow::writing_in(folder.clone()).run(environment);
        }
        let (paths, (config, _)) = (&environment.paths, environment.configuration()?);
        let enabled = Vec::from_iter(config.apps.iter().filter(|app| app.enabled));
        if enabled.is_empty() || enabled.iter().any(|app| !app.roots.write.is_empty()) {
            return Ok(());
        }
        let documents = real_path(paths.home.join("Documents")).ok();
        let documents = documents.filter(|it| {
            !self.yes && stdin().is_terminal() && may_offer(it, true, &config, paths, &ThisMachine)
        });
        match documents {
            Some(it)
                if confirm(
                    &format!("Let scripts read and write in {}?", it.display()),
                    false,
                )? =>
            {
                Allow::writing_in(it).run(environment)
            }
            _ => say(OFFER),
        }
    }
}
