//! Asking to run private instances on a system that cannot confine them.

use std::io::{IsTerminal, stdin};

use anyhow::{Result, bail, ensure};
use libremodular_sys::sandbox::IS_OFFERED;
use serde_json::Value;

use super::Setup;
use crate::cli::terminal::{confirm, say};
use crate::config::document::{KeyPath, Syntax};
use crate::policy::Policy;

const EXPLANATION: &str = "\
On this system the hub cannot keep a script inside its folders. A script in a private instance could
read, change or delete any of your files and use the network, as one in your open window can. The
hub still refuses the dangerous steps that it can see in a script's text, but that only stops accidents.";
const QUESTION: &str = "Let private instances run with all your rights?";
const NOT_AGREED: &str = "its private instance would run with all your rights, because on this \
    system the hub cannot confine it. To agree to that, run: libremodular-mcp setup --unconfined";

impl Setup {
    /// The setting without which the target cannot work here, once the user has agreed to it.
    /// `--yes` never does. `answer` keeps the question from being put twice.
    pub(super) fn waiver(
        &self,
        policy: &Policy,
        answer: &mut Option<bool>,
    ) -> Result<Option<(KeyPath, Value)>> {
        let rights = policy.rights();
        let is_installed = policy.manifest().programs.iter().all(|(name, program)| {
            !program.main || rights.programs.get(name).is_some_and(|it| !it.is_empty())
        });
        if !self.unconfined && IS_OFFERED || !rights.is_confined || !is_installed {
            return Ok(None);
        }
        if let Some(machine) = policy.config.machine.as_ref().filter(|it| it.confined_only) {
            bail!(machine.forbids("confined_only", "`confine = false`"));
        }
        if answer.is_none() && !self.unconfined && !self.yes && stdin().is_terminal() {
            say(EXPLANATION)?;
            *answer = Some(confirm(QUESTION, false)?);
        }
        ensure!(self.unconfined || *answer == Some(true), NOT_AGREED);
        let key = KeyPath::new(Syntax::Toml, &["security"], "confine");
        Ok(Some((key, false.into())))
    }
}
