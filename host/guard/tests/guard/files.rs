//! The files that a script names, and whether it may save any.

use crate::support::Guard;
use libremodular_guard::{NamedFile, Verdict, waive, waive_and_read};

#[test]
fn a_path_that_is_written_or_given_to_any_function_is_named() {
    let guard = Guard::new();
    let script = r#"
import os
folder = os.path.expanduser("~/my exports")
open(os.path.join(folder, "a.txt"), "w")
app.load("file://<HOME>/my%20exports/b.odt")
for n in range(3):
    open(f"{folder}/page{n}.png", "wb")
"#;
    let Verdict::Approved { script, .. } = guard.check(script) else {
        panic!("not approved");
    };
    let path = |name| guard.home.path().join("my exports").join(name);
    for file in [
        NamedFile::Whole(path("a.txt")),
        NamedFile::Whole(path("b.odt")),
        NamedFile::Start(path("page")),
    ] {
        assert!(script.files().named.contains(&file), "{file:?}");
    }
    assert!(script.may_save());
}

#[test]
fn a_script_that_is_not_judged_still_names_its_files() {
    let script = waive_and_read(
        "import subprocess\r\nopen('/out/a', 'w')",
        &Guard::new().policy,
    );
    assert!(
        script
            .files()
            .named
            .contains(&NamedFile::Whole("/out/a".into()))
    );
}

#[test]
fn only_a_script_that_speaks_of_saving_may_save() {
    assert!(waive("doc.storeSelf(())").may_save() && waive("run('.uno:Save')").may_save());
    assert!(!waive("doc.Text.String = 'Edited'").may_save());
}
