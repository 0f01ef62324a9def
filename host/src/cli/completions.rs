//! What shells and `man` know about the two programs.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

/// Print the script that makes a shell complete these commands
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  libremodular-mcp completions bash > ~/.local/share/bash-completion/completions/libremodular-mcp
  libremodular-mcp completions fish > ~/.config/fish/completions/libremodular-mcp.fish")]
pub struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
    /// Print the script for libremodular-launch instead
    #[arg(long)]
    launch: bool,
}

/// Write the manual pages of both programs
#[derive(clap::Args)]
pub struct Manual {
    /// The folder to write to
    dir: PathBuf,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut command = if self.launch {
            super::launch::Cli::command()
        } else {
            super::Cli::command()
        };
        // The generator panics when it cannot write, as into a closed pipe.
        let (name, mut script) = (command.get_name().to_owned(), Vec::new());
        clap_complete::generate(self.shell, &mut command, name, &mut script);
        Ok(std::io::stdout().write_all(&script)?)
    }
}

impl Manual {
    pub fn run(self) -> Result<()> {
        let written = std::fs::create_dir_all(&self.dir).and_then(|()| {
            clap_mangen::generate_to(super::Cli::command(), &self.dir)?;
            clap_mangen::generate_to(super::launch::Cli::command(), &self.dir)
        });
        written.with_context(|| format!("cannot write in {}", self.dir.display()))
    }
}
