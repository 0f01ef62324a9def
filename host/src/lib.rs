//! The LibreModular hub. It knows no application: that knowledge is in the packages that it loads.
//!
//! A call's path reads top to bottom in `hub/execute.rs`. All that a module can reach is in
//! `capability/`, and what a target may read, write and start is decided in `policy/`.

mod bridge;
mod call;
mod capability;
mod cli;
mod config;
mod desktop;
mod endpoint;
mod format;
mod history;
mod hub;
mod instance;
mod json;
mod mcp;
mod outcome;
mod package;
mod policy;
mod runtime;
mod sync;
mod text;
mod user;

/// The `main` of `libremodular-launch`.
pub use cli::launch::main as launch;
/// The `main` of `libremodular-mcp`.
pub use cli::main;
pub use package::Bundle;

const PROGRAM: &str = "libremodular-mcp";
const VERSION: &str = env!("CARGO_PKG_VERSION");
