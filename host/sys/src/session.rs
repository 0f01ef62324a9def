//! The hub's own process, the user's other ones, and the user's folders and shell.

use std::path::PathBuf;

pub use crate::os::{
    HOME_VARIABLE, configure_heap, detach, edit_command, has_display, move_aside_command,
    on_stop_signal, own_processes, own_program, program_word, remove_folder_command, shell_word,
    trim_heap, user_folders, user_id,
};

/// Where the system wants one program to keep a user's things.
pub struct UserFolders {
    /// These two hold a folder for each program.
    pub config_home: PathBuf,
    pub data_home: PathBuf,
    pub config: PathBuf,
    pub data: PathBuf,
    pub state: PathBuf,
    pub cache: PathBuf,
    /// For what need not outlast the login. It may be `cache`.
    pub runtime: PathBuf,
}
