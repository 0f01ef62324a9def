//! The hub's audit log: JSON lines, hash-chained across rotations and across hubs that run at
//! once. `docs/audit.md` describes the format and what it does and does not prove.

mod entry;
mod error;
mod follow;
mod generations;
mod line;
mod lock;
mod log;
mod private_file;
mod reader;
mod tail;
mod verify;

pub use entry::{Approval, Entry, Guard, Tally};
pub use error::Error;
pub use follow::Follower;
pub use line::{FORMAT_VERSION, Head};
pub use log::Log;
pub use reader::{Line, Lines, Place, Record, read};
pub use verify::{Damage, Fault, Intact, Verdict, verify};
