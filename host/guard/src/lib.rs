//! Reads a Python script's syntax tree and refuses the accidents that it can see.
//!
//! `syntax` turns text into a tree, `analysis` follows names and values through it, `rules` says
//! which names are guarded, `paths` decides where a write lands and `report` words the answer.

mod analysis;
mod files;
mod paths;
mod policy;
mod report;
mod rules;
mod stack;
mod syntax;

pub use files::{Files, NamedFile};
pub use policy::{ApplicationRules, Policy, WriteRule};

/// A script that may run. Only [`check`] and [`waive`] build one.
#[derive(Debug)]
pub struct Approved {
    text: String,
    files: Files,
}

impl Approved {
    /// What to run: the text that was judged, without a byte-order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Empty for a script that was not read.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// Whether it may write a file. Applications name their ways to do so alike.
    pub fn may_save(&self) -> bool {
        let text = self.text.to_ascii_lowercase();
        let words = ["save", "store", "export", "write", "render"];
        self.files.writes || words.iter().any(|word| text.contains(word))
    }
}

/// The answer of [`check`]. Text from the script in its messages is safe for a terminal.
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
        /// The part of `reason` that lists what was found.
        findings: String,
        /// Where its refused writes would land, past any link. Empty only if there is none.
        outside: Vec<std::path::PathBuf>,
    },
    /// Python would not read it either. `line` counts from 1.
    SyntaxError {
        message: String,
        line: usize,
        traceback: String,
    },
}

/// Judges a script. Blocks, because it resolves symbolic links, and needs 2 MiB of stack at most.
pub fn check(source: &str, policy: &Policy) -> Verdict {
    let text = with_plain_line_ends(source);
    let outcome = stack::examine(&text, policy);
    report::verdict(text, outcome)
}

/// Approves a script unread, as one that is not Python must be.
pub fn waive(source: &str) -> Approved {
    Approved {
        text: without_byte_order_mark(source).to_owned(),
        files: Files::default(),
    }
}

/// Approves a script whatever it does, and still finds its files. Blocks as [`check`] does.
pub fn waive_and_read(source: &str, policy: &Policy) -> Approved {
    let outcome = stack::examine(&with_plain_line_ends(source), policy);
    Approved {
        files: outcome.map(|findings| findings.files).unwrap_or_default(),
        ..waive(source)
    }
}

fn with_plain_line_ends(source: &str) -> String {
    let text = without_byte_order_mark(source);
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn without_byte_order_mark(source: &str) -> &str {
    source.strip_prefix('\u{feff}').unwrap_or(source)
}
