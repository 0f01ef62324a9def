use super::*;

/// Writes `files` files of two lines each, moving them by hand as rotation does: real
/// rotations would hash 10 MiB apiece.
fn aged(files: u8) -> Fixture {
    let fixture = Fixture::with_lines(2);
    for _ in 1..files {
        for older in (1..5)
            .rev()
            .filter(|&older| fixture.generation(older).exists())
        {
            fs::rename(fixture.generation(older), fixture.generation(older + 1)).unwrap();
        }
        fs::rename(&fixture.path, fixture.generation(1)).unwrap();
        (0..2).for_each(|_| fixture.append());
    }
    fixture
}

fn fill(fixture: &Fixture) {
    let script_text = Some("x".repeat(10 << 20));
    fixture
        .log
        .append(&Entry {
            script_text,
            ..entry()
        })
        .unwrap();
}

#[test]
fn a_full_file_is_rotated_and_the_oldest_dropped() {
    let fixture = aged(6);
    fill(&fixture);
    let earlier_reader = libremodular_audit::read(&fixture.path).unwrap();
    fixture.append();
    assert_eq!(fixture.lines().len(), 1);
    assert!(!fixture.generation(6).exists());
    let intact = fixture.intact();
    assert_eq!((intact.lines, intact.head.unwrap().seq), (12, 14));
    assert_eq!(earlier_reader.count(), 13);
}

#[test]
fn a_rotation_killed_halfway_is_finished_without_further_loss() {
    let fixture = aged(6);
    fill(&fixture);
    for older in [4, 3] {
        fs::rename(fixture.generation(older), fixture.generation(older + 1)).unwrap();
    }
    fixture.append();
    assert!((1..=5).all(|older| fixture.generation(older).exists()));
    assert_eq!(fixture.intact().lines, 12);
}

#[test]
fn the_chain_survives_a_kill_between_the_rename_and_the_first_line() {
    for first_bytes in [None, Some(""), Some("{\"ts\":")] {
        let fixture = Fixture::with_lines(2);
        fs::rename(&fixture.path, fixture.generation(1)).unwrap();
        if let Some(bytes) = first_bytes {
            append_raw(&fixture.path, bytes.as_bytes());
        }
        fixture.append();
        assert_eq!(fixture.intact().lines, 3);
    }
}

#[test]
fn a_missing_generation_is_not_taken_for_rotation() {
    for (files, missing) in [(3, 1), (3, 2), (8, 5)] {
        let fixture = aged(files);
        fs::remove_file(fixture.generation(missing)).unwrap();
        assert!(matches!(fixture.fault(), (1, Damage::Removed(_))));
    }
}

#[test]
fn a_line_removed_from_the_start_of_the_oldest_file_is_noticed() {
    let fixture = aged(8);
    let oldest = fs::read_to_string(fixture.generation(5)).unwrap();
    fs::write(fixture.generation(5), oldest.split_once('\n').unwrap().1).unwrap();
    assert!(matches!(fixture.fault(), (1, Damage::Removed(_))));
}
