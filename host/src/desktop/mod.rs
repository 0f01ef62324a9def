//! The operator's side: the user's own applications and MCP clients.
//!
//! What is started or installed from here has the user's rights, so only the operator's commands
//! use this folder. Nothing that a model or a module can call leads here.

pub mod addon;
mod client_places;
mod client_table;
pub mod clients;
pub mod files;
pub mod installation;
pub mod lasting_copy;
pub mod running;
pub mod session;
pub mod settings_folders;
