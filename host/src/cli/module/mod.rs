//! `module …`

mod add;
mod candidate;
mod check;
mod description;
mod export;
mod inspect;
mod installed;
mod keygen;
mod list;
mod new;
mod pack;
mod password;
mod provenance;
mod remove;

use std::sync::Arc;

use anyhow::{Result, bail};

use super::environment::Environment;
use crate::package::{Catalog, Module};
use crate::text::quoted;

#[derive(clap::Subcommand)]
pub enum ModuleCommand {
    List(list::List),
    Inspect(inspect::Inspect),
    New(new::New),
    Check(check::Check),
    Keygen(keygen::Keygen),
    Pack(pack::Pack),
    Add(add::Add),
    Remove(remove::Remove),
    Export(export::Export),
}

impl ModuleCommand {
    pub fn run(self, environment: &Environment) -> Result<()> {
        match self {
            Self::List(list) => list.run(environment),
            Self::Inspect(inspect) => inspect.run(environment),
            Self::New(new) => new.run(environment),
            Self::Check(check) => check.run(environment),
            Self::Keygen(keygen) => keygen.run(),
            Self::Pack(pack) => pack.run(environment),
            Self::Add(add) => add.run(environment),
            Self::Remove(remove) => remove.run(environment),
            Self::Export(export) => export.run(environment),
        }
    }
}

fn find<'a>(catalog: &'a Catalog, name: &str) -> Result<&'a Arc<Module>> {
    if let Some(broken) = catalog.broken.iter().find(|broken| broken.name == name) {
        bail!("{}", broken.problem);
    }
    let owner = catalog.module_of_target(name).map(|it| &it.manifest.name);
    match (catalog.module(name), owner) {
        (Some(module), _) => Ok(module),
        (None, Some(owner)) => bail!("`{name}` is a target of the module `{owner}`"),
        (None, None) => bail!(
            "{} is not a module; see `libremodular-mcp module list`",
            quoted(name)
        ),
    }
}
