//! Reads a Python script's syntax tree and refuses the accidents that it can see.
//!
//! `syntax` turns text into a tree, `analysis` follows names and values through it, `rules` says
//! which names are guarded, `paths` decides where a write lands and `report` words the answer.

mod analysis;
mod paths;
mod policy;
mod report;
mod rules;
mod stack;
mod syntax;

pub use policy::{ApplicationRules, Policy, WriteRule};

/// A script that may run. Only [`check`] and [`waive`] build one.
#[derive(Debug)]
pub struct Approved(String);

impl Approved {
    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn into_text(self) -> String {
        self.0
    }
}

#[derive(Debug)]
pub enum Verdict {
    /// Each warning is a whole line for the script's `stderr`, without a line end.
    Approved {
        script: Approved,
        warnings: Vec<String>,
    },
    /// `ids` is sorted and holds each id once.
    Refused {
        ids: Vec<&'static str>,
        reason: String,
    },
    SyntaxError {
        message: String,
        line: usize,
        traceback: String,
    },
}

/// Judges a script. Blocks, because it resolves symbolic links, and needs 2 MiB of stack at most.
pub fn check(source: &str, policy: &Policy) -> Verdict {
    let mut text = without_byte_order_mark(source).to_owned();
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    let outcome = stack::examine(&text, policy);
    report::verdict(text, outcome)
}

/// Approves a script unread: the operator lifted the guard, or the language is not Python.
pub fn waive(source: &str) -> Approved {
    Approved(without_byte_order_mark(source).to_owned())
}

fn without_byte_order_mark(source: &str) -> &str {
    source.strip_prefix('\u{feff}').unwrap_or(source)
}
