use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::candidate::Candidate;
use super::description::Description;
use super::installed::{self, Draft};
use super::provenance::Provenance;
use crate::cli::environment::{Environment, block_on};
use crate::cli::init::initialise;
use crate::cli::terminal::{confirm, say};
use crate::config::Edit;
use crate::package::{Catalog, Grant, Manifest, PublicKey};

/// Install or update a module, after showing what it can do
#[derive(clap::Args)]
#[command(after_help = "\
The package is copied, so later changes to DIR need another `module add`. New targets are \
enabled; the others keep their settings. A signed package pins its name to its key: until \
`module remove`, one with another key or none is refused.

Example:
  libremodular-mcp module add ./demo
  libremodular-mcp module add demo.lmm --trust author.key.pub")]
pub struct Add {
    /// The package's folder, or a file from `module pack`
    #[arg(value_name = "DIR|FILE")]
    package: PathBuf,
    /// Refuse the package unless this key signed it: a .pub file, or the key itself
    #[arg(long, value_name = "PUBLIC_KEY_FILE")]
    trust: Option<PathBuf>,
    /// Grant what is shown without asking
    #[arg(long, short)]
    yes: bool,
}

impl Add {
    pub fn run(self, environment: &Environment) -> Result<()> {
        let paths = &environment.paths;
        let trusted = self.trust.as_deref().map(PublicKey::read).transpose()?;
        let candidate = Candidate::read(&self.package, environment)?;
        let name = &candidate.manifest().name;
        // Nothing stays locked while a person reads, or while the compiler runs.
        let grant = {
            let mut change = Change::begin(&candidate, trusted.as_ref(), environment)?;
            change.enable_new_targets(&candidate)?;
            let config = change.edit.check(&change.catalog).context(MISFIT)?;
            let description =
                Description::new(&candidate.module, &candidate.package, &config, paths)?;
            say(description.text())?;
            if let Some(granted) = &change.granted {
                say(description.changes_since(granted))?;
            }
            say((change.provenance).text(candidate.manifest(), change.granted.as_ref()))?;
            Grant {
                program_folders: Some(description.program_folders),
                ..candidate.grant.clone()
            }
        };
        ensure!(
            confirm(&format!("Grant all this to `{name}`?"), self.yes)?,
            "`{name}` was not added"
        );
        block_on(candidate.compile(paths))?;

        let mut change = Change::begin(&candidate, trusted.as_ref(), environment)?;
        initialise(environment, false)?;
        let draft = Draft::write(&candidate, &grant, paths)?;
        // A block that no module claims would stop the hub, so each goes before its target does
        // and comes after it.
        change.edit.save(&change.catalog).context(MISFIT)?;
        let targets = candidate.manifest().target_names();
        for target in targets.filter(|target| change.is_new(target)) {
            installed::disinherit(target, &grant, paths)?;
        }
        draft.install(&candidate.installed_folder(paths))?;
        let enabled = change.enable_new_targets(&candidate)?;
        change.edit.save(&change.catalog)?;

        let verb = change.granted.map_or("added", |_| "updated");
        say(format!("{verb} {name} {}", candidate.manifest().version))?;
        for target in enabled {
            say(format!("enabled {target}"))?;
        }
        Ok(())
    }
}

const MISFIT: &str = "the configuration would not be valid with this module; mend it first";

/// The catalog and the configuration as they will be.
struct Change {
    edit: Edit,
    catalog: Catalog,
    /// The manifest that the operator agreed to before, if this is an update.
    granted: Option<Manifest>,
    provenance: Provenance,
}

impl Change {
    fn begin(
        candidate: &Candidate,
        trusted: Option<&PublicKey>,
        environment: &Environment,
    ) -> Result<Self> {
        let mut edit = Edit::open(&environment.paths, &environment.catalog()?)?;
        // Read again under the lock: another command may have added a module meanwhile.
        let mut catalog = environment.catalog()?;
        let provenance = Provenance::check(candidate, trusted, &environment.paths)?;
        catalog.replace(candidate.module.clone())?;
        let granted = Grant::manifest(&candidate.installed_folder(&environment.paths));
        for target in granted.iter().flat_map(|old| &old.targets) {
            if catalog.module_of_target(&target.name).is_none() {
                edit.set(&["apps"], &target.name, None)?;
            }
        }
        Ok(Self {
            edit,
            catalog,
            granted,
            provenance,
        })
    }

    fn is_new(&self, target: &str) -> bool {
        self.granted.iter().all(|old| old.target(target).is_none())
    }

    fn enable_new_targets<'a>(&mut self, candidate: &'a Candidate) -> Result<Vec<&'a str>> {
        let mut enabled = Vec::new();
        for name in candidate.manifest().target_names() {
            if self.is_new(name) || self.edit.get(&["apps"], name).is_none() {
                self.edit.ensure_block(candidate.manifest(), name)?;
                self.edit
                    .set(&["apps", name], "enabled", Some(true.into()))?;
                enabled.push(name);
            }
        }
        Ok(enabled)
    }
}
