//! A home folder with a work directory and one extra root, and assertions on verdicts.

use libremodular_guard::{ApplicationRules, Policy, Verdict, check};
use tempfile::TempDir;

pub struct Guard {
    pub policy: Policy,
    pub home: TempDir,
}

impl Guard {
    pub fn new() -> Self {
        Self::with(ApplicationRules::default())
    }

    pub fn with(application: ApplicationRules) -> Self {
        let home = TempDir::new().unwrap();
        let [work_dir, extra] = ["work", "my exports"].map(|name| home.path().join(name));
        for folder in [&work_dir, &extra] {
            std::fs::create_dir(folder).unwrap();
        }
        let environment = [
            ("LMM_WORK_DIR", work_dir.clone()),
            ("LMM_DOCUMENT", work_dir.join("current.svg")),
        ];
        let policy = Policy {
            environment: environment
                .map(|(name, path)| (name.into(), path.display().to_string()))
                .into(),
            current_dir: Some(work_dir.clone()),
            work_dir,
            write_roots: vec![extra],
            home: Some(home.path().into()),
            application,
        };
        Self { policy, home }
    }

    /// `<HOME>` in the script stands for the home folder.
    pub fn check(&self, script: &str) -> Verdict {
        check(
            &script.replace("<HOME>", self.home.path().to_str().unwrap()),
            &self.policy,
        )
    }

    /// The verdict in a few words: `ok`, `warning`, the ids, or `syntax error at N`.
    pub fn outcome(&self, script: &str) -> String {
        match self.check(script) {
            Verdict::Approved { warnings, .. } if warnings.is_empty() => "ok".into(),
            Verdict::Approved { .. } => "warning".into(),
            Verdict::Refused { ids, .. } => ids.join(" "),
            Verdict::SyntaxError { line, .. } => format!("syntax error at {line}"),
        }
    }

    #[track_caller]
    pub fn expect(&self, outcome: &str, scripts: &[&str]) {
        self.expect_after("", outcome, scripts);
    }

    #[track_caller]
    pub fn expect_after(&self, prelude: &str, outcome: &str, scripts: &[&str]) {
        let wrong: Vec<_> = (scripts.iter().map(|script| format!("{prelude}{script}")))
            .filter(|script| self.outcome(script) != outcome)
            .map(|script| {
                format!(
                    "{script:.400}\n=> {:.600}",
                    format!("{:?}", self.check(&script))
                )
            })
            .collect();
        assert!(
            wrong.is_empty(),
            "expected {outcome}:\n{}",
            wrong.join("\n\n")
        );
    }

    #[track_caller]
    pub fn reason(&self, script: &str) -> String {
        match self.check(script) {
            Verdict::Refused { reason, .. } => reason,
            other => panic!("not refused: {other:?}"),
        }
    }
}
