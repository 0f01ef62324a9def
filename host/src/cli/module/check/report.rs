//! What `check` prints: a line for each step, as it comes.

use anyhow::{Result, ensure};

use crate::cli::terminal::say;

/// A fault says what was seen, then what to change.
pub type Verdict = Result<(), String>;

#[derive(Default)]
pub struct Report {
    failures: usize,
}

impl Report {
    /// Returns whether the step passed.
    pub fn step(&mut self, name: &str, verdict: Verdict) -> Result<bool> {
        match &verdict {
            Ok(()) => say(format!("ok    {name}"))?,
            Err(fault) => {
                self.failures += 1;
                say(format!("FAIL  {name}: {}", indented(fault)))?;
            }
        }
        Ok(verdict.is_ok())
    }

    pub fn note(&self, text: &str) -> Result<()> {
        say(format!("note  {}", indented(text)))
    }

    pub fn skip(&self, text: &str) -> Result<()> {
        say(format!("skip  {}", indented(text)))
    }

    pub fn conclude(self, module: &str) -> Result<()> {
        ensure!(self.failures == 0, "{} check(s) failed", self.failures);
        say(format!("{module} passes"))
    }
}

/// Keeps a module's text from passing for a result.
fn indented(text: &str) -> String {
    text.trim_end().replace('\n', "\n      ")
}
