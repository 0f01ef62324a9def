//! What happens to a launched bridge between calls: checkpoint, hand-over and idle stop.

use std::sync::Arc;

use tokio::io::Interest;
use tokio::net::unix::pipe::Receiver;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::instance::{Instance, Seat, Slot};

impl Slot {
    pub(super) fn put_back(self: &Arc<Self>, mut seat: Seat, instance: Instance) {
        self.plan_rest(&instance);
        *seat = Some(instance);
    }

    pub(super) fn plan_rest(self: &Arc<Self>, instance: &Instance) {
        let requests = instance.custody.as_ref().map(|it| it.requests.clone());
        let called_off = CancellationToken::new();
        *self.resting.lock() = Some(called_off.clone().drop_guard());
        tokio::spawn(self.clone().rest(called_off, instance.save_at(), requests));
    }

    /// Saves and stops, even if saving fails.
    pub(super) async fn close(&self) {
        std::mem::take(&mut *self.closing.lock()).cancel();
        let mut seat = self.instance.clone().lock_owned().await;
        *self.resting.lock() = None;
        self.save_all(&mut seat).await;
        if let Some(instance) = seat.take() {
            self.stop(instance).await;
        }
    }

    async fn rest(
        self: Arc<Self>,
        called_off: CancellationToken,
        mut save_at: Option<Instant>,
        requests: Option<Arc<Receiver>>,
    ) {
        let idle_stop = self.site.limits.idle_stop;
        let mut stop_at = Instant::now() + idle_stop;
        loop {
            let should_stop = tokio::select! {
                biased;
                () = called_off.cancelled() => return,
                () = asked(requests.as_deref()) => true,
                () = sleep_until(stop_at) => true,
                () = sleep_until(save_at.unwrap_or(stop_at)) => false,
            };
            let mut seat = self.instance.clone().lock_owned().await;
            if called_off.is_cancelled() {
                return;
            }
            // Work that cannot be saved stays in the running application.
            let went_well = if should_stop {
                self.save_all(&mut seat).await
            } else {
                self.save_some(&mut seat).await
            };
            if let Some(instance) = seat.take_if(|_| went_well && should_stop) {
                self.stop(instance).await;
            }
            let Some(instance) = seat.as_ref() else {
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
async fn asked(requests: Option<&Receiver>) {
    if let Some(fifo) = requests {
        while fifo.ready(Interest::READABLE).await.is_ok() {
            if fifo.try_read(&mut [0; 64]).is_ok() {
                return;
            }
        }
    }
    std::future::pending().await
}
