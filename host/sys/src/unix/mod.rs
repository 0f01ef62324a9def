//! The part of the back end that any Unix has.

pub mod channel;
pub mod files;
pub mod session;
