//! What happens to a launched bridge between calls: checkpoint, hand-over and idle stop.

use std::sync::Arc;

use libremodular_sys::lock::Requests;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::warm_bridge::{Instance, InstanceGuard, WarmBridge};

impl WarmBridge {
    pub(super) fn put_back(self: &Arc<Self>, mut held: InstanceGuard, instance: Instance) {
        self.plan_idle_time(&instance);
        *held = Some(instance);
    }

    pub(super) fn plan_idle_time(self: &Arc<Self>, instance: &Instance) {
        let requests = instance.handover.as_ref().map(|it| it.requests.clone());
        let called_off = CancellationToken::new();
        *self.idling.lock() = Some(called_off.clone().drop_guard());
        tokio::spawn(self.clone().idle(called_off, instance.save_at(), requests));
    }

    /// Saves as soon as no call has the instance.
    pub async fn save(self: Arc<Self>) {
        let mut held = self.instance.clone().lock_owned().await;
        self.save_all(&mut held).await;
    }

    /// Saves and stops, even if saving fails.
    pub(super) async fn close(&self) {
        std::mem::take(&mut *self.closing.lock()).cancel();
        let mut held = self.instance.clone().lock_owned().await;
        *self.idling.lock() = None;
        self.save_all(&mut held).await;
        if let Some(instance) = held.take() {
            self.stop(instance).await;
        }
    }

    /// Like [`Self::close`], but work that cannot be saved stays. Says whether it has ended.
    pub(super) async fn retire(self: Arc<Self>) -> bool {
        let mut held = self.instance.clone().lock_owned().await;
        let is_saved = self.save_all(&mut held).await;
        if let Some(instance) = held.take_if(|_| is_saved) {
            *self.idling.lock() = None;
            self.stop(instance).await;
        }
        is_saved
    }

    async fn idle(
        self: Arc<Self>,
        called_off: CancellationToken,
        mut save_at: Option<Instant>,
        requests: Option<Arc<Requests>>,
    ) {
        let idle_stop = self.starter.policy.config.hub.idle_stop;
        let mut stop_at = Instant::now() + idle_stop;
        loop {
            let should_stop = tokio::select! {
                biased;
                () = called_off.cancelled() => return,
                () = asked(requests.as_deref()) => true,
                () = sleep_until(stop_at) => true,
                () = sleep_until(save_at.unwrap_or(stop_at)) => false,
            };
            let mut held = self.instance.clone().lock_owned().await;
            if called_off.is_cancelled() {
                return;
            }
            // Work that cannot be saved stays in the running application.
            let went_well = if should_stop {
                self.save_all(&mut held).await
            } else {
                self.save_some(&mut held).await
            };
            if let Some(instance) = held.take_if(|_| went_well && should_stop) {
                self.stop(instance).await;
            }
            let Some(instance) = held.as_ref() else {
                return;
            };
            save_at = instance.save_at().filter(|_| went_well);
            if should_stop {
                stop_at = Instant::now() + idle_stop;
            }
        }
    }
}

/// Resolves when another hub asks for the application.
async fn asked(requests: Option<&Requests>) {
    match requests {
        Some(requests) => requests.next().await,
        None => std::future::pending().await,
    }
}
