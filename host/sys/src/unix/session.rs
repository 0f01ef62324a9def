//! Sessions, signals, the user's folders and the shell.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::fs::Mode;
use rustix::process::{setsid, umask};
use tokio::signal::unix::{SignalKind, signal};

use crate::session::UserFolders;

pub const HOME_VARIABLE: &str = "HOME";
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// The folders of `program` for a user with this home, whose XDG variables `variable` gives.
pub fn user_folders(
    program: &str,
    home: &Path,
    variable: impl Fn(&str) -> Option<PathBuf>,
) -> UserFolders {
    let base = |name, default| variable(name).unwrap_or_else(|| home.join(default));
    let config_home = base("XDG_CONFIG_HOME", ".config");
    let data_home = base("XDG_DATA_HOME", ".local/share");
    let cache = base("XDG_CACHE_HOME", ".cache").join(program);
    UserFolders {
        config: config_home.join(program),
        data: data_home.join(program),
        state: base("XDG_STATE_HOME", ".local/state").join(program),
        runtime: variable("XDG_RUNTIME_DIR").map_or(cache.clone(), |it| it.join(program)),
        cache,
        config_home,
        data_home,
    }
}

/// The variables with which a program takes `profile` for the user's home, and the folders below
/// it that must exist for that.
pub fn profile_environment(
    _program: &Path,
    profile: &Path,
) -> (Vec<(&'static str, PathBuf)>, &'static [&'static str]) {
    let variables = vec![
        ("PATH", SYSTEM_PATH.into()),
        ("LANG", "C.UTF-8".into()),
        ("HOME", profile.to_owned()),
        ("TMPDIR", profile.join("tmp")),
        ("XDG_CACHE_HOME", profile.join(".cache")),
        ("XDG_RUNTIME_DIR", profile.join("tmp")),
    ];
    (variables, &["tmp"])
}

/// Whether a program that is started from here can open a window.
pub fn has_display() -> bool {
    let named = ["DISPLAY", "WAYLAND_DISPLAY"].map(std::env::var_os);
    cfg!(target_os = "macos") || named.iter().flatten().any(|it| !it.is_empty())
}

/// Makes what `command` starts outlive this process and its terminal. With `private_sockets`,
/// other users cannot connect to the local sockets that it makes.
pub fn detach(command: &mut Command, private_sockets: bool) {
    let prepare = move || {
        setsid()?;
        if private_sockets {
            // Connecting takes the right to write, so saved documents can stay readable.
            umask(umask(Mode::empty()) | Mode::WGRP | Mode::WOTH);
        }
        Ok(())
    };
    // SAFETY: between fork and exec the closure only makes system calls.
    unsafe { command.pre_exec(prepare) };
}

/// Calls `stop` when this process is asked to end, in place of ending it. Needs a tokio runtime.
pub fn on_stop_signal(stop: impl Fn() + Clone + Send + 'static) -> io::Result<()> {
    for kind in [
        SignalKind::terminate(),
        SignalKind::interrupt(),
        SignalKind::hangup(),
    ] {
        let (mut signals, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move { signals.recv().await.map(|()| stop()) });
    }
    Ok(())
}

/// A path as one word of a command that the user may paste.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), Into::into)
}

/// The first word of a command that starts `program`.
pub fn program_word(program: &Path) -> String {
    shell_word(program)
}

pub fn edit_command(file: &Path) -> String {
    format!("${{EDITOR:-nano}} {}", shell_word(file))
}

/// Frees the name, and loses nothing that an earlier such command has put aside.
pub fn move_aside_command(path: &Path) -> String {
    let word = shell_word(path);
    match cfg!(target_os = "linux") {
        true => format!("mv --backup=numbered -T {word} {word}.old"),
        false => format!("mv -n {word} {word}.old-$(date +%s)"),
    }
}

pub fn remove_folder_command(folder: &Path) -> String {
    format!("rm -rf {}", shell_word(folder))
}
