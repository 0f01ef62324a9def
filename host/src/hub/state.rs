//! `get_state` on an application.

use std::sync::Arc;

use serde_json::{Value, json};

use super::arguments::GetState;
use super::picture::Capture;
use super::verdict::status_of;
use super::{Answer, Arguments, HUB, Hub, fit};
use crate::call::{Call, Caller};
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
    pub async fn state(&self, arguments: Arguments, caller: &Caller) -> Answer {
        let call = self.begin("get_state", &arguments, caller);
        let name = call.record().entry.target_app.clone();
        let mut warnings = Vec::new();
        let looked = self
            .admit(self.look(&name, arguments, &call, &mut warnings))
            .await;
        // What cannot be logged is not shown.
        let logged = call.audit(looked.as_ref().map_or_else(status_of, |_| "ok"));
        let looked = logged.map_err(Failure::Denied).and(looked);

        let mut body = json!({
            "app": name,
            "app_version": null,
            "bridge_version": null,
            "captured_at": timestamp(),
            "connected": matches!(looked, Ok(_) | Err(Failure::Busy(_) | Failure::Failed(_))),
            "content_origin": if name == HUB { HUB } else { "document" },
            "screenshot": null,
            "state": null,
        });
        let target = self.target(&name).ok();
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
        body["warnings"] = warnings.into();
        let own = target.and_then(|target| target.last_script.lock().clone());
        if let Some(last_script) = call.record().last_script.take().or(own) {
            body["last_script"] = last_script;
        }
        fit::state_answer(body, picture, &self.frame(caller))
    }

    async fn look(
        &self,
        name: &str,
        arguments: Arguments,
        call: &Arc<Call>,
        warnings: &mut Vec<String>,
    ) -> Result<View, Failure> {
        let request = GetState::parse(arguments, warnings)?;
        if name == HUB {
            return Ok(self.overview(call, warnings).await);
        }
        let target = self.target(name)?;
        let _turn = self.turn(target, call).await?;
        let mut guest = self.guest(target, call, false).await?;
        warnings.extend(self.recover_files(target).await);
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
            call.clock.restart(self.config.hub.default_timeout);
            capture = self
                .capture(&mut guest, target, call, request.max_size, warnings)
                .await;
        }
        guest.retire();
        warnings.dedup();
        Ok(View {
            versions: snapshot.versions.into(),
            state,
            capture,
        })
    }
}
