//! `execute_script`, from the arguments to the answer.

use std::sync::Arc;

use libremodular_audit::Guard;
use libremodular_guard::{Approved, Verdict};
use serde_json::{Value, json};

use super::arguments::{DEFAULT_PICTURE_SIZE, Execute};
use super::files::Report;
use super::picture::Capture;
use super::verdict::{self, Conclusion};
use super::{Answer, Arguments, Hub, Target, denied_path, fit};
use crate::call::{Call, Caller, ScriptProgress};
use crate::capability::Script;
use crate::outcome::{Failure, Outcome, ScriptError};
use crate::package::fill;
use crate::policy::Purpose;
use crate::sync::blocking;
use crate::text::{cut, sha256, timestamp, without_bom};

/// Up to this size the guard is quicker than a hand-over to another thread.
const INLINE_GUARD_BYTES: usize = 16 << 10;
/// What `last_script` keeps of each text.
const REMEMBERED_BYTES: usize = 4 << 10;

/// What a call gathers besides the script's outcome.
#[derive(Default)]
pub(super) struct Extras {
    pub warnings: Vec<String>,
    /// Lines that go before the script's own on `stderr`.
    pub guard_warnings: Vec<String>,
    /// The hub's own, which goes before the module's.
    pub hint: Option<String>,
    pub files: Report,
    pub capture: Option<Capture>,
}

impl Hub {
    pub async fn execute(&self, arguments: Arguments, caller: &Caller) -> Answer {
        let call = self.begin("execute_script", &arguments, caller);
        let mut extras = Extras::default();
        let returned = self
            .admit(self.attempt(arguments, &call, &mut extras))
            .await;
        let conclusion = verdict::conclude(&call, returned);
        self.deliver(&call, caller, conclusion, extras)
    }

    /// The path of a call: target, size, guard, turn, module. The `started` line is written where
    /// the script leaves the hub, in `Call::before_send`.
    async fn attempt(
        &self,
        arguments: Arguments,
        call: &Arc<Call>,
        extras: &mut Extras,
    ) -> Result<Outcome, Failure> {
        let request = Execute::parse(arguments, &self.config.hub, &mut extras.warnings)?;
        call.clock.restart(request.timeout);
        self.note_script(call, &request.script);
        let name = call.record().entry.target_app.clone();
        let target = self.target(&name)?;
        self.check_size(&request.script)?;
        let approved = self.guard(target, request.script, call, extras).await?;

        let _turn = self.turn(target, call).await?;
        let mut guest = self.guest(target, call, false).await?;
        extras.warnings.extend(self.recover_files(target).await);
        let files = self.watch_files(target, &approved, call).await;
        let (undo, text) = (request.undo, approved.text().to_owned());
        let outcome = tokio::select! {
            biased;
            outcome = guest.execute(Script { approved, undo }) => outcome,
            never = files.follow() => match never {},
        };
        let progress = call.record().progress.clone();
        let error = call
            .record()
            .outcome
            .error
            .clone()
            .filter(|_| target.launcher().is_some());
        extras.hint = error.and_then(|error| denied_path::hint(&target.policy, &text, &error));
        extras.files = files.finish(&progress).await;
        extras.warnings.append(&mut extras.files.warnings);
        if !matches!(
            progress,
            ScriptProgress::NotSent | ScriptProgress::Declined(_)
        ) {
            *target.last_script.lock() = None;
        }

        if request.capture
            && outcome.is_ok()
            && matches!(progress, ScriptProgress::Succeeded | ScriptProgress::Failed)
        {
            call.clock.restart(self.config.hub.default_timeout);
            extras.capture = self
                .capture(
                    &mut guest,
                    target,
                    call,
                    DEFAULT_PICTURE_SIZE,
                    &mut extras.warnings,
                )
                .await;
        }
        guest.retire();
        outcome
    }

    fn note_script(&self, call: &Call, script: &str) {
        let entry = &mut call.record().entry;
        entry.script_bytes = Some(script.len() as u64);
        entry.script_sha256 = Some(sha256(script));
        if self.config.security.audit_script_text {
            let mut text = script.to_owned();
            self.token().inspect(|token| token.redact(&mut text));
            entry.script_text = Some(cut(&text, self.config.hub.max_script_bytes));
        }
    }

    fn check_size(&self, script: &str) -> Result<(), Failure> {
        let (size, limit) = (script.len(), self.config.hub.max_script_bytes);
        if size > limit {
            return Err(Failure::Denied(format!(
                "the script has {size} bytes, over max_script_bytes ({limit}); split it, or have it read its data from a file"
            )));
        }
        if without_bom(script).trim().is_empty() {
            return Err(Failure::Denied(
                "the script is empty; put the code in `script_content`".into(),
            ));
        }
        Ok(())
    }

