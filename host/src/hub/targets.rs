//! Which [`Target`] serves a name: one that runs already, if it has just the rights that are meant.

use std::sync::Arc;

use super::{Common, Hub, Target};
use crate::config::{App, Config};
use crate::outcome::Failure;
use crate::policy::Policy;
use crate::user::Paths;

impl Common {
    pub(super) fn target_for(&self, app: &App, config: &Config, paths: &Paths) -> Arc<Target> {
        let (policy, mut known) = (Policy::new(app, config, paths), self.targets.lock());
        if let Some(target) = known
            .iter()
            .find(|it| !it.is_for_one_call && it.policy.is_like(&policy))
        {
            target.policy.adopt(config);
            return target.clone();
        }
        let target = Arc::new(Target::new(policy, &known));
        known.push(target.clone());
        target
    }
}

impl Hub {
    /// With those of older settings that have not ended yet.
    pub(super) fn all_targets(&self) -> Vec<Arc<Target>> {
        self.common.targets.lock().clone()
    }

    pub(super) fn forget(&self, target: &Arc<Target>) {
        self.common
            .targets
            .lock()
            .retain(|it| !Arc::ptr_eq(it, target));
    }

    /// A target with more roots, which no other call can get.
    pub(super) fn target_for_one_call(&self, app: &App) -> ForOneCall<'_> {
        let mut known = self.common.targets.lock();
        let mut target = Target::new(Policy::new(app, &self.config, &self.paths), &known);
        target.is_for_one_call = true;
        let target = Arc::new(target);
        known.push(target.clone());
        ForOneCall { hub: self, target }
    }

    /// In `target`'s turn: only one set of rights at a time may have its documents.
    pub(super) async fn retire_others(&self, target: &Target) -> Result<(), Failure> {
        let is_other =
            |it: &Arc<Target>| it.name() == target.name() && !std::ptr::eq(&**it, target);
        for other in self.all_targets().into_iter().filter(is_other) {
            let has_ended = other.retire().await;
            target.leave_notices(other.take_notices());
            if !has_ended {
                return Err(Failure::Unavailable(format!(
                    "{} must start anew with other rights, and its work could not be saved first; \
                     the warnings say why. Make room, or put the setting back to go on with that work",
                    target.policy.manifest().title
                )));
            }
        }
        Ok(())
    }
}

pub(super) struct ForOneCall<'a> {
    hub: &'a Hub,
    pub target: Arc<Target>,
}

impl Drop for ForOneCall<'_> {
    fn drop(&mut self) {
        self.hub.forget(&self.target);
        // Its call has ended it already, unless that panicked.
        let target = self.target.clone();
        tokio::spawn(async move { target.close().await });
    }
}
