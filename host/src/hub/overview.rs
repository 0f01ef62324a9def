//! `get_state("hub")`: the enabled targets, and whether each can be reached.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::state::View;
use super::{Hub, Target};
use crate::call::Call;
use crate::contract::{Failure, Versions};
use crate::text::cut;

/// What a module may spend on a probe. The hub's own work for it is off this clock.
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);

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
            warnings
                .push("no target is enabled; the operator can run: libremodular-mcp setup".into());
        }
        let versions = Versions {
            application: Some(crate::VERSION.into()),
            bridge: None,
        };
        View {
            versions,
            state: json!({ "modules": modules }),
            capture: None,
        }
    }

    async fn describe(&self, target: &Target, whole: &Call) -> Value {
        // Each probe has its own clock and limits, so that one module cannot spend another's.
        let call = whole.part(PROBE_TIMEOUT);
        let probed: Result<Versions, Failure> =
            async { self.guest(target, &call, true).await?.probe().await }.await;
        whole.absorb(&call, target.name());

        let app = &target.authority.app;
        let short = |text: &Option<String>| text.as_deref().map(|text| cut(text, 100));
        let versions = probed.as_ref().ok();
        let mut entry = json!({
            "name": app.name,
            "mode": app.mode,
            "connected": probed.is_ok(),
            "app_version": versions.and_then(|it| short(&it.application)),
            "bridge_version": versions.and_then(|it| short(&it.bridge)),
            "usage": app.module.manifest.target(&app.name).map(|it| it.usage.trim()),
            "work_dir": target.authority.work_dir.to_string_lossy(),
        });
        for (key, roots) in [
            ("read_roots", &app.roots.read),
            ("write_roots", &app.roots.write),
        ] {
            if !roots.is_empty() {
                entry[key] = roots.iter().map(|root| root.to_string_lossy()).collect();
            }
        }
        if let Err(failure) = &probed {
            entry["reason"] = cut(failure.message(), 1000).into();
        }
        entry
    }
}
