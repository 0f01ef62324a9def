//! Streams between the hub and a program. Each needs a tokio runtime.

pub use crate::os::{
    BridgeEnd, Handle, HubEnd, Reader, Socket, Writer, bridge_pair, connect_to_own, input, output,
};

/// Whether [`connect_to_own`] can ever succeed.
pub const REACHES_OWN_SOCKETS: bool = cfg!(unix);
