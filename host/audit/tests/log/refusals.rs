use std::{os::unix::fs as unix, process::Command};

use libremodular_audit::Error;

use super::*;

/// Checks that writing and reading are refused, and that the advised command mends it.
fn refused_until_mended(fixture: &Fixture, cause: &str) {
    let message = fixture.log.append(&entry()).unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
    assert_eq!(verify(&fixture.path).unwrap_err().to_string(), message);
    let command = message.split_once("run: ").unwrap().1;
    assert!(
        Command::new("sh")
            .args(["-c", command])
            .status()
            .unwrap()
            .success()
    );
    fixture.append();
}

#[test]
fn a_log_open_to_others() {
    for mode in [0o640, 0o602] {
        let fixture = Fixture::with_lines(1);
        fs::set_permissions(&fixture.path, unix::PermissionsExt::from_mode(mode)).unwrap();
        refused_until_mended(&fixture, "open to other users");
    }
}

#[test]
fn a_symlink() {
    let fixture = Fixture::with_lines(0);
    let elsewhere = fixture.path.with_file_name("notes");
    append_raw(&elsewhere, b"notes");
    unix::symlink(&elsewhere, &fixture.path).unwrap();
    refused_until_mended(&fixture, "symlink");
    assert_eq!(fs::read(elsewhere).unwrap(), b"notes");
}

#[test]
fn a_fifo() {
    let fixture = Fixture::with_lines(1);
    fs::remove_file(&fixture.path).unwrap();
    let made = Command::new("mkfifo").arg(&fixture.path).status();
    assert!(made.unwrap().success());
    refused_until_mended(&fixture, "not a regular file");
}

#[test]
fn a_lock_that_is_never_released() {
    let fixture = Fixture::with_lines(1);
    let holder = fs::File::open(fixture.path.with_added_extension("lock")).unwrap();
    holder.lock().unwrap();
    assert!(matches!(
        fixture.log.append(&entry()),
        Err(Error::Locked(_))
    ));
    holder.unlock().unwrap();
    fixture.append();
    assert_eq!(fixture.intact().lines, 2);
}
