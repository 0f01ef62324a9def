//! `module …`

mod add;
mod candidate;
mod check;
mod description;
mod export;
mod inspect;
mod installed;
mod list;
mod new;
mod remove;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::environment::Environment;
use crate::package::{Catalog, Module};
use crate::text::quoted;

#[derive(clap::Subcommand)]
pub enum ModuleCommand {
    List(list::List),
    Inspect(inspect::Inspect),
    New(new::New),
    Check(check::Check),
    Add(add::Add),
    Remove(remove::Remove),
    Export(export::Export),
}

impl ModuleCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        match self {
            Self::List(list) => list.run(environment),
            Self::Inspect(inspect) => inspect.run(environment),
            Self::New(new) => new.run(environment),
            Self::Check(check) => check.run(environment),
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
    if let (None, Some(owner)) = (catalog.module(name), catalog.module_of_target(name)) {
        bail!(
            "`{name}` is a target of the module `{}`",
            owner.manifest.name
        );
    }
    let unknown = || {
        format!(
            "{} is not a module; see `libremodular-mcp module list`",
            quoted(name)
        )
    };
    catalog.module(name).with_context(unknown)
}
