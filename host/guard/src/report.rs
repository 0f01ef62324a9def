//! Collects what the guard saw and words the verdict.

use crate::rules::Rule;
use crate::{Approved, Files, Verdict};
use std::collections::{BTreeMap, BTreeSet};

/// More lines than this bury the advice; the rest are counted.
const MAX_LINES: usize = 10;
/// Characters of the script's own text in one line: enough for a name and a long path.
const MAX_QUOTED: usize = 200;

const HEADING: &str = "Script refused by the safety guard before reaching the application:";
const ADVICE: &str = "Nothing ran. Do without these constructs, and save files under LMM_WORK_DIR \
    or a folder that the operator lists in extra_write_roots (libremodular-mcp allow DIR --write). \
    Only the operator can lift the guard, with allow_dangerous_scripts = true under [security] \
    in config.toml.";
const WARNING_PREFIX: &str = "libremodular-mcp guard warning: ";

/// Keyed by byte offset, so that code which is followed twice is reported once.
#[derive(Default)]
pub struct Findings {
    pub files: Files,
    refusals: BTreeMap<(usize, Rule), String>,
    warnings: BTreeMap<usize, String>,
    outside: BTreeSet<String>,
}

impl Findings {
    /// A later finding at the same place wins: `subprocess.run` says more than `subprocess`.
    pub fn refuse(&mut self, at: usize, rule: Rule, what: &str) {
        self.refusals.insert((at, rule), quoted(what));
    }

    pub fn refuse_write(&mut self, at: usize, function: &str, path: String) {
        self.refuse(at, Rule::Write, &format!("{function} to {path}"));
        if self.outside.len() < MAX_LINES {
            self.outside.insert(path);
        }
    }

    pub fn unchecked_write(&mut self, at: usize, function: &str) {
        self.warnings.entry(at).or_insert_with(|| quoted(function));
    }
}

/// Why a script was not analysed.
pub enum Unreadable {
    /// Python would not read it either.
    Syntax { at: usize, message: String },
    /// Python might.
    Form { at: usize, name: String },
}

impl Unreadable {
    pub fn syntax(at: usize, message: impl Into<String>) -> Self {
        let message = message.into();
        Self::Syntax { at, message }
    }

    pub fn form(at: usize, name: impl Into<String>) -> Self {
        let name = name.into();
        Self::Form { at, name }
    }
}

pub fn verdict(text: String, outcome: Result<Findings, Unreadable>) -> Verdict {
    let findings = match outcome {
        Ok(findings) => findings,
        Err(Unreadable::Syntax { at, message }) => return syntax_error(&text, at, &message),
        Err(Unreadable::Form { at, name }) => {
            let mut findings = Findings::default();
            let what = format!("the guard cannot read this form: {name}");
            findings.refuse(at, Rule::Bypass, &what);
            findings
        }
    };
    if findings.refusals.is_empty() {
        let warnings = warnings(&text, &findings);
        let files = findings.files;
        let script = Approved { text, files };
        return Verdict::Approved { script, warnings };
    }
    let refusals = findings.refusals.iter();
    let ids: BTreeSet<_> = refusals.clone().map(|((_, rule), _)| rule.id()).collect();
    let entries = refusals.map(|((at, rule), what)| (*at, (*rule, what)));
    let (shown, hidden) = first_lines(&text, entries);
    let mut found = String::new();
    for (line, (rule, what)) in shown {
        let (id, label) = (rule.id(), rule.label());
        found += &format!("  {id} ({label}) at line {line}: {what}\n");
    }
    if hidden > 0 {
        found += &format!("{hidden} more not shown. ");
    }
    Verdict::Refused {
        ids: ids.into_iter().collect(),
        reason: format!("{HEADING}\n{found}{ADVICE}"),
        findings: found,
        outside: findings.outside.into_iter().map(Into::into).collect(),
    }
}

fn warnings(text: &str, findings: &Findings) -> Vec<String> {
    let (shown, hidden) = first_lines(text, findings.warnings.iter().map(|(at, name)| (*at, name)));
    let described = shown.into_iter().map(|(line, function)| {
        format!("{WARNING_PREFIX}line {line}: what {function} writes to cannot be evaluated, so it was not checked")
    });
    let rest =
        (hidden > 0).then(|| format!("{WARNING_PREFIX}{hidden} more writes were not checked"));
    described.chain(rest).collect()
}

/// Numbers the lines of entries sorted by offset, drops repeats and counts what does not fit.
fn first_lines<T: Ord>(
    text: &str,
    entries: impl Iterator<Item = (usize, T)>,
) -> (Vec<(usize, T)>, usize) {
    let mut line_ends = text.match_indices('\n').peekable();
    let mut line = 1;
    let mut numbered = BTreeSet::new();
    for (at, entry) in entries {
        while line_ends.next_if(|(end, _)| *end < at).is_some() {
            line += 1;
        }
        numbered.insert((line, entry));
    }
    let hidden = numbered.len().saturating_sub(MAX_LINES);
    (numbered.into_iter().take(MAX_LINES).collect(), hidden)
}

fn syntax_error(text: &str, at: usize, message: &str) -> Verdict {
    // An error at the very end belongs to the last line that holds something.
    let (before, after) = text.split_at(text.floor_char_boundary(at.min(text.trim_end().len())));
    let line = before.matches('\n').count() + 1;
    let left = before.rsplit('\n').next().unwrap_or_default().trim_start();
    let right = after.split('\n').next().unwrap_or_default();
    let message = quoted(message);
    let code = quoted(&[left, right].concat());
    let mut traceback = format!("  File \"<libremodular>\", line {line}\n    {code}\n");
    let column = left.chars().count();
    if column < MAX_QUOTED {
        traceback += &format!("    {}^\n", " ".repeat(column));
    }
    traceback += &format!("SyntaxError: {message}\n");
    Verdict::SyntaxError {
        message,
        line,
        traceback,
    }
}

/// Makes text from the script safe for a terminal and a log: short, on one line, in order.
fn quoted(text: &str) -> String {
    let mut characters = text.chars().map(|character| match character {
        '\t' => ' ',
        '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if character.is_control() => '\u{fffd}',
        _ => character,
    });
    let mut shown: String = characters.by_ref().take(MAX_QUOTED).collect();
    if characters.next().is_some() {
        shown += "...";
    }
    shown
}
