use std::os::unix::fs::PermissionsExt;

use libremodular_audit::{Guard, read};
use proptest::prelude::*;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::*;

#[test]
fn nothing_exists_until_the_first_line_and_then_it_is_private() {
    let fixture = Fixture::with_lines(0);
    let folder = fixture.path.parent().unwrap();
    assert_eq!(fixture.intact().head, None);
    assert!(!folder.exists());
    fixture.append();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(folder), mode(&fixture.path)), (0o700, 0o600));
}

#[test]
fn the_chain_is_as_documented() {
    let fixture = Fixture::with_lines(3);
    let mut previous = "0".repeat(64);
    for (line, seq) in fixture.lines().iter().zip(1..) {
        let fields: serde_json::Value = serde_json::from_str(line).unwrap();
        let hash = hex::encode(Sha256::digest(line.rsplit_once(",\"hash\"").unwrap().0));
        assert_eq!((&fields["v"], &fields["seq"]), (&json!(1), &json!(seq)));
        assert_eq!(
            (&fields["prev"], &fields["hash"]),
            (&json!(previous), &json!(hash))
        );
        assert!(fields.get("script_text").is_none());
        previous = hash;
    }
    assert_eq!(fixture.intact().head.unwrap().hash, previous);
}

#[test]
fn each_guard_outcome_has_its_spelling() {
    let fixture = Fixture::with_lines(0);
    for (guard, spelling) in [
        (Guard::NotRun, json!(null)),
        (Guard::Checked(vec![]), json!([])),
        (Guard::Checked(vec!["G-1".into()]), json!(["G-1"])),
        (Guard::Bypassed, json!("bypassed")),
        (Guard::NotApplicable, json!("not-applicable")),
    ] {
        let written = Entry { guard, ..entry() };
        fixture.log.append(&written).unwrap();
        assert_eq!(fixture.last().get("guard"), Some(&spelling));
        let line = read(&fixture.path).unwrap().last().unwrap().unwrap();
        assert_eq!(line.record().unwrap().entry, written);
    }
}

#[test]
fn a_flood_makes_a_short_line() {
    let fixture = Fixture::with_lines(0);
    let long = "€".repeat(100_000);
    let mut flood = Entry {
        target_app: long.clone(),
        ..entry()
    };
    (0..1000).for_each(|_| flood.denials.note(&long));
    fixture.log.append(&flood).unwrap();
    let capped = "€".repeat(85) + "[truncated]";
    assert_eq!(fixture.last()["target_app"], capped);
    assert_eq!(
        fixture.last()["denials"],
        json!({"count": 1000, "first": vec![capped; 10]})
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_stays_on_one_printable_line(
        text in "([\\x00-\\xa0\u{2028}\u{2029}\u{202e}\u{2066}😀]|,\"seq\":9|\"\\}\n){0,20}"
    ) {
        let fixture = Fixture::with_lines(0);
        let mut written = Entry { target_app: text.clone(), script_text: Some(text.clone()), ..entry() };
        written.launches.note(&text);
        fixture.log.append(&written).unwrap();
        let bytes = fs::read(&fixture.path).unwrap();
        prop_assert!(bytes.strip_suffix(b"\n").unwrap().iter().all(|byte| (b' '..=b'~').contains(byte)));
        let line = read(&fixture.path).unwrap().next().unwrap().unwrap();
        prop_assert_eq!(line.record().unwrap().entry, written);
        fixture.append();
        prop_assert_eq!(fixture.intact().lines, 2);
    }
}
