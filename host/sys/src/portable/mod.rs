//! The back end of macOS. It uses nothing that Linux lacks, so that it can be tested there, and it
//! confines nothing.

mod processes;
mod supervisor;

pub use processes::own_processes;
pub use supervisor::supervise;

pub use crate::generic::*;
pub use crate::unix::control::Control;
pub use crate::unix::{channel::*, files::*, names::*, session::*};
