//! The hub's side of an application's own protocol: JSON lines on a Unix socket.

mod connection;
mod lines;
mod script;

pub use connection::Connection;
