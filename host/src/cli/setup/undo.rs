//! `setup --undo`.

use anyhow::Result;

use super::{Setup, conclude};
use crate::cli::environment::Environment;
use crate::cli::terminal::say;
use crate::desktop::clients::Client;
use crate::desktop::files::{Owner, Record};
use crate::desktop::running::Running;
use crate::text::{one_line, quoted};

impl Setup {
    /// It does not read the configuration, so that it works when that is broken.
    pub(super) fn take_back(&self, environment: &Environment) -> Result<()> {
        let (paths, catalog) = (&environment.paths, environment.catalog()?);
        let mut record = Record::load(paths)?;
        let mut modules = Vec::new();
        for name in &self.apps {
            let claimants = [catalog.module(name), catalog.module_of_target(name)].into_iter();
            let module = claimants.flatten().min_by_key(|it| !it.is_bundled());
            let name = module.map_or(name, |module| &module.manifest.name);
            let owner = Owner::Module(name.clone());
            let is_known = module.is_some() || !record.paths(&|it| *it == owner).is_empty();
            anyhow::ensure!(is_known, "{} is not a module", quoted(name));
            modules.push(name);
        }
        let is_all = self.apps.is_empty() && self.clients.is_empty();
        let is_asked = |owner: &Owner| match owner {
            Owner::Module(name) => !self.no_apps && (is_all || modules.contains(&name)),
            Owner::Hub => is_all && !self.no_clients,
            Owner::Client(name) => {
                let is_named = |client: &Client| client.name == name;
                !self.no_clients && (is_all || self.clients.iter().any(is_named))
            }
        };

        // A running application would write back a setting whose files are gone.
        let (mut problems, mut open) = (Vec::new(), Vec::new());
        for manifest in catalog.modules.iter().map(|module| &module.manifest) {
            let owner = Owner::Module(manifest.name.clone());
            if is_asked(&owner)
                && record.has_settings(&owner, &paths.config_file())
                && let Some(running) = Running::find(manifest, paths)
            {
                let (title, why) = (&manifest.title, running.would_overwrite(manifest));
                problems.push(format!("the {title} add-on is left as it is: {why}"));
                open.push(owner);
            }
        }
        let chosen = |owner: &Owner| is_asked(owner) && !open.contains(owner);

        let mut undoable = Vec::new();
        let left = |path: &std::path::Path, error| {
            format!("{} is left as it is: {error:#}", path.display())
        };
        for path in record.paths(&chosen) {
            match record.plan_undo(&path, &chosen) {
                Ok(reversal) => {
                    say(one_line(&reversal.describe(&path)))?;
                    undoable.push(path);
                }
                Err(error) => problems.push(left(&path, error)),
            }
        }
        if self.agrees(undoable.len())? {
            for path in undoable {
                if let Err(error) = record.undo(&path, &chosen) {
                    problems.push(left(&path, error));
                }
            }
            say("Done. The configuration, the token, the log and the work directories stay.")?;
            say("So do the folders that you allowed; to list them, run: libremodular-mcp allow")?;
        }
        conclude(&problems)
    }
}
