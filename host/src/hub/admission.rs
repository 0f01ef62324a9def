//! From a script's arrival to its turn: the settings, the target, the guard and the person.

use std::sync::Arc;

use libremodular_guard::Approved;

use super::arguments::Execute;
use super::asking::{Consent, FolderNeed, Need};
use super::execute::Extras;
use super::guarding::is_blank;
use super::{Arguments, Hub, Target};
use crate::call::{Call, Decision, ScriptProgress};
use crate::config::Scripts;
use crate::outcome::{Failure, Outcome};
use crate::package::manifest::Argument;

/// Why an attempt at a call ended. Unless it failed, nothing has been sent.
pub(super) enum Halt {
    Failed(Failure),
    /// A person could allow it. Otherwise it fails so.
    Needs(Need, Failure),
    /// The document's folder, which is needless if the user has that document open.
    MayNeed(Need),
    /// The settings changed while it waited.
    Outdated,
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl Hub {
    pub(super) async fn attempts(
        self: &Arc<Self>,
        arguments: Arguments,
        call: &Arc<Call>,
        extras: &mut Extras,
    ) -> Result<Outcome, Failure> {
        let mut request = Execute::parse(arguments, &self.config.hub, &mut extras.warnings)?;
        // A background script's caller waits for its start no longer than for any answer.
        let usual = request
            .background
            .then_some(self.config.hub.default_timeout);
        call.clock.restart(usual.unwrap_or(request.timeout));
        self.note_request(call, &request);
        let passes = self.common.asked.take_passes(call, &request);
        let mut consent = Consent::from_passes(&passes, call);
        let outcome = self
            .with_consent(&mut request, &mut consent, call, extras)
            .await;
        if call.record().sent_at.is_none() {
            self.common.asked.keep_passes(passes);
        }
        let (outcome, hub) = (outcome?, self.newest());
        // The script has run, so only the model may send it again.
        if let Some(need) = extras.lacked.take().filter(|_| !request.background) {
            let folder = need.folder.display().to_string();
            let need = Need::FolderNextTime(need);
            match hub.ask(&need, &request, call, &mut consent).await {
                Ok(None) => extras
                    .warnings
                    .extend(hub.note_on_denial(&need, &request, call)),
                Ok(Some(decision)) => {
                    let how = if decision == Decision::Once {
                        "for one more run of this very script"
                    } else {
                        "from now on"
                    };
                    extras.hint = Some(format!(
                        "The user has now allowed {folder}, {how}. The script was not run a second time: you may send it again."
                    ));
                }
                Err(failure) => extras.warnings.push(failure.to_string()),
            }
        }
        Ok(outcome)
    }

    /// After an answer or a change of settings, every check is made anew.
    async fn with_consent(
        self: &Arc<Self>,
        request: &mut Execute,
        consent: &mut Consent,
        call: &Arc<Call>,
        extras: &mut Extras,
    ) -> Result<Outcome, Failure> {
        let mut hub = self.clone();
        loop {
            let (need, refusal) = match hub.attempt(request, consent, call, extras).await {
                Ok(outcome) => return Ok(outcome),
                Err(Halt::Failed(failure)) => return Err(failure),
                Err(Halt::Outdated) => (None, None),
                Err(Halt::MayNeed(need)) => (Some(need), None),
                Err(Halt::Needs(need, refusal)) => (Some(need), Some(refusal)),
            };
            let judged = std::mem::take(&mut call.record().progress);
            if let Some(need) = need
                && hub.ask(&need, request, call, consent).await?.is_none()
            {
                consent.does_without_document = true;
                extras
                    .warnings
                    .extend(hub.note_on_denial(&need, request, call));
                if let Some(refusal) = refusal {
                    call.record().progress = judged;
                    return Err(refusal);
                }
            }
            call.clock.check()?;
            hub = hub.refreshed();
        }
    }

    /// The path of a call: target, size, guard, turn, module. The `started` line is written where
    /// the script leaves the hub, in `Call::before_send`.
    async fn attempt(
        self: &Arc<Self>,
        request: &mut Execute,
        consent: &Consent,
        call: &Arc<Call>,
        extras: &mut Extras,
    ) -> Result<Outcome, Halt> {
        let name = call.record().entry.target_app.clone();
        // Whatever the settings have become, what runs can be stopped.
        let only_stops = request.stop && is_blank(&request.script) && request.only_stops();
        let has_job = |it: &&Target| it.job().is_some_and(|job| job.is_running());
        if let Some(target) = self
            .target(&name)
            .ok()
            .filter(has_job)
            .filter(|_| only_stops)
        {
            self.stop_job(target, call, extras).await?;
            call.record().settle(ScriptProgress::Succeeded);
            return Ok(Outcome::default());
        }
        let usual = self.usable_target(&name)?;
        let widened = consent
            .widened(self, &usual.policy.app)
            .map(|app| self.target_for_one_call(&app));
        let target = widened.as_ref().map_or(usual, |it| &it.target);
        let approved = self
            .admit_script(target, request, consent, call, extras)
            .await?;

        if std::mem::take(&mut request.stop) {
            self.stop_job(target, call, extras).await?;
        }
        // One copy of the text is enough while the call waits.
        request.script = "".into();
        let turn = self.turn(target, call).await?;
        request.script = approved.text().into();
        let _turn = turn.ok_or(Halt::Outdated)?;
        *usual.serving.lock() = Arc::downgrade(call);
        if is_blank(approved.text()) && request.only_stops() {
            call.record().settle(ScriptProgress::Succeeded);
            return Ok(Outcome::default());
        }
        let outcome = self.run(target, request, approved, call, extras).await;
        if widened.is_some() {
            call.report("ending the instance that had the folder");
            target.close().await;
            usual.leave_notices(target.take_notices());
        }
        Ok(outcome?)
    }

    async fn admit_script(
        &self,
        target: &Target,
        request: &Execute,
        consent: &Consent,
        call: &Call,
        extras: &mut Extras,
    ) -> Result<Approved, Halt> {
        let is_exempt = call.is_operators && is_blank(&request.script);
        let scripts = if is_exempt {
            Scripts::Allow
        } else {
            self.config.scripts(target.name())
        };
        let setting = |value| {
            format!(
                "`{}` has `scripts = \"{value}\"` in config.toml",
                target.name()
            )
        };
        if scripts == Scripts::Never {
            Err(Failure::Denied(format!(
                "{}, so it can only be looked at, with get_state",
                setting("never")
            )))?;
        }
        self.check_size(&request.script, request.may_be_blank)?;
        target.require(
            Vec::from_iter(request.document.iter().map(|_| Argument::Document)),
            call,
        )?;
        let chosen = target.choose_document(request.document.clone(), call);
        let outside = request
            .document
            .as_deref()
            .and_then(|it| target.file_outside(it));
        let is_open = outside.as_ref().is_some_and(|path| target.has_open(path));
        let lacking = outside
            .filter(|_| !consent.does_without_document)
            .and_then(|path| FolderNeed::around(&path, false));
        if lacking.is_none() {
            chosen.clone()?;
            request
                .restore
                .map(|number| target.find_version(number, call))
                .transpose()?;
        }
        // Nobody is asked for a document on behalf of a script that cannot run.
        let judged = self
            .guard(target, request.script.clone(), consent, call, extras)
            .await;
        let may_save = judged.as_ref().map_or(true, Approved::may_save);
        if let Some(mut need) =
            lacking.filter(|_| (may_save || !is_open) && !matches!(judged, Err(Halt::Failed(_))))
        {
            need.write = may_save || (request.restore.is_some() && target.working_file().is_some());
            call.record().progress = ScriptProgress::NotSent;
            return Err(match chosen {
                Ok(()) => Halt::MayNeed(Need::Folder(need)),
                Err(refusal) => Halt::Needs(Need::Folder(need), refusal),
            });
        }
        let approved = judged?;
        if scripts == Scripts::Ask
            && !consent.approves(target, call)
            && !(is_blank(approved.text()) && request.only_stops())
        {
            let why = match call.person {
                Some(_) => "the user did not approve this script",
                None => "this client cannot ask the user to approve a script",
            };
            return Err(Halt::Needs(
                Need::Script,
                Failure::Denied(format!("{}, and {why}", setting("ask"))),
            ));
        }
        Ok(approved)
    }
}
