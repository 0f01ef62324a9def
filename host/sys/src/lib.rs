//! Everything that depends on the operating system. No other crate of the hub names one.
//!
//! The public modules are the interface. Behind it, `unix` has what any Unix has, and `linux` the
//! supervisor and the sandbox. A port replaces those two, and provides each name in [`os`].

pub mod channel;
pub mod desktop;
pub mod folders;
pub mod lock;
pub mod private_file;
pub mod process_tree;
pub mod sandbox;
pub mod session;

mod ending;
mod linux;
mod pipes;
mod route;
mod unix;

/// The back end: all that the interface asks of the system.
mod os {
    pub use crate::linux::{
        OWN_PROGRAM, Tree, Watcher, configure_heap, disk_usage, file_clock, install_folder,
        is_system_readable, own_processes, sandbox_version, supervise, trim_heap,
    };
    pub use crate::unix::channel::{
        Handle, Reader, Requests, Socket, Writer, connect_to_own, input, output, socket_pair,
    };
    pub use crate::unix::files::{
        MACHINE_SETTINGS, access, can_use, create_file, create_private_folder,
        create_private_folder_in, disk_of, link, link_in, mark, private_options,
        private_options_in, restore_rights, user_id, usual_permissions,
    };
    pub use crate::unix::session::{detach, on_stop_signal, shell_word};
}
