//! Changes to other programs' files: planned first, written in one step, and put on record so
//! that they can be taken back.

mod disk;
mod planned_edit;
mod record;
mod undo;

pub use disk::read;
pub use planned_edit::{Content, Foreign, PlannedEdit};
pub use record::{Owner, Record};
