use std::io::IsTerminal;

use anyhow::Result;

use super::environment::{Environment, block_on, stop_signal};
use super::terminal::note;

/// Serve MCP on standard input and output (the default)
#[derive(clap::Args)]
#[command(after_help = "\
Example, in an MCP client's configuration:
  {\"mcpServers\": {\"libremodular\": {\"command\": \"libremodular-mcp\", \"args\": [\"serve\"]}}}")]
pub struct Serve {}

impl Serve {
    pub fn run(self, environment: &Environment) -> Result<()> {
        let hub = environment.hub()?;
        if std::io::stdin().is_terminal() {
            note("waiting for an MCP client on standard input; for the commands, see --help");
        }
        block_on(async { crate::mcp::serve(hub, stop_signal()?).await })
    }
}
