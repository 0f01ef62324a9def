use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::Result;

use super::environment::{Environment, block_on, stop_signal};
use super::terminal::{CAUTION, label};

/// Serve MCP on standard input and output (the default)
#[derive(clap::Args)]
#[command(after_help = "\
Example, in an MCP client's configuration:
  {\"mcpServers\": {\"libremodular\": {\"command\": \"libremodular-mcp\", \"args\": [\"serve\"]}}}")]
pub struct Serve {}

impl Serve {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let hub = environment.hub()?;
        if std::io::stdin().is_terminal() {
            label(
                CAUTION,
                "note",
                "waiting for an MCP client on standard input; for the commands, see --help",
            );
        }
        block_on(async { crate::mcp::serve(hub, stop_signal()?).await })?;
        Ok(ExitCode::SUCCESS)
    }
}
