//! The log through its public interface, on real files.

mod crashes;
mod format;
mod refusals;
mod rotation;
mod tampering;

use std::{
    fs,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use libremodular_audit::{Damage, Entry, Intact, Log, Verdict, verify};
use proptest::test_runner::{Config, RngSeed};

struct Fixture {
    log: Log,
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Fixture {
    fn with_lines(count: usize) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("Zoë's state/audit.jsonl");
        let fixture = Self {
            log: Log::new(path.clone()),
            path,
            _folder: folder,
        };
        (0..count).for_each(|_| fixture.append());
        fixture
    }

    fn append(&self) {
        self.log.append(&entry()).unwrap();
    }

    fn generation(&self, number: u8) -> PathBuf {
        self.path.with_added_extension(number.to_string())
    }

    fn lines(&self) -> Vec<String> {
        fs::read_to_string(&self.path)
            .unwrap()
            .lines()
            .map(String::from)
            .collect()
    }

    fn last(&self) -> serde_json::Value {
        serde_json::from_str(self.lines().last().unwrap()).unwrap()
    }

    fn rewrite(&self, change: impl FnOnce(&mut Vec<String>)) {
        let mut lines = self.lines();
        change(&mut lines);
        fs::write(&self.path, lines.join("\n") + "\n").unwrap();
    }

    #[track_caller]
    fn intact(&self) -> Intact {
        match verify(&self.path).unwrap() {
            Verdict::Intact(intact) => intact,
            Verdict::Broken(fault) => panic!("{fault}"),
        }
    }

    #[track_caller]
    fn fault(&self) -> (u64, Damage) {
        match verify(&self.path).unwrap() {
            Verdict::Intact(intact) => panic!("unnoticed: {intact:?}"),
            Verdict::Broken(fault) => (fault.place.line, fault.damage),
        }
    }
}

fn entry() -> Entry {
    Entry {
        tool: "execute_script".into(),
        target_app: "editor".into(),
        status: "ok".into(),
        ..Entry::default()
    }
}

fn append_raw(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = fs::File::options()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(path)
        .unwrap();
    file.write_all(bytes).unwrap();
}

fn seeded() -> Config {
    Config {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
