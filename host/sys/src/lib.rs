//! Everything that depends on the operating system. No other crate of the hub names one.
//!
//! The public modules are the interface. Behind it is one of three back ends: `linux`, `portable`
//! for macOS, and `windows`. The first two share `unix`, and the last two `generic`.

pub mod channel;
pub mod desktop;
pub mod folders;
pub mod lock;
pub mod private_file;
pub mod process_tree;
pub mod sandbox;
pub mod session;

mod ending;
mod pipes;
mod route;
mod tree;

#[cfg(any(not(target_os = "linux"), feature = "portable"))]
mod generic;
#[cfg(all(target_os = "linux", not(feature = "portable")))]
mod linux;
#[cfg(all(unix, any(not(target_os = "linux"), feature = "portable")))]
mod portable;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(all(target_os = "linux", not(feature = "portable")))]
use linux as back_end;
#[cfg(all(unix, any(not(target_os = "linux"), feature = "portable")))]
use portable as back_end;
#[cfg(windows)]
use windows as back_end;

/// All that the interface asks of a back end.
mod os {
    // Channels
    pub use crate::back_end::{
        BridgeEnd, Handle, HubEnd, Reader, Requests, Socket, Writer, bridge_pair, connect_to_own,
        input, output,
    };
    // Files
    pub use crate::back_end::{
        MACHINE_SETTINGS, Watcher, access, can_use, create_file, create_private_folder,
        create_private_folder_in, disk_of, disk_usage, file_clock, install_folder, link_in, mark,
        patiently, private_options, private_options_in, restore_rights, usual_permissions,
    };
    // Names
    pub use crate::back_end::{IGNORES_CASE, absolute, is_reserved_name, look_up, plain_prefix};
    // Programs
    pub use crate::back_end::{
        Control, IS_OFFERED, is_system_readable, profile_environment, sandbox_version, supervise,
    };
    // The session
    pub use crate::back_end::{
        HOME_VARIABLE, configure_heap, detach, edit_command, has_display, move_aside_command,
        on_stop_signal, own_processes, own_program, program_word, remove_folder_command,
        shell_word, trim_heap, user_folders, user_id,
    };
}
