//! The user's own files: where they are, and how they are kept private and whole.

pub mod folder;
pub mod in_place;
mod paths;
pub mod private;
mod token;

pub use folder::Folder;
pub use paths::{FOLDER, Paths};
pub use token::Token;
