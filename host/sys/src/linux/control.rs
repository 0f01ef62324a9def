//! What the hub and a supervisor say to each other.
//!
//! The hub sends an [`Order`] as one line of JSON, then single bytes; closing its side means
//! "stop". The supervisor sends one [`Report`] a line, and closes once the tree is gone.

use std::io::{self, Write};
use std::os::fd::RawFd;
use std::os::unix::net::UnixStream;

use serde::{Deserialize, Serialize};

use crate::process_tree::{Ending, Launch};

/// A call begins.
pub const WAKE: u8 = b'w';
/// Measure everything now, and answer.
pub const CHECK: u8 = b'c';
/// The program begins to save its work, and has done so.
pub const SAVING: u8 = b's';
pub const SAVED: u8 = b'd';

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub launch: Launch,
    pub bridge: Option<RawFd>,
    pub hold: Option<RawFd>,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    WithinLimits,
    Ended(Ending),
}

pub fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}
