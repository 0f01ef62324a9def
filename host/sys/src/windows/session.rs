//! Consoles, the user's folders, and commands for PowerShell.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

use crate::session::UserFolders;

pub const HOME_VARIABLE: &str = "USERPROFILE";
const ROAMING: &str = r"AppData\Roaming";
const LOCAL: &str = r"AppData\Local";
/// PowerShell takes each of these for the same mark.
const QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

/// The folders of `program` for a user with this home, whose variables `variable` gives.
pub fn user_folders(
    program: &str,
    home: &Path,
    variable: impl Fn(&str) -> Option<PathBuf>,
) -> UserFolders {
    let base = |name, default| variable(name).unwrap_or_else(|| home.join(default));
    let (config_home, data_home) = (base("APPDATA", ROAMING), base("LOCALAPPDATA", LOCAL));
    let local = data_home.join(program);
    UserFolders {
        config: config_home.join(program),
        data: local.join("data"),
        state: local.join("state"),
        cache: local.join("cache"),
        runtime: local.join("cache"),
        config_home,
        data_home,
    }
}

/// The variables with which a program takes `profile` for the user's home, and the folders below
/// it that must exist for that.
pub fn profile_environment(
    program: &Path,
    profile: &Path,
) -> (Vec<(&'static str, PathBuf)>, &'static [&'static str]) {
    let windows = std::env::var_os("SystemRoot").map(PathBuf::from);
    let system = windows.into_iter().flat_map(|it| [it.join("System32"), it]);
    let folders = program
        .parent()
        .map(Path::to_owned)
        .into_iter()
        .chain(system);
    let variables = vec![
        (
            "PATH",
            std::env::join_paths(folders).unwrap_or_default().into(),
        ),
        ("HOME", profile.to_owned()),
        ("USERPROFILE", profile.to_owned()),
        ("APPDATA", profile.join(ROAMING)),
        ("LOCALAPPDATA", profile.join(LOCAL)),
        ("TEMP", profile.join("tmp")),
        ("TMP", profile.join("tmp")),
    ];
    (variables, &["tmp", "AppData/Roaming", "AppData/Local"])
}

/// Whether a program that is started from here can open a window.
pub fn has_display() -> bool {
    true
}

/// Makes what `command` starts outlive this process and its console.
pub fn detach(command: &mut Command, _private_sockets: bool) {
    keep_own_streams();
    // A console of its own, which is not shown. The program's own windows are.
    command.creation_flags(CREATE_NO_WINDOW);
}

/// A new process would otherwise inherit them too, and whoever reads them would wait for its end.
pub(super) fn keep_own_streams() {
    let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
    for stream in [
        input.as_raw_handle(),
        output.as_raw_handle(),
        errors.as_raw_handle(),
    ] {
        // SAFETY: it only changes a flag, and fails on a stream that is not there.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// Calls `stop` when this process is asked to end, in place of ending it. Needs a tokio runtime.
pub fn on_stop_signal(stop: impl Fn() + Clone + Send + 'static) -> io::Result<()> {
    let (mut interrupt, mut pause, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    tokio::spawn(async move {
        loop {
            tokio::select! {
                Some(()) = interrupt.recv() => stop(),
                Some(()) = pause.recv() => stop(),
                Some(()) = close.recv() => stop(),
                else => return,
            }
        }
    });
    Ok(())
}

/// A path as one word of a command that the user may paste into PowerShell.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let is_safe = |c: char| c.is_ascii_alphanumeric() || r"\/:._-".contains(c);
    if text.chars().all(is_safe) && !text.is_empty() && !text.starts_with('-') {
        return text.into_owned();
    }
    let doubled = text
        .chars()
        .flat_map(|c| std::iter::repeat_n(c, 1 + usize::from(QUOTES.contains(&c))));
    format!("'{}'", String::from_iter(doubled))
}

/// The first word of a command that starts `program`.
pub fn program_word(program: &Path) -> String {
    match shell_word(program) {
        quoted if quoted.starts_with('\'') => format!("& {quoted}"),
        bare => bare,
    }
}

pub fn edit_command(file: &Path) -> String {
    format!("notepad {}", shell_word(file))
}

/// Frees the name, and loses nothing that an earlier such command has put aside.
pub fn move_aside_command(path: &Path) -> String {
    crate::private_file::rename_command(path)
}

pub fn remove_folder_command(folder: &Path) -> String {
    format!("Remove-Item -Recurse -LiteralPath {}", shell_word(folder))
}
