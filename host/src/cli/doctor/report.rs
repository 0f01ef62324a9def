//! The findings, for a person and for a program.

use std::io::Write;
use std::path::PathBuf;

use anstyle::AnsiColor;
use anyhow::Result;
use libremodular_sys::session::program_word;
pub use libremodular_sys::session::{edit_command as edit, move_aside_command as move_aside};
use serde::Serialize;

use crate::PROGRAM;
use crate::cli::terminal::{BAD, CAUTION};
use crate::desktop::clients::hub_program;
use crate::text::{printable, shell_word};
use crate::user::Paths;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Note,
    Fail,
}

#[derive(Serialize)]
pub struct Finding {
    check: String,
    status: Status,
    message: String,
    command: Option<String>,
}

pub struct Report {
    pub findings: Vec<Finding>,
    /// The programs' folder, if a command must name it because they are off PATH.
    folder: Option<PathBuf>,
}

impl Status {
    pub fn failing_if(it_matters: bool) -> Self {
        if it_matters { Self::Fail } else { Self::Note }
    }
}

impl Report {
    pub fn new() -> Result<Self> {
        let own = hub_program()?;
        let is_on_path = which::which(PROGRAM).is_ok_and(|found| found == own);
        Ok(Self {
            findings: Vec::new(),
            folder: own.parent().filter(|_| !is_on_path).map(Into::into),
        })
    }

    pub fn ok(&mut self, check: &str, message: impl ToString) {
        self.push(check, Status::Ok, message);
    }

    pub fn note(&mut self, check: &str, message: impl ToString) {
        self.push(check, Status::Note, message);
    }

    /// A note with the command that would settle it.
    pub fn suggest(&mut self, check: &str, message: impl ToString, command: &str) {
        self.add(check, Status::Note, message, command);
    }

    pub fn fail(&mut self, check: &str, message: impl ToString, command: &str) {
        self.add(check, Status::Fail, message, command);
    }

    pub fn add(&mut self, check: &str, status: Status, message: impl ToString, command: &str) {
        self.push(check, status, message).command = Some(self.spelled(command));
    }

    /// `command` as this user's shell needs it.
    pub fn spelled(&self, command: &str) -> String {
        let (program, rest) = command.split_at(command.find(' ').unwrap_or(command.len()));
        match &self.folder {
            Some(folder) if program.starts_with("libremodular-") => {
                program_word(&folder.join(program)) + rest
            }
            _ => command.to_owned(),
        }
    }

    /// For the hub's own errors about its files, most of which end in their command. Never for
    /// text from a module or from inside a file.
    pub fn refusal(&mut self, check: &str, status: Status, error: anyhow::Error, otherwise: &str) {
        let text = format!("{error:#}");
        let (message, command) = text.split_once("; run: ").unwrap_or((&text, otherwise));
        self.add(check, status, message, command);
    }

    pub fn failures(&self) -> usize {
        let findings = self.findings.iter();
        findings.filter(|it| it.status == Status::Fail).count()
    }

    pub fn print(&self) -> Result<()> {
        let mut out = anstream::stdout();
        for finding in &self.findings {
            let (style, word) = match finding.status {
                Status::Ok => (AnsiColor::Green.on_default(), "ok  "),
                Status::Note => (CAUTION, "note"),
                Status::Fail => (BAD, "FAIL"),
            };
            let message = printable(finding.message.trim_end()).replace('\n', "\n        ");
            writeln!(out, "{style}{word}{style:#}  {}: {message}", finding.check)?;
            if let Some(command) = &finding.command {
                writeln!(out, "      run: {}", printable(command))?;
            }
        }
        Ok(())
    }

    fn push(&mut self, check: &str, status: Status, message: impl ToString) -> &mut Finding {
        self.findings.push_mut(Finding {
            check: check.into(),
            status,
            message: message.to_string(),
            command: None,
        })
    }
}

pub fn add_again(paths: &Paths, module: &str) -> String {
    let folder = shell_word(&paths.modules().join(module));
    format!("libremodular-mcp module add {folder}")
}
