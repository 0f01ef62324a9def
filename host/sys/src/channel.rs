//! Streams between the hub and a program that it starts. Each needs a tokio runtime.

pub use crate::os::{Handle, Reader, Socket, Writer, input, output, socket_pair};
