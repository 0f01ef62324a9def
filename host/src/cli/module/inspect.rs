use std::path::Path;

use anyhow::Result;

use super::candidate::Candidate;
use super::description::Description;
use crate::cli::environment::Environment;
use crate::cli::terminal::{say, say_json};

/// Show all that a module can do, running none of it
#[derive(clap::Args)]
#[command(after_help = "\
An installed module's name wins over a folder or file of that name; write ./NAME for those.

Example:
  libremodular-mcp module inspect inkscape
  libremodular-mcp module inspect ./demo --json")]
pub struct Inspect {
    /// A module, a package's folder, or a file from `module pack`
    #[arg(value_name = "NAME|DIR|FILE")]
    module: String,
    /// Print JSON, which includes the whole manifest
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(self, environment: &Environment) -> Result<()> {
        let (config, catalog) = environment.configuration()?;
        let path = Path::new(&self.module);
        let (module, package) = match super::find(&catalog, &self.module.to_ascii_lowercase()) {
            Ok(module) => (module.clone(), module.package()?.0),
            Err(_) if path.exists() || self.module.contains(std::path::is_separator) => {
                let candidate = Candidate::read(path, environment)?;
                (candidate.module, candidate.package)
            }
            Err(error) => return Err(error),
        };
        let description = Description::new(&module, &package, &config, &environment.paths)?;
        match self.json {
            true => say_json(&description),
            false => say(description.text()),
        }
    }
}