    async fn guard(
        &self,
        target: &Target,
        script: String,
        call: &Call,
        extras: &mut Extras,
    ) -> Result<Approved, Failure> {
        let manifest = &target.policy.app.module.manifest;
        if !manifest.is_python() {
            // Only the kernel stands between such a script and the user's files.
            if !self.config.security.confine {
                return Err(Failure::Denied(
                    "scripts that are not Python run only confined; set confine = true".into(),
                ));
            }
            let language = &manifest.language;
            extras.warnings.push(format!(
                "the Python guard did not apply: this target's scripts are {language}"
            ));
            call.record().entry.guard = Guard::NotApplicable;
            return Ok(libremodular_guard::waive(&script));
        }
        let policy = self.guard_policy(target);
        if self.config.security.allow_dangerous_scripts {
            call.record().entry.guard = Guard::Bypassed;
            return Ok(
                blocking(move || libremodular_guard::waive_and_read(&script, &policy)).await,
            );
        }

        let is_small = script.len() <= INLINE_GUARD_BYTES;
        let check = move || libremodular_guard::check(&script, &policy);
        let verdict = if is_small {
            check()
        } else {
            blocking(check).await
        };
        let mut record = call.record();
        record.entry.guard = Guard::Checked(Vec::new());
        match verdict {
            Verdict::Approved { script, warnings } => {
                extras.guard_warnings = warnings;
                Ok(script)
            }
            Verdict::Refused { ids, reason } => {
                record.entry.guard = Guard::Checked(ids.into_iter().map(Into::into).collect());
                record.progress = ScriptProgress::Refused(reason);
                Err(Failure::Denied("the guard refused the script".into()))
            }
            Verdict::SyntaxError {
                message, traceback, ..
            } => {
                record.outcome.error = Some(ScriptError {
                    kind: "SyntaxError".into(),
                    message,
                    traceback,
                });
                record.progress = ScriptProgress::Unreadable;
                Err(Failure::Denied("the script has a syntax error".into()))
            }
        }
    }

    fn guard_policy(&self, target: &Target) -> libremodular_guard::Policy {
        let (app, work_dir) = (&target.policy.app, &target.policy.work_dir);
        let work = work_dir.to_string_lossy().into_owned();
        let mut environment = vec![("LMM_WORK_DIR".to_owned(), work.clone())];
        let is_launched = target.launcher().is_some();
        for (name, recipe) in app.module.manifest.recipes.iter().filter(|_| is_launched) {
            // Only `~` is the user's home there.
            let profile = self.paths.profile(&app.name, name);
            environment.push(("HOME".into(), profile.to_string_lossy().into_owned()));
            for (key, template) in &recipe.env {
                let value = fill(template, |name| (name == "work").then(|| work.clone()));
                environment.extend(value.map(|value| (key.clone(), value)));
            }
        }
        libremodular_guard::Policy {
            work_dir: work_dir.clone(),
            write_roots: target
                .policy
                .rights()
                .folders_for(Purpose::WriteRoot)
                .map(|it| it.real.clone())
                .collect(),
            home: Some(self.paths.home.clone()),
            current_dir: is_launched.then(|| work_dir.clone()),
            environment,
            application: app.module.manifest.guard.clone(),
        }
    }

    /// Writes the call's last audit line and shapes its answer.
    fn deliver(
        &self,
        call: &Call,
        caller: &Caller,
        mut conclusion: Conclusion,
        mut extras: Extras,
    ) -> Answer {
        let name = call.record().entry.target_app.clone();
        let target = self.target(&name).ok();
        let is_wanted = !call.clock.is_cancelled();
        let outcome = &mut conclusion.outcome;
        call.record().entry.output_bytes = (outcome.stdout.len() + outcome.stderr.len()) as u64;
        let logged = call.audit(if is_wanted || conclusion.reason.is_none() {
            conclusion.status
        } else {
            "cancelled"
        });
        // When the log is why the script was refused, the reason has said so.
        let is_news = |problem: &String| {
            conclusion
                .reason
                .as_ref()
                .is_none_or(|reason| !reason.contains(&problem[1..]))
        };
        extras.warnings.extend(logged.err().filter(is_news));

        if let Some(target) = target {
            outcome.hint = extras.hint.take().or(outcome.hint.take());
            if is_wanted {
                extras.warnings.splice(..0, target.take_notices());
            } else if let Some(launcher) = target.launcher() {
                let unheard = extras.warnings.iter().chain(&outcome.warnings);
                let notices = unheard.map(|warning| format!("Of a cancelled call: {warning}"));
                launcher.starter.notices.extend(notices);
            }
        }
        let was_started = conclusion.was_started;
        let work_dir = target.map(|target| target.policy.work_dir.as_path());
        let answer = fit::script_answer(&name, conclusion, extras, work_dir, &self.frame(caller));
        if let Some(target) = target.filter(|_| was_started && !is_wanted) {
            *target.last_script.lock() = Some(remembered(&answer.body));
        }
        answer
    }
}

fn remembered(body: &Value) -> Value {
    let mut kept = json!({ "finished_at": timestamp(), "target": body["app"] });
    for key in [
        "status", "reason", "result", "error", "rollback", "stdout", "stderr", "replaced",
    ] {
        if let Some(value) = body.get(key) {
            kept[key] = value
                .as_str()
                .map_or_else(|| value.clone(), |text| cut(text, REMEMBERED_BYTES).into());
        }
    }
    kept
}
