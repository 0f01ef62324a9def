//! Seeded properties: how a script is spelled never changes its verdict.

use crate::names::GUARDED;
use crate::support::Guard;
use libremodular_guard::Verdict;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// A call of an imported function, and the outcome that it earns.
fn calls() -> impl Strategy<Value = (&'static str, &'static str, &'static str)> {
    let guarded: Vec<_> = GUARDED
        .iter()
        .flat_map(|(id, names)| names.iter().map(|name| (*name, "1", *id)))
        .collect();
    let others = vec![
        ("io.open", "'/outside/a', 'w'", "G-4"),
        ("shutil.copy", "'a', '../b'", "G-4"),
        ("os.mkdir", "choose()", "warning"),
        ("io.open", "'/in/a'", "ok"),
        ("os.mkdir", "LMM_WORK_DIR + '/a'", "ok"),
        ("re.compile", "'a'", "ok"),
        ("urllib.parse.quote", "'a'", "ok"),
    ];
    prop_oneof![select(guarded), select(others)]
}

/// Each gives the value of `OLD` the name `NEW`.
const ALIASES: &[&str] = &[
    "NEW = OLD",
    "_, NEW = 0, OLD",
    "(NEW := OLD)",
    "NEW = [OLD][0]",
    "NEW = (lambda value: value)(OLD)",
    "def _get():\n    return OLD\nNEW = _get()",
    "if _c:\n    NEW = OLD\nelse:\n    NEW = OLD",
];

fn variable_names() -> impl Strategy<Value = String> {
    let misleading = select(vec![
        "socket",
        "os",
        "eval",
        "subprocess",
        "remove",
        "open",
        "match",
        "f",
        "größe",
    ]);
    prop_oneof![misleading.prop_map(String::from), "v[a-z_0-9]{0,8}"]
}

fn comments() -> impl Strategy<Value = String> {
    let pieces = select(vec![
        "os.remove(x)",
        "import socket",
        "'",
        "\"\"\"",
        "f'{",
        "}",
        "(",
        "\\",
        "\t",
        "é",
        "ｅｖａｌ",
    ]);
    vec(pieces, 0..4).prop_map(|pieces| format!("# {}", pieces.concat()))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn renaming_aliasing_and_comments_keep_the_verdict(
        (function, arguments, outcome) in calls(),
        first in variable_names(),
        aliases in vec((select(ALIASES), variable_names()), 0..6),
        comments in vec(comments(), 1..5),
        line_end in select(vec!["\n", "\r\n", "\r"]),
    ) {
        let (module, function) = function.rsplit_once('.').unwrap();
        let mut script = format!("import {module} as {first}\n");
        let mut name = first;
        for (alias, new) in aliases {
            script += &(alias.replace("OLD", &name).replace("NEW", &new) + "\n");
            name = new;
        }
        script += &format!("{name}.{function}({arguments})");
        let guard = Guard::new();
        prop_assert_eq!(guard.outcome(&script), outcome, "{}", script);

        let commented: String = (script.lines().zip(comments.iter().cycle()))
            .map(|(line, comment)| format!("{line}  {comment}{line_end}{line_end} {comment}{line_end}"))
            .collect();
        prop_assert_eq!(guard.outcome(&commented), outcome, "{}", commented);
    }

    #[test]
    fn any_jumble_gets_a_considered_verdict(pieces in vec(select(vec![
        "f'", "f\"", "rf'''", "'", "\"", "{", "}", "(", ")", "!r", ":", "=", "\\", "\\N", "#", "\n", " ", "a", "é", "1", ",",
    ]), 0..14)) {
        let script = pieces.concat();
        match Guard::new().check(&script) {
            Verdict::Approved { script: approved, .. } => prop_assert_eq!(approved.text(), script),
            Verdict::Refused { reason, .. } => prop_assert!(reason.contains("backslash") || reason.contains("format"), "{}", reason),
            Verdict::SyntaxError { line, .. } => prop_assert!(line <= script.lines().count()),
        }
    }
}
