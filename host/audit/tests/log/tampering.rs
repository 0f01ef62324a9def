use proptest::prelude::*;
use sha2::{Digest, Sha256};

use super::*;

fn fault_after(change: impl FnOnce(&mut Vec<String>)) -> (u64, Damage) {
    let fixture = Fixture::with_lines(5);
    fixture.rewrite(change);
    let fault = fixture.fault();
    fixture.append();
    assert_eq!(
        fixture.fault().0,
        fault.0,
        "a later line must not hide the damage"
    );
    fault
}

#[test]
fn each_kind_of_damage_is_named_at_every_line() {
    for (at, number) in (0..5).zip(1..) {
        let edit = fault_after(|lines| lines[at] = lines[at].replace("\"ok\"", "\"error\""));
        assert_eq!(edit, (number, Damage::Edited));
        for foreign in ["", "{\"status\":\"ok\"}"] {
            assert_eq!(
                fault_after(|lines| lines.insert(at, foreign.into())),
                (number, Damage::Inserted)
            );
        }
        let copy = fault_after(|lines| lines.insert(at, lines[at].clone()));
        assert_eq!(copy, (number + 1, Damage::Inserted));
    }
    for (at, number) in (0..4).zip(1..) {
        assert_eq!(
            fault_after(|lines| drop(lines.remove(at))),
            (number, Damage::Removed(1))
        );
        assert_eq!(
            fault_after(|lines| lines.swap(at, 4)),
            (number, Damage::Reordered)
        );
    }
    assert_eq!(
        fault_after(|lines| drop(lines.drain(1..4))),
        (2, Damage::Removed(3))
    );
}

#[test]
fn an_edit_with_a_fresh_hash_is_betrayed_by_the_next_line() {
    let fault = fault_after(|lines| {
        let body = lines[2]
            .rsplit_once(",\"hash\"")
            .unwrap()
            .0
            .replace("editor", "other");
        lines[2] = format!(
            "{body},\"hash\":\"{}\"}}",
            hex::encode(Sha256::digest(&body))
        );
    });
    assert_eq!(fault, (3, Damage::Edited));
}

#[test]
fn an_edited_last_line_without_its_newline_is_not_taken_for_torn() {
    let fixture = Fixture::with_lines(2);
    let text = fs::read_to_string(&fixture.path).unwrap();
    let (kept, _) = text.rsplit_once(",\"seq\"").unwrap();
    fs::write(&fixture.path, format!("{kept}}}")).unwrap();
    assert_eq!(fixture.fault(), (2, Damage::Edited));
}

#[test]
fn a_log_from_before_the_chain_is_continued_and_declared() {
    let fixture = Fixture::with_lines(0);
    let old = b"{\"ts\":\"2025-01-01T10:00:00.000Z\",\"tool\":\"get_state\",\"guard\":null}\n";
    append_raw(&fixture.path, &old.repeat(3));
    assert_eq!(fixture.fault(), (1, Damage::Unchained));
    fixture.append();
    let intact = fixture.intact();
    assert_eq!((intact.unchained_lines, intact.lines), (3, 1));
    let lines = libremodular_audit::read(&fixture.path).unwrap();
    assert_eq!(lines.filter_map(|line| line.unwrap().record()).count(), 4);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_changed_byte_is_found_on_its_line(position: prop::sample::Index, flip in 1..=255u8) {
        let fixture = Fixture::with_lines(3);
        let mut bytes = fs::read(&fixture.path).unwrap();
        // Without the final newline the last line is a cut tail, which no chain can show.
        let position = position.index(bytes.len() - 1);
        let line = bytes[..position].iter().filter(|&&byte| byte == b'\n').count() as u64 + 1;
        bytes[position] ^= flip;
        fs::write(&fixture.path, bytes).unwrap();
        prop_assert_eq!(fixture.fault().0, line);
    }
}
