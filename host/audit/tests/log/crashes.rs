use std::{env, process::Command};

use super::*;

#[test]
fn a_line_torn_at_any_byte_is_cut_and_recorded() {
    let fixture = Fixture::with_lines(2);
    let whole = fs::read(&fixture.path).unwrap();
    let first = fixture.lines()[0].len() + 1;
    for length in 1..whole.len() {
        fs::write(&fixture.path, &whole[..length]).unwrap();
        let whole_lines = [first - 1, whole.len() - 1]
            .iter()
            .filter(|&&end| length >= end)
            .count();
        let torn = ![first - 1, first, whole.len() - 1].contains(&length);
        assert_eq!(fixture.intact().torn.is_some(), torn);
        fixture.append();
        assert_eq!(fixture.intact().lines, whole_lines as u64 + 1);
        let cut = torn.then(|| (length - whole_lines * first) as u64);
        assert_eq!(fixture.last()["torn_bytes"].as_u64(), cut);
    }
}

/// A command that runs one test of this binary again, as a child that writes to `log`.
fn child(shell_setup: &str, test: &str, log: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args([
        "-c",
        &format!("{shell_setup}; exec \"$@\" >/dev/null"),
        "sh",
    ]);
    command
        .arg(env::current_exe().unwrap())
        .args(["--exact", test])
        .env("CHILD_LOG", log);
    command
}

fn log_of_child() -> Option<Log> {
    env::var_os("CHILD_LOG").map(|path| Log::new(path.into()))
}

#[test]
fn a_write_that_does_not_fit_fails_and_leaves_no_part() {
    if let Some(log) = log_of_child() {
        let long = Entry {
            script_text: Some("x".repeat(10_000)),
            ..entry()
        };
        assert!(log.append(&long).is_err());
        return;
    }
    let fixture = Fixture::with_lines(1);
    let before = fs::read(&fixture.path).unwrap();
    // Like a full disk, this limit lets the start of a write through.
    let test = "crashes::a_write_that_does_not_fit_fails_and_leaves_no_part";
    assert!(
        child("trap '' XFSZ; ulimit -f 4", test, &fixture.path)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(fs::read(&fixture.path).unwrap(), before);
}

#[test]
fn hubs_and_their_threads_share_one_chain() {
    if let Some(log) = log_of_child() {
        return std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| (0..250).for_each(|_| log.append(&entry()).unwrap()));
            }
        });
    }
    let fixture = Fixture::with_lines(0);
    let test = "crashes::hubs_and_their_threads_share_one_chain";
    for mut hub in [(); 4].map(|()| child("true", test, &fixture.path).spawn().unwrap()) {
        assert!(fixture.intact().torn.is_none());
        assert!(hub.wait().unwrap().success());
    }
    assert_eq!(fixture.intact().lines, 2000);
}
