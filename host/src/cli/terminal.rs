//! Talking to a person: colour and progress only on a terminal, and outside text kept as text.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use indicatif::ProgressBar;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::text::printable;

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();

/// Logs to stderr, at the levels that `RUST_LOG` names.
pub fn start_logging() {
    let asked = std::env::var("RUST_LOG")
        .ok()
        .and_then(|levels| levels.parse().ok());
    let filter = asked.unwrap_or_else(|| Targets::new().with_target("libremodular", Level::WARN));
    let format = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .log_internal_errors(false);
    tracing_subscriber::registry()
        .with(format)
        .with(filter)
        .init();
}

pub fn exit_code(result: Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        // A reader such as `head` that has seen enough is no failure.
        let kind = error.downcast_ref().map(io::Error::kind);
        if kind == Some(io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        label(BAD, "error", &format!("{error:#}"));
        ExitCode::FAILURE
    })
}

/// `label: text` on stderr.
pub fn label(style: Style, label: &str, text: &str) {
    let text = printable(text.trim_end());
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {text}");
}

/// A remark on stderr that stops nothing.
pub fn note(text: &str) {
    label(CAUTION, "note", text);
}

/// A line on stdout.
pub fn say(text: impl AsRef<str>) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", printable(text.as_ref()))?)
}

/// JSON on stdout. Its own escapes stand for whatever a terminal would act on.
pub fn say_json(value: &impl serde::Serialize) -> Result<()> {
    say(serde_json::to_string_pretty(value)?)
}

/// Shows `stage()` on a terminal for as long as `work` takes, unless that is no time at all.
pub async fn with_progress<T>(stage: impl Fn() -> String, work: impl Future<Output = T>) -> T {
    let spinner = ProgressBar::new_spinner();
    let spin = async {
        tokio::time::sleep(Duration::from_millis(400)).await;
        loop {
            spinner.set_message(printable(&stage()));
            spinner.tick();
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    let value = tokio::select! {
        value = work => value,
        never = spin => never,
    };
    spinner.finish_and_clear();
    value
}

/// Asks on the terminal, unless `--yes` has answered. With neither, nobody can agree.
pub fn confirm(question: &str, yes: bool) -> Result<bool> {
    if yes {
        return Ok(true);
    }
    anyhow::ensure!(
        io::IsTerminal::is_terminal(&io::stdin()),
        "there is no terminal to ask on; to agree, run this again with --yes"
    );
    write!(io::stderr(), "{} [y/N] ", printable(question))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
