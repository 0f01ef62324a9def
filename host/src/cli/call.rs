//! `run` and `state`: one tool call from the shell, through the same guard and log.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::environment::{Environment, block_on, stop_signal};
use super::terminal::{BAD, CAUTION, label, say, say_json, with_progress};
use crate::call::Caller;
use crate::hub::{Answer, Arguments, Hub};
use crate::text::printable;

/// Run a script in an application
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  libremodular-mcp run inkscape draw.py --capture drawing.png
  echo 'result = 6 * 7' | libremodular-mcp run inkscape -")]
pub struct Run {
    /// An enabled target
    target: String,
    /// The script's file, or - for standard input
    file: PathBuf,
    /// Stop the script after this many seconds
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
    /// Do not make the script an undo step
    #[arg(long)]
    no_undo: bool,
    #[command(flatten)]
    output: Output,
}

/// Describe an application's documents, or with `hub` the enabled targets
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  libremodular-mcp state hub
  libremodular-mcp state inkscape --capture page.png")]
pub struct State {
    /// An enabled target, or `hub`
    target: String,
    /// The first entry of each long list
    #[arg(long)]
    offset: Option<u32>,
    /// The number of entries of each long list
    #[arg(long)]
    limit: Option<u32>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
struct Output {
    /// Print the tool's whole answer
    #[arg(long)]
    json: bool,
    /// Save a picture of the document as this PNG file
    #[arg(long, value_name = "FILE")]
    capture: Option<PathBuf>,
}

impl Run {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let hub = environment.hub()?;
        let arguments = json!({
            "target_app": self.target,
            "script_content": read_script(&self.file, hub.config().hub.max_script_bytes)?,
            "timeout_s": self.timeout,
            "undo": !self.no_undo,
            "capture": self.output.capture.is_some(),
        });
        let answer = call(&hub, arguments, Hub::execute)?;
        let body = &answer.body;
        if answer.is_error {
            let error = &body["error"];
            let exception = format!("{}: {}", text(&error["type"]), text(&error["message"]));
            label(BAD, "error", body["reason"].as_str().unwrap_or(&exception));
        }
        if !self.output.json {
            write!(std::io::stdout(), "{}", printable(text(&body["stdout"])))?;
            let traceback = text(&body["error"]["traceback"]);
            write!(
                std::io::stderr(),
                "{}{}",
                printable(text(&body["stderr"])),
                printable(traceback)
            )?;
            if !body["result"].is_null() {
                say_json(&body["result"])?;
            }
            for file in body["replaced"].as_array().into_iter().flatten() {
                let (path, kept) = (text(&file["path"]), text(&file["kept"]));
                label(CAUTION, "replaced", &format!("{path}, kept as {kept}"));
            }
            for key in ["hint", "rollback"] {
                body[key].as_str().inspect(|note| label(CAUTION, key, note));
            }
        }
        self.output.finish(&answer, 0)
    }
}

impl State {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let arguments = json!({
            "target_app": self.target,
            "offset": self.offset,
            "limit": self.limit,
            "capture": self.output.json || self.output.capture.is_some(),
        });
        let answer = call(&environment.hub()?, arguments, Hub::state)?;
        if answer.is_error {
            label(BAD, "error", text(&answer.body["warnings"][0]));
        } else if !self.output.json {
            say_json(&answer.body["state"])?;
        }
        self.output.finish(&answer, answer.is_error.into())
    }
}

impl Output {
    fn finish(&self, answer: &Answer, warnings_shown: usize) -> Result<ExitCode> {
        let warnings = answer.body["warnings"]
            .as_array()
            .into_iter()
            .flatten()
            .map(text);
        if let Some(file) = &self.capture {
            match answer.body["screenshot"].as_str() {
                Some(picture) => {
                    let copied = std::fs::read(picture).and_then(|png| std::fs::write(file, png));
                    copied.with_context(|| format!("cannot write {}", file.display()))?;
                }
                None if answer.is_error => {}
                None => bail!(
                    "there is no picture to save: {}",
                    warnings.collect::<Vec<_>>().join("; ")
                ),
            }
        }
        if self.json {
            say_json(&answer.body)?;
        } else {
            warnings
                .skip(warnings_shown)
                .for_each(|warning| label(CAUTION, "warning", warning));
            if let Some(last) = answer.body.get("last_script") {
                say(format!("last_script: {last}"))?;
            }
        }
        Ok(if answer.is_error {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        })
    }
}

/// Makes the call, then saves and ends whatever it started.
fn call(
    hub: &Hub,
    arguments: Value,
    tool: impl AsyncFnOnce(&Hub, Arguments, &Caller) -> Answer,
) -> Result<Answer> {
    block_on(async {
        let caller = Caller {
            cancel: stop_signal()?,
            ..Caller::default()
        };
        let arguments = rmcp::model::object(arguments);
        let mut answer = with_progress(
            || caller.stage.lock().clone(),
            tool(hub, arguments, &caller),
        )
        .await;
        with_progress(|| "saving".into(), hub.close()).await;
        let notices = hub.take_notices();
        if !notices.is_empty() {
            let known = answer.body["warnings"]
                .as_array()
                .cloned()
                .unwrap_or_default();
            answer.body["warnings"] = known
                .into_iter()
                .chain(notices.into_iter().map(Value::from))
                .collect();
        }
        Ok(answer)
    })
}

fn read_script(file: &Path, max_bytes: usize) -> Result<String> {
    let unreadable = || format!("cannot read {}", file.display());
    let source: Box<dyn Read> = if file == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(file).with_context(unreadable)?)
    };
    // Enough past the limit for the hub to refuse it and name its size, and not the whole of /dev/zero.
    let script = std::io::read_to_string(source.take(max_bytes as u64 + (64 << 20)));
    script.with_context(|| format!("cannot read {} as UTF-8 text", file.display()))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
