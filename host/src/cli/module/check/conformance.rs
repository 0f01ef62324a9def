//! What every target must do, tried through the hub's two tools.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use rmcp::model::object;
use serde_json::{Value, json};

use super::advice::Advice;
use super::answers::{expect, gives_42, has_ended, has_output, was_interrupted};
use super::report::{Report, Verdict};
use super::scripts::{LimitScripts, Scripts};
use super::stage::Stage;
use crate::call::Caller;
use crate::cli::terminal::with_progress;
use crate::hub::{Answer, Hub};
use crate::package::manifest::Argument;

/// Enough for the endless script to have started, on a busy machine too.
const ENDLESS: Duration = Duration::from_secs(2);
/// Mostly enough, together with twice what a script that ends has taken.
const ENDLESS_AT_LEAST: Duration = Duration::from_millis(500);
/// An application that is still busy after this long did not stop the script.
const RECOVERY: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_millis(250);
const NO_SUCH_NAME: &str = "no such name";

pub async fn run(
    stage: &Stage,
    scripts: &Scripts,
    mut capture: Option<&Path>,
    report: &mut Report,
) -> Result<()> {
    let caller = Caller::default();
    for target in stage.hub.enabled() {
        let trial = Trial {
            hub: &stage.hub,
            caller: &caller,
            target,
            advice: stage.advice,
        };
        if let Some(file) = &stage.bridge_file {
            trial.await_bridge(file).await?;
        }
        let mut step = |name: &str, verdict| report.step(&format!("{target}: {name}"), verdict);
        let is_found = step("probe", trial.probe().await)?;
        let first = trial.execute(&scripts.success, None).await;
        // A program that is not there has failed once already.
        if is_found || has_ended(&first) {
            step("success", trial.success(&first, scripts))?;
        }
        if !has_ended(&first) {
            report.skip(&format!(
                "{target}: the other steps, until a script runs to its end"
            ))?;
            continue;
        }
        let began = Instant::now();
        step("error", trial.error(scripts).await)?;
        let usual = began.elapsed();
        if let Some(limits) = &scripts.limits {
            step("large output", trial.large_output(limits).await)?;
        }
        if step("state", trial.state().await)? {
            step("picture", trial.picture(capture.take()).await)?;
            for argument in stage.hub.honoured(target) {
                step(argument.name(), trial.choice(*argument).await)?;
            }
        } else {
            report.skip(&format!("{target}: the picture, until `state` passes"))?;
        }
        if let Some(limits) = &scripts.limits {
            let mut step = |name: &str, verdict| report.step(&format!("{target}: {name}"), verdict);
            step("timeout", trial.timeout(limits, usual).await)?;
            step("next script", trial.recovery(scripts, &first).await)?;
        }
    }
    Ok(())
}

struct Trial<'a> {
    hub: &'a Arc<Hub>,
    caller: &'a Caller,
    target: &'a str,
    advice: &'static Advice,
}

