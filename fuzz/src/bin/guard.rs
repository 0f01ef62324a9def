//! Any text gets a verdict, and nothing put before a plain deletion hides it.
#![no_main]

use std::sync::LazyLock;

use libremodular_fuzz::package::manifest::Manifest;
use libremodular_guard::{Policy, Verdict, check};

const DELETION: &str = "\n\nimport shutil as lmm_probe\nlmm_probe.rmtree('a')\n";

static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy {
    work_dir: "/nonexistent/work".into(),
    write_roots: vec!["/nonexistent/root".into()],
    home: Some("/nonexistent".into()),
    current_dir: Some("/nonexistent/work".into()),
    environment: vec![("LMM_WORK_DIR".into(), "/nonexistent/work".into())],
    application: Manifest::parse(include_bytes!("../../../modules/blender/module.toml"))
        .unwrap()
        .guard,
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let script = String::from_utf8_lossy(bytes);
    if let Verdict::Approved { warnings, .. } = check(&script, &POLICY) {
        assert!(warnings.iter().all(|line| !line.contains('\n')));
        let longer = check(&format!("{script}{DELETION}"), &POLICY);
        assert!(!matches!(longer, Verdict::Approved { .. }));
    }
});
