//! The command line of `libremodular-mcp`.

mod allow;
mod audit;
mod call;
mod completions;
mod doctor;
mod environment;
mod history;
mod init;
pub mod launch;
mod module;
mod pipes;
mod serve;
mod setup;
mod terminal;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use libremodular_sys::process_tree;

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
  libremodular-mcp setup
  libremodular-mcp run inkscape draw.py --capture drawing.png"
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Serve),
    Setup(setup::Setup),
    Doctor(doctor::Doctor),
    Allow(allow::Allow),
    Init(init::Init),
    Run(call::Run),
    State(call::State),
    History(history::History),
    /// Read and check the audit log
    #[command(subcommand)]
    Audit(audit::AuditCommand),
    /// Work with the modules that reach the applications
    #[command(subcommand)]
    Module(module::ModuleCommand),
    Completions(completions::Completions),
    #[command(hide = true)]
    Manual(completions::Manual),
}

pub fn main(bundle: &'static Bundle) -> ExitCode {
    // The program is also its own supervisor and compiler, which start before any thread does.
    match std::env::args_os().nth(1) {
        Some(role) if role == process_tree::SUPERVISOR_ARG => {
            return process_tree::supervise();
        }
        Some(role) if role == compile::COMPILER_ARG => return compile::main(),
        Some(role) if role == doctor::kernel::TRIAL_ARG => return doctor::kernel::subject(),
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
        Command::Setup(setup) => setup.run(&environment),
        Command::Doctor(doctor) => doctor.run(&environment),
        Command::Allow(allow) => allow.run(&environment),
        Command::Completions(completions) => completions.run(),
        Command::Manual(manual) => manual.run(),
        Command::Init(init) => init.run(&environment),
        Command::Run(run) => return run.run(&environment),
        Command::State(state) => return state.run(&environment),
        Command::Audit(audit) => audit::run(audit, &environment.paths.audit_log()),
        Command::History(history) => return history.run(&environment),
        Command::Module(module) => module.run(&environment),
    }?;
    Ok(ExitCode::SUCCESS)
}
