//! Scripts at the size limit, built to be as deep, long or costly as they can be.

use crate::support::Guard;

/// The default of `max_script_bytes`.
const SIZE_LIMIT: usize = 262_144;
const CALLER_STACK: usize = 2 * 1024 * 1024;

fn outcome(script: String) -> String {
    let thread = std::thread::Builder::new().stack_size(CALLER_STACK);
    thread
        .spawn(move || Guard::new().outcome(&script))
        .unwrap()
        .join()
        .unwrap()
}

fn filled(size: usize, head: &str, unit: &str, tail: &str) -> String {
    [
        head,
        &unit.repeat((size - head.len() - tail.len()) / unit.len()),
        tail,
    ]
    .concat()
}

/// A start, a link to repeat and an end; each link makes the tree one level deeper.
const CHAINS: &[(&str, &str, &str)] = &[
    ("a", "+a", ""),
    ("a", ".a", ""),
    ("a", "()", ""),
    ("a", "[0]", " = 1"),
    ("", "-", "a"),
    ("", "a**", "a"),
    ("", "a if a else ", "a"),
];

#[test]
fn a_chain_of_any_length_fits_the_stack() {
    for (head, link, tail) in CHAINS {
        for links in [30, 62, 490, 990, 1_990, 2_900] {
            assert_eq!(
                outcome([head, link.repeat(links).as_str(), tail].concat()),
                "ok",
                "{links} of {link}"
            );
        }
        assert_eq!(
            outcome(filled(SIZE_LIMIT, head, link, tail)),
            "G-5",
            "{link}"
        );
    }
    // The parser drops its unfinished tree.
    assert_eq!(
        outcome(filled(SIZE_LIMIT, "x = ", "-", "a\n= 1")),
        "syntax error at 2"
    );
}

#[test]
fn brackets_nest_as_deep_as_in_python() {
    for (open, close) in [("(", ",)"), ("f([", "][0])"), ("f'{", "}'")] {
        let levels = 200 / open.matches(['(', '[', '{']).count();
        let nested =
            |levels: usize| [open.repeat(levels), "a".into(), close.repeat(levels)].concat();
        assert_eq!(outcome(nested(levels)), "ok", "{open}");
        assert!(
            Guard::new()
                .reason(&nested(levels + 1))
                .contains("deeper than 200"),
            "{open}"
        );
        assert_eq!(outcome(filled(SIZE_LIMIT, "", open, "")), "G-5", "{open}");
    }
}

#[test]
fn a_long_script_is_read_to_its_end() {
    for (head, unit, tail) in [
        ("a = '/x'\n", "a = a + a\n", ""),
        ("a = '/x'\n", "a = [a, a]\n", ""),
        ("import os as a\n", "a = a.path\n", ""),
        ("if a: pass\n", "elif a: b = 1\n", ""),
        ("a = ", "lambda: ", "1\n"),
        ("a = ", "f'{a}' 'b' ", "\n"),
        ("a = [", "1,", "]\n"),
        (
            "def f(a):\n    return a + '/b'\n",
            "open(f(LMM_WORK_DIR), 'w')\n",
            "",
        ),
    ] {
        let script = filled(SIZE_LIMIT - 20, head, unit, tail) + "import socket";
        assert_eq!(outcome(script), "G-3", "{unit}");
    }
}

#[test]
fn work_that_would_double_at_each_level_does_not() {
    let calls: String = (1..200)
        .map(|n| {
            format!(
                "def f{n}(a):\n    {}\n",
                format!("f{}(a);", n - 1).repeat(20)
            )
        })
        .collect();
    assert_eq!(
        outcome(format!("def f0(a):\n    import socket\n{calls}f199(1)")),
        "G-3"
    );
    let loops: String = (0..90)
        .map(|level| format!("{}for a in b:\n", " ".repeat(level)))
        .collect();
    assert_eq!(
        outcome(format!("{loops}{}import socket", " ".repeat(90))),
        "G-3"
    );
    let choices = "a = a + ('x' if c else 'y')\n".repeat(200);
    assert_eq!(
        outcome(format!("a = '/outside/'\n{choices}open(a, 'w')")),
        "G-4"
    );
}

#[test]
fn a_script_that_outlasts_the_budget_is_refused() {
    let names: String = (0..10_000).map(|n| format!("v{n} = 1\n")).collect();
    let script = filled(SIZE_LIMIT, &names, "from os import *\n", "");
    assert!(Guard::new().reason(&script).contains("split the script"));
    assert!(
        Guard::new()
            .reason(&filled(SIZE_LIMIT, "", "9", ""))
            .contains("digits")
    );
}
