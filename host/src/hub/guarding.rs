//! What a script must pass before it may leave the hub: its size, and the guard.

use libremodular_audit::Guard;
use libremodular_guard::{Approved, Verdict};
use libremodular_sys::session::HOME_VARIABLE;

use super::admission::Halt;
use super::arguments::Execute;
use super::asking::{Consent, FolderNeed, Need};
use super::execute::Extras;
use super::{Hub, Target};
use crate::call::{Call, ScriptProgress};
use crate::outcome::{Failure, ScriptError};
use crate::package::fill;
use crate::policy::Purpose;
use crate::sync::blocking;
use crate::text::{cut, sha256, without_bom};

/// Up to this size the guard is quicker than a hand-over to another thread.
const INLINE_GUARD_BYTES: usize = 16 << 10;
const MAX_DESCRIPTION_BYTES: usize = 200;
/// How a target's first answer starts to say so. The audit log does for every call.
pub const UNGUARDED: &str = "the Python guard did not apply: this target's scripts are ";

pub fn is_blank(script: &str) -> bool {
    without_bom(script).trim().is_empty()
}

impl Hub {
    pub(super) fn note_request(&self, call: &Call, request: &Execute) {
        let (script, description) = (&request.script, request.description.clone());
        let description = description.map(|text| cut(&self.redacted(text), MAX_DESCRIPTION_BYTES));
        call.note.lock().description.clone_from(&description);
        let entry = &mut call.record().entry;
        (entry.description, entry.restore) = (description, request.restore);
        entry.background = request.background;
        entry.script_bytes = Some(script.len() as u64);
        entry.script_sha256 = Some(sha256(script.as_bytes()));
        if self.config.security.audit_script_text {
            let text = self.redacted(script.to_string());
            entry.script_text = Some(cut(&text, self.config.hub.max_script_bytes));
        }
    }

    pub(super) fn check_size(&self, script: &str, may_be_empty: bool) -> Result<(), Failure> {
        let (size, limit) = (script.len(), self.config.hub.max_script_bytes);
        if size > limit {
            return Err(Failure::Denied(format!(
                "the script has {size} bytes, over max_script_bytes ({limit}); split it, or have it read its data from a file"
            )));
        }
        if is_blank(script) && !may_be_empty {
            return Err(Failure::Denied(
                "the script is empty; put the code in `script_content`".into(),
            ));
        }
        Ok(())
    }

    pub(super) async fn guard(
        &self,
        target: &Target,
        script: std::sync::Arc<str>,
        consent: &Consent,
        call: &Call,
        extras: &mut Extras,
    ) -> Result<Approved, Halt> {
        let manifest = &target.policy.app.module.manifest;
        if !manifest.is_python() {
            // Only the kernel stands between a program's script and the user's files. An endpoint's
            // is held to the manifest's commands.
            if target.launcher().is_some() && !self.config.security.confine {
                Err(Failure::Denied(
                    "scripts that are not Python run only confined; set confine = true".into(),
                ))?;
            }
            if target.said_unguarded.set(()).is_ok() {
                let language = &manifest.language;
                extras.warnings.push(format!("{UNGUARDED}{language}"));
            }
            call.record().entry.guard = Guard::NotApplicable;
            return Ok(libremodular_guard::waive(&script));
        }
        let policy = self.guard_policy(target);
        let required = self.config.machine.as_ref().filter(|it| it.require_guard);
        let is_lifted = self.config.security.allow_dangerous_scripts;
        if is_lifted && required.is_none() {
            call.record().entry.guard = Guard::Bypassed;
            return Ok(
                blocking(move || libremodular_guard::waive_and_read(&script, &policy)).await,
            );
        }

        let is_small = script.len() <= INLINE_GUARD_BYTES;
        let may_waive = target.is_confined() && required.is_none() && self.config.may_ask();
        let is_waived = may_waive && consent.has_waiver;
        let check = move || {
            let verdict = libremodular_guard::check(&script, &policy);
            // A write outside the roots is never waived.
            let is_covered =
                matches!(&verdict, Verdict::Refused { outside, .. } if outside.is_empty());
            let waived = (is_waived && is_covered)
                .then(|| libremodular_guard::waive_and_read(&script, &policy));
            (verdict, waived)
        };
        let (verdict, waived) = if is_small {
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
            Verdict::Refused {
                ids,
                mut reason,
                findings,
                outside,
            } => {
                record.entry.guard = Guard::Checked(ids.iter().map(|id| id.to_string()).collect());
                if let Some(script) = waived {
                    return Ok(script);
                }
                reason.extend(required.map(|it| {
                    format!(
                        " Here {}.",
                        it.forbids("require_guard", "lifting the guard")
                    )
                }));
                record.progress = ScriptProgress::Refused(reason);
                let refusal = Failure::Denied("the guard refused the script".into());
                // No folder is asked for unless the script could then run.
                let need = match outside.first() {
                    Some(path) if may_waive || ids.len() == 1 => {
                        FolderNeed::around(path, true).map(Need::Folder)
                    }
                    None if may_waive => Some(Need::Waiver(findings)),
                    _ => None,
                };
                Err(need.map_or(refusal.clone().into(), |need| Halt::Needs(need, refusal)))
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
                Err(Failure::Denied("the script has a syntax error".into()).into())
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
            for key in ["HOME", HOME_VARIABLE] {
                environment.push((key.into(), profile.to_string_lossy().into_owned()));
            }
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
}
