//! Where the hub keeps the user's things, and their secret.

mod paths;
mod token;
pub mod token_copies;

pub use paths::{FOLDER, Paths, folder_in};
pub use token::Token;
