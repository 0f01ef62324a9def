//! The hub's side of the bridge protocol (`docs/reference/bridge-protocol.md`).

mod connection;
mod frame;
mod handshake;
mod message;
mod port;

pub use connection::{Break, Connection, Job, Operation, Place};
pub use port::{PATIENCE, Port};

const PROTOCOL: u64 = 1;
