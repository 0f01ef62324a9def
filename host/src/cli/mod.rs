//! The command line of `libremodular-mcp`.

mod audit;
mod call;
mod environment;
mod init;
mod module;
mod serve;
mod terminal;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::package::Bundle;
use crate::runtime::compile;
use crate::user::Paths;
use environment::Environment;

/// Lets a model work in desktop applications, through two MCP tools and sandboxed modules.
#[derive(Parser)]
#[command(
    name = "libremodular-mcp",
    version,
    after_help = "\
Example:
  libremodular-mcp init
  libremodular-mcp run inkscape draw.py --capture drawing.png"
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Serve),
    Init(init::Init),
    Run(call::Run),
    State(call::State),
    /// Read and check the audit log
    #[command(subcommand)]
    Audit(audit::AuditCommand),
    /// Work with the modules that reach the applications
    #[command(subcommand)]
    Module(module::ModuleCommand),
}

pub fn main(bundle: &'static Bundle) -> ExitCode {
    // The program is also its own supervisor and compiler, which start before any thread does.
    match std::env::args_os().nth(1) {
        Some(role) if role == libremodular_confine::SUPERVISOR_ARG => {
            return libremodular_confine::supervise();
        }
        Some(role) if role == compile::COMPILER_ARG => return compile::main(),
        _ => {}
    }
    let command = Cli::parse()
        .command
        .unwrap_or(Command::Serve(serve::Serve {}));
    terminal::start_logging();
    terminal::exit_code(run(command, bundle))
}

fn run(command: Command, bundle: &'static Bundle) -> Result<ExitCode> {
    let environment = Environment {
        bundle,
        paths: Paths::from_ambient_environment()?,
    };
    match command {
        Command::Serve(serve) => serve.run(&environment),
        Command::Init(init) => init.run(&environment),
        Command::Run(run) => run.run(&environment),
        Command::State(state) => state.run(&environment),
        Command::Audit(audit) => {
            audit::run(audit, &environment.paths.audit_log()).map(|()| ExitCode::SUCCESS)
        }
        Command::Module(module) => module.run(&environment),
    }
}
