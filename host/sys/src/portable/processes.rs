//! Lists processes with `ps`, the one way that macOS and Linux have in common.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Pid, getsid};

/// Linux shows this much of a process's name.
const NAME_BYTES: usize = 15;

pub struct Process {
    pub id: Pid,
    parent: i32,
    pub memory_bytes: u64,
}

/// The living processes in the session that `leader` began, and all that descend from those.
pub fn family(leader: Pid) -> Vec<Process> {
    let described = |line: &str| {
        let [id, parent, kib, state] = *Vec::from_iter(line.split_whitespace()) else {
            return None;
        };
        (!state.starts_with('Z')).then_some(Process {
            id: Pid::from_raw(id.parse().ok()?)?,
            parent: parent.parse().ok()?,
            memory_bytes: kib.parse::<u64>().ok()? << 10,
        })
    };
    let listing = ps(&[
        "-A", "-o", "pid=", "-o", "ppid=", "-o", "rss=", "-o", "stat=",
    ]);
    let all = listing.lines().filter_map(described);
    let (mut family, mut others): (Vec<_>, Vec<_>) =
        all.partition(|process| getsid(Some(process.id)) == Ok(leader));
    let mut next = 0;
    while let Some(parent) = family.get(next).map(|it| it.id.as_raw_pid()) {
        family.extend(others.extract_if(.., |it| it.parent == parent));
        next += 1;
    }
    family
}

/// The user's processes that have one of these names, each with its id and its `NAME=value`s.
pub fn own_processes(names: &[String]) -> impl Iterator<Item = (u32, Vec<String>)> {
    let user = crate::os::user_id().to_string();
    let named = |line: &str| {
        let (id, program) = line.trim().split_once(' ')?;
        let name = Path::new(program.trim()).file_name()?.to_str()?;
        let is_called = |it: &String| it == name || it.get(..NAME_BYTES) == Some(name);
        names
            .iter()
            .any(is_called)
            .then_some(id.parse::<u32>().ok()?)
    };
    let listing = ps(&["-ww", "-U", &user, "-o", "pid=", "-o", "comm="]);
    let ids = Vec::from_iter(listing.lines().filter_map(named));
    let environment = |id: u32| ps(&["eww", "-o", "command=", "-p", &id.to_string()]);
    ids.into_iter()
        .map(move |id| (id, variables(&environment(id))))
}

/// `ps` puts a space between two variables, and does not mark one inside a value.
fn variables(line: &str) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for word in line.trim_end().split(' ') {
        let is_name = |name: &str| {
            name.bytes()
                .all(|it| it.is_ascii_alphanumeric() || it == b'_')
        };
        if word.split_once('=').is_some_and(|(name, _)| is_name(name)) {
            found.push(word.into());
        } else if let Some(last) = found.last_mut() {
            last.extend([" ", word]);
        }
    }
    found
}

fn ps(arguments: &[&str]) -> String {
    let locale = if cfg!(target_os = "macos") {
        "en_US.UTF-8"
    } else {
        "C.UTF-8"
    };
    let mut command = Command::new("/bin/ps");
    command.args(arguments).env_clear().env("LC_ALL", locale);
    // Its own group keeps it from a signal that the terminal sends to the hub.
    let printed = command.stdin(Stdio::null()).process_group(0).output();
    String::from_utf8_lossy(&printed.map(|it| it.stdout).unwrap_or_default()).into_owned()
}
