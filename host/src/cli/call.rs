//! `run` and `state`: one tool call from the shell, through the same guard and log.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::environment::{Environment, block_on, stop_signal};
use super::terminal::{BAD, CAUTION, label, say, say_json, with_progress};
use crate::call::Caller;
use crate::hub::{Answer, Arguments, Hub, UNGUARDED};
use crate::text::{TRUNCATED, cut, printable};

const PROGRESS_EVERY: std::time::Duration = std::time::Duration::from_millis(200);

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
    #[arg(required_unless_present_any = ["document", "restore"])]
    file: Option<PathBuf>,
    /// Work on this document: an open one's name, or a file, which is opened
    #[arg(long, value_name = "NAME_OR_FILE")]
    document: Option<String>,
    /// One line that names the undo step and the version
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Allow a long script up to max_job_s, and show its progress until it ends
    #[arg(long)]
    background: bool,
    /// First go back to this version
    #[arg(long, value_name = "VERSION")]
    restore: Option<u64>,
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
    /// Describe this document and not the current one
    #[arg(long, value_name = "NAME_OR_FILE")]
    document: Option<String>,
    /// Draw these pages, slides, sheets or frames: 3, 2-5 or all
    #[arg(long, value_name = "PAGES")]
    page: Option<String>,
    /// Draw only this part, given in fractions of the picture
    #[arg(long, value_name = "LEFT,TOP,RIGHT,BOTTOM", value_delimiter = ',', num_args = 1..=4, allow_negative_numbers = true)]
    region: Option<Vec<f64>>,
    /// Draw this camera, object, layer, element or range
    #[arg(long)]
    view: Option<String>,
    /// Show this PNG or JPEG in place of the document
    #[arg(long)]
    file: Option<String>,
    /// Search the application's API for these words
    #[arg(long, value_name = "WORDS")]
    api: Option<String>,
    /// The longest side to draw at. --capture saves what was drawn, which may be larger
    #[arg(long, value_name = "PIXELS")]
    max_size: Option<u32>,
    /// The first entry of each long list
    #[arg(long)]
    offset: Option<u32>,
    /// The number of entries of each long list
    #[arg(long)]
    limit: Option<u32>,
    #[command(flatten)]
    output: Output,
}

#[derive(Default, clap::Args)]
pub(super) struct Output {
    /// Print the tool's whole answer
    #[arg(long)]
    pub json: bool,
    /// Save a picture of the document as this PNG file
    #[arg(long, value_name = "FILE")]
    pub capture: Option<PathBuf>,
}

impl Run {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let hub = environment.hub()?;
        let script = self
            .file
            .map(|file| read_script(&file, hub.config().hub.max_script_bytes));
        let arguments = json!({
            "target_app": self.target,
            "script_content": script.transpose()?.unwrap_or_default(),
            "document": self.document.map(from_here),
            "description": self.description,
            "background": self.background,
            "restore": self.restore,
            "timeout_s": self.timeout,
            "undo": !self.no_undo,
            "capture": self.output.capture.is_some(),
        });
        self.output
            .show_script(&call(&hub, arguments, execute_to_end)?)
    }
}

impl Output {
    pub(super) fn show_script(&self, answer: &Answer) -> Result<ExitCode> {
        let body = &answer.body;
        if answer.is_error {
            let error = &body["error"];
            let exception = format!("{}: {}", text(&error["type"]), text(&error["message"]));
            label(BAD, "error", body["reason"].as_str().unwrap_or(&exception));
        }
        if !self.json {
            write!(std::io::stdout(), "{}", printable(text(&body["stdout"])))?;
            for line in text(&body["stderr"])
                .lines()
                .chain(new_traceback(body).lines())
            {
                writeln!(std::io::stderr(), "{}", printable(line))?;
            }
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
        self.finish(answer, 0)
    }
}

impl State {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let arguments = json!({
            "target_app": self.target,
            "document": self.document.map(from_here),
            "page": self.page,
            "region": self.region,
            "view": self.view,
            "file": self.file.map(from_here),
            "api": self.api,
            "max_size": self.max_size,
            "offset": self.offset,
            "limit": self.limit,
            "capture": self.output.json || self.output.capture.is_some(),
        });
        let answer = call(
            &environment.hub()?,
            arguments,
            async |hub, arguments, caller| hub.state(arguments, caller).await,
        )?;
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
                None => match warnings.collect::<Vec<_>>().join("; ").as_str() {
                    "" => bail!("there is no picture to save: this target has nothing to show"),
                    why => bail!("there is no picture to save: {why}"),
                },
            }
        }
        if self.json {
            say_json(&answer.body)?;
        } else {
            warnings
                .skip(warnings_shown)
                // Each command is a new hub, and `module add` has told the operator.
                .filter(|warning| !warning.starts_with(UNGUARDED))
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

/// The error's traceback, unless `stderr` holds it: a program that fails has no other.
pub(super) fn new_traceback(body: &Value) -> &str {
    let traceback = text(&body["error"]["traceback"]);
    let start = traceback.trim_end_matches(TRUNCATED).trim_end();
    if text(&body["stderr"]).contains(start) {
        ""
    } else {
        traceback
    }
}

/// Makes the call, then saves and ends whatever it started.
pub(super) fn call(
    hub: &Arc<Hub>,
    arguments: Value,
    tool: impl AsyncFnOnce(&Arc<Hub>, Arguments, &Caller) -> Answer,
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
        add_warnings(&mut answer, hub.take_notices());
        Ok(answer)
    })
}

/// A command cannot leave a script behind, so it follows a background script to its end.
async fn execute_to_end(hub: &Arc<Hub>, arguments: Arguments, caller: &Caller) -> Answer {
    let mut answer = hub.execute(arguments, caller).await;
    let target = text(&answer.body["app"]).to_owned();
    let notices = answer.body["warnings"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    while answer.body["status"] == "running" {
        if caller.cancel.is_cancelled() {
            hub.stop_jobs();
        }
        let _ = tokio::time::timeout(PROGRESS_EVERY, hub.jobs_ended()).await;
        answer.body = hub.job(&target).unwrap_or_default();
        let line = text(&answer.body["stdout"])
            .trim_end()
            .rsplit(['\n', '\r'])
            .next();
        *caller.stage.lock() = format!(
            "{} s  {}",
            answer.body["elapsed_s"],
            cut(line.unwrap_or_default(), 200)
        );
        answer.is_error = answer.body["status"] != "ok";
        if answer.body["status"] != "running" {
            add_warnings(&mut answer, notices.clone());
        }
    }
    answer
}

fn add_warnings(answer: &mut Answer, more: Vec<impl Into<Value>>) {
    if !more.is_empty() {
        let known = answer.body["warnings"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        answer.body["warnings"] = known
            .into_iter()
            .chain(more.into_iter().map(Into::into))
            .collect();
    }
}

/// In a shell, the name of a file that is here means that file.
fn from_here(words: String) -> String {
    let path = std::path::absolute(&words)
        .ok()
        .filter(|path| path.is_file());
    path.and_then(|path| path.into_os_string().into_string().ok())
        .unwrap_or(words)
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
