//! The hub's own process, and the user's other ones.

pub use crate::os::{
    OWN_PROGRAM, configure_heap, detach, on_stop_signal, own_processes, shell_word, trim_heap,
    user_id,
};
