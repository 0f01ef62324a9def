//! `module …`

mod export;

use std::process::ExitCode;

use anyhow::Result;

use super::environment::Environment;

#[derive(clap::Subcommand)]
pub enum ModuleCommand {
    Export(export::Export),
}

impl ModuleCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        match self {
            Self::Export(export) => export.run(environment),
        }
    }
}
