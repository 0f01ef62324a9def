//! Asking whoever holds a lock to give it up. The lock itself is [`std::fs::File::try_lock`].

pub use crate::os::Requests;
