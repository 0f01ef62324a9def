//! The LibreModular hub. It knows no application: that knowledge is in the packages that it loads.
//!
//! A call's path reads top to bottom in `hub/execute.rs`. All that a module can reach is in
//! `capability/`.

mod bridge;
mod call;
mod capability;
mod cli;
mod config;
mod contract;
mod desktop;
mod format;
mod heap;
mod hub;
mod json;
mod launch;
mod mcp;
mod package;
mod runtime;
mod sync;
mod text;
mod user;

pub use cli::launch::main as launch;
pub use cli::main;
pub use package::Bundle;

const PROGRAM: &str = "libremodular-mcp";
const VERSION: &str = env!("CARGO_PKG_VERSION");
