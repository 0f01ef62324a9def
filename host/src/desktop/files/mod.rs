//! Changes to other programs' files: planned first, written in one step, and put on record so
//! that they can be taken back.

mod disk;
mod record;
mod undo;
mod wish;

pub use disk::read;
pub use record::{Owner, Record};
pub use wish::{Content, Foreign, Wish};
