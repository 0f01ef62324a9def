//! Streams between the hub and a program. Each needs a tokio runtime.

pub use crate::os::{Handle, Reader, Socket, Writer, connect_to_own, input, output, socket_pair};
