//! `get_state` on an application.

use std::sync::Arc;

use serde_json::{Value, json};

use super::arguments::GetState;
use super::picture::{Capture, Drawing};
use super::verdict::status_of;
use super::{Answer, Arguments, HUB, Hub, Target, fit};
use crate::call::{Call, Caller};
use crate::capability::contract::Page;
use crate::outcome::{Failure, Versions};
use crate::text::timestamp;

/// More than any answer could carry, so it is refused before it is parsed.
const MAX_STATE_BYTES: usize = 2 << 20;

pub(super) struct View {
    pub versions: Versions,
    pub state: Value,
    pub capture: Option<Capture>,
}

impl Hub {
    pub async fn state(self: &Arc<Self>, arguments: Arguments, caller: &Caller) -> Answer {
        self.refreshed().serve_state(arguments, caller).await
    }

    async fn serve_state(self: &Arc<Self>, arguments: Arguments, caller: &Caller) -> Answer {
        let call = self.begin("get_state", &arguments, caller);
        let name = call.record().entry.target_app.clone();
        let mut warnings = Vec::new();
        let mut listed = None;
        let look = async {
            let request = GetState::parse(arguments, &mut warnings)?;
            loop {
                if let Some(view) = self
                    .newest()
                    .look(&name, &request, &call, &mut listed, &mut warnings)
                    .await?
                {
                    return Ok(view);
                }
            }
        };
        let looked = self.admit(look).await;
        let newest = self.newest();
        let target = newest.target(&name).ok();
        let job = target.and_then(Target::job);
        let job = job.filter(|job| job.is_running() || job.is_on(&name));
        let status = match &looked {
            Err(Failure::Busy(_)) if job.as_ref().is_some_and(|job| job.is_running()) => "ok",
            Err(Failure::NotFound(_)) => "refused",
            other => other.as_ref().map_or_else(status_of, |_| "ok"),
        };
        // What cannot be logged is not shown.
        let logged = call.audit(status);
        let (job, listed) = (
            job.filter(|_| logged.is_ok()),
            listed.filter(|_| logged.is_ok()),
        );
        let looked = logged.map_err(Failure::Denied).and(looked);

        let mut body = json!({
            "app": name,
            "app_version": null,
            "bridge_version": null,
            "captured_at": timestamp(),
            "connected": matches!(looked, Ok(_) | Err(Failure::Busy(_) | Failure::Failed(_) | Failure::NotFound(_))),
            "content_origin": if name == HUB { HUB } else { "document" },
            "screenshot": null,
            "state": null,
        });
        let mut picture = None;
        match looked {
            Ok(view) => {
                body["app_version"] = view.versions.application.into();
                body["bridge_version"] = view.versions.bridge.into();
                body["screenshot"] = view
                    .capture
                    .as_ref()
                    .map(|capture| capture.path.clone())
                    .into();
                body["state"] = view.state;
                picture = view.capture.map(|capture| capture.inline);
                let notices = target
                    .filter(|_| !call.clock.is_cancelled())
                    .map(|target| target.take_notices());
                warnings.splice(..0, notices.unwrap_or_default());
            }
            Err(failure) => warnings.insert(0, failure.message().to_owned()),
        }
        if let Some(job) = job {
            body["job"] = self.describe_job(&job);
        }
        if let Some((target, page)) = target.zip(listed) {
            let failed = target.list_versions(&call, page, &mut body).err();
            warnings.extend(failed.map(|error| format!("{error:#}")));
        }
        body["warnings"] = warnings.into();
        let own = target.and_then(|target| target.last_script.lock().clone());
        if let Some(last_script) = call.record().last_script.take().or(own) {
            body["last_script"] = last_script;
        }
        let work_dir = target.map(|target| target.policy.work_dir.as_path());
        fit::state_answer(body, picture, work_dir, &self.frame(caller))
    }

    /// `listed` becomes the part of `versions` to list, once it is clear whose they are. None if
    /// the settings changed while the call waited.
    async fn look(
        self: &Arc<Self>,
        name: &str,
        request: &GetState,
        call: &Arc<Call>,
        listed: &mut Option<Page>,
        warnings: &mut Vec<String>,
    ) -> Result<Option<View>, Failure> {
        self.check_settings()?;
        let (framing, asked) = (&request.framing, request.for_the_module());
        if name == HUB {
            if request.file.is_some() || !asked.is_empty() {
                return Err(Failure::Denied(
                    "`hub` has no documents, files or API; name an application as `target_app`"
                        .into(),
                ));
            }
            return Ok(Some(self.overview(call, warnings).await));
        }
        let target = self.usable_target(name)?;
        if request.file.is_none() {
            target.require(asked, call)?;
        }
        if target.view_set(framing).is_some() && framing.pages.is_some_and(|it| it.only().is_none())
        {
            return Err(Failure::Denied(
                "that `view` is several pictures already; ask for one `page` of it".into(),
            ));
        }
        if let Some(job) = target.job().filter(|_| !request.wait.is_zero()) {
            call.report("waiting for the background script");
            let _pause = call.clock.pause();
            let _ = call
                .clock
                .within(tokio::time::timeout(request.wait, job.ended()))
                .await?;
        }
        if let Some(words) = &request.file {
            if self.is_outdated() {
                return Ok(None);
            }
            target.log_document(target.absolute(words).to_string_lossy().into(), call);
            let (state, capture) = self.show_file(target, words, framing).await?;
            let versions = Versions {
                application: None,
                bridge: None,
            };
            return Ok(Some(View {
                versions,
                state,
                capture: Some(capture).filter(|_| request.capture),
            }));
        }
        target.choose_document(request.document.clone(), call)?;
        *listed = request.api.is_none().then_some(request.page);
        {
            let choice = &mut call.record().choice;
            choice.page = framing.pages.and_then(|it| it.only());
            choice.view = framing
                .view
                .clone()
                .filter(|_| target.view_set(framing).is_none());
            (choice.pages, choice.is_paged) =
                (framing.pages.map(|it| it.shown()), request.is_paged);
            choice.api.clone_from(&request.api);
        }
        let Some(_turn) = self.turn(target, call).await? else {
            return Ok(None);
        };
        let mut guest = self.guest(target, call, false).await?;
        warnings.extend(self.recover_files(target).await);
        let _staged = target.stage(call).await?;
        call.report("reading the state");
        let snapshot = guest.state(request.page).await?;
        if snapshot.state.len() > MAX_STATE_BYTES {
            return Err(Failure::Failed(fit::STATE_TOO_LARGE.into()));
        }
        let state = serde_json::from_str(&snapshot.state)
            .ok()
            .filter(Value::is_object);
        let state = state
            .ok_or_else(|| Failure::Failed("the module's state is not a JSON object".into()))?;
        warnings.extend(snapshot.warnings);

        let mut capture = None;
        if request.capture {
            let drawing = Drawing {
                hub: self,
                guest: &mut guest,
                target,
                call,
                warnings,
            };
            capture = drawing.capture(framing).await?;
        }
        guest.retire();
        warnings.dedup();
        Ok(Some(View {
            versions: snapshot.versions.into(),
            state,
            capture,
        }))
    }
}
