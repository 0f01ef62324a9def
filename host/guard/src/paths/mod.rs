//! Strings that are known in part, and where a write to one would land.

mod destination;
mod text;

pub use destination::{Destination, Roots};
pub use text::{Text, is_rooted};
