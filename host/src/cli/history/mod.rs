//! `history`: a target's versions and replaced files, for a person.

mod page;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use libremodular_sys::private_file;
use serde_json::{Value, json};

use super::call::{Output, call};
use super::environment::Environment;
use super::terminal::{say, say_json};
use crate::call::Caller;
use crate::history::{self, Version};
use crate::hub::{Kept, kept_in};
use crate::text::{nearest, one_line, quoted};

/// List a target's versions and the files that its scripts wrote over, or go back to a version
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  libremodular-mcp history inkscape
  libremodular-mcp history inkscape --html history.html
  libremodular-mcp history inkscape --restore 3")]
pub struct History {
    /// A target
    target: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Write a page with each version's picture
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    html: Option<PathBuf>,
    /// Go back to this version. The current work stays as a version too
    #[arg(long, value_name = "VERSION", conflicts_with = "html")]
    restore: Option<u64>,
}

impl History {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let (catalog, target) = (environment.catalog()?, self.target.to_ascii_lowercase());
        catalog.module_of_target(&target).with_context(|| {
            let meant = nearest(&target, catalog.target_names())
                .map_or_else(|all| all, |it| format!("the nearest name is `{it}`"));
            format!("{} is not a target; {meant}", quoted(&target))
        })?;
        let history = history::History::read(&environment.paths, &target)?;
        if let Some(number) = self.restore {
            let version = history.all().iter().find(|it| it.version == number);
            let document = version.and_then(|it| it.document.as_ref());
            let arguments =
                json!({ "target_app": target, "restore": number, "document": document });
            let answer = call(
                &environment.hub()?,
                arguments,
                async |hub, arguments, caller| {
                    let caller = Caller {
                        is_operator: true,
                        ..caller.clone()
                    };
                    hub.execute(arguments, &caller).await
                },
            )?;
            return Output {
                json: self.json,
                ..Output::default()
            }
            .show_script(&answer);
        }
        let replaced = kept_in(&environment.paths.replaced(&target));
        if let Some(file) = &self.html {
            let page = page::render(&target, &history, &replaced);
            private_file::write(&std::path::absolute(file)?, page.as_bytes())?;
            say(format!("Wrote {}", file.display()))?;
        } else if self.json {
            let versions: Vec<_> = history.all().iter().map(described).collect();
            say_json(&json!({ "target": target, "versions": versions, "replaced": replaced }))?;
        } else {
            print(&target, history.all(), &replaced)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn described(it: &Version) -> Value {
    json!({
        "version": it.version, "at": it.at, "description": it.description,
        "document": it.document, "files": it.files, "current": it.is_current,
    })
}

fn print(target: &str, versions: &[Version], replaced: &[Kept]) -> Result<()> {
    if versions.is_empty() {
        say(format!(
            "`{target}` has no versions. They are kept for scripts in a private instance."
        ))?;
    } else {
        say("VERSION  TIME                 DESCRIPTION")?;
        for it in versions {
            let number = format!("{}{}", it.version, if it.is_current { "*" } else { "" });
            let document = it
                .document
                .as_ref()
                .map(|path| format!("  ({})", path.display()));
            let words = format!(
                "{}{}",
                it.description.as_deref().unwrap_or("-"),
                document.unwrap_or_default()
            );
            say(format!(
                "{number:<7}  {}  {}",
                local(&it.at),
                one_line(&words)
            ))?;
        }
        say(format!(
            "\n* is the current work. To go back: libremodular-mcp history {target} --restore VERSION"
        ))?;
    }
    if !replaced.is_empty() {
        say("\nWRITTEN OVER         EARLIER BYTES")?;
        for file in replaced {
            say(format!("{}  {}", local(&file.at), one_line(&file.kept)))?;
        }
    }
    Ok(())
}

/// A stored time, on the person's own clock.
fn local(at: &str) -> String {
    let time = chrono::DateTime::parse_from_rfc3339(at).map(|it| it.with_timezone(&chrono::Local));
    time.map_or_else(
        |_| one_line(at),
        |it| it.format("%Y-%m-%d %H:%M:%S").to_string(),
    )
}
