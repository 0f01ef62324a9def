//! Any log can be shown, checked and continued, and one that was intact stays so.
#![no_main]

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use libremodular_audit::{Entry, Log, Verdict, read, verify};

/// In the current folder, which `scripts/fuzz` makes. A form feed in the input starts the older.
const GENERATIONS: [&str; 2] = ["./audit.jsonl", "./audit.jsonl.1"];

fn is_intact(log: &Path) -> bool {
    matches!(verify(log).unwrap(), Verdict::Intact(_))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in GENERATIONS {
        let _ = fs::remove_file(name);
    }
    for (name, part) in GENERATIONS
        .iter()
        .zip(bytes.splitn(2, |byte| *byte == 0x0c))
    {
        let file = File::options()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(name);
        file.unwrap().write_all(part).unwrap();
    }
    let log = Path::new(GENERATIONS[0]);
    for line in read(log).unwrap().map(Result::unwrap) {
        line.record();
        assert!(!line.printable().contains(char::is_control));
    }
    let was_intact = is_intact(log);
    Log::new(log.into()).append(&Entry::default()).unwrap();
    assert!(!was_intact || is_intact(log));
});
