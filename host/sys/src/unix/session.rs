//! Sessions, signals and the shell.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::fs::Mode;
use rustix::process::{setsid, umask};
use tokio::signal::unix::{SignalKind, signal};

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
