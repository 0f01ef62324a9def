//! What is read, what is a syntax error, and what is refused because it cannot be read.

use crate::support::Guard;
use libremodular_guard::{Verdict, waive};

/// Valid in Python 3.12, with `X` as an expression that is evaluated.
const FSTRINGS: &[&str] = &[
    r#"f"{d["a"]} {X}""#,
    r#"f'{f'{f'{X}'}'}'"#,
    r#"f"{"\n".join(X)}""#,
    r#"f"{"}" + '{' + "'" + """ " """}{X}""#,
    r#"f"{a!r:>{X}.{b}f}""#,
    r#"f"{a:{b:{X}}}""#,
    r#"f"{X = }{a=!r:^9}{a:=5}{a:}""#,
    r#"f"{a == b != c <= d >= X}""#,
    r#"f"{{{X}}} }}{{""#,
    r#"f"{ {1: X}[1] }{a[1:2]}{(lambda: 1)()}{(b := 2)}""#,
    r#"f"{a, *X}""#,
    r##"f"# {a:#x} {"#"} {X}""##,
    r#"f"\N{DEGREE SIGN}\"\\{X}\{a}""#,
    r#"Rf"\N{X}\"""#,
    r#"f"é{é}→{X}😀""#,
    r#"f"""a "b" ""{X}""""#,
    r#""a" 'b' f"" "c" F'{X}' f"d" "e".upper()"#,
    r#"1 if"a"else f"{X}"[0]"#,
    "f\"{a # it's } \"\n + X\n}\"",
    "f'a\\\n{X}'",
    "(f'a' # b\n   f'''\n \t{X}\n''')",
];

#[test]
fn code_in_any_fstring_is_seen_and_its_text_is_not() {
    let guard = Guard::new();
    for fstring in FSTRINGS {
        guard.expect(
            "ok",
            &[&format!("if a:\n    b\n{}\n", fstring.replace('X', "x"))],
        );
        let line = 1 + fstring.split('X').next().unwrap().matches('\n').count();
        let last = 2 + fstring.matches('\n').count();
        let reason = guard.reason(&format!("y = {}\nexec", fstring.replace('X', "eval")));
        assert!(
            reason.contains(&format!("line {line}: eval\n")),
            "{fstring}: {reason}"
        );
        assert!(
            reason.contains(&format!("line {last}: exec\n")),
            "{fstring}: {reason}"
        );
    }
    guard.expect(
        "ok",
        &[
            "f'eval {a:eval} {\"eval\"} {{eval}}'",
            "'f\"{eval}\"'",
            "# f'{",
        ],
    );
}

#[test]
fn a_syntax_error_has_its_line() {
    Guard::new().expect_after(
        "a = f'''\n{b}'''\n",
        "syntax error at 3",
        &[
            "x = = 1\ny = 2",
            "print 'a'",
            "f(1,\n2,\n",
            "x = (1]",
            "x = 1)",
            "x = 'a\ny = 'b'",
            "x = '''a\n\n",
            "  x = 1",
            "if x:\n",
            "x = “a”",
            "x = '\0'",
            "x = 1 \\",
            "f(a=1, a=2)",
            "f'{}'",
            "f'{a'",
            "f'a}'",
            "f'{a b}'",
            "f'{a!x}'",
            "f'{a:{b}'",
            "f'{a)}'",
            "f'\\N{a'",
            "a f'{b}'",
            "import os; os.remove(",
        ],
    );
}

#[test]
fn a_traceback_is_shaped_like_pythons() {
    let Verdict::SyntaxError {
        message,
        line,
        traceback,
    } = Guard::new().check("if a:\n    é = = 1\n")
    else {
        panic!()
    };
    assert_eq!((message.as_str(), line), ("invalid syntax", 2));
    assert_eq!(
        traceback,
        "  File \"<libremodular>\", line 2\n    é = = 1\n        ^\nSyntaxError: invalid syntax\n"
    );
}

#[test]
fn a_valid_form_that_cannot_be_read_is_refused_by_name() {
    let guard = Guard::new();
    for (script, form) in [
        ("if a:\n  \tb", "a tab after spaces"),
        (
            "def f[T: list[int] = int](): pass",
            "a type parameter default",
        ),
        ("class C[T, U = int]: pass", "a type parameter default"),
        ("f'{a:{b}{{}'", "in an f-string's format"),
        ("type A[T = int] = T", "a type parameter default"),
        (
            "def f():\n    eval = 1\n\\\n    eval(x)",
            "starts with a backslash",
        ),
    ] {
        guard.expect("G-5", &[script]);
        assert!(guard.reason(script).contains(form), "{script}");
    }
    guard.expect(
        "ok",
        &[
            "if a:\n\tb\n  \t\n \t# c\n\td",
            "f(a,\n  \tb)",
            "match = type = case = 1",
        ],
    );
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let guard = Guard::new();
    for end in ["\n", "\r\n", "\r"] {
        let written = |script: &str| format!("\u{feff}{}", script.replace('\n', end));
        let clean = "x = '''a\nb''' \\\n  + 'c'\n";
        let Verdict::Approved { script, .. } = guard.check(&written(clean)) else {
            panic!()
        };
        assert_eq!(script.text(), clean);
        assert!(
            guard
                .reason(&written("# note\n\neval(x)"))
                .contains("at line 3: eval")
        );
    }
    assert_eq!(waive("\u{feff}eval(\r\n").text(), "eval(\r\n");
}

#[test]
fn exceptions_need_no_parentheses_unless_they_are_named() {
    let guard = Guard::new();
    let prelude = "try: pass\n";
    let clauses = ["except A, B: x = 1, 2", "except* A, b[1:2], c(1, 2),: pass"];
    guard.expect_after(prelude, "ok", &clauses);
    guard.expect_after(prelude, "G-5", &["except A, eval(x): pass"]);
    guard.expect_after(prelude, "syntax error at 2", &["except A, B as c: pass"]);
}
