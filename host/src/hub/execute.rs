//! `execute_script`, from the arguments to the answer.

use std::sync::Arc;

use libremodular_guard::Approved;
use serde_json::{Value, json};

use super::arguments::{Execute, Framing};
use super::asking::FolderNeed;
use super::files::Report;
use super::picture::{Capture, Drawing};
use super::verdict::{self, Conclusion};
use super::{Answer, Arguments, Hub, Target, denied_path, fit, versions};
use crate::call::{Call, Caller, ScriptProgress};
use crate::capability::Script;
use crate::outcome::{Failure, Outcome};
use crate::text::{cut, timestamp};

const BACKGROUND_HINT: &str = "If the script needs longer, send it with `background` set to true.";
/// A hundred files of each kind, with long paths.
const MAX_LOGGED_PATH_BYTES: usize = 32 << 10;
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
    /// A folder that the script failed for want of.
    pub lacked: Option<FolderNeed>,
    /// The background script that this call stopped.
    pub job: Option<Value>,
}

impl Hub {
    pub async fn execute(self: &Arc<Self>, arguments: Arguments, caller: &Caller) -> Answer {
        let hub = self.refreshed();
        if arguments.get("background").is_some_and(|it| it == true) {
            return hub.start_job(arguments, caller).await;
        }
        let call = hub.begin("execute_script", &arguments, caller);
        hub.serve_script(arguments, &call, caller).await
    }

    pub(super) async fn serve_script(
        self: &Arc<Self>,
        arguments: Arguments,
        call: &Arc<Call>,
        caller: &Caller,
    ) -> Answer {
        let mut extras = Extras::default();
        let returned = self
            .admit(self.attempts(arguments, call, &mut extras))
            .await;
        let conclusion = verdict::conclude(call, returned);
        self.newest().deliver(call, caller, conclusion, extras)
    }

    pub(super) async fn stop_job(
        &self,
        target: &Target,
        call: &Call,
        extras: &mut Extras,
    ) -> Result<(), Failure> {
        let Some(job) = target.job().filter(|job| job.is_running()) else {
            extras.warnings.push(
                "No background script of this hub's was running, so none was stopped.".into(),
            );
            return Ok(());
        };
        call.report("stopping the background script");
        let _pause = call.clock.pause();
        let stopped = job.stop("a call asked for that").await;
        extras.job = Some(self.describe_job(&job));
        stopped
    }

    /// The call has the target's turn.
    pub(super) async fn run(
        &self,
        target: &Target,
        request: &Execute,
        approved: Approved,
        call: &Arc<Call>,
        extras: &mut Extras,
    ) -> Result<Outcome, Failure> {
        let mut guest = self.guest(target, call, false).await?;
        extras.warnings.extend(self.recover_files(target).await);
        let mut working = target
            .prepare(request, &mut guest, call, &mut extras.warnings)
            .await?;
        if let Some(number) = request.restore {
            let files = self.watch_files(target, &approved, call).await;
            let restored = working.restore(number, call).await;
            extras.files = files.finish(&ScriptProgress::Succeeded).await;
            let undo = restored?.map(|it| format!("; restore={it} undoes that"));
            extras.warnings.push(format!(
                "The work went back to version {number}{}.",
                undo.unwrap_or_default()
            ));
        }
        if request.background {
            call.clock.restart(request.timeout);
        }
        let files = self.watch_files(target, &approved, call).await;
        let (undo, may_save) = (request.undo, approved.may_save());
        let work = async {
            let outcome = guest.execute(Script { approved, undo }).await?;
            Ok(working.commit(outcome, call).await)
        };
        let outcome: Result<_, Failure> = tokio::select! {
            biased;
            outcome = work => outcome,
            never = files.follow() => match never {},
        };
        let progress = call.record().progress.clone();
        let error = call
            .record()
            .outcome
            .error
            .clone()
            .filter(|_| target.launcher().is_some());
        let denied =
            error.and_then(|error| denied_path::find(&target.policy, &request.script, &error));
        extras.hint = denied
            .as_ref()
            .and_then(|path| denied_path::hint(&target.policy, path));
        extras.lacked = denied
            .or(working.unwritten())
            .and_then(|path| denied_path::need(&target.policy, &path, may_save));
        extras.files = files
            .finish(&progress)
            .await
            .after(std::mem::take(&mut extras.files));
        extras.warnings.append(&mut extras.files.warnings);
        if !matches!(
            progress,
            ScriptProgress::NotSent | ScriptProgress::Declined(_)
        ) {
            *target.last_script.lock() = None;
        }

        let has_ended = matches!(progress, ScriptProgress::Succeeded | ScriptProgress::Failed);
        if request.capture && outcome.is_ok() && has_ended {
            if call.record().choice.staged.is_none() {
                // The current document, which the script may have closed or renamed.
                call.record().choice = Default::default();
            }
            let drawing = Drawing {
                hub: self,
                guest: &mut guest,
                target,
                call,
                warnings: &mut extras.warnings,
            };
            extras.capture = drawing.capture(&Framing::USUAL).await.ok().flatten();
        }
        guest.retire();
        versions::complete_note(call, extras);
        extras.warnings.extend(working.keep_version(call).await);
        outcome
    }

    /// Bounded, or a script's file names could rotate the log's history away.
    fn note_files(&self, call: &Call, report: &Report) {
        let (mut room, token) = (
            MAX_LOGGED_PATH_BYTES,
            (!report.changed.is_empty()).then(|| self.token()).flatten(),
        );
        let mut fitting = |path: &String| {
            let mut path = path.clone();
            token.as_ref().inspect(|token| token.redact(&mut path));
            room = room.checked_sub(path.len())?;
            Some(path)
        };
        let mut replaced = Vec::from_iter(report.replaced.iter().map(|it| &it.path));
        replaced.dedup();
        let entry = &mut call.record().entry;
        entry.replaced = replaced.iter().copied().filter_map(&mut fitting).collect();
        entry.files = report.changed.iter().filter_map(fitting).collect();
        let listed = entry.replaced.len() + entry.files.len();
        entry.files_incomplete =
            report.is_incomplete || listed < replaced.len() + report.changed.len();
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
        let is_job = call.record().entry.background && conclusion.was_started;
        let outcome = &mut conclusion.outcome;
        call.record().entry.output_bytes = (outcome.stdout.len() + outcome.stderr.len()) as u64;
        self.note_files(call, &extras.files);
        let logged = call.audit(if is_wanted || is_job || conclusion.reason.is_none() {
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
            if conclusion.status == "timeout" && conclusion.was_started && is_wanted && !is_job {
                let own = outcome.hint.take().into_iter();
                outcome.hint = Some(Vec::from_iter(own.chain([BACKGROUND_HINT.into()])).join(" "));
            }
            // Nobody may ever ask for a background script's answer, so it takes no notices.
            if is_wanted && !is_job {
                extras.warnings.splice(..0, target.take_notices());
            } else if !is_wanted && (!is_job || self.is_closing()) {
                let unheard = extras.warnings.iter().chain(&outcome.warnings);
                let notices = unheard.map(|warning| format!("Of a cancelled call: {warning}"));
                target.leave_notices(notices);
            }
        }
        let was_started = conclusion.was_started;
        let work_dir = target.map(|target| target.policy.work_dir.as_path());
        let answer = fit::script_answer(&name, conclusion, extras, work_dir, &self.frame(caller));
        if let Some(target) = target.filter(|_| was_started && !is_wanted && !is_job) {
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