impl Trial<'_> {
    async fn await_bridge(&self, file: &Path) -> Result<()> {
        if self.probe().await.is_err() {
            crate::cli::terminal::say(format!(
                "Waiting for the bridge. It is not confined. Run this file in the application:\n{}",
                file.display()
            ))?;
        }
        while self.probe().await.is_err() {
            tokio::time::sleep(RETRY).await;
        }
        Ok(())
    }

    async fn probe(&self) -> Verdict {
        let overview = self.look(json!({ "target_app": "hub" })).await;
        let modules = overview.body["state"]["modules"].as_array();
        let own = modules
            .into_iter()
            .flatten()
            .find(|it| it["name"] == self.target);
        let own = own.unwrap_or(&overview.body);
        expect(own["connected"] == true, own, self.advice.probe)
    }

    fn success(&self, body: &Value, scripts: &Scripts) -> Verdict {
        let has_value = match scripts.limits {
            Some(_) => gives_42(body),
            None => body["status"] == "ok" && !body["result"].is_null(),
        };
        expect(has_ended(body), body, self.advice.start)?;
        expect(has_value, body, self.advice.success)
    }

    async fn error(&self, scripts: &Scripts) -> Verdict {
        let body = self.execute(&scripts.error, None).await;
        let advice = "The `error` script must give status `error`. Return its outcome, not a \
                      failure; a program that is fed must exit with a status other than 0.";
        expect(
            body["status"] == "error" && body["error"].is_object(),
            &body,
            advice,
        )
    }

    async fn large_output(&self, scripts: &LimitScripts) -> Verdict {
        let body = self.execute(&scripts.large_output, None).await;
        let advice = "The `large_output` script must succeed and print over 1 MiB. Pass the \
                      outcome's stdout and stderr on whole; the hub cuts it.";
        expect(
            body["status"] == "ok" && body["truncated"] == true && has_output(&body),
            &body,
            advice,
        )
    }

    async fn state(&self) -> Verdict {
        for (offset, limit) in [(0, crate::hub::MAX_LIMIT), (1_000_000, 1)] {
            let page = json!({ "target_app": self.target, "capture": false, "offset": offset, "limit": limit });
            let answer = self.look(page).await;
            expect(!answer.is_error, &answer.body, self.advice.state)?;
        }
        Ok(())
    }

    async fn picture(&self, file: Option<&Path>) -> Verdict {
        let size = crate::hub::MAX_PICTURE_SIZE;
        let body = self
            .look(json!({ "target_app": self.target, "max_size": size }))
            .await
            .body;
        let mut warnings = body["warnings"]
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(Value::as_str);
        let has_failed = warnings.any(|warning| warning.starts_with("no picture: "));
        let is_whole = !has_failed && body["state"].is_object();
        expect(is_whole, &body, self.advice.picture)?;
        let Some(file) = file else {
            return Ok(());
        };
        let absent = "there is none to save.\nHave `success` in check.toml make something to show.";
        let copied = std::fs::read(body["screenshot"].as_str().ok_or(absent)?)
            .and_then(|png| std::fs::write(file, png));
        copied.map_err(|error| format!("cannot write {}: {error}", file.display()))
    }

    /// An argument that is listed and ignored would show the model something else in silence.
    async fn choice(&self, argument: Argument) -> Verdict {
        let look = async |value: Value| {
            self.look(json!({ "target_app": self.target, argument.name(): value }))
                .await
                .body
        };
        let advice = |what| format!("`honours` lists `{}`, so {what}", argument.name());
        let plain = look(Value::Null).await;
        match argument {
            Argument::Api => {
                let body = look("name".into()).await;
                let what =
                    "`state` must return the reply of the bridge's `state` operation unchanged.";
                expect(body["state"]["api"].is_array(), &body, &advice(what))
            }
            Argument::Document => {
                let what = "one that does not exist must be refused: use `choice.open_document`.";
                let body = look(NO_SUCH_NAME.into()).await;
                expect(body["state"].is_null(), &body, &advice(what))?;
                let script = json!({ "target_app": self.target, "document": NO_SUCH_NAME });
                let body = self
                    .shown(self.hub.execute(object(script), self.caller))
                    .await
                    .body;
                expect(body["status"] == "refused", &body, &advice(what))
            }
            // With nothing to show, there is no part of it to get wrong.
            _ if plain["screenshot"].is_null() => Ok(()),
            Argument::Page | Argument::View => {
                let wrong = if argument == Argument::Page {
                    "1000000000"
                } else {
                    NO_SUCH_NAME
                };
                let body = look(wrong.into()).await;
                let what =
                    "`capture` must refuse one that does not exist: `NotThere`, or `not-found`.";
                expect(body["state"].is_null(), &body, &advice(what))
            }
            Argument::Region => {
                let body = look(json!([0, 0, 1, 0.25])).await;
                let shape = |body: &Value| {
                    let (width, height) =
                        image::image_dimensions(body["screenshot"].as_str()?).ok()?;
                    Some(f64::from(width) / f64::from(height))
                };
                let is_cut = shape(&body)
                    .zip(shape(&plain))
                    .is_some_and(|(part, whole)| part > 2.0 * whole);
                expect(
                    is_cut,
                    &body,
                    &advice("`capture` must draw only that part: use `choice.crop`."),
                )
            }
        }
    }

    async fn timeout(&self, scripts: &LimitScripts, usual: Duration) -> Verdict {
        let brief = ENDLESS.min(ENDLESS_AT_LEAST + 2 * usual);
        let mut body = self.execute(&scripts.endless, Some(brief)).await;
        if !has_ended(&body) && !was_interrupted(&body) {
            body = self.execute(&scripts.endless, Some(ENDLESS)).await;
        }
        let advice =
            "The `endless` script must run until the hub stops it. Make it a loop with no end.";
        expect(body["status"] == "timeout", &body, advice)
    }

    /// `first` is the answer to the same script before the timeout.
    async fn recovery(&self, scripts: &Scripts, first: &Value) -> Verdict {
        let started = Instant::now();
        let mut body = self.execute(&scripts.success, None).await;
        while body["status"] == "busy" && started.elapsed() < RECOVERY {
            tokio::time::sleep(RETRY).await;
            body = self.execute(&scripts.success, None).await;
        }
        let is_as_before = !gives_42(first) && body["status"] == first["status"];
        expect(
            gives_42(&body) || is_as_before,
            &body,
            "\
            The `success` script must work again after a timeout. Serve scripts on Python's main \
            thread, and clear what a stopped program leaves behind, such as a lock file.",
        )
    }

    async fn execute(&self, script: &str, timeout: Option<Duration>) -> Value {
        let timeout_s = timeout.map(|it| it.as_secs_f64());
        let arguments =
            json!({ "target_app": self.target, "script_content": script, "timeout_s": timeout_s });
        self.shown(self.hub.execute(object(arguments), self.caller))
            .await
            .body
    }

    async fn look(&self, arguments: Value) -> Answer {
        self.shown(self.hub.state(object(arguments), self.caller))
            .await
    }

    async fn shown(&self, call: impl Future<Output = Answer>) -> Answer {
        with_progress(|| self.caller.stage.lock().clone(), call).await
    }
}
