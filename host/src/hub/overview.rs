//! `get_state("hub")`: the enabled targets, and whether each can be reached.

use std::sync::Arc;
use std::time::Duration;

use libremodular_sys::sandbox::IS_OFFERED;
use serde_json::{Value, json};

use super::state::View;
use super::{Hub, Target};
use crate::call::Call;
use crate::config::Scripts;
use crate::outcome::{Failure, Versions};
use crate::policy::Purpose;
use crate::text::{cut, shell_word};

/// What a module may spend on a probe. The hub's own work for it is off this clock.
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);
/// With that work: loading the module, and asking its programs for their versions.
const PATIENCE: Duration = Duration::from_secs(8);
const NO_PRIVATE_INSTANCES: &str = "none on this system, so private instances are refused until the \
    operator sets confine = false";
const UNCONFINED: &str = "none on this system: scripts have all of the user's rights, also in a \
    private instance, so keep to LMM_WORK_DIR and the roots";

impl Hub {
    pub(super) async fn overview(&self, call: &Arc<Call>, warnings: &mut Vec<String>) -> View {
        call.report("looking for the applications");
        let modules = futures::future::join_all(
            self.targets
                .iter()
                .map(|target| self.describe(target, call)),
        )
        .await;
        warnings.extend(
            self.catalog
                .broken
                .iter()
                .map(|broken| broken.problem.clone()),
        );
        if modules.is_empty() {
            warnings.push(format!("no target is enabled; {}", way_to_set_up()));
        }
        let versions = Versions {
            application: Some(crate::VERSION.into()),
            bridge: None,
        };
        let mut state = json!({ "modules": modules });
        if !IS_OFFERED {
            state["confinement"] = match self.config.security.confine {
                true => NO_PRIVATE_INSTANCES,
                false => UNCONFINED,
            }
            .into();
        }
        if let Some(policy) = &self.config.machine {
            state["policy"] = json!(policy);
        }
        View {
            versions,
            state,
            capture: None,
        }
    }

    async fn describe(&self, target: &Target, whole: &Call) -> Value {
        // Each probe has its own clock and limits, so that one module cannot spend another's.
        let call = whole.part(PROBE_TIMEOUT);
        let probe = async {
            self.guest(self.usable_target(target.name())?, &call, true)
                .await?
                .probe()
                .await
        };
        let late = format!("it gave no answer within {PATIENCE:?}; ask again in a moment");
        let probed = tokio::time::timeout(PATIENCE, probe)
            .await
            .unwrap_or(Err(Failure::Busy(late)));
        whole.absorb(&call, target.name());

        let app = &target.policy.app;
        let short = |text: &Option<String>| text.as_deref().map(|text| cut(text, 100));
        let versions = probed.as_ref().ok();
        let mut entry = json!({
            "name": app.name,
            "mode": app.mode,
            "connected": probed.is_ok(),
            "app_version": versions.and_then(|it| short(&it.application)),
            "bridge_version": versions.and_then(|it| short(&it.bridge)),
            "usage": app.module.manifest.target(&app.name).map(|it| it.usage.trim()),
            "work_dir": target.policy.work_dir.to_string_lossy(),
        });
        let scripts = self.config.scripts(&app.name);
        if scripts != Scripts::Allow {
            entry["scripts"] = json!(scripts);
        }
        if !target.honoured().is_empty() {
            entry["honours"] = json!(target.honoured());
        }
        for folder in &target.policy.rights().folders {
            let key = match &folder.purpose {
                Purpose::WriteRoot => "write_roots",
                purpose if purpose.is_read_root() => "read_roots",
                _ => continue,
            };
            let earlier = entry[key].as_array().cloned().unwrap_or_default();
            entry[key] = [earlier, vec![folder.named.to_string_lossy().into()]]
                .concat()
                .into();
        }
        if let Err(failure) = &probed {
            entry["reason"] = cut(failure.message(), 2000).into();
        }
        entry
    }
}

/// It names the whole path, since a client that unpacked a bundle put no command on PATH.
pub(super) fn way_to_set_up() -> String {
    let program = std::env::current_exe().unwrap_or_else(|_| crate::PROGRAM.into());
    let program = shell_word(&program);
    format!("the operator can run: {program} setup --no-clients")
}
